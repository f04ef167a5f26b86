//! The reference plugin: the simulated GPU as a debuggable process.
//!
//! [`Simulator`] wakes on the host runtime's hook and points the runtime at a new [`Gpu`].
//! The same `Gpu` serves a host program that has no debugger, and a lone kernel that has no host.
//! It is built on the public plugin API alone, as a vendor's plugin would be.

mod abilities;
mod attachable;
mod breakpoints;
mod conditions;
mod control;
mod coordinates;
mod core_file;
mod expression;
mod folding;
mod gpu;
mod host_calls;
mod host_link;
mod lines;
mod memory;
mod monitor;
mod numbering;
mod plan;
mod registers;
mod saved_gpu;
mod service;
mod step_off;
mod stop;
mod supervisor;
mod view;
mod workload;

use std::os::unix::ffi::OsStrExt;

use lanewise_plugin::plugin::{Actions, Hit, Hook, Plugin, Response};
use lanewise_plugin::process::{Error, Memory, Result};
use lanewise_simulator::Config;

pub use attachable::run_attachable;
pub use core_file::save_core_on_fault;
pub use gpu::Gpu;
pub use host_link::Doorway;
use registers::Width;
pub use saved_gpu::SavedGpu;
pub use supervisor::Supervisor;
pub use workload::LoneKernel;

const HOOK: &str = "lw_debugger_hook";
const SOCKET_SYMBOL: &str = "lw_device_socket";

/// The simulated GPU's plugin.
#[derive(Debug)]
pub struct Simulator(());

impl Simulator {
    /// A plugin whose device shows the lanes that `LANEWISE_LANES` names: `focus`, the default, or `all`.
    pub fn from_env() -> Result<Self> {
        view::LaneView::from_env().map(|_| Self(()))
    }
}

impl Plugin for Simulator {
    fn name(&self) -> &str {
        "lanewise"
    }

    fn initialize(&mut self) -> Result<Actions> {
        Ok(Actions::default().hook(Hook::function(1, HOOK).symbol(SOCKET_SYMBOL)))
    }

    fn hook_hit(&mut self, hit: &Hit, host: &mut dyn Memory) -> Result<Response> {
        let socket = hit
            .symbol(SOCKET_SYMBOL)
            .ok_or(Error::other(format!("the host has no `{SOCKET_SYMBOL}`")))?;
        let mut named = [0; 2];
        host.read_memory(socket, &mut named)?;
        let listener = Doorway::open()?;
        // The path was bound, so it fits in the runtime's buffer, which has the size of a socket address.
        host.write_memory(socket, &[listener.path().as_os_str().as_bytes(), b"\0"].concat())?;
        let gpu = Gpu::of_width(Width::new(&named == b"64"), listener, Config::default())?;
        // The device arrives stopped. A host that ran on would block in its next call, and take LLDB's prompt with it.
        Ok(Response {
            disable_hook: true,
            resume_host: false,
            actions: Actions::default().connect(gpu),
        })
    }
}
