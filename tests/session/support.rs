//! The few verbs that session tests share.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use lanewise_testkit::{Finished, Lldb, python_tool, run};
use regex::Regex;
use tempfile::TempDir;

pub(crate) const LANEWISE: &str = env!("CARGO_BIN_EXE_lanewise");
pub(crate) const SPACES: &str =
    "kernels.elf --kernel spaces --grid 2 --block 64 --arg out:values.bin:512";

pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The release for a session that the tests try in one, or all of them under `scripts/check-sessions`.
pub(crate) fn releases(usual: Lldb) -> Vec<Lldb> {
    match env::var_os("LANEWISE_TEST_EVERY_LLDB") {
        Some(_) => vec![Lldb::V22, Lldb::V23, Lldb::V24],
        None => vec![usual],
    }
}

/// A scratch copy of a folder of sources.
pub(crate) struct Project(TempDir);

impl Project {
    pub(crate) fn copy_of(folder: &str) -> Self {
        let project = Self(TempDir::new().unwrap());
        fs::create_dir(project.path("tmp")).unwrap();
        for entry in fs::read_dir(repository(folder)).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), project.0.path().join(entry.file_name())).unwrap();
        }
        project
    }

    /// `examples/hello`, built.
    pub(crate) fn hello() -> Self {
        Self::copy_of("examples/hello").build(&["saxpy.cu", "app.c"])
    }

    /// Some of this folder's `programs`, built.
    pub(crate) fn programs(sources: &[&str]) -> Self {
        Self::copy_of("tests/session/programs").build(sources)
    }

    fn build(self, sources: &[&str]) -> Self {
        for source in sources {
            let host = source.ends_with(".c").then_some("--host");
            run(self.command(LANEWISE).args(["cc", "-g", source]).args(host)).exits(0);
        }
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// A command that runs here, and makes its temporary files here. It finds our `lanewise` and the Python package.
    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("TMPDIR", self.path("tmp"));
        let folders = [LANEWISE.into(), python_tool("python3")].map(|it| it.with_file_name(""));
        let rest = env::var_os("PATH").unwrap();
        let path = env::join_paths(folders.into_iter().chain(env::split_paths(&rest)));
        command.env("PATH", path.unwrap()).env("XDG_CACHE_HOME", self.path("cache"));
        command.env("PYTHONPATH", repository("python"));
        command
    }

    /// Runs `lanewise` with arguments that are split at spaces.
    pub(crate) fn lanewise(&self, arguments: &str) -> Finished {
        run(self.command(LANEWISE).args(arguments.split(' ')))
    }

    pub(crate) fn debugger(&self, lldb: Lldb, program: &str) -> Command {
        let mut command = self.command(LANEWISE);
        command
            .env("LANEWISE_LLDB", lldb.client())
            .arg("debug")
            .args(program.split(' '))
            .args(["--", "--no-lldbinit"]);
        command
    }

    /// Gives `lanewise debug` the `(lldb)` lines of a session, and expects the other lines.
    #[track_caller]
    pub(crate) fn check_session(&self, lldb: Lldb, program: &str, session: &str) -> String {
        let commands = typed(session, "(lldb) ").flat_map(|command| ["-o", command]);
        let finished = run(self.debugger(lldb, program).arg("--batch").args(commands)).exits(0);
        assert_shows(&finished.stdout, session);
        assert!(!finished.stderr.contains("Traceback"), "{}", finished.stderr);
        self.assert_tidy();
        finished.stdout
    }

    #[track_caller]
    pub(crate) fn assert_tidy(&self) {
        let names = fs::read_dir(self.path("tmp")).unwrap().map(|entry| entry.unwrap().file_name());
        let left: Vec<_> =
            names.filter(|name| name.to_string_lossy().starts_with("lanewise")).collect();
        assert!(left.is_empty(), "left behind: {left:?}");
    }
}

/// What follows `prompt` in a session.
pub(crate) fn typed<'a>(session: &'a str, prompt: &'a str) -> impl Iterator<Item = &'a str> {
    session.lines().filter_map(move |line| line.trim_start().strip_prefix(prompt))
}

/// Asserts that each expected line is a whole line of `output`, in order.
/// Any run of spaces matches any other, and `...` matches anything within a line.
#[track_caller]
pub(crate) fn assert_shows(output: &str, expected: &str) {
    let squeezed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut actual = output.lines().map(squeezed);
    for line in expected.lines().map(squeezed).filter(|line| !line.is_empty() && line != "...") {
        let pattern = line.split("...").map(regex::escape).collect::<Vec<_>>().join(".*");
        let pattern = Regex::new(&format!("^{pattern}$")).unwrap();
        assert!(
            actual.any(|it| pattern.is_match(&it)),
            "missing or out of order: {line}\nin:\n{output}"
        );
    }
}
