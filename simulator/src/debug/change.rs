//! What a debugger can do to the device's state.

use crate::WARP_SIZE;
use crate::memory::GlobalMemory;
use crate::observer::Observer;
use crate::schedule::Core;
use crate::state::Machine;

/// A byte of memory that exists.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ByteLocation {
    Global { flat: u32 },
    Shared { slot: usize, offset: u32 },
    Private { slot: usize, thread: u32, offset: u32 },
}

#[derive(Clone, Debug)]
pub(crate) enum Change {
    Nothing,
    Steer { slot: usize, warp: u32 },
    GiveWay { slot: usize, warp: u32 },
    Register { slot: usize, thread: u32, number: u8, value: u64 },
    Jump { slot: usize, thread: u32, pc: u32 },
    Write { place: ByteLocation, bytes: Vec<u8> },
}

fn split(thread: u32) -> (usize, usize) {
    ((thread / WARP_SIZE) as usize, (thread % WARP_SIZE) as usize)
}

impl ByteLocation {
    pub(crate) fn read(self, core: Option<&Core>, memory: &GlobalMemory, into: &mut [u8]) {
        let block = |slot: usize| &core.expect("a block's memory has a core").slots[slot];
        match self {
            Self::Global { flat } => {
                memory.holding(flat).inspect(|region| region.bytes.read(flat - region.start, into));
            }
            Self::Shared { slot, offset } => block(slot).context.shared.read(offset, into),
            Self::Private { slot, thread, offset } => {
                let (warp, lane) = split(thread);
                let stack = &block(slot).warps[warp].stack;
                (offset..).zip(into).for_each(|(offset, byte)| *byte = stack.byte(lane, offset));
            }
        }
    }

    pub(crate) fn write(self, core: Option<&mut Core>, memory: &GlobalMemory, bytes: &[u8]) {
        let block = |slot: usize| &mut core.expect("a block's memory has a core").slots[slot];
        match self {
            Self::Global { flat } => {
                memory
                    .holding(flat)
                    .inspect(|region| region.bytes.write(flat - region.start, bytes));
            }
            Self::Shared { slot, offset } => block(slot).context.shared.write(offset, bytes),
            Self::Private { slot, thread, offset } => {
                let (warp, lane) = split(thread);
                block(slot).warps[warp].stack.write(lane, offset, bytes);
            }
        }
    }
}

impl Change {
    pub(crate) fn apply(&self, core: &mut Core, machine: Machine, observer: &mut dyn Observer) {
        match *self {
            Self::Nothing => {}
            Self::Steer { slot, warp } => core.steer(slot, warp, machine, observer),
            Self::GiveWay { slot, warp } => core.give_way(slot, warp, machine.code),
            Self::Register { slot, thread, number, value } => {
                let (warp, lane) = split(thread);
                core.slots[slot].warps[warp].set_value(number, lane, value);
            }
            Self::Jump { slot, thread, pc } => {
                let (warp, lane) = split(thread);
                core.slots[slot].warps[warp].flow.jump(lane as u32, pc, machine.code);
            }
            Self::Write { place, ref bytes } => place.write(Some(core), machine.memory, bytes),
        }
    }
}
