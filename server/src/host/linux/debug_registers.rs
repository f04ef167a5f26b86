//! Hardware breakpoints and watchpoints, which share the processor's four debug registers.

use std::mem::offset_of;
use std::ptr::without_provenance_mut;

use nix::sys::ptrace::{self, AddressType};
use nix::unistd::Pid;

use crate::process::{Access, Error, Result, StopReason, Watchpoint};

pub(super) const SLOTS: usize = 4;
const STATUS: usize = 6;
const CONTROL: usize = 7;
/// The most that one slot watches. A range must also be aligned to its size.
const WIDEST: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trap {
    Breakpoint(u64),
    Watchpoint(Watchpoint),
}

/// One debug register, and the trap that it is all or part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Slot {
    trap: Trap,
    address: u64,
    size: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct DebugRegisters([Option<Slot>; SLOTS]);

impl DebugRegisters {
    pub(super) fn with(self, trap: Trap) -> Result<Self> {
        let Self(mut slots) = self.without(trap);
        let (mut address, end) = match trap {
            Trap::Breakpoint(address) => (address, address.saturating_add(1)),
            Trap::Watchpoint(it) => (it.address, it.address + it.size),
        };
        while address < end {
            let size = 1 << (address | WIDEST).trailing_zeros().min((end - address).ilog2());
            let full = || Error::other(format!("the {SLOTS} debug registers are not enough"));
            *slots.iter_mut().find(|slot| slot.is_none()).ok_or_else(full)? =
                Some(Slot { trap, address, size });
            address += size;
        }
        Ok(Self(slots))
    }

    pub(super) fn without(self, trap: Trap) -> Self {
        Self(self.0.map(|slot| slot.filter(|slot| slot.trap != trap)))
    }

    pub(super) fn load_into(&self, thread: Pid) -> nix::Result<()> {
        // The kernel checks each address against the slot's present length, so all are turned off first.
        ptrace::write_user(thread, register(CONTROL), 0)?;
        let mut control = 0;
        for (index, slot) in self.0.iter().enumerate() {
            let Some(slot) = slot else { continue };
            ptrace::write_user(thread, register(index), slot.address.cast_signed())?;
            control |= 1 << (2 * index) | slot.condition() << (16 + 4 * index);
        }
        ptrace::write_user(thread, register(CONTROL), control)
    }

    /// The trap that a thread has just hit, if any.
    pub(super) fn hit_by(&self, thread: Pid) -> Option<StopReason> {
        if *self == Self::default() {
            return None;
        }
        let status = ptrace::read_user(thread, register(STATUS)).ok()?;
        ptrace::write_user(thread, register(STATUS), 0).ok()?;
        let hit =
            (0..SLOTS).filter(|index| status & 1 << index != 0).find_map(|index| self.0[index]);
        Some(match hit?.trap {
            Trap::Breakpoint(_) => StopReason::HardwareBreakpoint,
            Trap::Watchpoint(Watchpoint { address, access, .. }) => {
                StopReason::Watchpoint { address, access }
            }
        })
    }
}

impl Slot {
    /// Its length and kind, as the control register has them. The processor cannot watch reads alone.
    fn condition(&self) -> i64 {
        let kind = match self.trap {
            Trap::Breakpoint(_) => 0b00,
            Trap::Watchpoint(Watchpoint { access: Access::Write, .. }) => 0b01,
            Trap::Watchpoint(_) => 0b11,
        };
        let length = [0b00, 0b01, 0b11, 0b10][self.size.ilog2() as usize];
        length << 2 | kind
    }
}

fn register(index: usize) -> AddressType {
    without_provenance_mut(offset_of!(libc::user, u_debugreg) + index * size_of::<u64>())
}
