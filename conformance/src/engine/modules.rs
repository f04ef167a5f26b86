//! The device's code objects: which are loaded, by either mechanism, and where their symbols are.

use lanewise_protocol::Dialect;
use serde_json::{Value as Json, json};

use super::control::Until;
use super::facts::PROGRAM;
use super::halt::{Blame, Halt, Outcome, clause};
use super::registers::parse_xml;
use super::session::{Session, parse_hex};
use crate::scenario::Value;

/// The kit's code objects, and a function in each.
const CODE_OBJECTS: [(&str, &str); 2] = [("kernels", "walk"), ("extra", "visit")];
/// How many bytes of that function identify it.
const SAMPLE: usize = 32;

/// One entry of a library list, in the keys of the JSON mechanism. The XML one gives `base`.
pub(super) type Library = Json;

impl Session<'_> {
    /// The device's `jLLDBSettings`, or null.
    pub(super) fn settings(&mut self) -> Outcome<Json> {
        if self.peer().settings.is_none() {
            let offered = self.supports("lldb-settings") || self.dialect() == Some(Dialect::Fork);
            let reply = if offered { self.ask("jLLDBSettings")? } else { Vec::new() };
            self.peer().settings = super::session::parse_json(&reply);
        }
        Ok(self.peer().settings.get_or_insert_default().clone())
    }

    /// Whether the device offers the mechanism named `xml` or `json`.
    pub(super) fn has_loader(&mut self, mechanism: &str) -> Outcome<bool> {
        if mechanism == "xml" {
            return Ok(self.supports("qXfer:libraries:read"));
        }
        Ok(matches!(
            self.settings()?["dyld_plugin_name"].as_str(),
            Some("accelerator-gdb-remote" | "gdb-remote-gpu")
        ))
    }

    /// Asks the loader packet, on the connection that the settings name.
    pub(super) fn library_infos(&mut self, full: bool) -> Outcome<Vec<Library>> {
        let settings = self.settings()?;
        let setting = |upstream, fork| settings.get(upstream).or(settings.get(fork));
        let to_host = setting("send_dyld_packet_to_accelerator", "send_dyld_packet_to_gpu")
            == Some(&json!(false));
        let plugin = setting("accelerator_plugin_name", "gpu_plugin_name")
            .and_then(Json::as_str)
            .unwrap_or("");
        let request = self.plugin_packet(
            "GetDynamicLoaderLibraryInfo",
            &json!({"plugin_name": plugin, "full": full}),
        );
        let channel = if to_host { self.channel_named("host")? } else { self.current };
        let reply = self.on(channel, |it| it.ask_json(request))?;
        Ok(reply["library_infos"].as_array().ok_or("the reply lacks `library_infos`")?.clone())
    }

    pub(super) fn list_libraries(&mut self, mechanism: &str) -> Outcome<Vec<Library>> {
        if mechanism != "xml" {
            return Ok(self
                .library_infos(true)?
                .into_iter()
                .filter(|it| it["load"] != false)
                .collect());
        }
        let text = String::from_utf8_lossy(&self.xfer("libraries", "", None)?).into_owned();
        let library = |node: roxmltree::Node| {
            let address = node.children().find_map(|it| it.attribute("address"));
            let base =
                address.and_then(|it| it.strip_prefix("0x").map_or(it.parse().ok(), parse_hex));
            json!({"pathname": node.attribute("name"), "base": base, "load": true})
        };
        Ok(parse_xml(&text)?
            .descendants()
            .filter(|it| it.has_tag_name("library"))
            .map(library)
            .collect())
    }

    /// The loaded libraries by the first mechanism on offer, or `None` if there is neither.
    fn libraries(&mut self) -> Outcome<Option<Vec<Library>>> {
        for mechanism in ["xml", "json"] {
            if self.libraries.is_none() && self.has_loader(mechanism)? {
                self.libraries = Some(self.list_libraries(mechanism).blame(clause::LIBRARY_LIST)?);
            }
        }
        Ok(self.libraries.clone())
    }

    /// Where a list puts a file address of one of the kit's code objects, if it holds that object.
    pub(super) fn place(
        &mut self,
        libraries: &[Library],
        object: &str,
        address: u64,
    ) -> Outcome<Option<u64>> {
        let file = format!("{object}.elf");
        let image = self.facts.image(&file);
        let is_named =
            |it: &&Library, file: &str| it["pathname"].as_str().is_some_and(|it| it.contains(file));
        if let Some(library) = libraries.iter().find(|it| is_named(it, &file)) {
            return Ok(Some(relocate(library, &image, address)));
        }
        // An image loaded from memory has a name of the vendor's choosing, so we know it by its code.
        let Some((function, code)) = self.sample(&file, object) else { return Ok(None) };
        for library in libraries
            .iter()
            .filter(|it| !CODE_OBJECTS.iter().any(|(name, _)| is_named(it, &format!("{name}.elf"))))
        {
            let found = self.try_read(relocate(library, &image, function), SAMPLE, "")?;
            if found.is_some_and(|it| hex::encode(it) == code) {
                return Ok(Some(relocate(library, &image, address)));
            }
        }
        Ok(None)
    }

    /// The address of a code object's known function in a file, and its first bytes in hex.
    fn sample(&mut self, file: &str, object: &str) -> Option<(u64, String)> {
        let (_, function) = CODE_OBJECTS.iter().find(|it| it.0 == object)?;
        let address = self.facts.symbol(file, function)?;
        Some((address, self.facts.code(file, address, SAMPLE as u64)?))
    }

    /// Whether a path that the device gave leads to one of the kit's code objects.
    pub(super) fn is_copy(&mut self, path: &str, object: &str) -> bool {
        let found = path.starts_with('/').then(|| self.sample(path, object)).flatten();
        found.is_some() && found == self.sample(&format!("{object}.elf"), object)
    }

    /// Where a file address of a code object is now. With no loader, code lies where it was linked.
    fn device_address(&mut self, object: &str, address: u64) -> Outcome<Option<u64>> {
        match self.libraries()? {
            Some(libraries) if self.host.is_some() || !libraries.is_empty() => {
                self.place(&libraries, object, address)
            }
            _ => Ok(Some(address)),
        }
    }

    /// Runs until a code object is listed.
    pub(super) fn await_module(&mut self, object: &str) -> Outcome<()> {
        while self.device_address(object, 0)?.is_none() {
            let stop = self.resume(Until::Libraries).blame(clause::LOAD_STOP)?;
            if self.libraries.is_some() {
                let message =
                    format!("the device never stopped with {object}.elf in its library list");
                let expected = vec!["a stop with `library:` or `reason:dyld`".to_owned()];
                return Err(Halt::mismatch(message, expected, stop.to_value().to_string()))
                    .blame(clause::LOAD_STOP);
            }
        }
        Ok(())
    }

    /// The address of something in the current target's fixture, found by `look_up` in each file.
    pub(super) fn fixture_address(
        &mut self,
        what: &str,
        look_up: impl Fn(&mut Self, &str) -> Option<u64>,
    ) -> Outcome<u64> {
        if Some(self.current) != self.device {
            if let Some(address) = look_up(self, PROGRAM) {
                return Ok(address.wrapping_add(self.host_slide()?));
            }
        } else if let Some((object, address)) =
            CODE_OBJECTS.iter().find_map(|(it, _)| Some((it, look_up(self, &format!("{it}.elf"))?)))
        {
            let missing = || format!("{object}.elf is not in the device's library list").into();
            return self
                .device_address(object, address)?
                .ok_or_else(missing)
                .blame(clause::LIBRARY_LIST);
        }
        Err(Halt::Skipped(format!("the fixture has no {what}")))
    }

    /// The code that the fixture's file has at a symbol, in hex.
    pub(super) fn fixture_code(&mut self, name: &str, size: u64) -> Value {
        let files = if Some(self.current) == self.device {
            &["kernels.elf", "extra.elf"][..]
        } else {
            &[PROGRAM]
        };
        let code = files.iter().find_map(|file| {
            self.facts.symbol(file, name).and_then(|it| self.facts.code(file, it, size))
        });
        code.into()
    }
}

fn relocate(library: &Library, image: &Json, address: u64) -> u64 {
    let number = |json: &Json| json.as_u64().unwrap_or(0);
    let section_slide = || {
        library["loaded_sections"].as_array()?.iter().find_map(|loaded| {
            let section = &image["sections"][loaded["names"].as_array()?.last()?.as_str()?];
            let start = section[0].as_u64()?;
            (address.wrapping_sub(start) < number(&section[1]))
                .then(|| number(&loaded["load_address"]).wrapping_sub(start))
        })
    };
    let by_base = library["base"].as_u64().map(|base| base.wrapping_sub(number(&image["lowest"])));
    address.wrapping_add(
        by_base.or(library["load_address"].as_u64()).or_else(section_slide).unwrap_or(0),
    )
}
