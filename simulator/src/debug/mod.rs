//! Stopping, stepping and running backwards.
//!
//! Time is the number of warp instructions issued. The schedule is a function of the state, and
//! everything that a debugger does to the state goes in a journal. So a checkpoint and the journal
//! reproduce any later moment exactly.

mod change;
mod history;
mod motion;
mod points;
mod probes;
mod replay;
mod reverse;
mod session;
mod watchpoint;

pub(crate) use change::{ByteLocation, Change};
pub use motion::{Motion, Stop, StopReason};
pub use points::Filter;
pub(crate) use points::{OwnedWatchpoint, Points};
pub(crate) use session::{Debugger, Session};
pub use watchpoint::{Watch, Watchpoint};
