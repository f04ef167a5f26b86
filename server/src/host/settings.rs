//! How the next program is to be started.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::terminal::Terminal;
use crate::process::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct LaunchSettings {
    /// Whether the environment starts empty, and not as the server's own.
    pub(crate) clear_environment: bool,
    /// Changes to the environment.
    pub(crate) variables: BTreeMap<OsString, Option<OsString>>,
    pub(crate) folder: Option<PathBuf>,
    /// The files of standard input, output and error. One that has none uses the server's terminal.
    pub(crate) streams: [Option<PathBuf>; 3],
    /// That terminal's size.
    pub(crate) columns: u16,
    pub(crate) rows: u16,
    /// Off unless a client asks, as in `lldb-server` and `gdbserver`: addresses then repeat.
    pub(crate) randomise: bool,
}

impl LaunchSettings {
    /// The command to start, and the terminal that it needs, if any.
    pub(crate) fn prepare(&self, words: &[OsString]) -> Result<(Command, Option<Terminal>)> {
        let (program, arguments) =
            words.split_first().ok_or_else(|| Error::other("no program is named"))?;
        // A bare name means a file in this folder before it means one on PATH, as for `lldb-server`.
        let is_here = !program.as_encoded_bytes().contains(&b'/') && Path::new(program).is_file();
        let mut command = Command::new(Path::new(if is_here { "." } else { "" }).join(program));
        command.arg0(program).args(arguments).process_group(0);
        if self.clear_environment {
            command.env_clear();
        }
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(folder) = &self.folder {
            if !folder.is_dir() {
                return Err(Error::other(format!("there is no folder {}", folder.display())));
            }
            command.current_dir(folder);
        }
        let mut terminal = None;
        let mut open = |stream: usize| match (&self.streams[stream], &terminal) {
            (Some(path), _) => open_stream(path, stream > 0),
            (None, Some(terminal)) => Terminal::program_end(terminal),
            (None, None) => terminal.insert(Terminal::open(self.columns, self.rows)?).program_end(),
        };
        let (input, output) = (open(0)?, open(1)?);
        // Two handles on one file would write over each other.
        let error = if self.streams[2] == self.streams[1] { output.try_clone()? } else { open(2)? };
        command.stdin(input).stdout(output).stderr(error);
        Ok((command, terminal))
    }
}

fn open_stream(path: &Path, write: bool) -> Result<File> {
    let mut options = File::options();
    options.read(!write).write(write).create(write).truncate(write).custom_flags(libc::O_NOCTTY);
    options
        .open(path)
        .map_err(|error| Error::other(format!("cannot open {}: {error}", path.display())))
}
