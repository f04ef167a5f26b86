//! The place in a host program that has called the device.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use goblin::elf::Elf;

use super::source::{Location, Source};
use crate::FlatAddress;

/// A call in a host program. Its line is looked up when a report first needs it, and copies share the answer.
#[derive(Clone, Debug)]
pub struct CallSite(Arc<Site>);

#[derive(Debug)]
struct Site {
    file: PathBuf,
    address: u32,
    location: OnceLock<Location>,
}

impl CallSite {
    /// The call that returns to this address of an executable or a library, as its file has the address.
    pub fn new(file: PathBuf, return_address: u32) -> Self {
        Self(Arc::new(Site {
            file,
            address: return_address.saturating_sub(1),
            location: OnceLock::new(),
        }))
    }

    /// Without debug info, the file's name stands for the function.
    pub(crate) fn location(&self) -> Location {
        let Site { file, address, location } = &*self.0;
        let name = || file.file_name().map(|name| name.to_string_lossy().into_owned());
        let unknown = || Location {
            address: FlatAddress(*address),
            function: name(),
            file: None,
            line: None,
        };
        location.get_or_init(|| self.look_up().unwrap_or_else(unknown)).clone()
    }

    fn look_up(&self) -> Option<Location> {
        let Site { file, address, .. } = &*self.0;
        let bytes = file.is_file().then(|| fs::read(file).ok())??;
        let elf = Elf::parse(&bytes).ok()?;
        let source = Source::new(|name| {
            let section = elf
                .section_headers
                .iter()
                .find(|it| elf.shdr_strtab.get_at(it.sh_name) == Some(name))?;
            bytes.get(section.file_range()?)
        });
        let frames = source?.frames((*address).into(), FlatAddress(*address));
        frames.into_iter().find(|frame| frame.line.is_some())
    }
}
