//! Where a variable's value is, for any lane that stands at one pc.

use gimli::{Encoding, EvaluationResult, LittleEndian, Operation, Piece};
use lanewise_plugin::process::Result;

use super::Scope;
use super::types::Reader;
use super::value::{Storage, optimised_out};
use crate::registers;
use crate::view::View;

const MAX_OPERATIONS: u32 = 1000;

/// Registers are numbered as a debugger sees them.
#[derive(Debug)]
pub(super) enum Location {
    Constant(u64),
    Register(usize),
    /// An offset from a register, as every local of unoptimised code has.
    Offset(usize, i64),
    /// One of `threadIdx`, `blockIdx`, `blockDim` and `gridDim`.
    Coordinates(usize),
    /// Any other expression of DWARF's.
    Computed(Program),
}

#[derive(Debug)]
pub(super) struct Program {
    pub(super) operations: Vec<u8>,
    pub(super) encoding: Encoding,
    pub(super) frame_base: Option<usize>,
    pub(super) slide: u32,
}

/// The debugger's number for a register of DWARF's.
pub(super) fn register_number(
    view: &View,
    gimli::Register(dwarf): gimli::Register,
) -> Result<usize> {
    let mut registers = view.description().registers.iter();
    registers.position(|it| it.dwarf == Some(dwarf.into())).ok_or_else(optimised_out)
}

/// The operation of an expression that has only one.
pub(super) fn lone_operation(
    operations: &[u8],
    encoding: Encoding,
) -> Option<Operation<Reader<'_>>> {
    let mut rest = Reader::new(operations, LittleEndian);
    Operation::parse(&mut rest, encoding).ok().filter(|_| rest.is_empty())
}

impl Location {
    /// A condition reads its variables in every lane, so the usual programs are recognised beforehand.
    pub(super) fn new(view: &View, program: Program) -> Result<Self> {
        Ok(match (lone_operation(&program.operations, program.encoding), program.frame_base) {
            (Some(Operation::FrameOffset { offset }), Some(base)) => Self::Offset(base, offset),
            (Some(Operation::Register { register }), _) => {
                Self::Register(register_number(view, register)?)
            }
            _ => Self::Computed(program),
        })
    }

    pub(super) fn of(&self, scope: Scope) -> Result<Storage> {
        Ok(match self {
            Self::Constant(bits) => Storage::Bytes(bits.to_le_bytes().into()),
            Self::Register(number) => Storage::Bytes(scope.register(*number)?.to_le_bytes().into()),
            Self::Offset(base, offset) => {
                Storage::Memory(scope.register(*base)?.wrapping_add_signed(*offset))
            }
            Self::Coordinates(vector) => {
                let axes = registers::coordinates(scope.view.kernel()?, scope.lane)[*vector];
                Storage::Bytes(axes.map(u32::to_le_bytes).as_flattened().into())
            }
            Self::Computed(program) => match &program.run(scope)?[..] {
                [
                    Piece {
                        location: gimli::Location::Address { address },
                        size_in_bits: None,
                        ..
                    },
                ] => Storage::Memory(*address),
                pieces => {
                    let parts = pieces.iter().map(|piece| bytes(scope, piece));
                    Storage::Bytes(parts.collect::<Result<Vec<_>>>()?.concat())
                }
            },
        })
    }
}

impl Program {
    fn run(&self, scope: Scope) -> Result<Vec<Piece<Reader<'_>>>> {
        let word = gimli::Value::Generic;
        let mut evaluation = gimli::Expression(Reader::new(&self.operations, LittleEndian))
            .evaluation(self.encoding);
        evaluation.set_max_iterations(MAX_OPERATIONS);
        let mut step = evaluation.evaluate()?;
        loop {
            step = match step {
                EvaluationResult::Complete => return Ok(evaluation.result()),
                EvaluationResult::RequiresRegister { register, .. } => {
                    let number = register_number(scope.view, register)?;
                    evaluation.resume_with_register(word(scope.register(number)?))
                }
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    evaluation.resume_with_memory(word(scope.read(address, size.into())?))
                }
                EvaluationResult::RequiresFrameBase => {
                    let base = self.frame_base.ok_or_else(optimised_out)?;
                    evaluation.resume_with_frame_base(scope.register(base)?)
                }
                EvaluationResult::RequiresRelocatedAddress(address) => evaluation
                    .resume_with_relocated_address(self.slide.wrapping_add(address as u32).into()),
                _ => return Err(optimised_out()),
            }?;
        }
    }
}

fn bytes(scope: Scope, piece: &Piece<Reader>) -> Result<Vec<u8>> {
    let mut bytes: Vec<u8> = match piece.location {
        gimli::Location::Register { register } => {
            scope.register(register_number(scope.view, register)?)?.to_le_bytes().into()
        }
        gimli::Location::Value { value } => value.to_u64(u64::MAX)?.to_le_bytes().into(),
        gimli::Location::Bytes { value } => value.to_vec(),
        _ => return Err(optimised_out()),
    };
    bytes.truncate(piece.size_in_bits.map_or(usize::MAX, |bits| bits as usize / 8));
    Ok(bytes)
}
