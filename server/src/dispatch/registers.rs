//! Registers.

use std::collections::BTreeMap;
use std::ops::Range;

use lanewise_protocol::Reply;
use lanewise_protocol::request::Registers;

use super::{Outcome, Refusal};
use crate::process::{Process, ThreadId};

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

/// Where a register's bytes are.
struct Location {
    /// The number of the register that holds them, which is its own unless it is a slice.
    whole: usize,
    whole_size: usize,
    part: Range<usize>,
}

pub(super) fn answer(
    request: Registers,
    process: &mut dyn Process,
    thread: ThreadId,
    saved: &mut SavedRegisters,
) -> Outcome<Reply> {
    match request {
        Registers::Read(number) => return Ok(Reply::hex(&read(process, thread, number)?)),
        Registers::ReadAll => return Ok(Reply::hex(&read_all(process, thread)?)),
        Registers::Write(number, value) => write(process, thread, number, &value)?,
        Registers::WriteAll(values) => write_all(process, thread, &values)?,
        Registers::Save => {
            let state = read_all(process, thread)?;
            return Ok(Reply::text(&saved.keep(state).to_string()));
        }
        Registers::Restore(id) => {
            let unknown = || Refusal::because(format!("there is no saved state {id}"));
            let state = saved.states.get(&id).ok_or_else(unknown)?.clone();
            write_all(process, thread, &state)?;
            saved.states.remove(&id);
        }
    }
    Ok(Reply::ok())
}

pub(super) fn read(process: &mut dyn Process, thread: ThreadId, number: usize) -> Outcome<Vec<u8>> {
    let Location { whole, whole_size, part } = locate(process, number)?;
    let mut value = vec![0; whole_size];
    process.read_register(thread, whole, &mut value)?;
    value.truncate(part.end);
    value.drain(..part.start);
    Ok(value)
}

fn write(process: &mut dyn Process, thread: ThreadId, number: usize, value: &[u8]) -> Outcome<()> {
    let Location { whole, whole_size, part } = locate(process, number)?;
    check_size(value, part.len())?;
    let mut merged =
        if whole == number { vec![0; whole_size] } else { read(process, thread, whole)? };
    merged[part].copy_from_slice(value);
    Ok(process.write_register(thread, whole, &merged)?)
}

fn locate(process: &mut dyn Process, number: usize) -> Outcome<Location> {
    let registers = &process.description().registers;
    let unknown = || Refusal::because(format!("there is no register {number}"));
    let register = registers.get(number).ok_or_else(unknown)?;
    let (whole, start) = register.slice_of.map_or((number, 0), |it| (it.register, it.offset));
    Ok(Location { whole, whole_size: registers[whole].size, part: start..start + register.size })
}

/// The number and size of each register in a `g` reply.
fn whole_registers(process: &mut dyn Process) -> Vec<(usize, usize)> {
    let registers = process.description().registers.iter().enumerate();
    registers.filter(|(_, it)| it.slice_of.is_none()).map(|(at, it)| (at, it.size)).collect()
}

fn read_all(process: &mut dyn Process, thread: ThreadId) -> Outcome<Vec<u8>> {
    let mut values = Vec::new();
    for (number, _) in whole_registers(process) {
        values.extend(read(process, thread, number)?);
    }
    Ok(values)
}

/// Writes only what differs, so that a register that cannot be written is no obstacle.
fn write_all(process: &mut dyn Process, thread: ThreadId, mut values: &[u8]) -> Outcome<()> {
    let registers = whole_registers(process);
    check_size(values, registers.iter().map(|(_, size)| size).sum())?;
    for (number, size) in registers {
        let (value, rest) = values.split_at(size);
        if read(process, thread, number)? != value {
            write(process, thread, number, value)?;
        }
        values = rest;
    }
    Ok(())
}

fn check_size(value: &[u8], size: usize) -> Outcome<()> {
    match value.len() {
        length if length == size => Ok(()),
        length => Err(Refusal::because(format!("expected {size} bytes, found {length}"))),
    }
}
