//! The debuggable process: one trait for the host and for every device.
//!
//! An optional ability is an optional trait object. The server derives `qSupported` from those,
//! so a process cannot advertise what it lacks.

mod abilities;
mod control;
mod description;
mod detached;
mod error;
mod target_xml;
mod traits;

pub use abilities::{
    AddressSpace, AddressSpaces, Breakpoints, GridPosition, Kernel, Kernels, Libraries, Library,
    Monitor, Reverse, SpaceId, WatchTiming, Watchpoint, Watchpoints,
};
pub use control::{
    Access, Exit, Lane, Motion, Progress, Resume, StopReason, SystemEvent, Thread, ThreadId,
};
pub use description::{ByteOrder, Description, Encoding, Register, Role, Slice};
pub use detached::run_detached;
pub use error::{Error, Result};
pub use target_xml::{target_xml, xml_text};
pub use traits::{Memory, Process};
