//! An ELF file: its symbols, lines and code.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use goblin::elf::{Elf, header, program_header};
use iced_x86::{Decoder, DecoderOptions, FlowControl};
use serde_json::{Map, Value as Json, json};

use crate::lines::{self, Row};

/// The largest file that is read.
const MAX_BYTES: u64 = 1 << 30;
/// How far apart sections are put that the file gives no addresses.
const SECTION_SPACING: u64 = 1 << 32;

pub(crate) struct Image {
    bytes: Vec<u8>,
    symbols: HashMap<String, u64>,
    /// The address of each piece of memory that the file fills, and where its bytes are in the file.
    pieces: Vec<(u64, Range<usize>)>,
    /// The address and size of each function.
    functions: Vec<(u64, u64)>,
    /// The address that we gave each section, if the file gives them none.
    places: Option<Vec<u64>>,
    is_x86_64: bool,
    pub(crate) is_big_endian: bool,
    /// Its name, type, entry, interpreter, lowest address and sections.
    pub(crate) layout: Json,
}

/// A cubin has a section for each function, all at 0, and its driver places each by itself. We put
/// them apart, so that an address in the file stands for one section and an offset into it.
fn places(elf: &Elf) -> Option<Vec<u64>> {
    let loaded: Vec<_> =
        elf.section_headers.iter().filter(|it| it.is_alloc() && it.sh_size > 0).collect();
    let place = |(index, it): (usize, &goblin::elf::SectionHeader)| {
        u64::from(it.is_alloc()) * index as u64 * SECTION_SPACING
    };
    let has_none = elf.is_64 && loaded.len() > 1 && loaded.iter().all(|it| it.sh_addr == 0);
    has_none.then(|| elf.section_headers.iter().enumerate().map(place).collect())
}

impl Image {
    pub(crate) fn read(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= MAX_BYTES)?;
        Self::parse(fs::read(path).ok()?, &path.file_name()?.to_string_lossy())
    }

    pub(crate) fn parse(bytes: Vec<u8>, name: &str) -> Option<Self> {
        let elf = Elf::parse(&bytes).ok()?;
        let places = places(&elf);
        let place =
            |section: usize| places.as_ref().and_then(|it| it.get(section).copied()).unwrap_or(0);
        let (mut symbols, mut functions) = (HashMap::new(), Vec::new());
        for (table, names) in [(&elf.dynsyms, &elf.dynstrtab), (&elf.syms, &elf.strtab)] {
            for symbol in table.iter().filter(|it| it.st_shndx != 0) {
                let name = names.get_at(symbol.st_name).unwrap_or("");
                let address = symbol.st_value.wrapping_add(place(symbol.st_shndx));
                symbols.extend(
                    demangled(name).into_iter().chain([name.to_owned()]).map(|it| (it, address)),
                );
                functions.extend(symbol.is_function().then_some((address, symbol.st_size)));
            }
        }
        let loaded = || {
            let sections = elf.section_headers.iter().enumerate().filter(|it| it.1.is_alloc());
            sections.map(|(index, it)| (it.sh_addr.wrapping_add(place(index)), it))
        };
        let segments = elf.program_headers.iter().filter(|it| it.p_type == program_header::PT_LOAD);
        let pieces: Vec<_> = match places {
            Some(_) => {
                loaded().filter_map(|(address, it)| Some((address, it.file_range()?))).collect()
            }
            None => segments.map(|it| (it.p_vaddr, it.file_range())).collect(),
        };
        let sections: Map<_, _> = loaded()
            .filter_map(|(address, it)| {
                Some((elf.shdr_strtab.get_at(it.sh_name)?.to_owned(), json!([address, it.sh_size])))
            })
            .collect();
        let layout = json!({
            "name": name,
            "type": elf.header.e_type,
            "is_64": elf.is_64,
            "entry": elf.entry,
            "interpreter": elf.interpreter,
            "lowest": pieces.iter().map(|it| it.0).min(),
            "sections": sections,
        });
        let is_x86_64 = elf.header.e_machine == header::EM_X86_64;
        let is_big_endian = !elf.little_endian;
        Some(Self { bytes, symbols, pieces, functions, places, is_x86_64, is_big_endian, layout })
    }

    pub(crate) fn symbol(&self, name: &str) -> Option<u64> {
        self.symbols.get(name).copied()
    }

    /// The file's bytes from an address to the end of its segment.
    pub(crate) fn bytes_at(&self, address: u64) -> Option<&[u8]> {
        let (start, range) =
            self.pieces.iter().find(|it| address.wrapping_sub(it.0) < it.1.len() as u64)?;
        self.bytes.get(range.clone())?.get((address - start) as usize..)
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

    /// The rows of the line table that are in the file's code.
    fn rows(&self) -> impl Iterator<Item = Row> {
        let elf = Elf::parse(&self.bytes).ok();
        let rows = elf.and_then(|elf| lines::rows(&elf, &self.bytes, self.places.as_deref()).ok());
        rows.into_iter().flatten().filter(|it| self.bytes_at(it.address).is_some())
    }

    /// The first address of a line.
    pub(crate) fn line(&self, file: &str, line: u64) -> Option<u64> {
        self.rows()
            .filter(|it| it.line == line && it.file.ends_with(file))
            .map(|it| it.address)
            .min()
    }

    /// The name of the file that a function is written in.
    pub(crate) fn source_of(&self, function: &str) -> Option<String> {
        let address = self.symbol(function)?;
        let row = self.rows().find(|it| it.address == address)?;
        Some(row.file.file_name()?.to_string_lossy().into_owned())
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
