//! The plugin that needs no code: a YAML file names a host hook and a command, and the GDB stub
//! that the command starts becomes the next target.
//!
//! The server stands between the debugger and the stub. So the stub need know nothing of LLDB, and it
//! stops and ends with the host like any other device.

mod config;
mod device;
mod registers;
mod remote;

use std::path::Path;

use crate::plugin::{Actions, Hit, Hook, Location, Plugin, Response};
use crate::process::{Memory, Result};
use config::Config;
use device::StubDevice;

/// A plugin that is described by a file.
#[derive(Debug)]
pub struct StubPlugin(Config);

impl StubPlugin {
    /// Reads the file. An error names it, and says what is wrong.
    pub fn load(path: &Path) -> Result<Self> {
        Config::load(path).map(Self)
    }
}

impl Plugin for StubPlugin {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn initialize(&mut self) -> Result<Actions> {
        let location =
            Location::Function { name: self.0.hook.clone(), library: self.0.library.clone() };
        Ok(Actions::default().hook(Hook { id: 1, location, symbols: Vec::new() }))
    }

    fn hook_hit(&mut self, _: &Hit, _: &mut dyn Memory) -> Result<Response> {
        let actions = Actions::default().connect(StubDevice::start(&self.0)?);
        Ok(Response { disable_hook: true, resume_host: !self.0.stop_host, actions })
    }
}
