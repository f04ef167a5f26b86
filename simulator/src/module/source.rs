//! What a module's debug info says: lines, and kernels' parameters.

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;

use gimli::{
    AttributeValue, Dwarf, EndianArcSlice, LittleEndian, Reader as _, UnitRef, constants as dw,
};

use super::Class;
use super::names::readable;
use crate::FlatAddress;

type Reader = EndianArcSlice<LittleEndian>;
type Entry = gimli::DebuggingInformationEntry<Reader>;

/// More typedefs and qualifiers in a row than this can only be a cycle.
const MAX_TYPE_CHAIN: usize = 64;

/// Where an instruction is in the source, as far as that is known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The instruction.
    pub address: FlatAddress,
    /// The function that it was compiled into.
    pub function: Option<String>,
    /// The source file's path.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<u32>,
}

/// `saxpy.cu:7`, or failing that the address and function.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.file, self.line, &self.function) {
            (Some(file), Some(line), _) => {
                write!(f, "{}:{line}", file.rsplit('/').next().unwrap_or(file))
            }
            (.., Some(function)) => write!(f, "{} in {function}", self.address),
            _ => self.address.fmt(f),
        }
    }
}

/// Damaged debug info counts as missing. Addresses are those of the file.
pub(super) struct Source {
    dwarf: Arc<Dwarf<Reader>>,
    lines: addr2line::Context<Reader>,
}

impl Source {
    pub(super) fn new<'a>(contents: impl Fn(&str) -> Option<&'a [u8]>) -> Option<Self> {
        let Ok(dwarf) = Dwarf::load(|section| {
            let contents = contents(section.name()).unwrap_or_default();
            Ok::<_, Infallible>(Reader::new(contents.into(), LittleEndian))
        });
        let dwarf = Arc::new(dwarf);
        Some(Self { lines: addr2line::Context::from_arc_dwarf(dwarf.clone()).ok()?, dwarf })
    }

    pub(super) fn line(&self, address: u32) -> Option<(String, u32)> {
        let location = self.lines.find_location(address.into()).ok()??;
        Some((location.file?.into(), location.line?))
    }

    /// The calls that were inlined at an instruction, from the innermost, and then the function that holds them.
    pub(super) fn frames(&self, address: u64, shown: FlatAddress) -> Vec<Location> {
        let mut found = Vec::new();
        let Ok(mut frames) = self.lines.find_frames(address).skip_all_loads() else { return found };
        while let Ok(Some(frame)) = frames.next() {
            let function = frame.function.and_then(|it| Some(readable(&it.raw_name().ok()?)));
            let (file, line) =
                frame.location.and_then(|it| Some((it.file?.into(), it.line?))).unzip();
            found.push(Location { address: shown, function, file, line });
        }
        found
    }

    pub(super) fn parameters(&self, address: u32) -> Option<Vec<(String, Class)>> {
        let mut units = self.dwarf.units();
        while let Some(header) = units.next().ok()? {
            let unit = self.dwarf.unit(header).ok()?;
            let unit = unit.unit_ref(&self.dwarf);
            let mut entries = unit.entries();
            while let Some(entry) = entries.next_dfs().ok()? {
                let start = entry
                    .attr_value(dw::DW_AT_low_pc)
                    .and_then(|low| unit.attr_address(low).ok()?);
                if entry.tag() == dw::DW_TAG_subprogram && start == Some(address.into()) {
                    // Line tables alone name functions but omit their declarations.
                    entry.attr_value(dw::DW_AT_decl_line)?;
                    return parameters_of(unit, entry);
                }
            }
        }
        None
    }
}

fn parameters_of(unit: UnitRef<Reader>, function: &Entry) -> Option<Vec<(String, Class)>> {
    let mut tree = unit.entries_tree(Some(function.offset())).ok()?;
    let mut children = tree.root().ok()?.children();
    let mut parameters = Vec::new();
    while let Some(child) = children.next().ok()? {
        let entry = child.entry();
        if entry.tag() == dw::DW_TAG_formal_parameter {
            let name =
                entry.attr_value(dw::DW_AT_name).and_then(|name| unit.attr_string(name).ok());
            let name = name.and_then(|name| Some(name.to_string_lossy().ok()?.into_owned()));
            parameters
                .push((name.unwrap_or_else(|| "unnamed".into()), class_of(unit, entry.clone())?));
        }
    }
    Some(parameters)
}

fn class_of(unit: UnitRef<Reader>, mut entry: Entry) -> Option<Class> {
    for _ in 0..MAX_TYPE_CHAIN {
        let AttributeValue::UnitRef(offset) = entry.attr_value(dw::DW_AT_type)? else {
            return None;
        };
        entry = unit.entry(offset).ok()?;
        let is_float = entry.attr_value(dw::DW_AT_encoding)
            == Some(AttributeValue::Encoding(dw::DW_ATE_float));
        let is_wide =
            entry.attr_value(dw::DW_AT_byte_size).and_then(|size| size.udata_value()) > Some(4);
        return Some(match entry.tag() {
            dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type => Class::Pointer,
            dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type => {
                Class::Aggregate
            }
            dw::DW_TAG_base_type | dw::DW_TAG_enumeration_type => match (is_float, is_wide) {
                (true, true) => Class::Double,
                (true, false) => Class::Float,
                (false, true) => Class::WideInteger,
                (false, false) => Class::Integer,
            },
            _ => continue,
        });
    }
    None
}
