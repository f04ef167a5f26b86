//! Registers a source's kernels before its other constructors run, as nvcc does. Clang would register them last.

use std::fs;
use std::path::Path;

use goblin::elf::{Elf, Reloc};

use crate::Error;

/// The size of an `Elf64_Rela`, and of the offset that it starts with.
const RELOCATION: usize = 24;
const OFFSET: usize = 8;

/// Reorders the constructors in a host object.
pub(super) fn register_first(object: &Path) -> Result<(), Error> {
    // An output such as /dev/null cannot be read back.
    if !object.is_file() {
        return Ok(());
    }
    let mut bytes = fs::read(object).map_err(Error::io("read", object))?;
    let Some((start, count)) = constructors_up_to_registration(&bytes) else { return Ok(()) };
    // Each relocation takes the place in the array of the one after it.
    for index in 1..count {
        let (earlier, later) = bytes[start..].split_at_mut(index * RELOCATION);
        earlier[(index - 1) * RELOCATION..][..OFFSET].swap_with_slice(&mut later[..OFFSET]);
    }
    fs::write(object, bytes).map_err(Error::io("write", object))
}

/// Where the relocations of the `.init_array` that registers start, and how many there are up to the one that does.
fn constructors_up_to_registration(bytes: &[u8]) -> Option<(usize, usize)> {
    let elf = Elf::parse(bytes).ok().filter(|elf| elf.is_64)?;
    let own =
        elf.syms.iter().find(|it| elf.strtab.get_at(it.st_name) == Some("__cuda_module_ctor"))?;
    let registers = |relocation: Reloc| {
        elf.syms.get(relocation.r_sym).is_some_and(|symbol| {
            let target = symbol.st_value.wrapping_add_signed(relocation.r_addend.unwrap_or(0));
            (symbol.st_shndx, target) == (own.st_shndx, own.st_value)
        })
    };
    elf.shdr_relocs.iter().find_map(|(index, relocations)| {
        let section = &elf.section_headers[*index];
        elf.shdr_strtab.get_at(section.sh_name).filter(|&name| name == ".rela.init_array")?;
        Some((section.sh_offset as usize, relocations.iter().position(registers)? + 1))
    })
}
