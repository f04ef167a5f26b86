//! A folder with built programs, and a shell that can set limits and redirect.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use lanewise_testkit::{Finished, HANG, Lldb, run};
use tempfile::TempDir;

pub(crate) const LANEWISE: &str = env!("CARGO_BIN_EXE_lanewise");

/// The name and contents of `programs/*`, and of what they compile to. They are built once.
static FILES: LazyLock<Vec<(PathBuf, Vec<u8>)>> = LazyLock::new(|| {
    let folder = Folder::empty();
    folder.write("k.cu", include_str!("programs/k.cu"));
    folder.write("app.c", include_str!("programs/app.c"));
    folder.shell("$LW cc -g k.cu && $LW cc -g --host app.c").exits(0);
    ["k.cu", "k.elf", "app.c", "app"].map(|it| (it.into(), folder.read(it))).into()
});

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn empty() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path("tmp")).unwrap();
        folder
    }

    pub(crate) fn with_programs() -> Self {
        let folder = Self::empty();
        FILES.iter().for_each(|(name, contents)| folder.write(name, contents));
        // No thread of ours ever has this copy open, so it is never too busy to run.
        folder.shell("mv app data && install data app && rm data").exits(0);
        folder
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// A script that runs here, in which `$LW` is Lanewise.
    pub(crate) fn command(&self, script: &str) -> Command {
        let mut command = Command::new("bash");
        command.args(["-o", "pipefail", "-c", script]).current_dir(&self.0);
        command.env("LW", LANEWISE).env("TMPDIR", self.path("tmp")).env("NO_COLOR", "1");
        command.env("LANEWISE_LLDB", Lldb::V22.client());
        command
    }

    #[track_caller]
    pub(crate) fn shell(&self, script: &str) -> Finished {
        run(&mut self.command(script))
    }

    /// Every file and folder here.
    pub(crate) fn listing(&self) -> String {
        self.shell("find . | sort").stdout
    }

    /// The names of the live processes that inherited this folder's `TMPDIR`.
    pub(crate) fn processes(&self) -> Vec<String> {
        let marker = format!("TMPDIR={}", self.path("tmp").display());
        let text = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        let all = fs::read_dir("/proc").unwrap().flatten().map(|it| it.path());
        all.filter(|it| text(it.join("environ")).contains(&marker))
            .map(|it| text(it.join("comm")).trim().to_owned())
            .collect()
    }
}

/// Gives up at a hang, for the assertion that follows to report.
pub(crate) fn wait_until(mut event: impl FnMut() -> bool) {
    let deadline = Instant::now() + HANG;
    while !event() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub(crate) fn assert_has(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "`{phrase}` is missing from:\n{text}");
}
