//! Running a warp as x86-64 code with AVX2, to which its instructions are translated one by one.
//!
//! The translation covers the common cases of the common instructions. It never faults and tells no observer: for
//! anything else it calls the [`Executor`], having changed nothing. So the executor alone says what an instruction
//! means, a run issues the same instructions either way, and the tests compare the two on random programs.
//!
//! Each instruction is translated twice: for a whole warp, which needs no masks and has no parked lanes to meet,
//! and for part of one.

#![expect(
    clippy::useless_conversion,
    reason = "the assembler's macro converts each register's number"
)]

mod access;
mod arithmetic;
mod assembler;
mod control;
mod encodings;
mod frame;
mod routines;
mod translate;
mod wide;

use std::arch::asm;
use std::mem::offset_of;
use std::ptr;

pub(super) use frame::Frame;
use frame::{Return, Window, window_of};

use super::extent::Extent;
use super::vectors::{Avx2, Vectors};
use super::{Executor, Issued, Native, Pause};
use crate::isa::{Kind, Op};
use crate::observer::Operation;
use crate::row::Row;
use crate::state::Machine;
use crate::{Dim3, LaneMask, Space};

/// What the interpreter needs when translated code calls it.
struct Context<'e, 'a> {
    executor: &'e mut Executor<'a, Avx2>,
    /// The executor's budget on entry.
    budget: u32,
    pause: Option<Pause>,
}

fn padded(axes: Dim3) -> [u32; 4] {
    [axes.x, axes.y, axes.z, 0]
}

impl Native for Avx2 {
    type Frame = Frame;

    /// Its windows point into the machine's memory, so it must not outlive that borrow.
    #[inline(always)]
    fn frame(machine: Machine) -> Frame {
        let info = &machine.kernel.info;
        Frame {
            mask: Row::ZERO,
            offsets: Row::ZERO,
            values: [Row::ZERO; 2],
            windows: [Window::default(); _],
            shared: 0,
            coordinates: [[0; 4], padded(info.block), padded(info.grid)],
            thread_indices: ptr::null(),
            stack: ptr::null(),
            stack_rows: 0,
            entries: ptr::null(),
            has_parked: false,
            context: ptr::null_mut(),
            interpret: if machine.code.is_64_bit { interpret::<true> } else { interpret::<false> },
        }
    }

    #[inline(always)]
    fn run_natively(
        executor: &mut Executor<Self>,
        frame: &mut Frame,
        issued: &mut Issued,
    ) -> Option<Result<(), Pause>> {
        let (code, lanes) = (executor.machine.code, executor.active());
        let (is_whole, index) = (lanes == LaneMask::ALL, code.index(executor.warp.flow.active.pc));
        let translations = code.translations(is_whole);
        let entry = translations.entry(index, |page| translate::page(code, page, is_whole))?;

        if frame.shared != 0 && frame.shared != executor.block.shared.as_ptr().addr() {
            (frame.shared, frame.windows) = (0, [Window::default(); _]);
        }
        if !is_whole {
            frame.mask = Row::from_fn(|lane| u32::from(lanes.0 & 1 << lane != 0).wrapping_neg());
        }
        frame.coordinates[0] = padded(executor.block.coordinates);
        frame.thread_indices =
            &executor.machine.kernel.thread_indices[executor.warp.index as usize];
        frame.entries = translations.entries().as_ptr();
        describe_warp(executor, frame);

        let (budget, allowed) = (executor.budget, executor.budget - issued.warp_instructions);
        let (warp, mut left, reason): (_, _, u32);
        (warp, left) = (ptr::from_mut(executor.warp), allowed);
        let mut context = Context { executor, budget, pause: None };
        frame.context = ptr::from_mut(&mut context).cast();
        // SAFETY: `entry` was translated from this code for this kind of warp, and the registers are as frame.rs says.
        // The code touches only the warp, the frame, and what lies within the frame's stack and windows.
        unsafe {
            asm!(
                "vmovdqa ymm12, [r13 + {mask}]",
                "vmovdqa ymm13, [r13 + {mask} + 32]",
                "vmovdqa ymm14, [r13 + {mask} + 64]",
                "vmovdqa ymm15, [r13 + {mask} + 96]",
                "call {entry}",
                "vzeroupper",
                mask = const offset_of!(Frame, mask),
                entry = in(reg) entry,
                in("r12") warp,
                in("r13") ptr::from_mut(frame),
                inout("r14") left,
                in("r15") lanes.0,
                lateout("eax") reason,
                clobber_abi("sysv64"),
            );
        }
        let Context { executor, pause, .. } = context;
        issued.count(allowed - left - u32::from(pause.is_some()), lanes);
        if reason == Return::Barrier as u32 {
            let flow = &mut executor.warp.flow;
            flow.wait_at_barrier(code.op(flow.active.pc).expect("it has been issued"));
            flow.select();
        } else if reason == Return::Exit as u32 {
            executor.exit();
        }
        Some(pause.map_or(Ok(()), Err))
    }
}

/// Tells the frame of what the interpreter can change.
#[inline(always)]
fn describe_warp(executor: &Executor<Avx2>, frame: &mut Frame) {
    let rows = executor.warp.stack.rows();
    // Whoever watches loads watches stores too.
    let is_observed = executor.interest.covers(Space::Private, Operation::Store);
    (frame.stack, frame.stack_rows) = (rows.as_ptr(), if is_observed { 0 } else { rows.len() });
    frame.has_parked = executor.warp.flow.has_parked();
}

/// Lets the next access by this instruction go where this one does, without the interpreter.
#[inline(always)]
fn open_window(executor: &Executor<Avx2>, frame: &mut Frame, op: &Op) {
    let operation = match op.kind {
        Kind::Lw | Kind::Lh | Kind::Lhu | Kind::Lb | Kind::Lbu | Kind::Lwu | Kind::Ld => {
            Operation::Load
        }
        Kind::Sw | Kind::Sh | Kind::Sb | Kind::Sd => Operation::Store,
        _ => return,
    };
    if let Some(extent) = Extent::at(executor.first_address(op), operation, executor.machine)
        && !executor.interest.covers(extent.space(), operation)
    {
        if extent.space() == Space::Shared {
            frame.shared = executor.block.shared.as_ptr().addr();
        }
        let (addresses, host) = extent.host_view(executor.block);
        frame.windows[window_of(op.pc, operation)] =
            Window { first: addresses.start, bytes: addresses.len() as u32, host };
    }
}

/// # Safety
///
/// Only the code that `run_natively` has entered with this frame may call it.
unsafe extern "sysv64" fn interpret<const RV64: bool>(
    frame: *mut Frame,
    index: u32,
    left: u32,
) -> bool {
    // SAFETY: `run_natively` uses neither until that code returns.
    let (frame, context) = unsafe { (&mut *frame, &mut *(*frame).context.cast::<Context>()) };
    context.executor.vectors.outlined(
        (frame, context),
        (index, left),
        #[inline(always)]
        |(frame, Context { executor, budget, pause }), (index, left)| {
            let (op, lanes) = (&executor.machine.code.ops()[index as usize], executor.active());
            executor.warp.flow.active.pc = op.pc;
            open_window(executor, frame, op);
            *pause = executor.issue::<RV64>(op, *budget - left - 1).err();
            describe_warp(executor, frame);
            let is_next = executor.warp.flow.active.pc == op.pc + 4 && executor.active() == lanes;
            is_next && pause.is_none() && executor.budget == *budget
        },
    )
}
