//! Plugin files. One names either a GDB stub, or a program that is the plugin.

use std::path::Path;

use crate::plugin::Plugin;
use crate::process::Result;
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
