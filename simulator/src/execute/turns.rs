//! Running a warp's turn, as translated code where there is any.

use super::vectors::Portable;
use super::{Cause, Executor, Issued, Native, Pause, Printed, Turn};
use crate::isa::Op;
use crate::observer::{Interest, Observer};
use crate::state::{BlockContext, Group, Machine, Warp};

#[cfg(target_arch = "x86_64")]
type Host = super::vectors::Avx2;
#[cfg(not(target_arch = "x86_64"))]
type Host = Portable;

/// Runs one warp's turn after another, for one observer.
pub(crate) struct Interpreter<'a> {
    machine: Machine<'a>,
    interest: Interest,
    /// `None` for the portable path.
    host: Option<Host>,
    frame: <Host as Native>::Frame,
}

impl<'a> Interpreter<'a> {
    #[inline(always)]
    pub(crate) fn new(machine: Machine<'a>, observer: &dyn Observer) -> Self {
        let host = Host::detect().filter(|_| !machine.portable);
        Self { machine, interest: observer.interest(), host, frame: Host::frame(machine) }
    }

    #[inline(always)]
    pub(crate) fn machine(&self) -> &Machine<'a> {
        &self.machine
    }

    /// Issues at most `budget` instructions of a warp that can run.
    #[inline(always)]
    pub(crate) fn run(
        &mut self,
        warp: &mut Warp,
        block: &BlockContext,
        budget: u32,
        observer: &mut dyn Observer,
        output: &mut Vec<Printed>,
    ) -> Turn {
        let (machine, interest, observer_stops, spinning) =
            (self.machine, self.interest, false, false);
        macro_rules! executor {
            ($vectors:expr) => {
                Executor {
                    vectors: $vectors,
                    warp,
                    block,
                    machine,
                    observer,
                    interest,
                    output,
                    budget,
                    observer_stops,
                    spinning,
                }
            };
        }
        match self.host {
            Some(host) => executor!(host).run(&mut self.frame),
            None => executor!(Portable).run(&mut ()),
        }
    }
}

impl Native for Portable {
    type Frame = ();

    fn frame(_: Machine) {}

    #[inline(always)]
    fn run_natively(
        _: &mut Executor<Self>,
        _: &mut (),
        _: &mut Issued,
    ) -> Option<Result<(), Pause>> {
        None
    }
}

impl<V: Native> Executor<'_, V> {
    #[inline(always)]
    fn run(&mut self, frame: &mut V::Frame) -> Turn {
        let mut issued = Issued::default();
        let pause = self.issue_all(frame, &mut issued);
        let Issued { warp_instructions, lane_instructions } = issued;
        self.warp.clock = self.warp.clock.wrapping_add(warp_instructions);
        Turn { pause, warp_instructions, lane_instructions, spinning: self.spinning }
    }

    #[inline(always)]
    fn issue_all(&mut self, frame: &mut V::Frame, issued: &mut Issued) -> Pause {
        let code = self.machine.code;
        loop {
            let Group { pc, lanes, .. } = self.warp.flow.active;
            if lanes.is_empty() {
                return self.pause();
            }
            let op = code.op(pc);
            // This comes before the budget, so that a stop shows lanes that have just met as one group.
            if op.is_some_and(|op| op.rank >= self.warp.flow.limit) {
                self.warp.flow.reselect(code);
                continue;
            }
            if issued.warp_instructions >= self.budget {
                return self.pause();
            }
            if op.is_none() {
                return self.fault(lanes, Cause::Jump { target: pc.into() });
            }
            // A debugger's single steps are not worth a translation.
            let is_long = self.budget > 1;
            let native = if is_long { V::run_natively(self, frame, issued) } else { None };
            if let Err(pause) = native.unwrap_or_else(|| self.interpret(code.ops_from(pc), issued))
            {
                return pause;
            }
        }
    }

    /// Issues the first of `ops`, which is due, and more for as long as the same lanes go straight on.
    #[inline(always)]
    fn interpret(&mut self, ops: &[Op], issued: &mut Issued) -> Result<(), Pause> {
        let (vectors, is_64_bit) = (self.vectors, self.machine.code.is_64_bit);
        if is_64_bit {
            vectors.outlined(
                self,
                (ops, issued),
                #[inline(always)]
                |this, (ops, issued)| this.interpret_as::<true>(ops, issued),
            )
        } else {
            vectors.outlined(
                self,
                (ops, issued),
                #[inline(always)]
                |this, (ops, issued)| this.interpret_as::<false>(ops, issued),
            )
        }
    }

    #[inline(always)]
    fn interpret_as<const RV64: bool>(
        &mut self,
        ops: &[Op],
        issued: &mut Issued,
    ) -> Result<(), Pause> {
        let lanes = self.active();
        // The host can fetch the next instruction without waiting for the pc.
        for op in ops {
            let flow = &self.warp.flow;
            if flow.active.pc != op.pc
                || flow.active.lanes != lanes
                || op.rank >= flow.limit
                || issued.warp_instructions >= self.budget
            {
                break;
            }
            self.issue::<RV64>(op, issued.warp_instructions)?;
            issued.count(1, lanes);
        }
        Ok(())
    }
}
