//! What stops the device: breakpoints, the lanes that may hit them, and kernel launches.

use std::collections::BTreeSet;

use lanewise_plugin::process::Result;
use lanewise_simulator::{Device, Filter, FlatAddress, Lanes, Motion};

use crate::conditions::Conditions;
use crate::step_off::{Step, StepOff};

#[derive(Debug, Default)]
pub(crate) struct Breakpoints {
    addresses: BTreeSet<u32>,
    /// The lanes that may hit them, or `None` for all.
    filter: Option<Filter>,
    pub(crate) conditions: Conditions,
    /// Whether the device stops when its modules change, so that a script can set the conditions in them.
    pub(crate) on_load: bool,
    /// `Some` to stop when a kernel of that name starts, or any kernel if the name is empty.
    on_launch: Option<String>,
    /// The latest hit, until the debugger has stepped off it.
    step_off: Option<StepOff>,
}

impl Breakpoints {
    pub(crate) fn insert(&mut self, device: &mut Device, address: u32) -> Result<()> {
        device.insert_breakpoint(FlatAddress(address), None)?;
        self.addresses.insert(address);
        self.step_off.iter_mut().for_each(|it| it.note_breakpoint(address, true));
        Ok(())
    }

    pub(crate) fn remove(&mut self, device: &mut Device, address: u32) {
        self.addresses.remove(&address);
        self.step_off.iter_mut().for_each(|it| it.note_breakpoint(address, false));
        device.remove_breakpoint(FlatAddress(address));
    }

    pub(crate) fn set_filter(&mut self, filter: Option<Filter>) {
        self.filter = filter;
    }

    pub(crate) fn set_on_launch(&mut self, device: &mut Device, kernel: Option<String>) {
        device.stop_on_launch(kernel.is_some());
        self.on_launch = kernel;
    }

    pub(crate) fn stops_launch_of(&self, kernel: &str) -> bool {
        self.on_launch.as_ref().is_some_and(|name| name.is_empty() || name == kernel)
    }

    /// Gives each breakpoint the filter and the condition that suit a motion.
    /// A debugger steps a lane by breakpoints of its own, which neither of them must hide.
    pub(crate) fn arm(&self, device: &mut Device, motion: Motion) {
        let everything_runs = matches!(motion, Motion::Continue | Motion::ContinueBack);
        let filter = self.filter.as_ref().filter(|_| everything_runs);
        device.set_conditional(self.conditions.addresses().filter(|_| everything_runs));
        for &address in &self.addresses {
            // One whose module has gone is refused, and matters no more.
            _ = device.insert_breakpoint(FlatAddress(address), filter.cloned());
        }
    }

    pub(crate) fn note_hit(&mut self, address: u32, lanes: Lanes) {
        self.step_off = Some(StepOff::new(address, lanes));
    }

    /// Hears of a resume, and of the lanes that it steps if it does nothing else. Says whether they have already moved.
    pub(crate) fn note_resume(&mut self, lone_step: Option<Lanes>) -> bool {
        let step =
            self.step_off.as_mut().zip(lone_step).and_then(|(hit, lanes)| hit.recognise(lanes));
        if step.is_none() {
            self.step_off = None;
        }
        step == Some(Step::AlreadyTaken)
    }
}
