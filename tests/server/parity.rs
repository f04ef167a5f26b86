//! Each session in `sessions/` shows a user the same through our server as through `lldb-server`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanewise_testkit::{Lldb, run};
use rstest::rstest;

use crate::support::{HOST, LANEWISE, source};

fn observe(lldb: Lldb, server: &Path, session: &Path, folder: &Path) -> String {
    let import = format!("command script import '{}'", source("tests/server/observe.py").display());
    let mut command = Command::new(lldb.client());
    command.args(["--no-lldbinit", "--batch", "-o", &import, "-o", "script observe.main()"]);
    command.env("LLDB_DEBUGSERVER_PATH", server).env("SESSION", session).env("HOST", &*HOST);
    command.env("PYTHONDONTWRITEBYTECODE", "1").env("PWD", folder).current_dir(folder);
    let finished = run(&mut command).exits(0);
    assert!(!finished.stderr.contains("Traceback"), "{}", finished.stderr);
    finished.stdout
}

#[rstest]
fn lldb_sees_the_same(
    #[files("tests/server/sessions/*.lldb")] session: PathBuf,
    #[values(Lldb::V22, Lldb::V23)] lldb: Lldb,
) {
    let folder = tempfile::tempdir().unwrap();
    let ours = observe(lldb, Path::new(LANEWISE), &session, folder.path());
    // Two failures could be the same, so each session says what it must show.
    let text = fs::read_to_string(&session).unwrap();
    let sights: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("# sees: ")).collect();
    assert!(!sights.is_empty());
    for sight in sights {
        assert!(ours.contains(sight), "{sight:?} is missing from:\n{ours}");
    }
    let theirs = observe(lldb, &lldb.server(), &session, folder.path());
    let difference = ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs);
    assert!(ours == theirs, "first at {difference:#?}\nours:\n{ours}\nlldb-server's:\n{theirs}");
}
