//! The instructions that the compiler adds to check what an access alone cannot show.

use super::vectors::Vectors;
use super::{Cause, Executor, LocalArray, Pause};
use crate::LaneMask;
use crate::isa::{Op, TP};
use crate::limits::STACK_BYTES;
use crate::memory::PRIVATE_BASE;
use crate::observer::Operation;

/// The compiler leaves this many unused bytes on each side of a local array.
const MARGIN: u32 = 16;
/// The previous record's address, and then the words of a [`LocalArray`].
const RECORD_BYTES: u32 = 20;

fn operation_of(op: &Op) -> Operation {
    if op.imm & 1 == 0 { Operation::Load } else { Operation::Store }
}

impl<V: Vectors> Executor<'_, V> {
    #[inline(always)]
    pub(super) fn check_alignment(&mut self, op: &Op) -> Result<(), Pause> {
        let (addresses, size) = (self.register(op.rs1), 1 << (op.imm >> 1));
        let strays =
            self.vectors.compare(addresses, addresses, |address, _| address & (size - 1) != 0)
                & self.active();
        // A host pointer is left for the access to fault on, since that is the cause.
        let is_near =
            |lane| !self.machine.code.is_64_bit || self.warp.value(op.rs1, lane) >> 32 == 0;
        if !strays.is_empty() && is_near(strays.first()) {
            let (operation, address) = (operation_of(op), addresses[strays.first()]);
            return Err(self.fault(strays, Cause::Alignment { operation, size, address }));
        }
        self.advance();
        Ok(())
    }

    #[inline(never)]
    pub(super) fn check_bounds(&mut self, op: &Op) -> Result<(), Pause> {
        let (addresses, bases) = (self.register(op.rs1), self.register(op.rs2));
        let sizes = self.register((op.imm >> 2) as u8);
        let (mut strays, mut first) = (LaneMask::NONE, None);
        for lane in (bases.select(|base| base >= PRIVATE_BASE) & self.active()).indices() {
            let Some(array) = self.local_array(lane, bases[lane]) else { continue };
            let (address, size) = (addresses[lane], sizes[lane]);
            let end = u64::from(address.wrapping_sub(array.start)) + u64::from(size);
            if size > 0 && end > array.bytes.into() {
                strays |= LaneMask::only(lane as u32);
                first.get_or_insert(Cause::Bounds {
                    operation: operation_of(op),
                    size,
                    address,
                    array,
                });
            }
        }
        if let Some(cause) = first {
            return Err(self.fault(strays, cause));
        }
        self.advance();
        Ok(())
    }

    /// The lane's array that `pointer` points into, or just outside.
    fn local_array(&self, lane: usize, pointer: u32) -> Option<LocalArray> {
        let window = self.warp.windows[lane];
        let mut offset = self.register(TP)[lane].wrapping_sub(window);
        while offset <= STACK_BYTES - RECORD_BYTES {
            let word = |index: u32| self.warp.stack.row(offset + 4 * index)[lane];
            let (start, bytes) = (word(1), word(2));
            if pointer.wrapping_sub(start).wrapping_add(MARGIN) < bytes.saturating_add(2 * MARGIN) {
                return Some(LocalArray { start, bytes, element_bytes: word(3), name: word(4) });
            }
            // Older records lie higher, so even a damaged list ends.
            offset = Some(word(0).wrapping_sub(window)).filter(|&older| older > offset)?;
        }
        None
    }
}
