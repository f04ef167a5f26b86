//! Registers.

use std::collections::BTreeMap;
use std::ops::Range;

use lanewise_protocol::Reply;
use lanewise_protocol::request::Registers;

use super::{Dispatcher, Outcome, Refusal};
use crate::process::ThreadId;

/// The most register states that are kept. LLDB leaves one behind for each call that it abandons.
const MAX_SAVED_STATES: usize = 1024;

#[derive(Default)]
pub(super) struct SavedRegisters {
    last_id: u64,
    states: BTreeMap<u64, Vec<u8>>,
}

impl SavedRegisters {
    fn keep(&mut self, state: Vec<u8>) -> u64 {
        if self.states.len() == MAX_SAVED_STATES {
            self.states.pop_first();
        }
        self.last_id += 1;
        self.states.insert(self.last_id, state);
        self.last_id
    }
}

impl Dispatcher<'_> {
    pub(super) fn registers(&mut self, request: Registers, thread: Option<u64>) -> Outcome<Reply> {
        let thread = thread.map_or(self.current_thread(), ThreadId);
        match request {
            Registers::Read(number) => return Ok(Reply::hex(&self.read_register(thread, number)?)),
            Registers::ReadAll => return Ok(Reply::hex(&self.read_all(thread)?)),
            Registers::Write(number, value) => self.write_register(thread, number, &value)?,
            Registers::WriteAll(values) => self.write_all(thread, &values)?,
            Registers::Save => {
                let state = self.read_all(thread)?;
                return Ok(Reply::text(&self.saved_registers.keep(state).to_string()));
            }
            Registers::Restore(id) => {
                let unknown = || Refusal::because(format!("there is no saved state {id}"));
                let state = self.saved_registers.states.get(&id).ok_or_else(unknown)?.clone();
                self.write_all(thread, &state)?;
                self.saved_registers.states.remove(&id);
            }
        }
        Ok(Reply::ok())
    }

    pub(super) fn read_register(&mut self, thread: ThreadId, number: usize) -> Outcome<Vec<u8>> {
        let (whole, size, part) = self.locate(number)?;
        let mut value = vec![0; size];
        self.side.process()?.read_register(thread, whole, &mut value)?;
        value.truncate(part.end);
        value.drain(..part.start);
        Ok(value)
    }

    fn write_register(&mut self, thread: ThreadId, number: usize, value: &[u8]) -> Outcome<()> {
        let (whole, size, part) = self.locate(number)?;
        check_size(value, part.len())?;
        let mut merged =
            if whole == number { vec![0; size] } else { self.read_register(thread, whole)? };
        merged[part].copy_from_slice(value);
        Ok(self.side.process()?.write_register(thread, whole, &merged)?)
    }

    /// The whole register that holds register `number`, its size, and the bytes of it that are meant.
    fn locate(&mut self, number: usize) -> Outcome<(usize, usize, Range<usize>)> {
        let registers = &self.side.process()?.description().registers;
        let unknown = || Refusal::because(format!("there is no register {number}"));
        let register = registers.get(number).ok_or_else(unknown)?;
        let (whole, start) = register.slice_of.map_or((number, 0), |it| (it.register, it.offset));
        Ok((whole, registers[whole].size, start..start + register.size))
    }

    /// The number and size of each register in a `g` reply.
    fn whole_registers(&mut self) -> Outcome<Vec<(usize, usize)>> {
        let registers = self.side.process()?.description().registers.iter().enumerate();
        Ok(registers
            .filter(|(_, it)| it.slice_of.is_none())
            .map(|(at, it)| (at, it.size))
            .collect())
    }

    fn read_all(&mut self, thread: ThreadId) -> Outcome<Vec<u8>> {
        let mut values = Vec::new();
        for (number, _) in self.whole_registers()? {
            values.extend(self.read_register(thread, number)?);
        }
        Ok(values)
    }

    /// Writes only what differs, so that a register that cannot be written is no obstacle.
    fn write_all(&mut self, thread: ThreadId, mut values: &[u8]) -> Outcome<()> {
        let registers = self.whole_registers()?;
        check_size(values, registers.iter().map(|(_, size)| size).sum())?;
        for (number, size) in registers {
            let (value, rest) = values.split_at(size);
            if self.read_register(thread, number)? != value {
                self.write_register(thread, number, value)?;
            }
            values = rest;
        }
        Ok(())
    }
}

fn check_size(value: &[u8], size: usize) -> Outcome<()> {
    match value.len() {
        length if length == size => Ok(()),
        length => Err(Refusal::because(format!("expected {size} bytes, found {length}"))),
    }
}
