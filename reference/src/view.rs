//! The device as a debugger sees it at a stop: its lanes as threads, and their registers.

use std::env;
use std::os::unix::ffi::OsStrExt;

use lanewise_plugin::process::{Description, Error, Lane, Result, StopReason, Thread, ThreadId};
use lanewise_simulator::{Device, Dim3, IDLE_PC, KernelInfo, LaneId, LaneState, Lanes, Register};

use crate::numbering::{Numbering, PLACEHOLDER};
use crate::registers::{self, Source, Width};
use crate::stop::DeviceStop;

/// Which lanes a debugger sees as threads.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LaneView {
    /// Those of one block, because LLDB slows badly with many threads.
    Focus,
    /// Those of every resident block, as vendors' plugins show them.
    All,
}

impl LaneView {
    pub(crate) fn from_env() -> Result<Self> {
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

/// The device, its latest stop, and the thread ids that its lanes have been given.
pub(crate) struct View {
    pub(crate) device: Device,
    pub(crate) stop: DeviceStop,
    numbering: Numbering,
    shown: LaneView,
    description: Description,
}

impl View {
    pub(crate) fn new(device: Device, width: Width) -> Result<Self> {
        Ok(Self {
            device,
            stop: DeviceStop::idle(StopReason::Interrupted),
            numbering: Numbering::default(),
            shown: LaneView::from_env()?,
            description: registers::describe(width),
        })
    }

    pub(crate) fn description(&self) -> &Description {
        &self.description
    }

    pub(crate) fn kernel(&self) -> Result<&KernelInfo> {
        self.device.current_kernel().ok_or(Error::other("no kernel is running"))
    }

    /// The lane that a thread is, or `None` for the placeholder.
    pub(crate) fn lane(&self, thread: ThreadId) -> Result<Option<LaneId>> {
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
    pub(crate) fn focus_block(&self) -> Option<u64> {
        self.stop.focus.map(|lane| lane.block)
    }

    /// Whether a resident block's lanes are threads now.
    pub(crate) fn shows(&self, block: u64) -> bool {
        matches!(self.shown, LaneView::All) || self.focus_block() == Some(block)
    }

    /// The lanes of a block that have not exited.
    pub(crate) fn live_lanes(&self, block: u64) -> Vec<LaneId> {
        let warps = self.device.warps(block).unwrap_or_default();
        let lanes = warps
            .iter()
            .flat_map(|warp| Lanes { block, warp: warp.index, mask: warp.lanes }.iter());
        lanes
            .filter(|&lane| self.device.lane(lane).is_ok_and(|it| it.state != LaneState::Exited))
            .collect()
    }

    /// The lanes that the debugger sees as threads.
    pub(crate) fn shown_lanes(&self) -> Vec<LaneId> {
        let blocks = self.device.blocks().into_iter().map(|block| block.index);
        blocks.filter(|&block| self.shows(block)).flat_map(|block| self.live_lanes(block)).collect()
    }

    /// The lanes of a lane's warp that have not exited.
    pub(crate) fn live_mates(&self, lane: LaneId) -> Vec<LaneId> {
        self.live_lanes(lane.block).into_iter().filter(|mate| mate.warp() == lane.warp()).collect()
    }

    /// For when the debugger is about to forget a hit, and so will not step off it.
    pub(crate) fn let_reported_hit_pass(&mut self) {
        if let (StopReason::Breakpoint, Some(&lanes)) = (&self.stop.reason, self.stop.lanes.first())
        {
            self.device.pass_breakpoint(lanes);
        }
    }

    /// The lanes that are shown, with the focus first; or the placeholder.
    pub(crate) fn threads(&mut self) -> Vec<Thread> {
        let Some(focus) = self.stop.focus else {
            return vec![Thread::new(PLACEHOLDER, "idle", Some(self.stop.reason.clone()))];
        };
        let others = self.shown_lanes().into_iter().filter(|&lane| lane != focus);
        let lanes: Vec<_> = [focus].into_iter().chain(others).collect();
        lanes.into_iter().filter_map(|lane| self.thread(lane)).collect()
    }

    /// The thread that a resident lane of the current kernel is.
    pub(crate) fn thread_id(&mut self, kernel: &KernelInfo, lane: LaneId) -> ThreadId {
        self.numbering.id(kernel, lane)
    }

    fn thread(&mut self, lane: LaneId) -> Option<Thread> {
        let kernel = self.device.current_kernel()?;
        let id = self.numbering.id(kernel, lane);
        let mut thread = Thread::new(id, lane_name(kernel, lane), self.stop.reason_of(lane));
        let active = self.device.lane(lane).ok()?.state == LaneState::Active;
        // A warp is named by its first lane's id, which is as stable as that is.
        thread.lane =
            Some(Lane { group: id.0 - u64::from(lane.lane()), index: lane.lane(), active });
        Some(thread)
    }

    /// The size of `value`, which must be that of the register.
    pub(crate) fn checked_size(&self, number: usize, value: &[u8]) -> Result<usize> {
        match self.description.registers.get(number) {
            Some(register) if register.size == value.len() => Ok(register.size),
            _ => {
                Err(Error::other(format!("there is no register {number} of {} bytes", value.len())))
            }
        }
    }

    /// All that a register holds. On the 32-bit device, a debugger sees only the low half of a float register.
    pub(crate) fn register(&self, lane: Option<LaneId>, number: usize) -> Result<u64> {
        let source = registers::source(number).ok_or_else(|| no_register(number))?;
        Ok(match (source, lane) {
            (Source::Machine(Register::Pc), Some(lane)) => {
                let lane = self.device.lane(lane)?;
                if lane.state == LaneState::Exited { IDLE_PC.0 } else { lane.pc.0 }.into()
            }
            (Source::Machine(Register::Pc), None) => IDLE_PC.0.into(),
            (_, None) => 0,
            (Source::Machine(register), Some(lane)) => {
                self.device.read_wide_register(lane, register)?
            }
            (Source::Coordinate { vector, axis }, Some(lane)) => {
                registers::coordinates(self.kernel()?, lane)[vector][axis].into()
            }
        })
    }
}

/// Every step names every lane, and `format!` would take a quarter of its time.
pub(crate) fn lane_name(kernel: &KernelInfo, lane: LaneId) -> String {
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
