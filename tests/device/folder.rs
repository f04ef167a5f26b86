//! A scratch folder in which to compile and run kernels.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use lanewise_testkit::{Finished, run, tool};
use tempfile::TempDir;

const LANEWISE: &str = env!("CARGO_BIN_EXE_lanewise");

/// A compiler and an optimisation flag.
pub(crate) type Build = (&'static str, &'static str);

pub(crate) const BUILDS: [Build; 4] =
    [("clang-14", "-O0"), ("clang-14", "-O2"), ("clang-22", "-O0"), ("clang-22", "-O2")];

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::with_prefix("a naïve folder ").expect("a scratch folder"))
    }

    /// With `source` compiled from `k.cu` to `k.elf`.
    pub(crate) fn with(source: &str, build: Build) -> Self {
        let folder = Self::new();
        assert_eq!(folder.compile(source, build).exits(0).stderr, "", "there should be no warning");
        folder
    }

    pub(crate) fn compile(&self, source: &str, (compiler, level): Build) -> Finished {
        fs::write(self.path("k.cu"), source).expect("the source can be written");
        run(self
            .command(&format!("cc k.cu -o k.elf -g {level}"))
            .env("LANEWISE_CLANG", tool(compiler)))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(LANEWISE);
        command.args(words.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Runs a kernel of `k.elf`. `launch` is its name, grid and block, and then its arguments and any flags.
    pub(crate) fn launch(&self, launch: &str) -> Finished {
        launch_by(self.command("run k.elf"), launch)
    }

    /// Like [`launch`](Self::launch), with a cap on the heap and on processor time.
    pub(crate) fn launch_within(&self, mebibytes: u32, launch: &str) -> Finished {
        let mut command = Command::new(tool("prlimit"));
        command.arg(format!("--data={}", u64::from(mebibytes) << 20)).arg("--cpu=30");
        command.args([LANEWISE, "run", "k.elf"]).current_dir(self.0.path());
        launch_by(command, launch)
    }

    pub(crate) fn write(&self, name: &str, words: &[i32]) {
        fs::write(
            self.path(name),
            Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())),
        )
        .expect("room");
    }

    pub(crate) fn write_floats(&self, name: &str, floats: &[f32]) {
        self.write(name, &Vec::from_iter(floats.iter().map(|float| float.to_bits() as i32)));
    }

    pub(crate) fn read(&self, name: &str) -> Vec<i32> {
        let bytes = fs::read(self.path(name)).expect("the output exists");
        bytes.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)).collect()
    }

    pub(crate) fn read_floats(&self, name: &str) -> Vec<f32> {
        self.read(name).into_iter().map(|word| f32::from_bits(word as u32)).collect()
    }
}

fn launch_by(mut command: Command, launch: &str) -> Finished {
    let mut words = launch.split_whitespace();
    for flag in ["--kernel", "--grid", "--block"] {
        command.args([flag, words.next().expect("a name, a grid and a block")]);
    }
    for word in words {
        command.args((!word.starts_with("--")).then_some("--arg")).arg(word);
    }
    run(&mut command)
}

pub(crate) fn example(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("examples/kernels/{name}.cu"));
    fs::read_to_string(path).expect("the example exists")
}

/// Asserts that a message has each of these phrases, wherever it was wrapped.
#[track_caller]
pub(crate) fn assert_says(message: &str, phrases: &[&str]) {
    let unwrapped =
        Vec::from_iter(message.split_whitespace().filter(|&word| word != "│")).join(" ");
    for phrase in phrases {
        assert!(unwrapped.contains(phrase), "`{phrase}` is missing from:\n{message}");
    }
}
