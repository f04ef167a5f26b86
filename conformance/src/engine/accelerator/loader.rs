//! The device's code objects: which are loaded, by either mechanism, and where their symbols are.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use crate::dialect::{Traits, plugin_packet};
use crate::engine::client::Client;
use crate::engine::client::queries::{parse_xml, try_read, xfer};
use crate::engine::connections::parse_json;
use crate::engine::ending::{Blame, Ending, Outcome, clause};
use crate::engine::facts::FactSource;
use crate::image::Image;
use crate::stop::parse_hex;
use crate::traffic::Channel;

/// The kit's code objects, and a function in each.
pub(super) const CODE_OBJECTS: [(&str, &str); 2] = [("kernels", "walk"), ("extra", "visit")];
/// How many bytes of that function identify it.
const SAMPLE: usize = 32;

/// One entry of a library list, in the keys of the JSON mechanism. The XML one gives `base`.
type Library = Json;

#[derive(Default)]
pub(in crate::engine) struct Loader {
    host: Option<Channel>,
    /// Each connection's `jLLDBSettings`, or null.
    settings: BTreeMap<Channel, Json>,
    /// The device's libraries, until its next stop for them.
    libraries: Option<Vec<Library>>,
}

impl Loader {
    pub(super) fn new(host: Option<Channel>) -> Self {
        Self { host, ..Self::default() }
    }

    /// Whether the libraries have been listed since their last change.
    pub(super) fn is_current(&self) -> bool {
        self.libraries.is_some()
    }

    pub(super) fn forget(&mut self) {
        self.libraries = None;
    }

    pub(in crate::engine) fn settings(&mut self, client: &mut Client) -> Outcome<Json> {
        let channel = client.connections.channel();
        if let Some(settings) = self.settings.get(&channel) {
            return Ok(settings.clone());
        }
        let is_offered = client.connections.current().supports("lldb-settings")
            || !Traits::of(client.dialect()).advertises;
        let reply = if is_offered { client.connections.ask("jLLDBSettings")? } else { Vec::new() };
        Ok(self.settings.entry(channel).or_insert(parse_json(&reply).unwrap_or_default()).clone())
    }

    /// Whether the device offers the mechanism named `xml` or `json`.
    pub(in crate::engine) fn offers(
        &mut self,
        client: &mut Client,
        mechanism: &str,
    ) -> Outcome<bool> {
        if mechanism == "xml" {
            return Ok(client.connections.current().supports("qXfer:libraries:read"));
        }
        let settings = self.settings(client)?;
        Ok(Traits::all().any(|it| settings["dyld_plugin_name"] == it.loader))
    }

    /// Asks the loader packet, on the connection that the settings name.
    pub(in crate::engine) fn library_infos(
        &mut self,
        client: &mut Client,
        full: bool,
    ) -> Outcome<Vec<Library>> {
        let settings = self.settings(client)?;
        let to_host =
            Traits::all().find_map(|it| settings.get(it.asks_device_key)) == Some(&json!(false));
        let plugin = Traits::all()
            .find_map(|it| settings.get(it.plugin_name_key))
            .and_then(Json::as_str)
            .unwrap_or("");
        let body = json!({"plugin_name": plugin, "full": full}).to_string();
        let request =
            plugin_packet(client.dialect(), "GetDynamicLoaderLibraryInfo", body.as_bytes());
        let channel = if to_host {
            self.host.ok_or_else(Ending::no_host)?
        } else {
            client.connections.channel()
        };
        let reply = client.on(channel, |it| it.connections.ask_json(request))?;
        Ok(reply["library_infos"].as_array().ok_or("the reply lacks `library_infos`")?.clone())
    }

    pub(in crate::engine) fn list(
        &mut self,
        client: &mut Client,
        mechanism: &str,
    ) -> Outcome<Vec<Library>> {
        if mechanism != "xml" {
            let all = self.library_infos(client, true)?;
            return Ok(all.into_iter().filter(|it| it["load"] != false).collect());
        }
        let document = xfer(&mut client.connections, "libraries", "", None)?;
        let library = |node: roxmltree::Node| {
            let address = node.children().find_map(|it| it.attribute("address"));
            let base =
                address.and_then(|it| it.strip_prefix("0x").map_or(it.parse().ok(), parse_hex));
            json!({"pathname": node.attribute("name"), "base": base, "load": true})
        };
        Ok(parse_xml(&String::from_utf8_lossy(&document))?
            .descendants()
            .filter(|it| it.has_tag_name("library"))
            .map(library)
            .collect())
    }

    /// Where a file address of a code object is now. With no loader, code lies where it was linked.
    pub(super) fn address(
        &mut self,
        client: &mut Client,
        object: &str,
        address: u64,
    ) -> Outcome<Option<u64>> {
        for mechanism in ["xml", "json"] {
            if self.libraries.is_none() && self.offers(client, mechanism)? {
                self.libraries = Some(self.list(client, mechanism).blame(clause::LIBRARY_LIST)?);
            }
        }
        match &self.libraries {
            Some(libraries) if self.host.is_some() || !libraries.is_empty() => {
                place(client, libraries, object, address)
            }
            _ => Ok(Some(address)),
        }
    }
}

/// Where a list puts a file address of one of the kit's code objects, if it holds that object.
pub(in crate::engine) fn place(
    client: &mut Client,
    libraries: &[Library],
    object: &str,
    address: u64,
) -> Outcome<Option<u64>> {
    let file = format!("{object}.elf");
    let image = client.facts.image(&file);
    let is_named =
        |it: &&Library, file: &str| it["pathname"].as_str().is_some_and(|it| it.contains(file));
    if let Some(library) = libraries.iter().find(|it| is_named(it, &file)) {
        return Ok(Some(relocate(library, &image, address)));
    }
    let inline = libraries.iter().find(|it| inline_image_is(it, object));
    if let Some(library) = inline.filter(|_| !client.connections.is_first_revision()) {
        return Ok(Some(relocate(library, &image, address)));
    }
    // An image loaded from memory has a name of the vendor's choosing, so we know it by its code.
    let Some((function, code)) = sample(&mut client.facts, &file, object) else { return Ok(None) };
    for library in libraries
        .iter()
        .filter(|it| !CODE_OBJECTS.iter().any(|(name, _)| is_named(it, &format!("{name}.elf"))))
    {
        let found =
            try_read(&mut client.connections, relocate(library, &image, function), SAMPLE, "")?;
        if found.is_some_and(|it| hex::encode(it) == code) {
            return Ok(Some(relocate(library, &image, address)));
        }
    }
    Ok(None)
}

/// Whether an entry carries an image that defines a code object's known function.
/// Its bytes cannot be compared with the file's, since a driver relocates them.
fn inline_image_is(library: &Library, object: &str) -> bool {
    let encoded =
        ["elf_image_base64", "elf_image_base64_sp"].into_iter().find_map(|it| library[it].as_str());
    let image = encoded.and_then(|it| Image::parse(BASE64_STANDARD.decode(it).ok()?, ""));
    let function = CODE_OBJECTS.iter().find(|it| it.0 == object);
    image.zip(function).is_some_and(|(image, (_, function))| image.symbol(function).is_some())
}

/// The address of a code object's known function in a file, and its first bytes in hex.
fn sample(facts: &mut FactSource, file: &str, object: &str) -> Option<(u64, String)> {
    let (_, function) = CODE_OBJECTS.iter().find(|it| it.0 == object)?;
    let address = facts.symbol(file, function)?;
    Some((address, facts.code(file, address, SAMPLE as u64)?))
}

/// Whether a path that the device gave leads to one of the kit's code objects.
pub(in crate::engine) fn is_copy(facts: &mut FactSource, path: &str, object: &str) -> bool {
    let found = path.starts_with('/').then(|| sample(facts, path, object)).flatten();
    found.is_some() && found == sample(facts, &format!("{object}.elf"), object)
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
