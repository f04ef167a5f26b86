//! Plugin files. One names either a GDB stub, or a program that is the plugin.

use std::path::Path;

use crate::plugin::{Actions, Hit, Plugin, Response};
use crate::process::{Error, Memory, Result};
use crate::program::ProgramPlugin;
use crate::stub::{PluginFile, StubPlugin};

/// Reads a plugin file of either kind. An error names it, and says what is wrong.
pub fn load(path: &Path) -> Result<Box<dyn Plugin>> {
    PluginFile::with(path, |file| {
        Ok(match file.names_program() {
            true => Box::new(ProgramPlugin::new(file)?) as Box<dyn Plugin>,
            false => Box::new(StubPlugin::new(file)?),
        })
    })
}

/// Stands for a file that could not be loaded, so that the user hears why as of any plugin that fails.
pub(crate) struct Unloadable {
    pub(crate) name: String,
    pub(crate) reason: String,
}

impl Plugin for Unloadable {
    fn name(&self) -> &str {
        &self.name
    }

    fn initialize(&mut self) -> Result<Actions> {
        Err(Error::other(&self.reason))
    }

    fn hook_hit(&mut self, _: &Hit, _: &mut dyn Memory) -> Result<Response> {
        Err(Error::other(&self.reason))
    }
}
