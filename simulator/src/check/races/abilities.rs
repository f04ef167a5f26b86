//! The ways of ordering accesses that a kernel's code has. The fewer they are, the less need be remembered.

use foldhash::HashSet;

use crate::check::masks::is_warp_operation;
use crate::isa::{Code, Kind, RA, SINK, atomic};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Abilities {
    /// Some lanes of a warp can order their accesses.
    pub(super) warp_operations: bool,
    /// A lock or a flag can order any lanes.
    pub(super) releases: bool,
}

impl Abilities {
    /// Looks at every instruction that can be reached from `entry`.
    pub(super) fn of(code: &Code, entry: u32) -> Self {
        use Kind::*;
        let (mut found, mut seen, mut pending) = (Self::default(), HashSet::default(), vec![entry]);
        while let Some(pc) = pending.pop() {
            let Some(op) = code.op(pc).filter(|_| seen.insert(pc)) else { continue };
            let kind = code.kind_under_breakpoint(pc);
            found.warp_operations |= is_warp_operation(kind);
            match kind {
                Fence => found.releases = true,
                Atomic | Atomic16 | Atomic64 => found.releases |= atomic::is_exchange(op.imm),
                Beq | Bne | Blt | Bge | Bltu | Bgeu | Jal => pending.push(op.imm),
                Jalr if op.rd == SINK && op.rs1 == RA => {}
                Jalr => match code.op(pc - 4).filter(|it| it.kind == Constant && it.rd == op.rs1) {
                    Some(base) => pending.push(base.imm.wrapping_add(op.imm)),
                    None => return Self { warp_operations: true, releases: true },
                },
                _ => {}
            }
            if !matches!((kind, op.rd), (Jal | Jalr, SINK) | (Exit | Trap, _)) {
                pending.push(pc + 4);
            }
        }
        found
    }
}
