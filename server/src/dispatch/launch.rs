//! Starting a program, or attaching to one.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use lanewise_protocol::Reply;
use lanewise_protocol::request::Launch;

use super::{Dispatcher, Outcome, Refusal};
use crate::host::ProcessId;

impl Dispatcher<'_> {
    pub(super) fn launch(&mut self, request: Launch) -> Outcome<Reply> {
        let side = self.side.host_side()?;
        let settings = &mut side.settings;
        // LLDB sends the whole environment, and GDB only what the user changed.
        settings.clear_environment = !self.client.is_gdb();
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
            Launch::WindowSize(columns, rows) => settings.window = (columns, rows),
            Launch::DisableAslr(disable) => settings.randomise = !disable,
            Launch::Hint => {}
            Launch::Run(arguments) => {
                side.launch(arguments.into_iter().map(text).collect())?;
                return self.first_stop();
            }
            Launch::Arguments(arguments) => {
                side.launch(arguments.into_iter().map(text).collect())?;
                self.first_stop()?;
            }
            Launch::Succeeded => return self.side.process().map(|_| Reply::ok()),
            Launch::Attach(process) => {
                side.attach(ProcessId(process))?;
                return self.first_stop();
            }
            Launch::Input(data) => {
                let missing = || Refusal::because("the program's input is not the server's");
                side.terminal.as_mut().ok_or_else(missing)?.type_in(&data)?;
            }
        }
        Ok(Reply::ok())
    }

    fn first_stop(&mut self) -> Outcome<Reply> {
        self.stop = Default::default();
        self.note_stop()?;
        self.last_stop_reply()
    }
}
