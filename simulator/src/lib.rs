//! A software SIMT GPU with a debug API. It knows no packet, socket or debugger.
//!
//! ```no_run
//! use lanewise_simulator::{Arg, Config, Device, Dim3, Launch, SLICE, Status};
//!
//! let mut device = Device::new(Config::default());
//! let module = device.load_module("fill.elf".as_ref())?;
//! let buffer = device.alloc(4096)?;
//! let (grid, block) = (Dim3::new(4, 1, 1), Dim3::new(256, 1, 1));
//! device.launch(Launch::new(module, "fill", grid, block, vec![Arg::Pointer(buffer)]))?;
//! while device.run(SLICE) == Status::Busy {}
//! # Ok::<(), lanewise_simulator::Error>(())
//! ```
//!
//! From the bottom up: `isa` decodes, `memory` stores, `state` holds the blocks and warps, `execute` runs one
//! warp, and `schedule` chooses which. `check` and `debug` observe from outside, and `device` is the public face.

mod check;
mod debug;
mod device;
mod error;
mod execute;
mod geometry;
mod isa;
mod kernel;
pub mod limits;
mod memory;
mod module;
mod observer;
mod report;
mod row;
mod schedule;
mod state;
mod timeline;

pub use check::{Annotation, Checks};
pub use debug::{Filter, Motion, Stop, StopReason, Watch, Watchpoint};
pub use device::CoreStop;
pub use device::{
    BlockInfo, Config, Device, KernelStats, LaneInfo, Register, SLICE, Status, WarpInfo,
};
pub use error::{Error, Result};
pub use geometry::{Dim3, LaneId, LaneMask, Lanes, WARP_SIZE};
pub use kernel::{Arg, KernelInfo, Launch};
pub use memory::{FlatAddress, IDLE_PC, Space};
pub use module::{CallSite, Location, Module, ModuleId};
pub use report::{Report, ReportKind};
pub use state::LaneState;
pub use timeline::{Issue, Timeline};
