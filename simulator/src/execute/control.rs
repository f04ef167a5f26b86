//! Branches, calls, exits and barriers.

use super::vectors::Vectors;
use super::{Cause, Executor, Pause};
use crate::LaneMask;
use crate::isa::{Op, RA, SINK};
use crate::row::Row;
use crate::state::Group;

impl<V: Vectors> Executor<'_, V> {
    #[inline(always)]
    pub(super) fn branch(&mut self, op: &Op, test: impl Fn(u32, u32) -> bool) {
        self.branch_lanes(
            op,
            self.vectors.compare(self.register(op.rs1), self.register(op.rs2), test),
        );
    }

    /// Branches in those of the active lanes that are among `holds`.
    #[inline(always)]
    pub(super) fn branch_lanes(&mut self, op: &Op, holds: LaneMask) {
        let active = self.active();
        let taken = holds & active;
        let next = self.warp.flow.active.pc + 4;
        if taken.is_empty() {
            self.go_to(op, next);
        } else if taken == active {
            self.go_to(op, op.imm);
        } else {
            let group = self.warp.flow.take_active();
            self.park_after(op, Group { pc: op.imm, lanes: taken, ..group });
            self.park_after(op, Group { pc: next, lanes: active & !taken, ..group });
            self.warp.flow.select();
        }
    }

    /// Moves all the active lanes within their function.
    #[inline(always)]
    fn go_to(&mut self, from: &Op, pc: u32) {
        let flow = &mut self.warp.flow;
        flow.active.pc = pc;
        // Lanes that finish an iteration wait for those that are still in it.
        if flow.has_parked() && self.machine.code.rank_after(from.rank, pc) >= flow.limit {
            let group = flow.take_active();
            self.park_after(from, group);
            self.warp.flow.select();
        }
    }

    #[inline(always)]
    fn park_after(&mut self, from: &Op, group: Group) {
        self.warp.flow.park(group, self.machine.code.rank_after(from.rank, group.pc));
    }

    #[inline(always)]
    pub(super) fn jump(&mut self, op: &Op) {
        if op.rd == SINK {
            return self.go_to(op, op.imm);
        }
        let group = self.link(op);
        self.warp.flow.park(Group { pc: op.imm, ..group }, self.machine.code.rank(op.imm));
        self.warp.flow.select();
    }

    /// Writes the return address, and takes the active lanes at the depth that the jump gives them.
    #[inline(always)]
    fn link(&mut self, op: &Op) -> Group {
        let mut group = self.warp.flow.take_active();
        if op.rd != SINK {
            let link = &mut self.warp.registers[usize::from(op.rd)];
            self.vectors.merge(link, group.lanes, &Row::splat(group.pc + 4));
            group.depth = group.depth.saturating_add((op.rd == RA).into());
        }
        group
    }

    #[inline(always)]
    pub(super) fn jump_indirectly(&mut self, op: &Op) -> Result<(), Pause> {
        let code = self.machine.code;
        let Group { lanes: active, depth, .. } = self.warp.flow.active;
        let bases = self.register(op.rs1);
        let target = |base: u32| base.wrapping_add(op.imm) & !1;
        let first = bases[active.first()];
        let is_uniform =
            !self.vectors.compare(bases, bases, |base, _| base != first).overlaps(active);
        let returns = op.rd == SINK && op.rs1 == RA;
        if is_uniform && returns && depth == 0 && target(first) == 0 {
            self.exit();
            return Ok(());
        }
        let targets = bases.map(target);
        let checked = if is_uniform { LaneMask::only(active.first() as u32) } else { active };
        if let Some(lane) = checked.indices().find(|&lane| code.op(targets[lane]).is_none()) {
            let strays = active.filter(|lane| code.op(targets[lane]).is_none());
            return Err(self.fault(strays, Cause::Jump { target: targets[lane].into() }));
        }
        let depth = self.link(op).depth.saturating_sub(returns.into());
        let mut rest = active;
        while !rest.is_empty() {
            let pc = targets[rest.first()];
            let lanes = if is_uniform { rest } else { rest.filter(|lane| targets[lane] == pc) };
            self.warp.flow.park(Group { pc, depth, lanes }, code.rank(pc));
            rest &= !lanes;
        }
        self.warp.flow.select();
        Ok(())
    }

    #[inline(always)]
    pub(super) fn exit(&mut self) {
        self.warp.flow.exit_active(self.warp.flow.active.pc);
        if !self.warp.flow.at_sync.is_empty() {
            self.release_warp_operations();
        }
        self.warp.flow.select();
    }

    /// The active lanes are spinning: lets the rest of the warp run, or else ends its turn.
    pub(super) fn give_way(&mut self) {
        if !self.warp.flow.give_way(self.machine.code) {
            (self.spinning, self.budget) = (true, 0);
        }
    }
}
