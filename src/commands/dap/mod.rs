//! `lanewise dap`: one debug adapter for the editor, made of two of lldb-dap's.
//!
//! ```text
//!                      ┌─ lldb-dap ── lldb-server ── the program
//! editor ── Server ────┤                                 │
//!                      └─ lldb-dap ── the simulated GPU, on a thread of this process
//! ```
//!
//! An lldb-dap debugs one target, and many editors cannot open a second session. So each side has its own,
//! and the editor sees their threads as those of one program. Threads only read: everything that
//! they read goes to one queue, and [`server`] deals with it in order.

mod adapter;
mod breakpoints;
mod capabilities;
mod device;
mod editor;
mod ids;
mod inspection;
mod launch;
mod listener;
mod program;
mod server;
mod session;
mod stop;
mod wire;

use super::Outcome;

/// Be a debug adapter on standard input and output, for any editor.
///
/// It starts $LANEWISE_LLDB_DAP, else the newest lldb-dap on PATH, and takes lldb-dap's launch keys.
/// `program` may be a CUDA source, which is built first.
#[derive(clap::Args)]
#[command(after_help = "\
Example, as the command of an adapter in an editor's settings:
  lanewise dap")]
pub(crate) struct Dap {}

impl Dap {
    pub(crate) fn run(self) -> miette::Result<Outcome> {
        server::serve().map(|()| Outcome::Success).map_err(|error| miette::miette!("{error}"))
    }
}
