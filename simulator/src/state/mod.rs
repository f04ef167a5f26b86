//! The state of a running kernel. `execute` changes it an instruction at a time, and `schedule` decides whose turn it is.

mod backlog;
mod block;
mod flow;
mod machine;

pub(crate) use backlog::Backlog;
pub(crate) use block::{Block, BlockContext, TIME_SLICE, Warp};
pub use flow::LaneState;
pub(crate) use flow::{Flow, Group, Waiting};
pub(crate) use machine::Machine;
