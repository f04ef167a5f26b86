//! A debugger's reads and writes of memory.

use super::Device;
use super::control::patch;
use crate::debug::{ByteLocation, Change};
use crate::limits::STACK_BYTES;
use crate::memory::{
    GLOBAL_BASE, PRIVATE_BASE, Purpose, WindowOwner, private_owner, private_window,
};
use crate::{Error, FlatAddress, LaneId, Result, Space};

impl Device {
    /// What is at a flat address, and how many bytes its mapping has from there.
    fn place(&self, block: Option<u64>, address: FlatAddress) -> Result<(ByteLocation, u32)> {
        let flat = address.0;
        if let Some(region) = self.memory.holding(flat) {
            return Ok((ByteLocation::Global { flat }, region.end() - flat));
        }
        let unmapped = || Error::Unmapped(address);
        let execution = self.running.as_ref().ok_or_else(unmapped)?;
        let shared = &execution.grid.kernel.shared;
        if shared.contains(&flat) {
            let slot = self.block(block.ok_or(Error::NeedsLane(Space::Shared))?)?.context.slot;
            return Ok((
                ByteLocation::Shared { slot, offset: flat - shared.start },
                shared.end - flat,
            ));
        }
        let WindowOwner { slot, thread } = private_owner(flat)
            .filter(|&WindowOwner { slot, .. }| {
                execution.cores[0].slots.get(slot).is_some_and(|block| block.resident)
            })
            .filter(|&WindowOwner { thread, .. }| {
                u64::from(thread) < execution.grid.kernel.info.block.count()
            })
            .ok_or_else(unmapped)?;
        let offset = flat % STACK_BYTES;
        Ok((ByteLocation::Private { slot, thread, offset }, STACK_BYTES - offset))
    }

    /// Fills as much of `buffer` as the mapping at `address` holds, and returns how much that was.
    /// `block` says whose shared memory is meant. Every resident lane's stack is readable.
    pub fn read_memory(
        &self,
        block: Option<u64>,
        address: FlatAddress,
        buffer: &mut [u8],
    ) -> Result<usize> {
        let (place, available) = self.place(block, address)?;
        let count = buffer.len().min(available as usize);
        place.read(self.core().ok(), &self.memory, &mut buffer[..count]);
        Ok(count)
    }

    /// Writes all of `data` within one mapping, or nothing. Code can be written too, and its breakpoints stay.
    pub fn write_memory(
        &mut self,
        block: Option<u64>,
        address: FlatAddress,
        data: &[u8],
    ) -> Result<()> {
        let (place, available) = self.place(block, address)?;
        if data.len() > available as usize {
            return Err(Error::OutOfRange { address, bytes: data.len() as u64 });
        }
        let mut old = vec![0; data.len()];
        place.read(self.core().ok(), &self.memory, &mut old);
        self.checkers
            .uninit
            .iter_mut()
            .for_each(|uninit| uninit.host_write(address.0, data.len() as u32));
        if old == data {
            return Ok(());
        }
        if self.running.is_some() {
            self.change(Change::Write { place, bytes: data.into() });
        } else {
            place.write(None, &self.memory, data);
        }
        if self.memory.holding(address.0).is_some_and(|region| region.purpose == Purpose::Code) {
            self.modules.iter_mut().for_each(|module| module.refresh(&self.memory));
            self.points.breakpoints.keys().for_each(|&pc| patch(&mut self.modules, pc, true));
            self.restart_history();
        }
        Ok(())
    }

    /// The flat address for an address in a space. Private memory needs a lane.
    pub fn to_flat(&self, space: Space, lane: Option<LaneId>, address: u32) -> Result<FlatAddress> {
        let window = match space {
            Space::Global => GLOBAL_BASE..PRIVATE_BASE,
            Space::Shared => self.running.as_ref().ok_or(Error::Idle)?.grid.kernel.shared.clone(),
            Space::Private => {
                let lane = lane.ok_or(Error::NeedsLane(space))?;
                let start = private_window(self.warp_of(lane)?.0, lane.thread);
                start..start + STACK_BYTES
            }
        };
        let flat = window.start.checked_add(address).filter(|flat| window.contains(flat));
        flat.map(FlatAddress).ok_or(Error::OutsideSpace { space, address })
    }

    /// Like [`read_memory`](Self::read_memory), in a space: the shared memory of `lane`'s block, or its private memory.
    pub fn read_space(
        &self,
        space: Space,
        lane: Option<LaneId>,
        address: u32,
        buffer: &mut [u8],
    ) -> Result<usize> {
        self.read_memory(owner(space, lane), self.to_flat(space, lane, address)?, buffer)
    }

    /// Like [`write_memory`](Self::write_memory), in a space.
    pub fn write_space(
        &mut self,
        space: Space,
        lane: Option<LaneId>,
        address: u32,
        data: &[u8],
    ) -> Result<()> {
        self.write_memory(owner(space, lane), self.to_flat(space, lane, address)?, data)
    }
}

/// The global space spans the shared window, but must not see through it.
fn owner(space: Space, lane: Option<LaneId>) -> Option<u64> {
    lane.filter(|_| space == Space::Shared).map(|lane| lane.block)
}
