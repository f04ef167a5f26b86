//! A stub's registers, each read at most once at a stop.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::config::Config;
use super::remote::{Remote, refused};
use super::target_xml::describe;
use crate::process::{ByteOrder, Description, Result, Role, ThreadId};

pub(super) struct Registers {
    description: Description,
    /// The stub's number for each register.
    numbers: Vec<usize>,
    /// Each thread's `g` reply.
    blocks: HashMap<ThreadId, Vec<u8>>,
    /// What came with the stop, by the stub's numbers.
    expedited: HashMap<ThreadId, Vec<(usize, Vec<u8>)>>,
}

impl Registers {
    pub(super) fn new(remote: &mut Remote, config: &Config) -> Result<Self> {
        let (description, numbers) = describe(remote, config)?;
        Ok(Self { description, numbers, blocks: HashMap::new(), expedited: HashMap::new() })
    }

    pub(super) fn description(&self) -> &Description {
        &self.description
    }

    /// Forgets every value but those that came with a new stop.
    pub(super) fn note_stop(&mut self, expedited: HashMap<ThreadId, Vec<(usize, Vec<u8>)>>) {
        self.blocks.clear();
        self.expedited = expedited;
    }

    pub(super) fn read(
        &mut self,
        remote: &mut Remote,
        thread: ThreadId,
        register: usize,
        value: &mut [u8],
    ) -> Result<()> {
        let mut expedited = self.expedited.get(&thread).into_iter().flatten();
        if let Some((_, known)) = expedited
            .find(|(number, it)| *number == self.numbers[register] && it.len() == value.len())
        {
            value.copy_from_slice(known);
        } else if let Some(known) = self.place_in_block(remote, thread, register)? {
            value.copy_from_slice(known);
        } else {
            remote.select(thread)?;
            let request = format!("p{:x}", self.numbers[register]);
            match remote.ask_hex(&request)? {
                bytes if bytes.len() == value.len() => value.copy_from_slice(&bytes),
                bytes => return Err(refused(&request, &hex::encode(bytes))),
            }
        }
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        remote: &mut Remote,
        thread: ThreadId,
        register: usize,
        value: &[u8],
    ) -> Result<()> {
        remote.select(thread)?;
        let request = format!("P{:x}={}", self.numbers[register], hex::encode(value));
        let reply = remote.ask(&request)?;
        let mut written = if reply == "OK" { Ok(()) } else { Err(refused(&request, &reply)) };
        // `P` is optional, and `G` is not. A stub that gives a reason has understood `P`.
        if written.is_err()
            && !reply.contains(';')
            && let Some(place) = self.place_in_block(remote, thread, register)?
        {
            place.copy_from_slice(value);
            written = remote.ask_ok(&format!("G{}", hex::encode(&self.blocks[&thread])));
        }
        // Lanes may share a register.
        self.note_stop(HashMap::new());
        written
    }

    pub(super) fn pc(&mut self, remote: &mut Remote, thread: ThreadId) -> Result<u64> {
        let register = self.description.register_with(Role::Pc).unwrap_or(0);
        let mut value = vec![0; self.description.registers[register].size];
        self.read(remote, thread, register, &mut value)?;
        if self.description.byte_order == ByteOrder::Little {
            value.reverse();
        }
        Ok(value.iter().fold(0, |pc, &byte| pc << 8 | u64::from(byte)))
    }

    /// Where a register lies in the `g` reply, if that is long enough to hold it.
    fn place_in_block(
        &mut self,
        remote: &mut Remote,
        thread: ThreadId,
        register: usize,
    ) -> Result<Option<&mut [u8]>> {
        if let Entry::Vacant(block) = self.blocks.entry(thread) {
            remote.select(thread)?;
            block.insert(remote.ask_hex("g").unwrap_or_default());
        }
        let start: usize = self.description.registers[..register].iter().map(|it| it.size).sum();
        let end = start + self.description.registers[register].size;
        Ok(self.blocks.get_mut(&thread).and_then(|block| block.get_mut(start..end)))
    }
}
