//! An ELF file's line table.

use std::path::PathBuf;

use gimli::{EndianSlice, RunTimeEndian};
use goblin::elf::Elf;

/// The start of a run of instructions that belong to one line.
pub(crate) struct Row {
    pub(crate) address: u64,
    pub(crate) file: PathBuf,
    pub(crate) line: u64,
}

/// The rows of every unit. `places` gives each section's address, if the file has yet to be relocated.
pub(crate) fn rows(elf: &Elf, bytes: &[u8], places: Option<&[u64]>) -> gimli::Result<Vec<Row>> {
    let endian = if elf.little_endian { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let load = |id: gimli::SectionId| {
        Ok::<_, gimli::Error>(section(elf, bytes, id.name(), places).unwrap_or_default())
    };
    let sections = gimli::DwarfSections::load(load)?;
    let dwarf = sections.borrow(|it| EndianSlice::new(it, endian));
    let (mut found, mut units) = (Vec::new(), dwarf.units());
    while let Some(header) = units.next()? {
        let unit = dwarf.unit(header)?;
        let Some(mut rows) = unit.line_program.clone().map(|it| it.rows()) else { continue };
        while let Some((header, row)) = rows.next_row()? {
            let (Some(file), Some(line), false) =
                (row.file(header), row.line(), row.end_sequence())
            else {
                continue;
            };
            let mut path = PathBuf::new();
            for part in file.directory(header).into_iter().chain([file.path_name()]) {
                path.push(&*dwarf.attr_string(&unit, part)?.to_string_lossy());
            }
            found.push(Row { address: row.address(), file: path, line: line.get() });
        }
    }
    Ok(found)
}

/// A debug section, with its relocations applied.
///
/// Whatever a machine calls them, those of a line table are absolute: an address where the symbol
/// is in the program's memory, and else a 32-bit offset into another debug section.
fn section(elf: &Elf, bytes: &[u8], name: &str, places: Option<&[u64]>) -> Option<Vec<u8>> {
    let headers = &elf.section_headers;
    let index = headers.iter().position(|it| elf.shdr_strtab.get_at(it.sh_name) == Some(name))?;
    let mut data = bytes.get(headers[index].file_range()?)?.to_vec();
    let Some(places) = places.filter(|_| elf.little_endian) else { return Some(data) };
    let tables = elf
        .shdr_relocs
        .iter()
        .filter(|it| headers.get(it.0).is_some_and(|it| it.sh_info as usize == index));
    for relocation in tables.flat_map(|it| it.1.iter()) {
        let symbol = elf.syms.get(relocation.r_sym)?;
        let is_address = headers.get(symbol.st_shndx).is_some_and(|it| it.is_alloc());
        let width = if is_address && elf.is_64 { 8 } else { 4 };
        let field = data.get_mut(usize::try_from(relocation.r_offset).ok()?..)?.get_mut(..width)?;
        let in_place = field.iter().rev().fold(0, |number, &byte| number << 8 | i64::from(byte));
        let base = places.get(symbol.st_shndx).copied().unwrap_or(0).wrapping_add(symbol.st_value);
        let value = base.wrapping_add_signed(relocation.r_addend.unwrap_or(in_place));
        field.copy_from_slice(&value.to_le_bytes()[..width]);
    }
    Some(data)
}
