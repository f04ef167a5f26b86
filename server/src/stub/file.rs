//! What plugin files of both kinds have in common.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::process::{Error, Result};

const VERSION: u32 = 1;
/// Fifty times a usual file, and so small that no nesting or aliasing within it takes much time or memory.
const MAX_FILE_BYTES: usize = 16 << 10;
const MAX_TIMEOUT_SECONDS: u32 = 3600;

/// A plugin file of the right size and version.
pub(crate) struct PluginFile {
    text: String,
    /// Where its relative paths start, and its command runs.
    pub(crate) folder: PathBuf,
    kind: Kind,
}

/// The keys that say how to read the others.
#[derive(Default, Deserialize)]
struct Kind {
    version: Option<u32>,
    plugin: Option<IgnoredAny>,
}

impl PluginFile {
    /// Reads the file and hands it to `work`. Any error names it.
    pub(crate) fn with<T>(path: &Path, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let made = Self::read(path).and_then(|file| work(&file));
        made.map_err(|error| Error::other(format!("{}: {error}", path.display())))
    }

    fn read(path: &Path) -> Result<Self> {
        let text = read_text(path, MAX_FILE_BYTES)?;
        // The version comes first, since a newer file may have keys that are unknown here.
        let kind: Kind = serde_yaml::from_str(&text).unwrap_or_default();
        if let Some(version) = kind.version.filter(|&it| it != VERSION) {
            return Err(Error::other(format!(
                "it has version {version}, and this Lanewise reads version {VERSION}"
            )));
        }
        Ok(Self { text, folder: std::path::absolute(path)?.with_file_name(""), kind })
    }

    pub(crate) fn names_program(&self) -> bool {
        self.kind.plugin.is_some()
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_yaml::from_str(&self.text).map_err(|error| {
            let problem = error.to_string();
            let hint = if problem.contains("invalid type: map") {
                ". A word that starts with `{` needs quotes"
            } else if self.text.lines().any(|line| line.starts_with("```")) {
                ". A line of ``` is Markdown's fence, and no part of the YAML"
            } else if !self.names_program() && problem.contains(" field `") {
                ". A file has either `hook` and `command`, or `plugin`"
            } else {
                ""
            };
            Error::other(problem + hint)
        })
    }
}

/// The `timeout` key.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "u32")]
pub(crate) struct Timeout(pub(crate) Duration);

impl TryFrom<u32> for Timeout {
    type Error = String;

    fn try_from(seconds: u32) -> std::result::Result<Self, String> {
        match seconds {
            1..=MAX_TIMEOUT_SECONDS => Ok(Self(Duration::from_secs(seconds.into()))),
            _ => Err(format!("`timeout` must be from 1 to {MAX_TIMEOUT_SECONDS} seconds")),
        }
    }
}

/// Checks that a key has a value.
pub(crate) fn require(key: &str, value: Option<&String>) -> Result<()> {
    match value {
        Some(value) if !value.is_empty() => Ok(()),
        _ => Err(Error::other(format!("`{key}` is empty"))),
    }
}

/// Reads no further than the limit, however long the file is. A byte order mark may make it UTF-16.
pub(super) fn read_text(path: &Path, max_bytes: usize) -> Result<String> {
    let mut bytes = Vec::new();
    let file = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(File::open(path)?);
    if file.take(max_bytes as u64 + 1).read_to_end(&mut bytes)? > max_bytes {
        return Err(Error::other(format!("the file is over the limit of {max_bytes} bytes")));
    }
    String::from_utf8(bytes).map_err(|_| Error::other("the file is not UTF-8 text"))
}
