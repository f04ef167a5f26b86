//! Device code as a host object holds it: a header, which is `embedded` in the runtime's modules.h, and an ELF file.

use std::collections::BTreeSet;

use goblin::archive::Archive;
use goblin::elf::Elf;

const MAGIC: &[u8; 8] = b"LANEWISE";
const VERSION: u64 = 1;
const NAME_BYTES: usize = 104;
const SUFFIX_BYTES: usize = 32;
const HEADER_BYTES: usize = 24 + NAME_BYTES + SUFFIX_BYTES;

/// Where clang puts device code that is yet to be linked.
const RELOCATABLE_SECTION: &str = "__nv_relfatbin";
/// Each object with such code calls a function whose name starts so, which the device link defines.
const REGISTRATION: &str = "__cudaRegisterLinkedBinary";

/// A debugger shows the code object under `name`.
pub(super) fn wrap(name: &str, suffix: &str, elf: &[u8]) -> Vec<u8> {
    let field = |text: &str, bytes: usize| {
        let mut field = text.as_bytes()[..text.floor_char_boundary(bytes - 1)].to_vec();
        field.resize(bytes, 0);
        field
    };
    let numbers = [VERSION, elf.len() as u64].map(u64::to_le_bytes);
    [MAGIC, numbers.as_flattened(), &field(name, NAME_BYTES), &field(suffix, SUFFIX_BYTES), elf]
        .concat()
}

/// The relocatable device code among a link's inputs.
#[derive(Default)]
pub(super) struct Relocatable {
    units: Vec<Unit>,
    /// The registrations that an earlier device link defines.
    linked: BTreeSet<String>,
}

pub(super) struct Unit {
    pub(super) registrations: Vec<String>,
    pub(super) objects: Vec<Vec<u8>>,
}

impl Relocatable {
    /// Takes what an object or archive has. Anything else, or anything damaged, is for the host's linker to judge.
    pub(super) fn collect(&mut self, file: &[u8]) {
        let Ok(archive) = Archive::parse(file) else { return self.collect_object(file) };
        for member in (0..archive.len()).filter_map(|index| archive.get_at(index)) {
            self.collect_object(file.get(member.offset as usize..).unwrap_or_default());
        }
    }

    fn collect_object(&mut self, file: &[u8]) {
        let Some(elf) = Elf::parse(file).ok().filter(Elf::is_object_file) else { return };
        let mut registrations = Vec::new();
        for symbol in &elf.syms {
            let is_one = |name: &&str| {
                name.starts_with(REGISTRATION)
                    && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
            };
            let Some(name) = elf.strtab.get_at(symbol.st_name).filter(is_one) else { continue };
            if symbol.st_shndx == 0 {
                registrations.push(name.to_owned());
            } else {
                self.linked.insert(name.into());
            }
        }
        let section = elf
            .section_headers
            .iter()
            .find(|it| elf.shdr_strtab.get_at(it.sh_name) == Some(RELOCATABLE_SECTION));
        let objects =
            unwrap_all(section.and_then(|it| file.get(it.file_range()?)).unwrap_or_default());
        if !objects.is_empty() && !self.units.iter().any(|unit| unit.registrations == registrations)
        {
            self.units.push(Unit { registrations, objects });
        }
    }

    /// Those that still need a device link.
    pub(super) fn unlinked(mut self) -> Vec<Unit> {
        self.units.retain(|unit| !unit.registrations.iter().any(|name| self.linked.contains(name)));
        self.units
    }
}

/// A section holds several, with padding between them, once `ld -r` has joined objects.
fn unwrap_all(mut section: &[u8]) -> Vec<Vec<u8>> {
    let mut objects = Vec::new();
    while let Some((header, rest)) =
        section.split_first_chunk::<HEADER_BYTES>().filter(|it| it.0.starts_with(MAGIC))
    {
        let bytes = u64::from_le_bytes(header.as_chunks().0[2]);
        let Some((object, after)) = rest.split_at_checked(bytes as usize) else { break };
        objects.push(object.to_vec());
        section = &after[after.iter().take_while(|&&byte| byte == 0).count()..];
    }
    objects
}
