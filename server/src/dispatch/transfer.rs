//! `qXfer`: documents that are read in slices.

use lanewise_protocol::Reply;
use lanewise_protocol::request::Transfer;

use super::memory::MAX_READ_BYTES;
use super::{Dispatcher, Outcome, Refusal};
use crate::host;
use crate::process::{Library, target_xml, xml_text};

impl Dispatcher<'_> {
    pub(super) fn transfer(&mut self, request: &Transfer) -> Outcome<Reply> {
        let document = match (request.object.as_str(), request.annex.as_str()) {
            ("features", "target.xml") => self.features()?.into(),
            ("features", annex) => return Err(Refusal::because(format!("there is no {annex:?}"))),
            ("threads", _) => self.thread_list().into(),
            ("libraries", _) => self.library_list()?.into(),
            ("libraries-svr4", _) => self.shared_object_list()?.into(),
            ("auxv", _) => self.side.host()?.auxv()?,
            ("siginfo", _) => {
                let thread = self.current_thread();
                self.side.host()?.siginfo(thread)?
            }
            ("exec-file", _) => {
                let program = self.side.host()?.executable().ok_or(Refusal::NoProcess)?;
                program.into_os_string().into_encoded_bytes()
            }
            _ => return Err(Refusal::Unsupported),
        };
        Ok(Reply::slice(&document, request.offset, request.length.min(MAX_READ_BYTES)))
    }

    fn features(&mut self) -> Outcome<String> {
        let (debugger, is_host) = (self.client.preferences.debugger, self.side.is_host());
        Ok(match self.side.process() {
            Ok(process) => target_xml(process.description()),
            // GDB asks before it launches anything.
            Err(_) if is_host => target_xml(&host::description(debugger)?),
            Err(refusal) => return Err(refusal),
        })
    }

    fn thread_list(&mut self) -> String {
        let element = |(id, name): (String, String)| {
            format!("<thread id=\"{id}\" name=\"{}\"/>", xml_text(&name))
        };
        format!(
            "<threads>{}</threads>",
            self.all_threads().into_iter().map(element).collect::<String>()
        )
    }

    fn library_list(&mut self) -> Outcome<String> {
        let libraries = self.side.process()?.libraries().ok_or(Refusal::Unsupported)?;
        let element = |library: Library| {
            let (name, base) = (xml_text(&library.path.to_string_lossy()), library.base);
            format!("<library name=\"{name}\"><section address=\"{base:#x}\"/></library>")
        };
        let elements: String = libraries.loaded_libraries().into_iter().map(element).collect();
        Ok(format!("<library-list>{elements}</library-list>"))
    }

    fn shared_object_list(&mut self) -> Outcome<String> {
        let objects = self.side.host()?.shared_objects()?;
        let mut xml = String::from("<library-list-svr4 version=\"1.0\"");
        // The program itself leads the loader's list. LLDB would take its entry for the loader's `r_debug`.
        if let Some(program) = objects.first().filter(|_| self.client.is_gdb()) {
            xml += &format!(" main-lm=\"{:#x}\"", program.link_map);
        }
        xml += ">";
        for object in objects.iter().skip(1).filter(|object| !object.name.is_empty()) {
            // GDB requires the loader's namespace, and LLDB has no notion of one.
            let namespace =
                self.client.is_gdb().then(|| format!(" lmid=\"{:#x}\"", object.namespace));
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
}
