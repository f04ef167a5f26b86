//! Choosing checkers, and those checks that are about the host's calls and not about a kernel.

use std::collections::HashMap;

use super::Device;
use super::execution::find_module;
use crate::check::Chunk;
use crate::report::{self, Allocation, Owner};
use crate::{Annotation, CallSite, Checks, Error, FlatAddress, Module, ModuleId, Report, Result};

/// Bytes that a copy within the device moves at once.
const PIECE: u32 = 1 << 16;

impl Device {
    /// Which checkers are on. [`Config`](super::Config) has two of them too.
    pub fn checks(&self) -> Checks {
        self.checkers.checks()
    }

    /// Changes the checkers, from the next kernel to start.
    pub fn set_checks(&mut self, checks: Checks) {
        (self.config.check_races, self.config.check_uninit) = (checks.races, checks.uninit);
        self.checkers.set_checks(checks);
    }

    /// Says where in a host program the next launches, allocations and copies come from, so that reports can name the line.
    pub fn set_call_site(&mut self, site: Option<CallSite>) {
        self.call_site = site;
    }

    /// Makes a buffer a leak until it is freed.
    pub fn expect_free(&mut self, address: FlatAddress) {
        if let Some(buffer) = self.memory.holding(address.0).filter(|_| self.checks().leaks) {
            let (bytes, owner) = (buffer.bytes.len(), Owner::Host(self.call_site.clone()));
            self.unfreed
                .insert(address.0, Allocation { start: address.0, bytes, owner, name: None });
        }
    }

    /// Tells the checkers what a host program says about an address in a buffer.
    pub fn annotate(&mut self, address: FlatAddress, annotation: Annotation) -> Result<()> {
        let buffer = self.memory.holding(address.0).ok_or(Error::Unmapped(address))?;
        self.checkers.pools.annotate(buffer.start..buffer.end(), address.0, &annotation);
        if let (Annotation::Name(name), Some(buffer)) =
            (annotation, self.unfreed.get_mut(&address.0))
        {
            buffer.name = Some(name);
        }
        Ok(())
    }

    /// Frees a buffer that the program should have freed itself, as a reset of the device does. It stays a leak.
    pub fn reclaim(&mut self, address: FlatAddress) -> Result<()> {
        self.reclaimed.extend(self.unfreed.remove(&address.0));
        self.free(address)
    }

    /// Whatever a module's kernels have allocated and not freed has now leaked.
    pub(super) fn reclaim_heap(&mut self, id: ModuleId) {
        let Ok(module) = find_module(&self.modules, id) else { return };
        let (mut calls, is_checked) = (HashMap::new(), self.checks().leaks);
        for Chunk { start, bytes, pc, .. } in self.checkers.heap.take_live(module.reserved()) {
            let owner = Owner::Kernel(calls.entry(pc).or_insert_with(|| module.locate(pc)).clone());
            self.reclaimed.extend(is_checked.then_some(Allocation {
                start,
                bytes,
                owner,
                name: None,
            }));
        }
    }

    /// A finding for each line whose buffers have not all been freed. Each leak is given once.
    pub fn take_leaks(&mut self) -> Vec<Report> {
        Vec::from_iter(self.modules().map(Module::id))
            .into_iter()
            .for_each(|id| self.reclaim_heap(id));
        report::leaks(
            self.reclaimed.drain(..).chain(std::mem::take(&mut self.unfreed).into_values()),
        )
    }

    /// The finding, if copying a range to the host would give it bytes that nothing has written.
    pub fn check_copy_out(&self, address: FlatAddress, bytes: u64) -> Option<Report> {
        self.check_range(address, bytes).ok()?;
        let range = address.0..address.0 + bytes as u32;
        let unwritten = self.checkers.uninit.as_ref()?.unwritten(range.clone())?;
        Some(report::unwritten_copy(&self.modules, self.call_site.as_ref(), range, unwritten))
    }

    /// Copies within the device, at once. What is unwritten stays so. Both ranges must pass [`check_range`](Self::check_range).
    pub fn copy_within(&mut self, to: FlatAddress, from: FlatAddress, bytes: u32) -> Result<()> {
        let (target, target_offset) = self.memory.range(to, bytes.into())?;
        let (source, source_offset) = self.memory.range(from, bytes.into())?;
        let mut buffer = vec![0; PIECE.min(bytes) as usize];
        for done in (0..bytes).step_by(PIECE as usize) {
            let length = PIECE.min(bytes - done);
            source.read(source_offset + done, &mut buffer[..length as usize]);
            target.write(target_offset + done, &buffer[..length as usize]);
            let piece = from.0 + done..from.0 + done + length;
            self.checkers.uninit.iter_mut().for_each(|it| it.copy(to.0 + done, piece.clone()));
        }
        self.restart_history();
        Ok(())
    }
}
