//! An architecture that is known only at run time, for a crate that wants it as a type.

use std::num::NonZeroUsize;

use gdbstub::arch::{Arch, RegId, Registers};

pub(super) enum Described {}

impl Arch for Described {
    type Usize = u64;
    type Registers = RegisterFile;
    type BreakpointKind = usize;
    type RegId = RegisterNumber;
}

/// Every register's bytes, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct RegisterFile(pub(super) Vec<u8>);

impl Registers for RegisterFile {
    type ProgramCounter = u64;

    /// The crate asks only on behalf of tracepoints, which the adapter does not offer.
    fn pc(&self) -> u64 {
        0
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        self.0.iter().copied().map(Some).for_each(write_byte);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        self.0 = bytes.to_vec();
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct RegisterNumber(pub(super) usize);

impl RegId for RegisterNumber {
    fn from_raw_id(id: usize) -> Option<(Self, Option<NonZeroUsize>)> {
        Some((Self(id), None))
    }
}
