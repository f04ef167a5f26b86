//! The messages of the protocol, which `docs/plugin-protocol.md` describes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::process::{Error, Result};
use crate::stub::Config;

pub(super) const VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum ToPlugin<'a> {
    Initialize {
        version: u32,
        host_pid: Option<u32>,
        folder: &'a Path,
    },
    HookHit {
        id: u32,
        host_pid: u32,
        symbols: BTreeMap<&'a str, Option<u64>>,
    },
    /// The reply to a request, with the bytes if it was a read.
    Ok {
        #[serde(skip_serializing_if = "Option::is_none")]
        data: Option<String>,
    },
    /// The reply to a request that has failed.
    Error {
        message: String,
    },
}

#[derive(Deserialize)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    deny_unknown_fields,
    expecting = "an object with a `type`"
)]
pub(super) enum FromPlugin {
    Hook {
        id: u32,
        function: Option<String>,
        library: Option<String>,
        address: Option<u64>,
        #[serde(default)]
        symbols: Vec<String>,
    },
    ReadMemory {
        address: u64,
        size: usize,
    },
    WriteMemory {
        address: u64,
        data: String,
    },
    Modules {
        modules: Vec<Module>,
    },
    Stub(Config),
    /// Ends the turn that `initialize` began.
    Ready {
        #[serde(rename = "version")]
        _version: u32,
    },
    /// Ends the turn that `hook_hit` began.
    Done {
        #[serde(default)]
        disable_hook: bool,
        #[serde(default)]
        stop_host: bool,
    },
    Error {
        message: String,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Module {
    pub(super) path: PathBuf,
    #[serde(default)]
    pub(super) slide: u64,
}

/// Refuses a `ready` of another version, whatever other keys that version gives it.
pub(super) fn check_version(line: &[u8]) -> Result<()> {
    #[derive(Deserialize)]
    #[serde(tag = "type", rename_all = "snake_case")]
    enum Versioned {
        Ready { version: u32 },
    }
    match serde_json::from_slice(line) {
        Ok(Versioned::Ready { version }) if version != VERSION => Err(Error::other(format!(
            "it speaks version {version} of the protocol, and this Lanewise version {VERSION}"
        ))),
        _ => Ok(()),
    }
}
