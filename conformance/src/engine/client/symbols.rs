//! Where the host's symbols are: in the program, or in the libraries that it has loaded.

use std::path::Path;

use goblin::elf::header::ET_DYN;

use super::{Client, queries};
use crate::engine::ending::Outcome;
use crate::engine::facts::PROGRAM;

/// The keys of the auxiliary vector that locate the dynamic linker and the program.
const AT_BASE: u64 = 7;
const AT_ENTRY: u64 = 9;
/// How much of the dynamic linker's list is followed.
const MAX_LIBRARIES: usize = 512;
const MAX_PATH: usize = 4096;

#[derive(Default)]
pub(in crate::engine) struct HostSymbols {
    slide: Option<u64>,
}

impl HostSymbols {
    /// How far the program lies from its file addresses.
    pub(in crate::engine) fn slide(&mut self, client: &mut Client) -> Outcome<u64> {
        if self.slide.is_none() {
            let image = client.facts.image(PROGRAM);
            let entry = if image["type"] == ET_DYN { auxv(client, AT_ENTRY)? } else { None };
            self.slide = entry.zip(image["entry"].as_u64()).map(|(at, file)| at.wrapping_sub(file));
        }
        Ok(*self.slide.get_or_insert(0))
    }

    /// Finds a symbol in the module with this file name, or in any if that is empty.
    pub(in crate::engine) fn find(
        &mut self,
        client: &mut Client,
        name: &str,
        module: &str,
    ) -> Outcome<Option<u64>> {
        let is_wanted = |path: &str| {
            module.is_empty() || Path::new(path).file_name() == Path::new(module).file_name()
        };
        if is_wanted(client.facts.image(PROGRAM)["name"].as_str().unwrap_or(""))
            && let Some(address) = client.facts.symbol(PROGRAM, name)
        {
            return Ok(Some(address.wrapping_add(self.slide(client)?)));
        }
        let mut libraries = libraries(client)?.into_iter().filter(|it| is_wanted(&it.path));
        Ok(libraries
            .find_map(|it| Some(client.facts.symbol(&it.path, name)?.wrapping_add(it.slide))))
    }
}

/// A symbol of the dynamic linker, which is there before any library is.
pub(in crate::engine) fn in_linker(client: &mut Client, name: &str) -> Outcome<Option<u64>> {
    let image = client.facts.image(PROGRAM);
    let offset = image["interpreter"].as_str().and_then(|linker| client.facts.symbol(linker, name));
    Ok(offset.zip(auxv(client, AT_BASE)?).map(|(offset, base)| base.wrapping_add(offset)))
}

pub(in crate::engine) fn auxv(client: &mut Client, key: u64) -> Outcome<Option<u64>> {
    if client.connections.current().supports("qXfer:auxv:read") {
        let size = pointer_size(client);
        let vector = queries::xfer(&mut client.connections, "auxv", "", None)?;
        for entry in vector.chunks_exact(2 * size) {
            if client.number(entry[..size].to_vec())? == key {
                return client.number(entry[size..].to_vec()).map(Some);
            }
        }
    }
    Ok(None)
}

fn pointer_size(client: &mut Client) -> usize {
    if client.facts.image(PROGRAM)["is_64"] == false { 4 } else { 8 }
}

struct Library {
    path: String,
    slide: u64,
}

/// The libraries in the dynamic linker's `link_map`s.
fn libraries(client: &mut Client) -> Outcome<Vec<Library>> {
    let mut libraries = Vec::new();
    let Some(r_debug) = in_linker(client, "_r_debug")? else { return Ok(libraries) };
    let mut map = field(client, r_debug, 1)?;
    while map != 0 && libraries.len() < MAX_LIBRARIES {
        let name = field(client, map, 1)?;
        libraries.push(Library { path: read_string(client, name)?, slide: field(client, map, 0)? });
        map = field(client, map, 3)?;
    }
    Ok(libraries)
}

/// One of the pointer-sized fields of a structure.
fn field(client: &mut Client, structure: u64, index: usize) -> Outcome<u64> {
    let size = pointer_size(client);
    client.read_number(structure.wrapping_add((index * size) as u64), size, "")
}

fn read_string(client: &mut Client, address: u64) -> Outcome<String> {
    const ALIGNED: u64 = 64;
    let mut bytes = Vec::new();
    while !bytes.contains(&0) && bytes.len() < MAX_PATH {
        // An aligned read never crosses into a page that may be unmapped.
        let at = address.wrapping_add(bytes.len() as u64);
        bytes.extend(queries::read(
            &mut client.connections,
            at,
            (ALIGNED - at % ALIGNED) as usize,
            "",
        )?);
    }
    Ok(String::from_utf8_lossy(bytes.split(|it| *it == 0).next().unwrap_or(&[])).into_owned())
}
