//! The checker for the masks of votes, shuffles and `__syncwarp`.

use foldhash::HashMap;

use super::finding::{Findings, Problem, Site};
use crate::isa::Kind;
use crate::observer::Instruction;
use crate::row::LANES;
use crate::{LaneMask, Lanes};

/// A lane's latest warp operation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub(super) pc: u32,
    pub(super) kind: Kind,
    pub(super) source: u8,
    pub(super) destination: u8,
    pub(super) selector: u32,
    mask: u32,
    /// A lane that it waits for, which has since gone to another operation: its number, pc and mask.
    dissenter: Option<(usize, u32, u32)>,
}

type Arrivals = [Arrival; LANES];

const NOBODY: Arrivals = [Arrival {
    pc: 0,
    kind: Kind::Nop,
    source: 0,
    destination: 0,
    selector: 0,
    mask: 0,
    dissenter: None,
}; LANES];

pub(super) struct Masks {
    reports_disagreement: bool,
    /// By slot and warp.
    warps: HashMap<(usize, u32), Arrivals>,
}

pub(super) fn is_warp_operation(kind: Kind) -> bool {
    (Kind::WarpSync..=Kind::ShuffleXor).contains(&kind)
}

impl Masks {
    pub(super) fn new(reports_disagreement: bool) -> Self {
        Self { reports_disagreement, warps: HashMap::default() }
    }

    pub(super) fn forget(&mut self) {
        self.warps.clear();
    }

    pub(super) fn before(&mut self, instruction: &Instruction, findings: &mut Findings) {
        let Instruction { op, block, warp } = *instruction;
        if !is_warp_operation(op.kind) {
            return;
        }
        let (lanes, pc) = (instruction.lanes(), instruction.pc());
        let (masks, selectors) = (instruction.register(op.rs2), instruction.register(op.imm as u8));
        let outside = lanes.mask.filter(|lane| !LaneMask(masks[lane]).contains(lane as u32));
        if !outside.is_empty() {
            let problem = Problem::OutsideMask { lanes: outside, mask: masks[outside.first()] };
            findings.add(lanes.id(outside.first()), pc, problem);
        }

        let arrivals = self.warps.entry((block.slot, warp.index)).or_insert(NOBODY);
        for lane in lanes.mask.indices() {
            let (kind, source, destination) = (op.kind, op.rs1, op.rd);
            let (mask, selector) = (masks[lane], selectors[lane]);
            arrivals[lane] =
                Arrival { pc, kind, source, destination, selector, mask, dissenter: None };
        }
        let waiting = warp.flow.at_sync.iter().fold(lanes.mask, |all, it| all | it.group.lanes);
        let first = masks[lanes.mask.first()];
        if waiting == lanes.mask && !masks.select(|mask| mask != first).overlaps(waiting) {
            return;
        }
        for arrival in waiting.indices() {
            let Arrival { kind, mask, dissenter, .. } = &mut arrivals[arrival];
            let mut named = (LaneMask(*mask) & lanes.mask & !outside).indices();
            let other = named.find(|&lane| (op.kind, masks[lane]) != (*kind, *mask));
            *dissenter = dissenter.or(other.map(|lane| (lane, pc, masks[lane])));
        }
    }

    /// The party's operation completes. A lane may take part in another on its way here, but not instead.
    pub(super) fn release(
        &mut self,
        slot: usize,
        party: Lanes,
        findings: &mut Findings,
    ) -> &Arrivals {
        let Some(arrivals) = self.warps.get(&(slot, party.warp)) else { return &NOBODY };
        for lane in party.mask.indices().filter(|_| self.reports_disagreement) {
            let Arrival { pc, mask, dissenter, .. } = arrivals[lane];
            if let Some((other, other_pc, other_mask)) = dissenter
                && !party.mask.contains(other as u32)
            {
                let other = Site { lane: party.id(other), pc: other_pc };
                findings.add(
                    party.id(lane),
                    pc,
                    Problem::MasksDisagree { mask, other, other_mask },
                );
            }
        }
        arrivals
    }
}
