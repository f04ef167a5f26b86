//! The simulated GPU as a process: its lanes as threads, and their registers.

use std::collections::BTreeSet;
use std::env;
use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;

use lanewise_simulator::{
    Config, Device, Dim3, Filter, IDLE_PC, KernelInfo, LaneId, LaneState, Lanes, Register,
};

use super::control::Control;
use super::coordinates;
use super::halt::Halt;
use super::link::{Doorway, Link};
use super::numbering::{Numbering, PLACEHOLDER};
use super::registers::{self, Source};
use super::service::Service;
use super::workload::{LoneKernel, Workload};
use crate::process::{
    AddressSpaces, Breakpoints, Description, Error, Exit, Lane, Libraries, Monitor, Process,
    Progress, Result, Resume, Reverse, StopReason, Thread, ThreadId, Watchpoints, run_detached,
};

/// Which lanes a debugger sees as threads.
#[derive(Clone, Copy, Debug)]
pub(super) enum LaneView {
    /// Those of one block, because LLDB slows badly with many threads.
    Focus,
    /// Those of every resident block, as vendors' plugins show them.
    All,
}

impl LaneView {
    pub(super) fn from_env() -> Result<Self> {
        match env::var_os("LANEWISE_LANES").unwrap_or_default().as_bytes() {
            b"" | b"focus" => Ok(Self::Focus),
            b"all" => Ok(Self::All),
            other => Err(Error::other(format!(
                "LANEWISE_LANES is `{}`, but must be `focus` or `all`",
                other.escape_ascii()
            ))),
        }
    }
}

/// The simulated GPU, with whatever gives it work. It starts stopped.
pub struct Gpu {
    pub(super) device: Device,
    pub(super) workload: Box<dyn Workload>,
    pub(super) control: Control,
    pub(super) halt: Halt,
    pub(super) numbering: Numbering,
    pub(super) breakpoints: BTreeSet<u32>,
    /// The lanes that may hit breakpoints.
    pub(super) filter: Option<Filter>,
    view: LaneView,
    description: Description,
}

impl From<lanewise_simulator::Error> for Error {
    fn from(error: lanewise_simulator::Error) -> Self {
        Self::other(error)
    }
}

impl Gpu {
    /// A device for the host program at the other end of `stream`.
    pub fn hosted(stream: UnixStream, config: Config) -> Result<Self> {
        Self::new(Device::new(config), Service::new(Link::over(stream)?))
    }

    /// A device that runs the kernel which is queued on it, and then exits.
    pub fn alone(device: Device, kernel: LoneKernel) -> Result<Self> {
        Self::new(device, kernel)
    }

    /// A device for the first host program to come through `doorway`.
    pub fn expecting(doorway: Doorway, config: Config) -> Result<Self> {
        Self::new(Device::new(config), Service::new(Link::expect(doorway)?))
    }

    fn new(mut device: Device, workload: impl Workload + 'static) -> Result<Self> {
        device.set_config(Config { debug: true, ..device.config() });
        Ok(Self {
            device,
            workload: Box::new(workload),
            control: Control::default(),
            halt: Halt::idle(StopReason::Interrupted),
            numbering: Numbering::default(),
            breakpoints: BTreeSet::new(),
            filter: None,
            view: LaneView::from_env()?,
            description: registers::describe(),
        })
    }

    /// Runs with no debugger until the work is over. The status is 1 if a kernel faulted or a checker found something.
    pub fn run_to_end(mut self) -> Result<Exit> {
        run_detached(&mut self)
    }

    pub(super) fn kernel(&self) -> Result<&KernelInfo> {
        self.device.current_kernel().ok_or(Error::other("no kernel is running"))
    }

    /// The lane that a thread is, or `None` for the placeholder.
    pub(super) fn lane(&self, thread: ThreadId) -> Result<Option<LaneId>> {
        if thread == PLACEHOLDER {
            return Ok(None);
        }
        let lane =
            self.device.current_kernel().and_then(|kernel| self.numbering.lane(kernel, thread));
        match lane {
            Some(lane) if self.device.lane(lane).is_ok() => Ok(Some(lane)),
            _ => Err(Error::NoSuchThread(thread)),
        }
    }

    /// The block whose shared memory a plain address means.
    pub(super) fn focus_block(&self) -> Option<u64> {
        self.halt.focus.map(|lane| lane.block)
    }

    /// Whether a resident block's lanes are threads now.
    pub(super) fn shows(&self, block: u64) -> bool {
        matches!(self.view, LaneView::All) || self.focus_block() == Some(block)
    }

    /// The lanes of a block that have not exited.
    pub(super) fn live_lanes(&self, block: u64) -> Vec<LaneId> {
        let warps = self.device.warps(block).unwrap_or_default();
        let lanes = warps
            .iter()
            .flat_map(|warp| Lanes { block, warp: warp.index, mask: warp.lanes }.iter());
        lanes
            .filter(|&lane| self.device.lane(lane).is_ok_and(|it| it.state != LaneState::Exited))
            .collect()
    }

    /// The lanes of a lane's warp that have not exited.
    pub(super) fn live_mates(&self, lane: LaneId) -> Vec<LaneId> {
        self.live_lanes(lane.block).into_iter().filter(|mate| mate.warp() == lane.warp()).collect()
    }

    fn thread(&mut self, lane: LaneId) -> Option<Thread> {
        let kernel = self.device.current_kernel()?;
        let id = self.numbering.id(kernel, lane);
        let mut thread = Thread::new(id, lane_name(kernel, lane), self.halt.reason_of(lane));
        let active = self.device.lane(lane).ok()?.state == LaneState::Active;
        // A warp is named by its first lane's id, which is as stable as that is.
        thread.lane =
            Some(Lane { group: id.0 - u64::from(lane.lane()), index: lane.lane(), active });
        Some(thread)
    }

    pub(super) fn register(&self, lane: Option<LaneId>, number: usize) -> Result<u32> {
        let source = registers::source(number).ok_or_else(|| no_register(number))?;
        Ok(match (source, lane) {
            (Source::Machine(Register::Pc), Some(lane)) => {
                let lane = self.device.lane(lane)?;
                if lane.state == LaneState::Exited { IDLE_PC.0 } else { lane.pc.0 }
            }
            (Source::Machine(Register::Pc), None) => IDLE_PC.0,
            (_, None) => 0,
            (Source::Machine(register), Some(lane)) => self.device.read_register(lane, register)?,
            (Source::Coordinate { vector, axis }, Some(lane)) => {
                coordinates::of(self.kernel()?, lane)[vector][axis]
            }
        })
    }
}

/// Every step names every lane, and `format!` would take a quarter of its time.
pub(super) fn lane_name(kernel: &KernelInfo, lane: LaneId) -> String {
    let mut name = String::with_capacity(64);
    for (start, Dim3 { x, y, z }) in [
        ("blockIdx(x=", kernel.grid.coordinates(lane.block)),
        (") threadIdx(x=", kernel.block.coordinates(lane.thread.into())),
    ] {
        for (label, value) in [(start, x), (" y=", y), (" z=", z)] {
            name.extend([label, itoa::Buffer::new().format(value)]);
        }
    }
    name + ")"
}

fn no_register(number: usize) -> Error {
    Error::other(format!("there is no register {number}"))
}

impl Process for Gpu {
    fn description(&self) -> &Description {
        &self.description
    }

    fn threads(&mut self) -> Vec<Thread> {
        let Some(focus) = self.halt.focus else {
            return vec![Thread::new(PLACEHOLDER, "idle", Some(self.halt.reason.clone()))];
        };
        let blocks = self
            .device
            .blocks()
            .into_iter()
            .map(|block| block.index)
            .filter(|&block| self.shows(block));
        let others = blocks.flat_map(|block| self.live_lanes(block)).filter(|&lane| lane != focus);
        let lanes: Vec<_> = [focus].into_iter().chain(others).collect();
        lanes.into_iter().filter_map(|lane| self.thread(lane)).collect()
    }

    fn read_register(&mut self, thread: ThreadId, register: usize, value: &mut [u8]) -> Result<()> {
        let value: &mut [u8; 4] = value.try_into().map_err(Error::other)?;
        *value = self.register(self.lane(thread)?, register)?.to_le_bytes();
        Ok(())
    }

    fn write_register(&mut self, thread: ThreadId, register: usize, value: &[u8]) -> Result<()> {
        let (lane, value) =
            (self.lane(thread)?, u32::from_le_bytes(value.try_into().map_err(Error::other)?));
        // Writing all registers at once includes those that cannot change.
        if self.register(lane, register)? == value {
            return Ok(());
        }
        let (Some(lane), Some(Source::Machine(register))) = (lane, registers::source(register))
        else {
            return Err(Error::other("this register is read-only"));
        };
        self.device.write_register(lane, register, value)?;
        self.control.forget_fault();
        Ok(())
    }

    fn resume(&mut self, plan: &Resume) -> Result<()> {
        self.start(plan)
    }

    fn advance(&mut self) -> Result<Progress> {
        self.run_slice()
    }

    fn wake_source(&self) -> Option<BorrowedFd<'_>> {
        self.workload.wake_source()
    }

    fn interrupt(&mut self) -> Result<()> {
        self.stop_at_once(StopReason::Interrupted);
        Ok(())
    }

    fn kill(&mut self) -> Result<()> {
        self.end();
        Ok(())
    }

    fn detach(&mut self) -> Result<()> {
        self.run_free()
    }

    fn breakpoints(&mut self) -> Option<&mut dyn Breakpoints> {
        Some(self)
    }

    fn watchpoints(&mut self) -> Option<&mut dyn Watchpoints> {
        Some(self)
    }

    fn address_spaces(&mut self) -> Option<&mut dyn AddressSpaces> {
        Some(self)
    }

    fn libraries(&mut self) -> Option<&mut dyn Libraries> {
        Some(self)
    }

    fn reverse(&mut self) -> Option<&mut dyn Reverse> {
        Some(self)
    }

    fn monitor(&mut self) -> Option<&mut dyn Monitor> {
        Some(self)
    }
}
