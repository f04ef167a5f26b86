//! Finds a variable or a register by name, at one pc of the running kernel.

use gimli::{AttributeValue, Dwarf, Expression, LittleEndian, Operation};
use goblin::elf::Elf;
use lanewise_plugin::process::{Encoding, Error, Result};
use lanewise_simulator::FlatAddress;

use super::location::{Location, Program, lone_operation, register_number};
use super::types::{Entry, Reader, Unit, follow, name, type_of};
use super::value::{Type, optimised_out};
use crate::registers::COORDINATE_NAMES;
use crate::view::View;

/// The unit of `runtime/device/coordinates.S`.
const COORDINATES_UNIT: &[u8] = b"<coordinates>";

#[derive(Debug)]
pub(super) struct Variable {
    pub(super) kind: Type,
    pub(super) location: Location,
    /// Whether C++ might take the name for a member, or for a variable of another namespace or frame.
    pub(super) is_ambiguous: bool,
}

pub(super) fn find(view: &View, pc: FlatAddress, wanted: &str) -> Result<Variable> {
    if let Some(name) = wanted.strip_prefix('$') {
        return register(view, name);
    }
    let module = view.device.module(view.kernel()?.module)?;
    let elf = Elf::parse(module.elf()).map_err(Error::other)?;
    let section = |name| {
        let header = elf
            .section_headers
            .iter()
            .find(|header| elf.shdr_strtab.get_at(header.sh_name) == Some(name))?;
        module.elf().get(header.file_range()?)
    };
    let dwarf = Dwarf::load(|id| {
        gimli::Result::Ok(Reader::new(section(id.name()).unwrap_or_default(), LittleEndian))
    })?;
    let (mut headers, mut units) = (dwarf.units(), Vec::new());
    while let Some(header) = headers.next()? {
        units.push(dwarf.unit(header)?);
    }
    let pc = pc.0.wrapping_sub(module.slide()).into();
    let searches = units.iter().map(|unit| Search::run(unit.unit_ref(&dwarf), pc, wanted));
    let mut searches = searches.collect::<Result<Vec<_>>>()?;
    // The unit that holds the pc hides the others.
    searches.sort_by_key(|search| search.function.is_none());
    let found = searches.iter().find_map(|search| Some((search, search.deepest.as_ref()?)));
    let (search, entry) = found.ok_or_else(|| Error::other(format!("no `{wanted}` here")))?;
    let kind = type_of(search.unit, &search.declaration(entry));
    if search.unit.name.is_some_and(|name| name.slice() == COORDINATES_UNIT)
        && let Some(vector) = COORDINATE_NAMES.iter().position(|name| *name == wanted)
    {
        return Ok(Variable { kind, location: Location::Coordinates(vector), is_ambiguous: false });
    }
    let Search { is_inlined, is_member, .. } = searches[0];
    let is_ambiguous = if search.is_local {
        is_inlined && (is_member || search.matches > 1)
    } else {
        is_member || entry.depth() > 1
    };
    Ok(Variable { kind, location: search.location(view, entry, module.slide())?, is_ambiguous })
}

fn register(view: &View, name: &str) -> Result<Variable> {
    let registers = &view.description().registers;
    let number =
        registers.iter().position(|it| it.name == name || it.alias.as_deref() == Some(name));
    let number = number.ok_or_else(|| Error::other(format!("there is no register `{name}`")))?;
    let size = registers[number].size as u32;
    let is_float = registers[number].encoding == Encoding::Float;
    let kind = if is_float { Type::Float(size) } else { Type::Unsigned(size) };
    Ok(Variable { kind, location: Location::Register(number), is_ambiguous: false })
}

/// What one unit has under a name, in the scopes that hold the pc.
struct Search<'a, 'u> {
    unit: Unit<'a, 'u>,
    /// As in the file.
    pc: u64,
    function: Option<Entry<'a>>,
    is_inlined: bool,
    /// Whether there is a `this`.
    is_member: bool,
    matches: usize,
    deepest: Option<Entry<'a>>,
    /// Whether that one is inside the function.
    is_local: bool,
}

impl<'a, 'u> Search<'a, 'u> {
    fn run(unit: Unit<'a, 'u>, pc: u64, wanted: &str) -> Result<Self> {
        let mut search = Self {
            unit,
            pc,
            function: None,
            is_inlined: false,
            is_member: false,
            matches: 0,
            deepest: None,
            is_local: false,
        };
        let mut cursor = unit.entries();
        let (mut skip_below, mut function_depth) = (isize::MAX, None);
        while let Some(entry) = cursor.next_dfs()? {
            if entry.depth() > skip_below {
                continue;
            }
            skip_below = isize::MAX;
            function_depth = function_depth.filter(|&depth| entry.depth() > depth);
            match entry.tag() {
                gimli::DW_TAG_compile_unit | gimli::DW_TAG_namespace => {}
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                    search.consider(entry, function_depth.is_some(), wanted)
                }
                _ if !search.holds_pc(entry)? => skip_below = entry.depth(),
                gimli::DW_TAG_subprogram => {
                    (search.function, function_depth) = (Some(entry.clone()), Some(entry.depth()))
                }
                gimli::DW_TAG_inlined_subroutine => search.is_inlined = true,
                _ => {}
            }
        }
        Ok(search)
    }

    fn consider(&mut self, variable: &Entry<'a>, is_local: bool, wanted: &str) {
        let name = name(self.unit, &self.declaration(variable));
        self.is_member |= name.as_deref() == Some("this");
        if name.as_deref() != Some(wanted) || variable.has_attr(gimli::DW_AT_declaration) {
            return;
        }
        self.matches += 1;
        if self
            .deepest
            .as_ref()
            .is_none_or(|it| (is_local, variable.depth()) >= (self.is_local, it.depth()))
        {
            (self.deepest, self.is_local) = (Some(variable.clone()), is_local);
        }
    }

    /// An inlined function's variables keep their names and types elsewhere.
    fn declaration(&self, variable: &Entry<'a>) -> Entry<'a> {
        follow(self.unit, variable, gimli::DW_AT_abstract_origin)
            .unwrap_or_else(|| variable.clone())
    }

    fn holds_pc(&self, entry: &Entry<'a>) -> Result<bool> {
        let mut ranges = self.unit.die_ranges(entry)?;
        while let Some(range) = ranges.next()? {
            // A discarded function is left at 0.
            if range.begin > 0 && (range.begin..range.end).contains(&self.pc) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn location(&self, view: &View, variable: &Entry<'a>, slide: u32) -> Result<Location> {
        if let Some(constant) = variable.attr_value(gimli::DW_AT_const_value) {
            let bits = constant.udata_value().or(constant.sdata_value().map(i64::cast_unsigned));
            return bits.map(Location::Constant).ok_or_else(optimised_out);
        }
        let operations =
            self.expression_at_pc(variable.attr_value(gimli::DW_AT_location))?.0.to_vec();
        let (encoding, frame_base) = (self.unit.encoding(), self.frame_base(view));
        Location::new(view, Program { operations, encoding, frame_base, slide })
    }

    fn frame_base(&self, view: &View) -> Option<usize> {
        let base = self
            .expression_at_pc(self.function.as_ref()?.attr_value(gimli::DW_AT_frame_base))
            .ok()?;
        match lone_operation(base.0.slice(), self.unit.encoding())? {
            Operation::Register { register } => register_number(view, register).ok(),
            _ => None,
        }
    }

    fn expression_at_pc(
        &self,
        attribute: Option<AttributeValue<Reader<'a>>>,
    ) -> Result<Expression<Reader<'a>>> {
        let attribute = attribute.ok_or_else(optimised_out)?;
        if let Some(expression) = attribute.exprloc_value() {
            return Ok(expression);
        }
        let mut list = self.unit.attr_locations(attribute)?.ok_or_else(optimised_out)?;
        while let Some(entry) = list.next()? {
            if (entry.range.begin..entry.range.end).contains(&self.pc) {
                return Ok(entry.data);
            }
        }
        Err(optimised_out())
    }
}
