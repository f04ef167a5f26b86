//! Who runs next. The schedule is a pure function of the state, which is what makes replay exact.
//!
//! - **Lanes** ([`Flow`]): the deepest call runs first, and then the lowest rank, so lanes meet again
//!   at joins, after loops and after calls. Lanes that spin give way to the rest of their warp.
//! - **Warps** ([`Core`]): each takes a turn of a few thousand instructions, or until it must wait.
//! - **Blocks**: the oldest runs until it ends, so that caches stay warm and output comes in order.
//!   One that spins or runs long makes way, and another is admitted, up to a fixed number.
//!
//! Results never depend on these choices: barriers and warp operations wait for the lanes that they name.

mod backlog;
mod block;
mod core;
mod flow;

pub(crate) use self::core::{Core, Counts, Halt, Machine};
pub(crate) use backlog::Backlog;
pub(crate) use block::{Block, BlockContext, Warp};
pub use flow::LaneState;
pub(crate) use flow::{Flow, Group, Waiting};
