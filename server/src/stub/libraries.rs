//! A stub's list of code objects, by either mechanism.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use goblin::container::Ctx;
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::{Elf, ProgramHeader};
use lanewise_protocol::Dialect;
use serde_json::Value;

use super::features::Supported;
use super::remote::{Remote, number, refused};
use super::target_xml;
use crate::process::{Library, Result};

/// How far into an ELF file its program headers are sought.
const HEADER_BYTES: u64 = 64 << 10;

/// How a stub lists them.
#[derive(Clone, Copy)]
pub(super) enum Loader {
    /// `qXfer:libraries:read`, which gives each one's lowest address.
    Xml,
    /// The dynamic-loader packet, which gives its slide.
    Json(Dialect),
}

impl Loader {
    pub(super) fn find(remote: &mut Remote, supported: &Supported) -> Result<Option<Self>> {
        if supported.has("qXfer:libraries:read") {
            return Ok(Some(Self::Xml));
        }
        let settings: Value =
            serde_json::from_str(&remote.ask("jLLDBSettings")?).unwrap_or_default();
        Ok(match settings["dyld_plugin_name"].as_str() {
            Some("accelerator-gdb-remote") => Some(Self::Json(Dialect::Upstream)),
            Some("gdb-remote-gpu") => Some(Self::Json(Dialect::Fork)),
            _ => None,
        })
    }

    pub(super) fn list(self, remote: &mut Remote, folder: &Path) -> Result<Vec<Library>> {
        match self {
            Self::Xml => xml_list(remote, folder),
            Self::Json(dialect) => json_list(remote, folder, dialect),
        }
    }
}

fn xml_list(remote: &mut Remote, folder: &Path) -> Result<Vec<Library>> {
    let text = String::from_utf8_lossy(&remote.download("libraries", "")?).into_owned();
    let library = |node: roxmltree::Node| {
        let path = folder.join(node.attribute("name")?);
        let address = node.children().find_map(|it| it.attribute("address"))?;
        let base = address.strip_prefix("0x").map_or(address.parse().ok(), number)?;
        Some(Library { slide: base.wrapping_sub(lowest_address(&path).unwrap_or(0)), path, base })
    };
    Ok(target_xml::parse(&text, "library list")?.descendants().filter_map(library).collect())
}

fn json_list(remote: &mut Remote, folder: &Path, dialect: Dialect) -> Result<Vec<Library>> {
    // `}]` is a closing brace, escaped.
    let request = format!(
        r#"{}GetDynamicLoaderLibraryInfo:{{"plugin_name":"","full":true}}]"#,
        dialect.packet_prefix()
    );
    let reply = remote.ask(&request)?;
    let body: Value = serde_json::from_str(&reply).unwrap_or_default();
    let entries = body["library_infos"].as_array().ok_or_else(|| refused(&request, &reply))?;
    let mut libraries = Vec::new();
    for entry in entries.iter().filter(|it| it["load"] != false) {
        let (name, slide) =
            (entry["pathname"].as_str().unwrap_or_default(), entry["load_address"].as_u64());
        let is_by_section = slide.is_none() && !entry["loaded_sections"][0].is_null();
        match at_slide(folder.join(name), slide.unwrap_or(0)).filter(|_| !is_by_section) {
            Some(library) => libraries.push(library),
            None => remote.tell_user(&format!("the stub's library {name} is left out: only a whole ELF file with one slide is passed on")),
        }
    }
    Ok(libraries)
}

/// The ELF file at `path`, loaded with this slide. `None` if there is no such file.
pub(crate) fn at_slide(path: PathBuf, slide: u64) -> Option<Library> {
    Some(Library { base: lowest_address(&path)?.wrapping_add(slide), path, slide })
}

fn lowest_address(path: &Path) -> Option<u64> {
    let mut bytes = Vec::new();
    // Opening a pipe would block.
    File::open(Some(path).filter(|it| it.is_file())?)
        .ok()?
        .take(HEADER_BYTES)
        .read_to_end(&mut bytes)
        .ok()?;
    let header = Elf::parse_header(&bytes).ok()?;
    let context = Ctx::new(header.container().ok()?, header.endianness().ok()?);
    let segments =
        ProgramHeader::parse(&bytes, header.e_phoff as usize, header.e_phnum.into(), context)
            .ok()?;
    Some(segments.iter().filter(|it| it.p_type == PT_LOAD).map(|it| it.p_vaddr).min().unwrap_or(0))
}
