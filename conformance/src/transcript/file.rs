//! Reading and writing the files that hold sessions.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::{SyntaxError, Transcript};
use crate::text::decoding;

/// The largest transcript, packet log or report file, in bytes.
pub const MAX_BYTES: u64 = 256 << 20;

/// A file that cannot be used.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[non_exhaustive]
pub enum FileError {
    /// It cannot be opened or read.
    #[error("cannot read {}", .0.display())]
    Read(PathBuf, #[source] io::Error),
    /// It cannot be created or replaced.
    #[error("cannot write {}", .0.display())]
    Write(PathBuf, #[source] io::Error),
    /// It is over [`MAX_BYTES`].
    #[error("{} is over the limit of {} MiB", .0.display(), MAX_BYTES >> 20)]
    TooLarge(PathBuf),
    /// Its name is that of another golden of the same profile.
    #[error("{} would be a second case called {}", .0.display(), .1)]
    Duplicate(PathBuf, String),
    /// It is no transcript.
    #[error("cannot use the transcript {}", .0.display())]
    Syntax(PathBuf, #[source] SyntaxError),
}

/// Reads a file of at most [`MAX_BYTES`].
pub fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    let failed = |error| FileError::Read(path.to_owned(), error);
    let file = File::open(path).map_err(failed)?;
    let stated = file.metadata().map_err(failed)?.len();
    let mut contents = Vec::new();
    if stated > MAX_BYTES
        || file.take(MAX_BYTES + 1).read_to_end(&mut contents).map_err(failed)? as u64 > MAX_BYTES
    {
        return Err(FileError::TooLarge(path.to_owned()));
    }
    Ok(contents)
}

pub(super) fn read_text(path: &Path) -> Result<String, FileError> {
    io::read_to_string(decoding(&read(path)?[..])).map_err(|it| FileError::Read(path.into(), it))
}

/// The folder in which a new version of `path` is prepared, so that a rename can put it in place.
fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Replaces a file in one step, so that no reader and no crash sees half of it.
pub(crate) fn write(path: &Path, contents: &str) -> Result<(), FileError> {
    let replace = || {
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let mut draft = tempfile::Builder::new();
        match fs::metadata(&path) {
            // A pipe or a terminal is written to, never replaced.
            Ok(old) if !old.is_file() => return fs::write(path, contents),
            Ok(old) => draft.permissions(old.permissions()),
            Err(_) => draft.permissions(Permissions::from_mode(0o666)),
        };
        let mut draft = draft.tempfile_in(folder_of(&path))?;
        draft.write_all(contents.as_bytes())?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    };
    replace().map_err(|error| FileError::Write(path.to_owned(), error))
}

impl Transcript {
    /// Reads a transcript's file.
    pub fn load(path: &Path) -> Result<Self, FileError> {
        Self::parse(&read_text(path)?).map_err(|error| FileError::Syntax(path.to_owned(), error))
    }

    /// Checks that [`save`](Self::save) could write this file, and changes nothing.
    pub fn check_writable(path: &Path) -> Result<(), FileError> {
        let probe = match fs::metadata(path) {
            Ok(old) if old.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            Ok(old) if !old.is_file() => Ok(()),
            _ => tempfile::tempfile_in(folder_of(path)).map(drop),
        };
        probe.map_err(|error| FileError::Write(path.to_owned(), error))
    }

    /// Writes the transcript, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<(), FileError> {
        write(path, &self.to_string())
    }
}
