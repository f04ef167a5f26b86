//! A scratch folder with copies of the sources, and the comments in them that say what a run must report.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanewise_testkit::{Finished, run, tool};
use tempfile::TempDir;

pub(crate) struct Folder {
    root: TempDir,
    clang: &'static str,
}

impl Folder {
    pub(crate) fn with(clang: &'static str, sources: &[&str]) -> Self {
        let folder = Self { root: TempDir::with_prefix("a naïve folder ").unwrap(), clang };
        for name in sources {
            let source =
                Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/checks/sources").join(name);
            fs::copy(source, folder.path(name)).unwrap();
        }
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `lanewise`, with arguments that are split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lanewise"));
        command.args(arguments.split_whitespace()).current_dir(self.path(""));
        command.env("LANEWISE_CLANG", tool(self.clang));
        command
    }

    pub(crate) fn lanewise(&self, arguments: &str) -> Finished {
        run(&mut self.command(arguments))
    }

    /// Replaces each `@mark` in `text` by the name and line of the place in `source` that has the comment `// @mark`.
    pub(crate) fn resolve(&self, source: &str, text: &str) -> String {
        let lines = self.read(source);
        let place = |found: &regex::Captures| {
            let line = lines.lines().position(|line| line.ends_with(&format!("// {}", &found[0])));
            format!(
                "{source}:{}",
                line.unwrap_or_else(|| panic!("{} marks no line", &found[0])) + 1
            )
        };
        regex::Regex::new(r"@\w+").unwrap().replace_all(text, place).into()
    }
}

/// Whether `text` has the parts of `expected` that `…` separates, in order.
pub(crate) fn says(mut text: &str, expected: &str) -> bool {
    expected
        .split('…')
        .all(|part| text.split_once(part.trim()).map(|(_, rest)| text = rest).is_some())
}
