//! The plugin file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::process::{Error, Result};

const VERSION: u32 = 1;
/// Fifty times a usual file, and so small that no nesting or aliasing within it takes much time or memory.
const MAX_FILE_BYTES: usize = 16 << 10;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "lines of `key: value`")]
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
        let text = read_text(path, MAX_FILE_BYTES)?;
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
        config.check()?;
        config.folder = std::path::absolute(path)?.with_file_name("");
        for file in [&mut config.program, &mut config.target_xml].into_iter().flatten() {
            let missing = |error| Error::other(format!("cannot find {}: {error}", file.display()));
            *file = config.folder.join(&file).canonicalize().map_err(missing)?;
        }
        Ok(config)
    }

    fn check(&self) -> Result<()> {
        let program = self.command.first().map_or("", String::as_str);
        let required = [
            ("name", &*self.name),
            ("hook", &*self.hook),
            ("command", program),
            ("triple", &*self.triple),
        ];
        if let Some((key, _)) = required.iter().find(|(_, value)| value.is_empty()) {
            return Err(Error::other(format!("`{key}` is empty")));
        }
        if self.program.is_none() && self.mentions("{program}") {
            return Err(Error::other("`command` uses {program}, but there is no `program`"));
        }
        if self.mentions("{socket}") && self.mentions("{port}") {
            return Err(Error::other("`command` may use {socket} or {port}, but not both"));
        }
        Ok(())
    }

    pub(super) fn mentions(&self, placeholder: &str) -> bool {
        self.command.iter().any(|word| word.contains(placeholder))
    }
}

/// Reads no further than the limit, however long the file is.
pub(super) fn read_text(path: &Path, max_bytes: usize) -> Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(max_bytes as u64 + 1).read_to_end(&mut bytes)? > max_bytes {
        return Err(Error::other(format!("the file is over the limit of {max_bytes} bytes")));
    }
    String::from_utf8(bytes).map_err(|_| Error::other("the file is not UTF-8 text"))
}
