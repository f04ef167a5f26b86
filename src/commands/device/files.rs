//! Output files, which appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use lanewise_simulator::{Device, FlatAddress, Report};
use miette::{Context, IntoDiagnostic, bail};
use tempfile::NamedTempFile;

use crate::commands::{cleanup, inputs};

/// Bytes that move between a file and the device at once.
pub(super) const PIECE: usize = 1 << 20;

/// The address and length of each piece of a buffer.
pub(super) fn pieces(start: FlatAddress, bytes: u64) -> impl Iterator<Item = (FlatAddress, usize)> {
    let bytes = bytes as usize;
    (0..bytes)
        .step_by(PIECE)
        .map(move |offset| (FlatAddress(start.0 + offset as u32), PIECE.min(bytes - offset)))
}

/// A file that will be written. Making one checks that it can be, before any time is spent on its contents.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Destination(PathBuf);

/// Contents that have yet to take their name. A device or pipe has none: it is written directly.
#[must_use]
pub(super) struct Draft<'a>(&'a Destination, Option<NamedTempFile>);

impl Destination {
    pub(super) fn new(path: &Path) -> miette::Result<Self> {
        // Following links here means that a link's target is replaced, and not the link.
        let destination =
            Self(path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or(path.into()));
        let probe = if path.is_dir() {
            Err(io::ErrorKind::IsADirectory.into())
        } else {
            destination.scratch()
        };
        destination.explain(probe)?;
        Ok(destination)
    }

    /// Refuses a file that another argument writes too. A device or a pipe may take several.
    pub(super) fn differs_from<'a>(
        &self,
        mut others: impl Iterator<Item = &'a Self>,
    ) -> miette::Result<()> {
        let is_device = self.0.exists() && !self.0.is_file();
        if !is_device && others.any(|other| other == self) {
            bail!("two arguments would both write {}", self.0.display());
        }
        Ok(())
    }

    /// Refuses to be written over any of these files.
    pub(super) fn spare(&self, files: impl Iterator<Item: AsRef<Path>>) -> miette::Result<()> {
        inputs::protect(files, &self.0)
    }

    fn explain<T>(&self, result: io::Result<T>) -> miette::Result<T> {
        result.into_diagnostic().wrap_err_with(|| format!("cannot write {}", self.0.display()))
    }

    fn scratch(&self) -> io::Result<Option<NamedTempFile>> {
        let permissions = match fs::metadata(&self.0) {
            Ok(existing) if !existing.is_file() => return Ok(None),
            Ok(existing) => existing.permissions(),
            Err(_) => Permissions::from_mode(0o666),
        };
        let folder = self.0.parent().ok_or(io::ErrorKind::NotFound)?;
        let mut temporary = cleanup::hold_signals();
        let scratch = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
        temporary.push(scratch.path().to_owned());
        Ok(Some(scratch))
    }

    fn draft(&self, fill: impl FnOnce(&mut File) -> io::Result<()>) -> miette::Result<Draft<'_>> {
        let mut scratch = self.explain(self.scratch())?;
        self.explain(match &mut scratch {
            Some(scratch) => fill(scratch.as_file_mut()),
            None => File::create(&self.0).and_then(|mut device| fill(&mut device)),
        })?;
        Ok(Draft(self, scratch))
    }

    pub(super) fn write(&self, contents: &str) -> miette::Result<()> {
        self.draft(|file| file.write_all(contents.as_bytes()))?.publish()
    }
}

impl Draft<'_> {
    fn publish(self) -> miette::Result<()> {
        let Self(destination, scratch) = self;
        let persisted = scratch.map(|scratch| scratch.persist(&destination.0)).transpose();
        destination.explain(persisted.map(drop).map_err(|failure| failure.error))
    }
}

/// The buffers that go to files once a kernel has succeeded.
#[derive(Debug, Default)]
pub(crate) struct Outputs(Vec<(Destination, FlatAddress, u64)>);

impl Outputs {
    pub(super) fn add(
        &mut self,
        path: &Path,
        address: FlatAddress,
        bytes: u64,
    ) -> miette::Result<()> {
        let destination = Destination::new(path)?;
        destination.differs_from(self.0.iter().map(|(other, ..)| other))?;
        self.0.push((destination, address, bytes));
        Ok(())
    }

    /// The findings for buffers that hold unwritten bytes.
    pub(super) fn check(&self, device: &Device) -> impl Iterator<Item = Report> {
        self.0.iter().filter_map(|&(_, start, bytes)| device.check_copy_out(start, bytes))
    }

    /// Replaces the files only when all of their new contents are on disk.
    pub(crate) fn write(&self, device: &Device) -> miette::Result<()> {
        let mut buffer = vec![0; PIECE];
        let drafts = self.0.iter().map(|(destination, start, bytes)| {
            destination.draft(|file| {
                pieces(*start, *bytes).try_for_each(|(address, length)| {
                    device.copy_out(address, &mut buffer[..length]).map_err(io::Error::other)?;
                    file.write_all(&buffer[..length])
                })
            })
        });
        let drafts = drafts.collect::<Result<Vec<_>, _>>()?;
        let _all_or_none = cleanup::hold_signals();
        drafts.into_iter().try_for_each(Draft::publish)
    }
}
