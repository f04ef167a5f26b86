//! Votes, shuffles and `__syncwarp`.
//!
//! Lanes meet if they issue the same kind of operation with the same mask, even at different addresses.

use super::Executor;
use super::vectors::Vectors;
use crate::isa::{Kind, Op};
use crate::observer::Event;
use crate::row::Row;
use crate::state::{Group, Waiting};
use crate::{LaneMask, WARP_SIZE};

impl<V: Vectors> Executor<'_, V> {
    #[inline(always)]
    pub(super) fn warp_operation(&mut self, op: &Op) {
        let active = self.active();
        let masks = self.register(op.rs2);
        let named = masks[active.first()];
        let absent = LaneMask(named) & self.warp.flow.live & !active;
        let dissenters = self.vectors.compare(masks, masks, |mask, _| mask != named) & active;
        if absent.is_empty() && dissenters.is_empty() {
            let result =
                exchange(op.kind, active, self.register(op.rs1), self.register(op.imm as u8));
            self.observer.event(self.block.slot, Event::WarpSync(self.lanes(active)));
            self.complete(op, &result);
        } else {
            let group = self.warp.flow.take_active();
            self.warp.flow.at_sync.push(Waiting { group, op: *op });
            self.release_warp_operations();
            self.warp.flow.select();
        }
    }

    /// Completes each operation whose named lanes have all arrived or exited, and parks its lanes.
    #[inline(never)]
    pub(super) fn release_warp_operations(&mut self) {
        let mut waiting = std::mem::take(&mut self.warp.flow.at_sync);
        let (mut values, mut masks, mut selectors) = (Row::ZERO, Row::ZERO, Row::ZERO);
        let mut kinds = [Kind::Nop; WARP_SIZE as usize];
        let mut rest = LaneMask::NONE;
        for Waiting { group, op } in &waiting {
            values.merge(group.lanes, self.register(op.rs1));
            masks.merge(group.lanes, self.register(op.rs2));
            selectors.merge(group.lanes, self.register(op.imm as u8));
            group.lanes.indices().for_each(|lane| kinds[lane] = op.kind);
            rest |= group.lanes;
        }
        while !rest.is_empty() {
            let (kind, named) = (kinds[rest.first()], masks[rest.first()]);
            let party = rest.filter(|lane| (kinds[lane], masks[lane]) == (kind, named));
            rest &= !party;
            if LaneMask(named).overlaps(self.warp.flow.live & !party) {
                continue;
            }
            let result = exchange(kind, party, &values, &selectors);
            self.observer.event(self.block.slot, Event::WarpSync(self.lanes(party)));
            for Waiting { group, op } in &mut waiting {
                let released = Group { pc: group.pc + 4, lanes: group.lanes & party, ..*group };
                self.warp.registers[usize::from(op.rd)].merge(released.lanes, &result);
                self.warp.flow.park(released, self.machine.code.rank(released.pc));
                group.lanes &= !party;
            }
        }
        waiting.retain(|waiting| !waiting.group.lanes.is_empty());
        self.warp.flow.at_sync = waiting;
    }
}

fn exchange(kind: Kind, party: LaneMask, values: &Row, selectors: &Row) -> Row {
    match kind {
        Kind::WarpSync => Row::ZERO,
        Kind::Ballot => Row::splat((values.select(|value| value != 0) & party).0),
        Kind::Match => values.map(|own| (values.select(|value| value == own) & party).0),
        _ => Row::from_fn(|lane| {
            let source = source_lane(kind, lane as u32, selectors[lane]);
            if party.contains(source) { values[source as usize] } else { 0 }
        }),
    }
}

/// A selector holds a lane, distance or pattern in its low half, and the segments' width in its high half.
#[inline(always)]
pub(crate) fn source_lane(kind: Kind, lane: u32, selector: u32) -> u32 {
    let operand = selector & 0xffff;
    let within = (selector >> 16).wrapping_sub(1) % WARP_SIZE;
    let (first, last) = (lane & !within, lane | within);
    match kind {
        Kind::Shuffle => first | operand & within,
        Kind::ShuffleUp if first + operand <= lane => lane - operand,
        Kind::ShuffleDown if lane + operand <= last => lane + operand,
        Kind::ShuffleXor if lane ^ operand <= last => lane ^ operand,
        _ => lane,
    }
}
