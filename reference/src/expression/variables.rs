//! Finds a variable by name where a lane stands, and works out where its value is.

use gimli::{AttributeValue, Dwarf, EvaluationResult, Expression, LittleEndian, Location, Piece};
use goblin::elf::Elf;
use lanewise_plugin::process::{Error, Result};

use super::Scope;
use super::types::{Entry, Reader, Unit, follow, name, type_of};
use super::value::{Storage, Value};

const MAX_OPERATIONS: u32 = 1000;

fn optimised_out() -> Error {
    Error::other("optimised out")
}

pub(super) fn find(scope: Scope, wanted: &str) -> Result<Value> {
    let module = scope.view.device.module(scope.view.kernel()?.module)?;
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
    let pc = scope.view.device.lane(scope.lane)?.pc.0.wrapping_sub(module.slide()).into();
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let mut frame =
            Frame { scope, unit: unit.unit_ref(&dwarf), pc, slide: module.slide(), function: None };
        if let Some(variable) = frame.innermost(wanted)? {
            return Ok(Value {
                kind: type_of(frame.unit, &frame.declaration(&variable)),
                place: frame.place(&variable)?,
            });
        }
    }
    Err(Error::other(format!("no `{wanted}` here")))
}

struct Frame<'a, 'u> {
    scope: Scope<'u>,
    unit: Unit<'a, 'u>,
    /// As in the file.
    pc: u64,
    slide: u32,
    function: Option<Entry<'a>>,
}

impl<'a> Frame<'a, '_> {
    /// The deepest variable of this name among the scopes that hold the pc.
    fn innermost(&mut self, wanted: &str) -> Result<Option<Entry<'a>>> {
        let (unit, mut found) = (self.unit, None::<Entry>);
        let mut cursor = unit.entries();
        let mut skip_below = isize::MAX;
        while let Some(entry) = cursor.next_dfs()? {
            if entry.depth() > skip_below {
                continue;
            }
            skip_below = isize::MAX;
            match entry.tag() {
                gimli::DW_TAG_compile_unit | gimli::DW_TAG_namespace => {}
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                    let is_deeper =
                        found.as_ref().is_none_or(|found| entry.depth() >= found.depth());
                    if is_deeper && name(unit, &self.declaration(entry)).as_deref() == Some(wanted)
                    {
                        found = Some(entry.clone());
                    }
                }
                _ if !self.holds_pc(entry)? => skip_below = entry.depth(),
                gimli::DW_TAG_subprogram => self.function = Some(entry.clone()),
                _ => {}
            }
        }
        Ok(found)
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

    fn place(&self, variable: &Entry<'a>) -> Result<Storage> {
        if let Some(constant) = variable.attr_value(gimli::DW_AT_const_value) {
            let bits = constant.udata_value().or(constant.sdata_value().map(i64::cast_unsigned));
            return Ok(Storage::Bytes(bits.ok_or_else(optimised_out)?.to_le_bytes().into()));
        }
        let pieces =
            self.evaluate(self.location(variable.attr_value(gimli::DW_AT_location))?, true)?;
        if let [Piece { location: Location::Address { address }, size_in_bits: None, .. }] =
            pieces[..]
        {
            return Ok(Storage::Memory(address));
        }
        Ok(Storage::Bytes(
            pieces.iter().map(|piece| self.bytes(piece)).collect::<Result<Vec<_>>>()?.concat(),
        ))
    }

    fn location(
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

    fn evaluate(
        &self,
        expression: Expression<Reader<'a>>,
        may_use_frame: bool,
    ) -> Result<Vec<Piece<Reader<'a>>>> {
        let word = gimli::Value::Generic;
        let mut evaluation = expression.evaluation(self.unit.encoding());
        evaluation.set_max_iterations(MAX_OPERATIONS);
        let mut step = evaluation.evaluate()?;
        loop {
            step = match step {
                EvaluationResult::Complete => return Ok(evaluation.result()),
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(word(self.register(register)?))
                }
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    let bytes = self.scope.read(address, size.into())?;
                    evaluation.resume_with_memory(word(
                        bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
                    ))
                }
                EvaluationResult::RequiresFrameBase if may_use_frame => {
                    evaluation.resume_with_frame_base(self.frame_base()?)
                }
                EvaluationResult::RequiresRelocatedAddress(address) => evaluation
                    .resume_with_relocated_address(self.slide.wrapping_add(address as u32).into()),
                _ => return Err(optimised_out()),
            }?;
        }
    }

    fn frame_base(&self) -> Result<u64> {
        let attribute = self
            .function
            .as_ref()
            .and_then(|function| function.attr_value(gimli::DW_AT_frame_base));
        match self.evaluate(self.location(attribute)?, false)?[..] {
            [Piece { location: Location::Register { register }, .. }] => self.register(register),
            _ => Err(optimised_out()),
        }
    }

    fn register(&self, gimli::Register(dwarf): gimli::Register) -> Result<u64> {
        let view = self.scope.view;
        let number = view
            .description()
            .registers
            .iter()
            .position(|register| register.dwarf == Some(dwarf.into()));
        view.register(Some(self.scope.lane), number.ok_or_else(optimised_out)?)
    }

    fn bytes(&self, piece: &Piece<Reader<'a>>) -> Result<Vec<u8>> {
        let mut bytes: Vec<u8> = match piece.location {
            Location::Register { register } => self.register(register)?.to_le_bytes().into(),
            Location::Value { value } => value.to_u64(u64::MAX)?.to_le_bytes().into(),
            Location::Bytes { value } => value.to_vec(),
            _ => return Err(optimised_out()),
        };
        bytes.truncate(piece.size_in_bits.map_or(usize::MAX, |bits| bits as usize / 8));
        Ok(bytes)
    }
}
