//! Finds an LLDB that can run the script.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use miette::miette;

const OLDEST: u32 = 22;
const INSTALL: &str =
    "install one with: sudo apt-get install lldb-22 python3-lldb-22, or name one in LANEWISE_LLDB";

pub(super) fn lldb() -> miette::Result<PathBuf> {
    let named = env::var_os("LANEWISE_LLDB").filter(|value| !value.is_empty()).map(PathBuf::from);
    let candidates = match named {
        Some(named) => vec![named],
        None => lanewise_runtime::newest_tool("lldb").into_iter().chain(["lldb".into()]).collect(),
    };
    // A plain `lldb` may be newer than any with a number in its name.
    let mut probes: Vec<_> = candidates.into_iter().map(|path| (probe(&path), path)).collect();
    probes.sort_by_key(|(found, _)| std::cmp::Reverse(found.as_ref().ok().copied()));
    let (found, path) = probes.swap_remove(0);
    let name = path.display();
    match found {
        Err(error) => Err(miette!(help = INSTALL, "cannot run {name}: {error}")),
        Ok(Probe { version: ..OLDEST, .. }) => {
            Err(miette!(help = INSTALL, "{name} is older than LLDB {OLDEST}"))
        }
        Ok(Probe { has_python: false, .. }) => {
            Err(miette!(help = INSTALL, "{name} cannot run Python"))
        }
        Ok(_) => Ok(path),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Probe {
    version: u32,
    has_python: bool,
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
    let version =
        text.split_once("lldb version ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
    Ok(Probe { version: version.unwrap_or(0), has_python: text.contains("python True") })
}
