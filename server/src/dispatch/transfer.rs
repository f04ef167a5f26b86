//! `qXfer`: documents that are read in slices.

use lanewise_protocol::Reply;
use lanewise_protocol::request::Transfer;

use super::client::Client;
use super::debuggee::Debuggee;
use super::memory::MAX_READ_BYTES;
use super::threads::{self, ListedThread};
use super::{Outcome, Refusal, Target};
use crate::process::{Library, target_xml, xml_text};

pub(super) fn answer(
    request: &Transfer,
    client: &Client,
    debuggee: &mut Debuggee,
) -> Outcome<Reply> {
    let document = match (request.object.as_str(), request.annex.as_str()) {
        ("features", "target.xml") => features(debuggee.target)?.into(),
        ("features", annex) => return Err(Refusal::because(format!("there is no {annex:?}"))),
        ("threads", _) => thread_list(client, debuggee).into(),
        ("libraries", _) => library_list(debuggee.target)?.into(),
        ("libraries-svr4", _) => shared_object_list(client, debuggee.target)?.into(),
        ("auxv", _) => match debuggee.target.process().ok().and_then(|it| it.auxiliary_vector()) {
            Some(vector) => vector,
            None => debuggee.target.system_process()?.auxv()?,
        },
        ("siginfo", _) => {
            let thread = debuggee.current_thread();
            debuggee.target.system_process()?.siginfo(thread)?
        }
        ("exec-file", _) => {
            let program =
                debuggee.target.system_process()?.executable().ok_or(Refusal::NoProcess)?;
            program.into_os_string().into_encoded_bytes()
        }
        _ => return Err(Refusal::Unsupported),
    };
    Ok(Reply::slice(&document, request.offset, request.length.min(MAX_READ_BYTES)))
}

fn features(target: &mut dyn Target) -> Outcome<String> {
    if let Ok(process) = target.process() {
        return Ok(target_xml(process.description()));
    }
    // GDB asks before it launches anything.
    Ok(target_xml(&target.system().ok_or(Refusal::NoProcess)?.description()?))
}

fn thread_list(client: &Client, debuggee: &mut Debuggee) -> String {
    let element =
        |ListedThread { id, name }| format!("<thread id=\"{id}\" name=\"{}\"/>", xml_text(&name));
    format!(
        "<threads>{}</threads>",
        threads::list(client, debuggee).into_iter().map(element).collect::<String>()
    )
}

fn library_list(target: &mut dyn Target) -> Outcome<String> {
    let libraries = target.process()?.libraries().ok_or(Refusal::Unsupported)?;
    let element = |library: Library| {
        let (name, base) = (xml_text(&library.path.to_string_lossy()), library.base);
        format!("<library name=\"{name}\"><section address=\"{base:#x}\"/></library>")
    };
    let elements: String = libraries.loaded_libraries().into_iter().map(element).collect();
    Ok(format!("<library-list>{elements}</library-list>"))
}

fn shared_object_list(client: &Client, target: &mut dyn Target) -> Outcome<String> {
    let objects = target.system_process()?.shared_objects()?;
    let mut xml = String::from("<library-list-svr4 version=\"1.0\"");
    // The program itself leads the loader's list. LLDB would take its entry for the loader's `r_debug`.
    if let Some(program) = objects.first().filter(|_| client.is_gdb()) {
        xml += &format!(" main-lm=\"{:#x}\"", program.link_map);
    }
    xml += ">";
    for object in objects.iter().skip(1).filter(|object| !object.name.is_empty()) {
        // GDB requires the loader's namespace, and LLDB has no notion of one.
        let namespace = client.is_gdb().then(|| format!(" lmid=\"{:#x}\"", object.namespace));
        let namespace = namespace.unwrap_or_default();
        xml += &format!(
            "<library name=\"{}\" lm=\"{:#x}\" l_addr=\"{:#x}\" l_ld=\"{:#x}\"{namespace}/>",
            xml_text(&object.name),
            object.link_map,
            object.slide,
            object.dynamic_section,
        );
    }
    Ok(xml + "</library-list-svr4>")
}
