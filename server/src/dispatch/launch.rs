//! Starting a program, or attaching to one.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use lanewise_protocol::Reply;
use lanewise_protocol::request::Launch;

use super::client::Client;
use super::debuggee::Debuggee;
use super::{Outcome, stop_reply};
use crate::host::ProcessId;

pub(super) fn answer(request: Launch, client: &Client, debuggee: &mut Debuggee) -> Outcome<Reply> {
    let system = debuggee.target.require_system()?;
    let settings = &mut system.settings;
    // LLDB sends the whole environment, and GDB only what the user changed.
    settings.clear_environment = !client.is_gdb();
    let text = OsString::from_vec;
    let path = |bytes: Vec<u8>| (!bytes.is_empty()).then(|| text(bytes).into());
    match request {
        Launch::SetVariable(name, value) => {
            settings.variables.insert(text(name), Some(text(value)));
        }
        Launch::UnsetVariable(name) => {
            settings.variables.insert(text(name), None);
        }
        Launch::ResetVariables => settings.variables.clear(),
        Launch::SetFolder(folder) => settings.folder = path(folder),
        Launch::Folder => {
            let folder = settings.folder.clone().map_or_else(std::env::current_dir, Ok)?;
            return Ok(Reply::hex(folder.as_os_str().as_encoded_bytes()));
        }
        Launch::Redirect(stream, file) => settings.streams[stream] = path(file),
        Launch::WindowSize(columns, rows) => (settings.columns, settings.rows) = (columns, rows),
        Launch::DisableAslr(disable) => settings.randomise = !disable,
        Launch::Hint => {}
        Launch::Run(arguments) => {
            system.launch(arguments.into_iter().map(text).collect())?;
            return first_stop(client, debuggee);
        }
        Launch::Arguments(arguments) => {
            system.launch(arguments.into_iter().map(text).collect())?;
            first_stop(client, debuggee)?;
        }
        Launch::Succeeded => return debuggee.target.process().map(|_| Reply::ok()),
        Launch::Attach(process) => {
            system.attach(ProcessId(process))?;
            return first_stop(client, debuggee);
        }
        Launch::Input(data) => system.type_in(&data)?,
    }
    Ok(Reply::ok())
}

fn first_stop(client: &Client, debuggee: &mut Debuggee) -> Outcome<Reply> {
    debuggee.note_start()?;
    stop_reply::last(client, debuggee)
}
