//! The breakpoints and watchpoints that a stub has been given.

use std::collections::BTreeMap;

use super::remote::Remote;
use crate::process::{Access, Result, Watchpoint};

/// The digits of `Z` packets.
pub(super) const SOFTWARE: u8 = 0;
pub(super) const HARDWARE: u8 = 1;
const WATCHES: [(u8, Access); 3] = [(2, Access::Write), (3, Access::Read), (4, Access::Any)];

/// What tells one trap from another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Trap {
    digit: u8,
    address: u64,
    /// Zero for a breakpoint.
    watched_bytes: u64,
}

impl Trap {
    pub(super) fn breakpoint(digit: u8, address: u64) -> Self {
        Self { digit, address, watched_bytes: 0 }
    }

    pub(super) fn watchpoint(Watchpoint { address, size, access }: Watchpoint) -> Self {
        let digit = WATCHES.iter().find(|it| it.1 == access).map_or(0, |it| it.0);
        Self { digit, address, watched_bytes: size }
    }
}

/// Each trap, with the last field of the packet that inserted it.
#[derive(Default)]
pub(super) struct Traps(BTreeMap<Trap, u64>);

impl Traps {
    /// Some stubs count insertions, so one that is there already is removed first.
    pub(super) fn insert(&mut self, remote: &mut Remote, trap: Trap, kind: u64) -> Result<()> {
        // Its code may have been unloaded since.
        let _ = self.remove(remote, trap);
        remote.ask_ok(&format!("Z{},{:x},{kind:x}", trap.digit, trap.address))?;
        self.0.insert(trap, kind);
        Ok(())
    }

    pub(super) fn remove(&mut self, remote: &mut Remote, trap: Trap) -> Result<()> {
        let Some(kind) = self.0.remove(&trap) else { return Ok(()) };
        remote.ask_ok(&format!("z{},{:x},{kind:x}", trap.digit, trap.address))
    }

    /// One that the stub no longer knows is gone all the same.
    pub(super) fn remove_all(&mut self, remote: &mut Remote) {
        while let Some((&trap, _)) = self.0.first_key_value() {
            let _ = self.remove(remote, trap);
        }
    }

    pub(super) fn has(&self, trap: Trap) -> bool {
        self.0.contains_key(&trap)
    }

    /// The kind of the watchpoint that covers `address`.
    pub(super) fn watch_at(&self, address: u64) -> Option<Access> {
        let covering =
            self.0.keys().find(|it| address.wrapping_sub(it.address) < it.watched_bytes)?;
        WATCHES.iter().find(|it| it.0 == covering.digit).map(|it| it.1)
    }
}
