//! Running a warp for an observer that looks at every instruction. The interpreter's own loop pays nothing for it.

use super::turns::Interpreter;
use super::{Pause, Printed, Turn};
use crate::isa::{Kind, Op};
use crate::observer::{Instruction, Observer, Verdict};
use crate::state::{BlockContext, Warp};

/// Like [`Interpreter::run`].
pub(crate) fn run(
    interpreter: &mut Interpreter,
    warp: &mut Warp,
    block: &BlockContext,
    budget: u32,
    observer: &mut dyn Observer,
    output: &mut Vec<Printed>,
) -> Turn {
    let machine = *interpreter.machine();
    let mut turn = interpreter.run(warp, block, 0, observer, output);
    while turn.warp_instructions < budget
        && matches!(turn.pause, Pause::Turn)
        && !turn.spinning
        && warp.flow.can_run()
    {
        let pc = warp.flow.active.pc;
        if let Some(&op) = machine.code.op(pc) {
            let is_covered = op.kind == Kind::Breakpoint;
            let kind = if is_covered { machine.code.kind_under_breakpoint(pc) } else { op.kind };
            let instruction = Instruction { op: Op { kind, ..op }, block, warp };
            if observer.before_instruction(&instruction) == Verdict::StopBefore {
                return Turn { pause: Pause::Observer, ..turn };
            }
        }
        let one = interpreter.run(warp, block, 1, observer, output);
        if one.warp_instructions == 1 {
            observer.after_instruction(warp);
        }
        turn = Turn {
            warp_instructions: turn.warp_instructions + one.warp_instructions,
            lane_instructions: turn.lane_instructions + one.lane_instructions,
            ..one
        };
    }
    turn
}
