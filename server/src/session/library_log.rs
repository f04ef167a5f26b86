//! A device's libraries, and which of them the debugger has been told about.

use lanewise_protocol::accelerator::library_info;
use serde_json::Value;

use crate::process::Library;

/// One log serves both connections, since the dynamic-loader query may come on either.
#[derive(Debug, Default)]
pub(super) struct LibraryLog {
    pub(super) loaded: Vec<Library>,
    reported: Vec<Library>,
}

impl LibraryLog {
    /// Everything that is loaded, or only the changes since the last report, with the unloads first.
    pub(super) fn report(&mut self, full: bool) -> Vec<Value> {
        let before = std::mem::replace(&mut self.reported, self.loaded.clone());
        let before = if full { &[][..] } else { &before };
        let unloads = before.iter().filter(|it| !self.loaded.contains(it)).map(|it| (it, false));
        let loads = self.loaded.iter().filter(|it| !before.contains(it)).map(|it| (it, true));
        let entry =
            |(it, load): (&Library, _)| library_info(&it.path.to_string_lossy(), load, it.slide);
        unloads.chain(loads).map(entry).collect()
    }
}
