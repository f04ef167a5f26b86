//! The parts of a segment that are mapped. The linker leaves gaps round arrays, and an access to one faults.

use std::ops::Range;

use goblin::elf::{Elf, ProgramHeader, sym};

use crate::memory::{PAGE, Purpose};

/// Addresses are those of the file, and lie within the segment.
pub(super) fn of(elf: &Elf, segment: &ProgramHeader) -> Vec<(Range<u32>, Purpose)> {
    let whole = segment.p_vaddr as u32..(segment.p_vaddr + segment.p_memsz) as u32;
    if !segment.is_write() {
        return vec![(whole, Purpose::Code)];
    }
    let within = |start: u64, bytes: u64| {
        let is_inside =
            start >= whole.start.into() && start.saturating_add(bytes) <= whole.end.into();
        (is_inside && bytes > 0).then(|| start as u32..(start + bytes) as u32)
    };
    let mut pieces: Vec<(Range<u32>, Purpose)> = Vec::new();
    for (index, section) in elf.section_headers.iter().enumerate().filter(|(_, it)| it.is_alloc()) {
        let Some(range) = within(section.sh_addr, section.sh_size) else { continue };
        let name = elf.shdr_strtab.get_at(section.sh_name).unwrap_or_default();
        let is_constant = name.starts_with(".constant") || name.starts_with(".rodata");
        let purpose = if is_constant { Purpose::Constant } else { Purpose::Data };
        if name.ends_with(".arrays") {
            let arrays = elf
                .syms
                .iter()
                .filter(|it| it.st_shndx == index && it.st_type() == sym::STT_OBJECT);
            let mut arrays =
                Vec::from_iter(arrays.filter_map(|it| within(it.st_value, it.st_size)));
            arrays.sort_by_key(|array| array.start);
            arrays.dedup_by_key(|array| array.start);
            pieces.extend(arrays.into_iter().map(|array| (array, purpose)));
        } else if let Some((last, _)) =
            pieces.last_mut().filter(|_| !range.start.is_multiple_of(PAGE))
        {
            last.end = last.end.max(range.end);
        } else {
            pieces.push((range, purpose));
        }
    }
    pieces
}
