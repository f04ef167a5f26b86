//! A scratch folder in which to build and run CUDA programs.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanewise_testkit::{Finished, run, tool};
use tempfile::TempDir;

pub(crate) const LANEWISE: &str = env!("CARGO_BIN_EXE_lanewise");

pub(crate) fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cuda/programs").join(name)
}

pub(crate) struct Folder {
    root: TempDir,
    clang: &'static str,
}

impl Folder {
    pub(crate) fn new(clang: &'static str) -> Self {
        let folder = Self { root: TempDir::with_prefix("a naïve folder ").unwrap(), clang };
        fs::create_dir(folder.path("tmp")).unwrap();
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// A command that runs here, and makes its temporary files here.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("TMPDIR", self.path("tmp"));
        command.env("LANEWISE_CLANG", tool(self.clang));
        command
    }

    /// Runs `lanewise` with arguments that are split at spaces.
    pub(crate) fn lanewise(&self, arguments: &str) -> Finished {
        run(self.command(LANEWISE).args(arguments.split(' ')))
    }

    /// Builds one of the test programs as `a.out`.
    #[track_caller]
    pub(crate) fn build(self, name: &str, flags: &str) -> Self {
        let built =
            run(self.command(LANEWISE).arg("cuda").args(flags.split(' ')).arg(program(name)));
        assert_eq!(built.exits(0).stderr, "", "there should be no warning");
        self
    }

    pub(crate) fn run(&self, name: &str) -> Finished {
        run(&mut self.command(self.path(name)))
    }
}

#[track_caller]
pub(crate) fn assert_in_order(text: &str, phrases: &[&str]) {
    let mut rest = text;
    for phrase in phrases {
        let found = rest.split_once(phrase);
        rest =
            found.unwrap_or_else(|| panic!("`{phrase}` is missing, or too early, in:\n{text}")).1;
    }
}
