//! A process's memory, with software breakpoints that never show.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;

use nix::unistd::Pid;

use crate::process::{Breakpoints, Error, Memory, Result};

const INT3: u8 = 0xcc;

pub(super) struct ProcessMemory {
    /// Unlike `process_vm_writev`, this file ignores page protections.
    file: File,
    /// The byte that each breakpoint replaced.
    originals: BTreeMap<u64, u8>,
}

impl ProcessMemory {
    pub(super) fn open(process: Pid) -> Result<Self> {
        let file = File::options().read(true).write(true).open(format!("/proc/{process}/mem"))?;
        Ok(Self { file, originals: BTreeMap::new() })
    }

    /// The memory of a child, which was born with its parent's breakpoints.
    pub(super) fn inherited_by(&self, child: Pid) -> Result<Self> {
        Ok(Self { originals: self.originals.clone(), ..Self::open(child)? })
    }

    pub(super) fn has_breakpoint(&self, address: u64) -> bool {
        self.originals.contains_key(&address)
    }

    /// Takes every breakpoint out of the code, or puts them back, without forgetting them.
    pub(super) fn set_armed(&self, armed: bool) {
        for (&address, &original) in &self.originals {
            // It fails only where the code has been unmapped since.
            let _ = self.write_raw(address, &[if armed { INT3 } else { original }]);
        }
    }

    fn write_raw(&self, address: u64, data: &[u8]) -> Result<()> {
        self.file.write_all_at(data, address).map_err(|_| Error::BadAddress(address))
    }
}

impl Memory for ProcessMemory {
    fn read_memory(&mut self, address: u64, buffer: &mut [u8]) -> Result<usize> {
        let length = self.file.read_at(buffer, address).map_err(|_| Error::BadAddress(address))?;
        for (at, &original) in self.originals.range(address..address + length as u64) {
            buffer[(at - address) as usize] = original;
        }
        Ok(length)
    }

    fn write_memory(&mut self, address: u64, data: &[u8]) -> Result<()> {
        // A write that cannot be finished must change nothing.
        let mut patched = vec![0; data.len()];
        let readable = self.read_memory(address, &mut patched)?;
        if readable < data.len() {
            return Err(Error::BadAddress(address + readable as u64));
        }
        let range = address..address + data.len() as u64;
        patched.copy_from_slice(data);
        self.originals
            .range(range.clone())
            .for_each(|(at, _)| patched[(at - address) as usize] = INT3);
        self.write_raw(address, &patched)?;
        self.originals
            .range_mut(range)
            .for_each(|(at, byte)| *byte = data[(at - address) as usize]);
        Ok(())
    }
}

impl Breakpoints for ProcessMemory {
    fn insert_breakpoint(&mut self, address: u64) -> Result<()> {
        let mut original = [0];
        self.read_memory(address, &mut original)?;
        self.write_raw(address, &[INT3])?;
        self.originals.insert(address, original[0]);
        Ok(())
    }

    fn remove_breakpoint(&mut self, address: u64) -> Result<()> {
        let Some(original) = self.originals.remove(&address) else { return Ok(()) };
        // A library may have been unloaded since, and something else mapped in its place.
        let mut present = [0];
        if self.file.read_exact_at(&mut present, address).is_ok() && present == [INT3] {
            self.write_raw(address, &[original])?;
        }
        Ok(())
    }
}
