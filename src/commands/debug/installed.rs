//! Finds an LLDB that can run the script.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use lanewise_conformance::traffic::excerpt;
use miette::{IntoDiagnostic, miette};

const OLDEST: u32 = 22;
const INSTALL: &str =
    "install one with: sudo apt-get install lldb-22 python3-lldb-22, or name one in LANEWISE_LLDB";

pub(crate) struct Found {
    pub(crate) path: PathBuf,
    /// Such as `23.1.4`.
    pub(crate) version: String,
}

pub(super) fn lldb() -> miette::Result<PathBuf> {
    Ok(lldb_from(OLDEST, INSTALL)?.path)
}

/// The LLDB that the user names, or else the newest. It runs Python, and is not older than `oldest`.
pub(crate) fn lldb_from(oldest: u32, help: &'static str) -> miette::Result<Found> {
    let named = env::var_os("LANEWISE_LLDB").filter(|value| !value.is_empty()).map(PathBuf::from);
    let candidates = match named {
        Some(named) => vec![named],
        None => lanewise_runtime::newest_tool("lldb").into_iter().chain(["lldb".into()]).collect(),
    };
    // A plain `lldb` may be newer than any with a number in its name.
    let mut probes: Vec<_> = candidates.into_iter().map(|path| (probe(&path), path)).collect();
    probes.sort_by_key(|(found, _)| std::cmp::Reverse(found.as_ref().ok().cloned()));
    let (found, path) = probes.swap_remove(0);
    let name = path.display();
    match found {
        Err(error) => Err(miette!(help = help, "cannot run {name}: {error}")),
        Ok(Probe { release, .. }) if release < oldest => {
            Err(miette!(help = help, "{name} is older than LLDB {oldest}"))
        }
        Ok(Probe { has_python: false, .. }) => {
            Err(miette!(help = help, "{name} cannot run Python"))
        }
        Ok(Probe { version, .. }) => {
            // The caller may run it from another folder.
            let is_bare_name = path.components().count() == 1;
            Ok(Found {
                path: if is_bare_name {
                    path
                } else {
                    std::path::absolute(path).into_diagnostic()?
                },
                version,
            })
        }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Probe {
    release: u32,
    has_python: bool,
    version: String,
}

fn probe(lldb: &std::path::Path) -> std::io::Result<Probe> {
    let commands = [
        "--no-lldbinit",
        "--batch",
        "-o",
        "version",
        "-o",
        "script -l python -- print('python', lldb.eStateStopped > 0)",
    ];
    let output = Command::new(lldb).args(commands).stdin(Stdio::null()).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text
        .split_once("lldb version ")
        .and_then(|(_, rest)| rest.split_whitespace().next())
        .unwrap_or("");
    let release = version.split('.').next().and_then(|it| it.parse().ok()).ok_or_else(|| {
        let said = excerpt(output.stderr.trim_ascii());
        std::io::Error::other(format!("it gave no LLDB's version ({}) {said}", output.status))
    })?;
    Ok(Probe { release, has_python: text.contains("python True"), version: version.to_owned() })
}
