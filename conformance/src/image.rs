//! An ELF file: its symbols, lines and code.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use gimli::{EndianSlice, RunTimeEndian};
use goblin::elf::{Elf, ProgramHeader, header, program_header};
use iced_x86::{Decoder, DecoderOptions, FlowControl};
use serde_json::{Map, Value as Json, json};

/// The largest file that is read.
const MAX_BYTES: u64 = 1 << 30;

pub(crate) struct Image {
    bytes: Vec<u8>,
    symbols: HashMap<String, u64>,
    segments: Vec<ProgramHeader>,
    /// The address and size of each function.
    functions: Vec<(u64, u64)>,
    is_x86_64: bool,
    /// Its name, type, entry, interpreter, lowest address and sections.
    pub(crate) layout: Json,
}

impl Image {
    pub(crate) fn read(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= MAX_BYTES)?;
        let bytes = fs::read(path).ok()?;
        let elf = Elf::parse(&bytes).ok()?;
        let (mut symbols, mut functions) = (HashMap::new(), Vec::new());
        for (table, names) in [(&elf.dynsyms, &elf.dynstrtab), (&elf.syms, &elf.strtab)] {
            for symbol in table.iter().filter(|it| it.st_shndx != 0) {
                let name = names.get_at(symbol.st_name).unwrap_or("");
                symbols.extend(
                    demangled(name)
                        .into_iter()
                        .chain([name.to_owned()])
                        .map(|it| (it, symbol.st_value)),
                );
                functions.extend(symbol.is_function().then_some((symbol.st_value, symbol.st_size)));
            }
        }
        let is_loaded = |it: &&ProgramHeader| it.p_type == program_header::PT_LOAD;
        let segments: Vec<_> = elf.program_headers.iter().filter(is_loaded).cloned().collect();
        let sections: Map<_, _> = (elf.section_headers.iter().filter(|it| it.is_alloc()))
            .filter_map(|it| {
                Some((
                    elf.shdr_strtab.get_at(it.sh_name)?.to_owned(),
                    json!([it.sh_addr, it.sh_size]),
                ))
            })
            .collect();
        let layout = json!({
            "name": path.file_name()?.to_string_lossy(),
            "type": elf.header.e_type,
            "is_64": elf.is_64,
            "entry": elf.entry,
            "interpreter": elf.interpreter,
            "lowest": segments.iter().map(|it| it.p_vaddr).min(),
            "sections": sections,
        });
        let is_x86_64 = elf.header.e_machine == header::EM_X86_64;
        Some(Self { bytes, symbols, segments, functions, is_x86_64, layout })
    }

    pub(crate) fn symbol(&self, name: &str) -> Option<u64> {
        self.symbols.get(name).copied()
    }

    /// The file's bytes from an address to the end of its segment.
    pub(crate) fn bytes_at(&self, address: u64) -> Option<&[u8]> {
        let segment =
            self.segments.iter().find(|it| address.wrapping_sub(it.p_vaddr) < it.p_filesz)?;
        self.bytes.get(segment.file_range())?.get((address - segment.p_vaddr) as usize..)
    }

    /// Decodes the function around `address` from its start, and describes the instruction there.
    pub(crate) fn instruction(&self, address: u64) -> Option<Json> {
        let functions = self.functions.iter().filter(|_| self.is_x86_64);
        let (start, _) =
            functions.copied().find(|(start, size)| address.wrapping_sub(*start) < *size)?;
        let decoder = Decoder::with_ip(64, self.bytes_at(start)?, start, DecoderOptions::NONE);
        let instruction = decoder.into_iter().find(|it| it.next_ip() > address)?;
        Some(json!({
            "text": instruction.to_string(),
            "size": instruction.len(),
            "starts_here": instruction.ip() == address,
            "falls_through": instruction.flow_control() == FlowControl::Next,
        }))
    }

    pub(crate) fn line(&self, file: &str, line: u64) -> Option<u64> {
        let elf = Elf::parse(&self.bytes).ok()?;
        let endian = if elf.little_endian { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let dwarf = gimli::Dwarf::load(|id| {
            let is_wanted = |it: &&goblin::elf::SectionHeader| {
                elf.shdr_strtab.get_at(it.sh_name) == Some(id.name())
            };
            let range = elf.section_headers.iter().find(is_wanted).and_then(|it| it.file_range());
            Ok::<_, gimli::Error>(EndianSlice::new(
                range.and_then(|it| self.bytes.get(it)).unwrap_or(&[]),
                endian,
            ))
        });
        let context = addr2line::Context::from_dwarf(dwarf.ok()?).ok()?;
        let is_wanted = |at: &addr2line::Location| {
            at.line.map(u64::from) == Some(line)
                && at.file.is_some_and(|it| Path::new(it).ends_with(file))
        };
        let rows = context.find_location_range(0, u64::MAX).ok()?;
        rows.filter(|(address, _, at)| is_wanted(at) && self.bytes_at(*address).is_some())
            .map(|it| it.0)
            .min()
    }
}

/// A C++ function's name without its parameters, as a plugin may ask for it.
fn demangled(name: &str) -> Option<String> {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    cpp_demangle::Symbol::new(name.starts_with("_Z").then_some(name)?)
        .ok()?
        .demangle_with_options(&options)
        .ok()
}
