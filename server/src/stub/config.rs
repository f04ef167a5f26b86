//! The plugin file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::process::{Error, Result};

const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 << 10;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Config {
    #[serde(default, rename = "version")]
    _version: Option<u32>,
    pub(super) name: String,
    pub(super) hook: String,
    pub(super) library: Option<String>,
    #[serde(default)]
    pub(super) stop_host: bool,
    pub(super) command: Vec<String>,
    pub(super) program: Option<PathBuf>,
    pub(super) triple: String,
    #[serde(default)]
    pub(super) big_endian: bool,
    pub(super) target_xml: Option<PathBuf>,
    #[serde(default)]
    pub(super) interrupt: Interrupt,
    /// The file's folder, where the command runs.
    #[serde(skip)]
    pub(super) folder: PathBuf,
}

/// How the stub is asked to stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Interrupt {
    /// By the protocol's own byte.
    #[default]
    Byte,
    /// By `SIGINT`, for a stub that does not read its connection while it runs.
    Signal,
}

impl Config {
    pub(super) fn load(path: &Path) -> Result<Self> {
        Self::read(path).map_err(|error| Error::other(format!("{}: {error}", path.display())))
    }

    fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        let mut text = String::new();
        if File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_string(&mut text)? as u64
            > MAX_FILE_BYTES
        {
            return Err(Error::other(format!(
                "a plugin file holds at most {MAX_FILE_BYTES} bytes"
            )));
        }
        let text = text.trim_start_matches('\u{feff}');
        // The version comes first, since a newer file may have keys that are unknown here.
        if let Ok(Versioned { version: Some(version) }) = serde_yaml::from_str(text)
            && version != VERSION
        {
            return Err(Error::other(format!(
                "it has version {version}, and this Lanewise reads version {VERSION}"
            )));
        }
        let mut config: Self = serde_yaml::from_str(text).map_err(Error::other)?;
        if config.command.is_empty() {
            return Err(Error::other("`command` is empty"));
        }
        if config.program.is_none() && config.mentions("{program}") {
            return Err(Error::other("`command` uses {program}, but there is no `program`"));
        }
        config.folder = std::path::absolute(path)?.with_file_name("");
        for file in [&mut config.program, &mut config.target_xml].into_iter().flatten() {
            let missing = |error| Error::other(format!("cannot find {}: {error}", file.display()));
            *file = config.folder.join(&file).canonicalize().map_err(missing)?;
        }
        Ok(config)
    }

    pub(super) fn mentions(&self, placeholder: &str) -> bool {
        self.command.iter().any(|word| word.contains(placeholder))
    }
}
