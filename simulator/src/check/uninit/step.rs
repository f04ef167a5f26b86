//! What one instruction does with undefined bits.

use std::ops::Range;

use super::global::Global;
use super::lanes::{Registers, Stack};
use super::memory::{Memory, next_group};
use super::pages::Pages;
use super::rules::{self, Operand, extend};
use super::taint::{Origin, Source, Taint};
use crate::check::finding::{Findings, Problem, Use};
use crate::check::masks::is_warp_operation;
use crate::isa::{Kind, RA, SINK, SP, atomic};
use crate::limits::STACK_BYTES;
use crate::observer::Instruction;
use crate::row::Row;
use crate::state::Warp;
use crate::{LaneMask, Lanes, Space};

/// What the current instruction changes. It is worked out beforehand, and applied only once it has been issued.
pub(super) struct Effect {
    pub(super) slot: usize,
    pub(super) lanes: Lanes,
    pub(super) pc: u32,
    destination: u8,
    /// The lanes whose result is not wholly defined.
    results: Vec<(usize, Taint)>,
    /// How many bytes each lane stores, if any.
    stored_bytes: u32,
    addresses: Row,
    stores: Vec<(usize, Taint)>,
    /// The stack pointers, if the instruction changes them.
    frames: Row,
}

impl Default for Effect {
    fn default() -> Self {
        let lanes = Lanes { block: 0, warp: 0, mask: LaneMask::NONE };
        let (slot, pc, results, stored_bytes, stores) = Default::default();
        let (addresses, frames) = (Row::ZERO, Row::ZERO);
        Self {
            slot,
            lanes,
            pc,
            destination: SINK,
            results,
            stored_bytes,
            addresses,
            stores,
            frames,
        }
    }
}

/// A warp's shadow, borrowed for one instruction.
pub(super) struct Step<'a> {
    pub(super) registers: &'a mut Registers,
    pub(super) stack: &'a mut Stack,
    pub(super) shared: &'a mut Pages,
    pub(super) global: &'a mut Global,
    pub(super) shared_window: &'a Range<u32>,
    /// Code that copies bytes without knowing their type.
    pub(super) copiers: &'a [Range<u32>],
    pub(super) effect: &'a mut Effect,
    pub(super) findings: &'a mut Findings,
}

impl Step<'_> {
    fn memory(&mut self) -> Memory<'_> {
        let Self { global, shared, stack, shared_window, .. } = self;
        Memory { global: &mut global.pages, shared, stack, shared_window }
    }

    fn report(&mut self, lane: usize, usage: Use, Taint { origin, .. }: Taint) {
        self.findings.add(
            self.effect.lanes.id(lane),
            self.effect.pc,
            Problem::Undefined { usage, origin },
        );
    }

    #[inline]
    fn require(&mut self, register: u8, usage: Use) {
        for lane in (self.registers.tainted(register) & self.effect.lanes.mask).indices() {
            self.registers.get(register, lane).inspect(|&taint| self.report(lane, usage, taint));
        }
    }

    fn is_copying(&self) -> bool {
        self.copiers.iter().any(|copier| copier.contains(&self.effect.pc))
    }

    /// Reports the uses that matter, and works out the effect.
    pub(super) fn prepare(&mut self, instruction: &Instruction, reports_variables: bool) {
        use Kind::*;
        let (op, effect) = (&instruction.op, &mut *self.effect);
        (effect.slot, effect.lanes, effect.pc) =
            (instruction.block.slot, instruction.lanes(), instruction.pc());
        (effect.destination, effect.stored_bytes) = (op.rd, 0);
        effect.results.clear();
        effect.stores.clear();
        if op.rd == SP {
            effect.frames = instruction.register(SP);
        }
        match op.kind {
            Lb => self.load(instruction, 1, |bits| bits as i8 as u64),
            Lh => self.load(instruction, 2, |bits| bits as i16 as u64),
            Lw => self.load(instruction, 4, |bits| extend(bits as u32)),
            Lbu => self.load(instruction, 1, |bits| bits),
            Lhu => self.load(instruction, 2, |bits| bits),
            Lwu => self.load(instruction, 4, |bits| bits),
            Ld => self.load(instruction, 8, |bits| bits),
            Sb => self.store(instruction, 1),
            Sh => self.store(instruction, 2),
            Sw => self.store(instruction, 4),
            Sd => self.store(instruction, 8),
            Atomic16 => self.atomic(instruction, 2),
            Atomic => self.atomic(instruction, 4),
            Atomic64 => self.atomic(instruction, 8),
            Beq | Bne | Blt | Bge | Bltu | Bgeu => self.branch(instruction),
            Jalr | Assert | Barrier => self.require(op.rs1, Use::Branch),
            Printf | PackedPrintf => self.require(op.rs1, Use::Address),
            CheckAlignment if op.imm & 1 == 1 => {
                let address = instruction.register(op.rs1)[effect.lanes.mask.first()];
                self.global.note_alignment(address, 1 << (op.imm >> 1));
            }
            CheckAlignment | CheckBounds => {}
            Unwritten if reports_variables => {
                let taint = Taint {
                    bits: u64::MAX,
                    origin: Origin::new(Source::Variable, effect.pc, 0, 0),
                };
                effect.results.extend(effect.lanes.mask.indices().map(|lane| (lane, taint)));
            }
            kind if is_warp_operation(kind) => {
                // The result comes when the lanes have all arrived.
                effect.destination = SINK;
                self.require(op.rs2, Use::Branch);
                self.require(op.imm as u8, Use::Address);
            }
            _ => self.compute(instruction),
        }
    }

    fn operand(&self, warp: &Warp, register: u8, lane: usize) -> Operand {
        Operand { value: warp.value(register, lane), taint: self.registers.get(register, lane) }
    }

    #[inline]
    fn compute(&mut self, Instruction { op, warp, .. }: &Instruction) {
        let sources = rules::sources(op);
        let tainted =
            sources.iter().fold(LaneMask::NONE, |all, &it| all | self.registers.tainted(it));
        for lane in (tainted & self.effect.lanes.mask).indices() {
            let result = rules::result(op, sources.map(|it| self.operand(warp, it, lane)));
            self.effect.results.extend(result.map(|taint| (lane, taint)));
        }
    }

    fn branch(&mut self, Instruction { op, warp, .. }: &Instruction) {
        let tainted = self.registers.tainted(op.rs1) | self.registers.tainted(op.rs2);
        for lane in (tainted & self.effect.lanes.mask).indices() {
            let [a, b] = [op.rs1, op.rs2].map(|it| self.operand(warp, it, lane));
            if let Some(taint) = a.taint.or(b.taint).filter(|_| rules::is_in_doubt(op.kind, a, b)) {
                self.report(lane, Use::Branch, taint);
            }
        }
    }

    fn addresses(&mut self, instruction: &Instruction, displacement: u32) -> Row {
        self.require(instruction.op.rs1, Use::Address);
        instruction.register(instruction.op.rs1).map(|base| base.wrapping_add(displacement))
    }

    fn load(&mut self, instruction: &Instruction, size: u32, extend: fn(u64) -> u64) {
        let (addresses, lanes) =
            (self.addresses(instruction, instruction.op.imm), self.effect.lanes.mask);
        for lane in self.memory().undefined(&addresses, lanes, size).indices() {
            // The device library has no lines, so its caller's stands in.
            let pc = match self.is_copying() {
                true => instruction.register(RA)[lane].wrapping_sub(4),
                false => self.effect.pc,
            };
            let taint = self.memory().load(addresses[lane], size, lane, pc);
            self.effect
                .results
                .extend(taint.map(|it| (lane, Taint { bits: extend(it.bits), ..it })));
        }
    }

    fn begin_store(&mut self, addresses: Row, size: u32) {
        let first = addresses[self.effect.lanes.mask.first()];
        if self.memory().space(first) == Space::Global && !self.is_copying() {
            self.global.note_alignment(first, size);
        }
        (self.effect.addresses, self.effect.stored_bytes) = (addresses, size);
    }

    /// A computed value is a result once it is in global memory. A copy becomes one when the host gets it.
    fn store_lane(&mut self, lane: usize, taint: Taint) {
        let (address, size) = (self.effect.addresses[lane], self.effect.stored_bytes);
        let all = u64::MAX >> (64 - 8 * size);
        let Some(taint) = taint.with_bits(taint.bits & all) else { return };
        let is_seen =
            || taint.bits == all && self.global.is_result(address, size) && !self.is_copying();
        let matters = !taint.origin.is_copy() || is_seen();
        if matters && self.memory().space(address) == Space::Global {
            self.report(lane, Use::Result, taint);
        } else if !self.global.is_shared(address) {
            self.effect.stores.push((lane, taint));
        }
    }

    fn store(&mut self, instruction: &Instruction, size: u32) {
        let (addresses, source) =
            (self.addresses(instruction, instruction.op.imm), instruction.op.rs2);
        self.begin_store(addresses, size);
        for lane in (self.registers.tainted(source) & self.effect.lanes.mask).indices() {
            self.registers.get(source, lane).inspect(|&taint| self.store_lane(lane, taint));
        }
    }

    fn atomic(&mut self, instruction: &Instruction, size: u32) {
        let (op, lanes, pc) = (&instruction.op, self.effect.lanes.mask, self.effect.pc);
        let addresses = self.addresses(instruction, 0);
        self.begin_store(addresses, size);
        if op.imm == atomic::COMPARE_AND_SWAP {
            self.require(op.rd, Use::Branch);
        }
        let tainted =
            self.memory().undefined(&addresses, lanes, size) | self.registers.tainted(op.rs2);
        for lane in (tainted & lanes).indices() {
            let old = self.memory().load(addresses[lane], size, lane, pc);
            let operand = self.registers.get(op.rs2, lane);
            self.effect.results.extend(old.map(|taint| (lane, taint)));
            let new = match (op.imm, old) {
                (atomic::COMPARE_AND_SWAP, Some(old)) => {
                    self.report(lane, Use::Branch, old);
                    operand
                }
                (atomic::SWAP | atomic::COMPARE_AND_SWAP, _) => operand,
                _ => old.or(operand).map(|taint| Taint { bits: u64::MAX, ..taint.computed() }),
            };
            new.inspect(|&taint| self.store_lane(lane, taint));
        }
    }

    /// Applies the effect, now that `warp` has issued the instruction.
    pub(super) fn apply(&mut self, warp: &Warp) {
        let Self { registers, stack, shared, global, shared_window, effect, .. } = self;
        let Effect { lanes: Lanes { mask, .. }, destination, stored_bytes, .. } = **effect;
        registers.define(destination, mask);
        effect.results.iter().for_each(|&(lane, taint)| registers.set(destination, lane, taint));
        let mut movers = if destination == SP { mask } else { LaneMask::NONE };
        if !movers.is_empty() {
            let offsets = |old, new| old % STACK_BYTES * STACK_BYTES + new % STACK_BYTES;
            let moves = effect.frames.zip(&warp.registers[usize::from(SP)], offsets);
            while let Some((offsets, lanes)) = next_group(&moves, &mut movers) {
                stack.push(offsets % STACK_BYTES..offsets / STACK_BYTES, lanes);
            }
        }
        if stored_bytes > 0 {
            let mut memory = Memory { global: &mut global.pages, shared, stack, shared_window };
            memory.define(&effect.addresses, mask, stored_bytes);
            for &(lane, taint) in &effect.stores {
                memory.store(effect.addresses[lane], stored_bytes, lane, taint);
            }
        }
    }

    /// The instruction has printed these bytes of a lane's.
    pub(super) fn print(&mut self, lane: usize, address: u32, size: u32) {
        let pc = self.effect.pc;
        if let Some(taint) = self.memory().load(address, size, lane, pc) {
            self.report(lane, Use::Print, taint);
        }
    }
}
