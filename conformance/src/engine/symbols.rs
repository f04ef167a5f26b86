//! Where the host's symbols are: in the program, or in the libraries that it has loaded.

use std::path::Path;

use goblin::elf::header::ET_DYN;

use super::facts::PROGRAM;
use super::halt::Outcome;
use super::session::Session;

/// The keys of the auxiliary vector that locate the dynamic linker and the program.
const AT_BASE: u64 = 7;
const AT_ENTRY: u64 = 9;
/// How much of the dynamic linker's list is followed.
const MAX_LIBRARIES: usize = 512;
const MAX_PATH: usize = 4096;

impl Session<'_> {
    fn pointer_size(&mut self) -> usize {
        if self.facts.image(PROGRAM)["is_64"] == false { 4 } else { 8 }
    }

    pub(super) fn auxv(&mut self, key: u64) -> Outcome<Option<u64>> {
        if self.supports("qXfer:auxv:read") {
            let size = self.pointer_size();
            for entry in self.xfer("auxv", "", None)?.chunks_exact(2 * size) {
                if self.number(entry[..size].to_vec())? == key {
                    return self.number(entry[size..].to_vec()).map(Some);
                }
            }
        }
        Ok(None)
    }

    pub(super) fn host_slide(&mut self) -> Outcome<u64> {
        if self.host_slide.is_none() {
            let image = self.facts.image(PROGRAM);
            let entry = if image["type"] == ET_DYN { self.auxv(AT_ENTRY)? } else { None };
            self.host_slide =
                entry.zip(image["entry"].as_u64()).map(|(at, file)| at.wrapping_sub(file));
        }
        Ok(*self.host_slide.get_or_insert(0))
    }

    pub(super) fn linker_symbol(&mut self, name: &str) -> Outcome<Option<u64>> {
        let image = self.facts.image(PROGRAM);
        let offset =
            image["interpreter"].as_str().and_then(|linker| self.facts.symbol(linker, name));
        Ok(offset.zip(self.auxv(AT_BASE)?).map(|(offset, base)| base.wrapping_add(offset)))
    }

    /// Finds a symbol in the module with this file name, or in any if that is empty.
    pub(super) fn host_symbol(&mut self, name: &str, module: &str) -> Outcome<Option<u64>> {
        let is_wanted = |path: &str| {
            module.is_empty() || Path::new(path).file_name() == Path::new(module).file_name()
        };
        if is_wanted(self.facts.image(PROGRAM)["name"].as_str().unwrap_or(""))
            && let Some(address) = self.facts.symbol(PROGRAM, name)
        {
            return Ok(Some(address.wrapping_add(self.host_slide()?)));
        }
        let mut libraries = self.host_libraries()?.into_iter().filter(|it| is_wanted(&it.0));
        Ok(libraries
            .find_map(|(path, slide)| Some(self.facts.symbol(&path, name)?.wrapping_add(slide))))
    }

    /// Each library's path and slide, from the dynamic linker's `link_map`s.
    fn host_libraries(&mut self) -> Outcome<Vec<(String, u64)>> {
        let mut libraries = Vec::new();
        let Some(r_debug) = self.linker_symbol("_r_debug")? else { return Ok(libraries) };
        let mut map = self.field(r_debug, 1)?;
        while map != 0 && libraries.len() < MAX_LIBRARIES {
            let name = self.field(map, 1)?;
            libraries.push((self.read_string(name)?, self.field(map, 0)?));
            map = self.field(map, 3)?;
        }
        Ok(libraries)
    }

    /// One of the pointer-sized fields of a structure.
    fn field(&mut self, structure: u64, index: usize) -> Outcome<u64> {
        let size = self.pointer_size();
        self.read_number(structure.wrapping_add((index * size) as u64), size, "")
    }

    fn read_string(&mut self, address: u64) -> Outcome<String> {
        const ALIGNED: u64 = 64;
        let mut bytes = Vec::new();
        while !bytes.contains(&0) && bytes.len() < MAX_PATH {
            // An aligned read never crosses into a page that may be unmapped.
            let at = address.wrapping_add(bytes.len() as u64);
            bytes.extend(self.read(at, (ALIGNED - at % ALIGNED) as usize, "")?);
        }
        Ok(String::from_utf8_lossy(bytes.split(|it| *it == 0).next().unwrap_or(&[])).into_owned())
    }
}
