//! Each session in `sessions/` shows a user the same through our server as through `lldb-server`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanewise_testkit::{Lldb, run};
use rstest::rstest;

use crate::support::{HOST, LANEWISE, source};

/// What was seen through our server, and through `lldb-server`.
fn observe(lldb: Lldb, session: &Path) -> [String; 2] {
    let folder = tempfile::tempdir().unwrap();
    let servers = std::env::join_paths([LANEWISE.into(), lldb.server()]).unwrap();
    let import = format!("command script import '{}'", source("tests/server/observe.py").display());
    let mut command = Command::new(lldb.client());
    command.args(["--no-lldbinit", "--batch", "-o", &import, "-o", "script observe.main()"]);
    command.env("SERVERS", servers).env("SESSION", session).env("HOST", &*HOST);
    command.env("PYTHONDONTWRITEBYTECODE", "1").env("PWD", folder.path()).current_dir(&folder);
    let finished = run(&mut command).exits(0);
    assert!(!finished.stderr.contains("Traceback"), "{}", finished.stderr);
    // LLDB 24 adds a line of elements under a vector register that has a type, which GDB needs.
    let lines = finished.stdout.split_inclusive('\n');
    let printed: String = lines.filter(|it| !it.trim_start().starts_with("= ([0] = ")).collect();
    let parts: Vec<_> = printed.split("=== next server").skip(1).map(String::from).collect();
    parts.try_into().unwrap()
}

#[rstest]
fn lldb_sees_the_same(
    #[files("tests/server/sessions/*.lldb")] session: PathBuf,
    #[values(Lldb::V22, Lldb::V23, Lldb::V24)] lldb: Lldb,
) {
    let [ours, theirs] = observe(lldb, &session);
    // Two failures could be the same, so each session says what it must show.
    let text = fs::read_to_string(&session).unwrap();
    let sights: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("# sees: ")).collect();
    assert!(!sights.is_empty());
    for sight in sights {
        assert!(ours.contains(sight), "{sight:?} is missing from:\n{ours}");
    }
    if text.starts_with("# lldb-server lacks this") {
        return;
    }
    let difference = ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs);
    assert!(ours == theirs, "first at {difference:#?}\nours:\n{ours}\nlldb-server's:\n{theirs}");
}
