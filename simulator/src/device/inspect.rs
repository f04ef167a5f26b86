//! Looking at blocks, warps, lanes and registers.

use super::Device;
use crate::debug::Change;
use crate::isa::F0;
use crate::schedule::Core;
use crate::state::{Block, Warp};
use crate::{Dim3, Error, FlatAddress, LaneId, LaneMask, LaneState, Lanes, Location, Result};

/// A resident block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockInfo {
    /// Its linear index in the grid.
    pub index: u64,
    /// Its `blockIdx`.
    pub coordinates: Dim3,
}

/// A warp of a resident block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WarpInfo {
    /// Its index in the block.
    pub index: u32,
    /// The lanes that it was launched with.
    pub lanes: LaneMask,
    /// The lanes that take part in its next instruction.
    pub active: LaneMask,
}

/// A lane of a resident block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaneInfo {
    /// Its `threadIdx`.
    pub coordinates: Dim3,
    /// Its next instruction; or the one at which it waits, or exited.
    pub pc: FlatAddress,
    /// What it is doing.
    pub state: LaneState,
}

/// A lane's register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// `x0` to `x31`.
    X(u8),
    /// `f0` to `f31`.
    F(u8),
    /// The program counter.
    Pc,
}

impl Register {
    /// Its place in the register file, or `None` for the pc.
    fn number(self) -> Result<Option<u8>> {
        match self {
            Self::X(number @ ..32) => Ok(Some(number)),
            Self::F(number @ ..32) => Ok(Some(F0 + number)),
            Self::Pc => Ok(None),
            _ => Err(Error::NoSuchRegister),
        }
    }
}

impl Device {
    pub(super) fn core(&self) -> Result<&Core> {
        self.running.as_ref().map(|execution| &execution.cores[0]).ok_or(Error::Idle)
    }

    pub(super) fn block(&self, index: u64) -> Result<&Block> {
        self.core()?.block(index).ok_or(Error::NotResident(index))
    }

    /// A lane's slot and warp.
    pub(super) fn warp_of(&self, lane: LaneId) -> Result<(usize, &Warp)> {
        let block = self.block(lane.block)?;
        let warp =
            block.warps.get(lane.warp() as usize).filter(|warp| warp.lanes.contains(lane.lane()));
        Ok((block.context.slot, warp.ok_or(Error::NoSuchLane)?))
    }

    /// The resident blocks, oldest first.
    pub fn blocks(&self) -> Vec<BlockInfo> {
        let resident =
            self.core().into_iter().flat_map(|core| &core.slots).filter(|block| block.resident);
        let mut blocks: Vec<_> = resident
            .map(|block| BlockInfo {
                index: block.context.index,
                coordinates: block.context.coordinates,
            })
            .collect();
        blocks.sort_by_key(|block| block.index);
        blocks
    }

    /// A resident block's warps.
    pub fn warps(&self, block: u64) -> Result<Vec<WarpInfo>> {
        let describe = |warp: &Warp| WarpInfo {
            index: warp.index,
            lanes: warp.lanes,
            active: warp.flow.active.lanes,
        };
        Ok(self.block(block)?.warps.iter().map(describe).collect())
    }

    /// The lanes that issue next, if that is settled. It always is after a `Continue` that has spent its budget.
    pub fn next_lanes(&self) -> Option<Lanes> {
        self.core().ok()?.next_lanes()
    }

    /// A lane of a resident block.
    pub fn lane(&self, lane: LaneId) -> Result<LaneInfo> {
        let (state, pc) = self.warp_of(lane)?.1.flow.lane(lane.lane());
        let coordinates =
            self.current_kernel().ok_or(Error::Idle)?.block.coordinates(lane.thread.into());
        Ok(LaneInfo { coordinates, pc: FlatAddress(pc), state })
    }

    /// The low 32 bits of a lane's register.
    pub fn read_register(&self, lane: LaneId, register: Register) -> Result<u32> {
        Ok(self.read_wide_register(lane, register)? as u32)
    }

    /// All of a lane's register. On RV32, an integer register has only its low 32 bits.
    pub fn read_wide_register(&self, lane: LaneId, register: Register) -> Result<u64> {
        let ((_, warp), index) = (self.warp_of(lane)?, lane.lane() as usize);
        let is_64_bit = self.running.as_ref().is_some_and(|it| it.grid.kernel.is_64_bit);
        Ok(match register.number()? {
            Some(number) if is_64_bit || number >= F0 => warp.value(number, index),
            Some(number) => warp.registers[usize::from(number)][index].into(),
            None => warp.flow.lane(lane.lane()).1.into(),
        })
    }

    /// Sets the low 32 bits of a lane's register. `x0` ignores it, and a new pc makes the lane diverge.
    pub fn write_register(&mut self, lane: LaneId, register: Register, value: u32) -> Result<()> {
        let high = self.read_wide_register(lane, register)? >> 32 << 32;
        self.write_wide_register(lane, register, high | u64::from(value))
    }

    /// Like [`write_register`](Self::write_register), for all of the register.
    pub fn write_wide_register(
        &mut self,
        lane: LaneId,
        register: Register,
        value: u64,
    ) -> Result<()> {
        // Debuggers write back registers that have not changed, and that must not cost the recorded future.
        if self.read_wide_register(lane, register)? == value {
            return Ok(());
        }
        let (slot, thread) = (self.warp_of(lane)?.0, lane.thread);
        match (register.number()?, self.lane(lane)?.state) {
            (Some(0), _) => {}
            (Some(number), _) => self.change(Change::Register { slot, thread, number, value }),
            (None, LaneState::Active | LaneState::Diverged) => {
                let pc = value.try_into().map_err(|_| Error::BeyondAddresses(value))?;
                self.change(Change::Jump { slot, thread, pc })
            }
            (None, _) => return Err(Error::LaneNotRunnable),
        }
        Ok(())
    }

    /// Where an instruction is in the source.
    pub fn locate(&self, pc: FlatAddress) -> Location {
        let module = self.modules.iter().find(|module| module.reserved().contains(&pc.0));
        module.map_or(Location { address: pc, function: None, file: None, line: None }, |module| {
            module.locate(pc.0)
        })
    }

    /// A function or variable, by its name in the source or its symbol. The current kernel's module is searched first.
    pub fn symbol(&self, name: &str) -> Option<FlatAddress> {
        let current = self.current_kernel().and_then(|kernel| self.module(kernel.module).ok());
        let symbol =
            current.into_iter().chain(&self.modules).find_map(|module| module.symbol(name))?;
        Some(FlatAddress(symbol.range.start))
    }
}
