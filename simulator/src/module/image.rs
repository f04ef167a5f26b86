//! Checking an ELF file, and laying it out in memory.

use std::ops::Range;

use goblin::elf::{Elf, ProgramHeader, SectionHeader, header, program_header, reloc, sym};

use super::names::{readable, unsuffixed};
use super::pieces;
use crate::limits::{CODE_BYTES, MODULE_BYTES, SHARED_BYTES};
use crate::memory::{PAGE, Purpose, Region, Words};

const COMPRESSED_INSTRUCTIONS: u32 = 1;
const FLOAT_ABI: u32 = 6;
const DOUBLE_FLOAT_ABI: u32 = 4;
const REBUILD: &str = "build it with `lanewise cc`";

#[derive(Debug)]
pub(crate) struct Symbol {
    /// As in the source, without parameters.
    pub(crate) name: String,
    pub(super) linkage_name: String,
    pub(crate) range: Range<u32>,
    pub(super) is_function: bool,
    pub(super) is_kernel: bool,
}

impl Symbol {
    pub(super) fn is_called(&self, name: &str) -> bool {
        let unspaced = |text: &str| text.replace(' ', "");
        self.linkage_name == name || unspaced(&self.name) == unspaced(name)
    }

    /// Whether it is a static variable of `function`.
    pub(super) fn is_local_to(&self, function: &Self) -> bool {
        let name = unsuffixed(&function.linkage_name);
        let Some(scope) = self.linkage_name.strip_prefix("_ZZ") else { return false };
        let rest = match name.strip_prefix("_Z") {
            Some(mangled) => scope.strip_prefix(mangled),
            None => scope.strip_prefix(&format!("{}{name}", name.len())),
        };
        rest.is_some_and(|rest| rest.starts_with('E'))
    }

    /// A variable's name, without its function or namespaces.
    pub(crate) fn own_name(&self) -> &str {
        self.name.rsplit("::").next().unwrap_or_default()
    }

    /// Without namespaces and template arguments.
    pub(super) fn short_name(&self) -> &str {
        self.name.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or_default()
    }
}

/// Where a module's parts lie, as flat addresses.
#[derive(Debug)]
pub(super) struct Image {
    /// Starts at the slide.
    pub(super) reserved: Range<u32>,
    pub(super) is_64_bit: bool,
    pub(super) base: u32,
    pub(super) text: Range<u32>,
    pub(super) shared: Range<u32>,
    pub(super) dynamic_shared: Option<u32>,
    pub(super) symbols: Vec<Symbol>,
    /// Kernels' symbols, and the most lanes that their blocks may have.
    pub(super) launch_bounds: Vec<(String, u32)>,
}

/// An ELF file for this device, in which every address is below [`MODULE_BYTES`].
pub(super) struct Parsed<'a> {
    elf: Elf<'a>,
    bytes: &'a [u8],
}

pub(super) fn parse(bytes: &[u8]) -> Result<Parsed<'_>, String> {
    if !bytes.starts_with(header::ELFMAG) {
        return Err(format!("it is not an ELF file; if it is source, {REBUILD}"));
    }
    if bytes.len() > MODULE_BYTES as usize {
        return Err(format!("it is larger than {} MiB", MODULE_BYTES >> 20));
    }
    let damaged = |error| format!("it is truncated or damaged ({error})");
    let head = Elf::parse_header(bytes).map_err(damaged)?;
    let is_32_bit = head.e_ident[header::EI_CLASS] == header::ELFCLASS32;
    if head.e_machine != header::EM_RISCV {
        let (bits, machine) =
            (if is_32_bit { 32 } else { 64 }, header::machine_to_str(head.e_machine));
        return Err(format!("its architecture is {bits}-bit {machine}, not RISC-V; {REBUILD}"));
    }
    let elf = Elf::parse(bytes).map_err(damaged)?;
    if head.e_type != header::ET_DYN
        || head.e_flags & COMPRESSED_INSTRUCTIONS != 0
        || (elf.is_64 && head.e_flags & FLOAT_ABI != DOUBLE_FLOAT_ABI)
        || !elf.little_endian
    {
        return Err(format!(
            "it is not linked as position-independent RV32IMAFD or RV64IMAFD; {REBUILD}"
        ));
    }
    let segments = elf.program_headers.iter().map(|segment| (segment.p_vaddr, segment.p_memsz));
    let sections = elf.section_headers.iter().map(|section| (section.sh_addr, section.sh_size));
    if segments
        .chain(sections)
        .any(|(start, size)| start.saturating_add(size) > MODULE_BYTES.into())
    {
        return Err(format!("its code and globals take more than {} MiB", MODULE_BYTES >> 20));
    }
    Ok(Parsed { elf, bytes })
}

fn addresses(section: &SectionHeader) -> Range<u32> {
    section.sh_addr as u32..(section.sh_addr + section.sh_size) as u32
}

impl Parsed<'_> {
    fn section(&self, name: &str) -> Option<&SectionHeader> {
        let names = &self.elf.shdr_strtab;
        self.elf.section_headers.iter().find(|section| names.get_at(section.sh_name) == Some(name))
    }

    pub(super) fn contents(&self, section: &str) -> Option<&[u8]> {
        self.bytes.get(self.section(section)?.file_range()?)
    }

    fn dynamic_shared(&self) -> Option<u32> {
        let is_it = |symbol: &sym::Sym| {
            self.elf.strtab.get_at(symbol.st_name) == Some("__lw_dynamic_shared")
        };
        self.elf.syms.iter().find(is_it).map(|symbol| symbol.st_value as u32)
    }

    /// The segments that lie in global memory.
    fn segments(&self) -> impl Iterator<Item = &ProgramHeader> {
        let shared = self.section(".shared").map(|section| section.sh_addr);
        (self.elf.program_headers.iter())
            .filter(|segment| segment.p_type == program_header::PT_LOAD && segment.p_memsz > 0)
            .filter(move |segment| Some(segment.p_vaddr) != shared)
    }

    /// The static shared variables. The window that starts with them lies above everything else.
    fn shared(&self) -> Result<Range<u32>, String> {
        let image_end = self.segments().map(|segment| segment.vm_range().end as u32).max();
        let image_end = image_end.ok_or("it has nothing to load")?.next_multiple_of(PAGE);
        let section = self.section(".shared").map_or(image_end..image_end, addresses);
        let shared = section.start..self.dynamic_shared().unwrap_or(section.end);
        let is_inside = (section.start..=section.end).contains(&shared.end);
        if shared.start < image_end || !is_inside || !shared.start.is_multiple_of(4) {
            return Err(format!("its shared variables are misplaced; {REBUILD}"));
        }
        match shared.end - shared.start {
            ..=SHARED_BYTES => Ok(shared),
            bytes => Err(format!(
                "its shared variables take {bytes} bytes, and the most is {SHARED_BYTES}"
            )),
        }
    }

    /// How much address space it needs.
    pub(super) fn span(&self) -> Result<u32, String> {
        Ok((self.shared()?.start + SHARED_BYTES + PAGE).next_multiple_of(1 << 16))
    }

    pub(super) fn relocate(&self, slide: u32) -> Result<(Image, Vec<Region>), String> {
        let regions = self.regions(slide)?;
        let pointer_bytes = if self.elf.is_64 { 8 } else { 4 };
        for relocation in
            self.elf.dynrelas.iter().filter(|relocation| relocation.r_type != reloc::R_RISCV_NONE)
        {
            let address = slide.wrapping_add(relocation.r_offset as u32);
            let region = (regions.iter())
                .find(|region| {
                    (region.start..region.end().saturating_sub(pointer_bytes - 1))
                        .contains(&address)
                })
                .filter(|_| relocation.r_type == reloc::R_RISCV_RELATIVE)
                .ok_or(format!("it has a relocation that cannot be applied; {REBUILD}"))?;
            let target = slide.wrapping_add(relocation.r_addend.unwrap_or_default() as u32);
            region.bytes.write(
                address - region.start,
                &u64::from(target).to_le_bytes()[..pointer_bytes as usize],
            );
        }

        let slid = |range: Range<u32>| range.start + slide..range.end + slide;
        let code = self
            .elf
            .section_headers
            .iter()
            .filter(|section| section.is_executable())
            .map(addresses);
        let text = code.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).map(slid);
        let holds = |region: &Region, text: &Range<u32>| {
            region.purpose == Purpose::Code
                && region.start <= text.start
                && text.end <= region.end()
        };
        let text = match text {
            Some(text) if text.len() > CODE_BYTES as usize => {
                return Err(format!("it has more than {} MiB of instructions", CODE_BYTES >> 20));
            }
            Some(text) if !regions.iter().any(|region| holds(region, &text)) => {
                return Err(format!(
                    "its instructions are not in one read-only segment; {REBUILD}"
                ));
            }
            text => text.unwrap_or(slide..slide),
        };
        let image = Image {
            is_64_bit: self.elf.is_64,
            reserved: slide..slide + self.span()?,
            base: regions.first().map_or(slide, |region| region.start),
            text,
            shared: slid(self.shared()?),
            dynamic_shared: self.dynamic_shared().map(|address| address + slide),
            symbols: self.symbols(slide),
            launch_bounds: self.launch_bounds(),
        };
        Ok((image, regions))
    }

    fn regions(&self, slide: u32) -> Result<Vec<Region>, String> {
        let mut regions: Vec<Region> = Vec::new();
        for segment in self.segments() {
            let contents = (self.bytes.get(segment.file_range()))
                .filter(|_| segment.p_filesz <= segment.p_memsz)
                .ok_or("it is truncated or damaged (a segment lies outside it)")?;
            for (range, purpose) in pieces::of(&self.elf, segment) {
                let start = slide + range.start;
                if !start.is_multiple_of(PAGE)
                    || regions.last().is_some_and(|last| last.end() > start)
                {
                    return Err(format!(
                        "its segments overlap or do not start on pages; {REBUILD}"
                    ));
                }
                let bytes =
                    Words::try_new(range.len() as u32).ok_or("the host has no memory for it")?;
                let rest = contents
                    .get((range.start - segment.p_vaddr as u32) as usize..)
                    .unwrap_or_default();
                bytes.write(0, &rest[..rest.len().min(range.len())]);
                regions.push(Region { start, purpose, bytes });
            }
        }
        Ok(regions)
    }

    fn launch_bounds(&self) -> Vec<(String, u32)> {
        let bound = |symbol: sym::Sym| {
            let kernel =
                self.elf.strtab.get_at(symbol.st_name)?.strip_prefix("__lw_launch_bounds.")?;
            Some((kernel.into(), symbol.st_value as u32))
        };
        self.elf.syms.iter().filter_map(bound).collect()
    }

    fn symbols(&self, slide: u32) -> Vec<Symbol> {
        let kernels = self.section(".kernels").map(addresses).unwrap_or_default();
        let describe = |symbol: sym::Sym| {
            let linkage_name = self.elf.strtab.get_at(symbol.st_name)?;
            let start = symbol.st_value as u32;
            Some(Symbol {
                name: readable(linkage_name),
                linkage_name: linkage_name.into(),
                range: slide + start..slide + start + symbol.st_size as u32,
                is_function: symbol.is_function(),
                is_kernel: symbol.is_function() && kernels.contains(&start),
            })
        };
        (self.elf.syms.iter())
            .filter(|symbol| symbol.is_function() || symbol.st_type() == sym::STT_OBJECT)
            .filter(|symbol| symbol.st_value.saturating_add(symbol.st_size) <= MODULE_BYTES.into())
            .filter_map(describe)
            .collect()
    }
}
