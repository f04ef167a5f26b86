//! The real tools that Lanewise's tests and benchmarks drive. A missing tool is a failure.

use std::env;
use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

/// Only a hang takes this long, even on a loaded machine.
pub const HANG: Duration = Duration::from_secs(180);

/// Finds a program on `PATH`.
pub fn tool(name: &str) -> PathBuf {
    which::which(name).unwrap_or_else(|_| panic!("{name} is missing: run scripts/install-tools"))
}

/// Finds a program in a folder of the cache that `scripts/install-tools` fills.
fn cached_tool(folder: &str, name: &str) -> PathBuf {
    let home = env::home_dir().expect("a home folder");
    let path = home.join(".cache/lanewise").join(folder).join("bin").join(name);
    assert!(path.exists(), "{} is missing: run scripts/install-tools", path.display());
    path
}

/// Finds a program in the Python environment that `scripts/install-tools` makes.
pub fn python_tool(name: &str) -> PathBuf {
    cached_tool("tools", name)
}

/// Finds one of the debuggers that are too new for Debian 12, such as `gdb-18`.
pub fn new_debugger(name: &str) -> PathBuf {
    cached_tool("debuggers", name)
}

/// A release of LLDB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lldb {
    /// Debian 12's. It has no accelerator packets.
    V22,
    /// The first release with accelerator packets.
    V23,
    /// A snapshot, with target groups and address spaces.
    V24,
}

impl Lldb {
    /// The `lldb` program.
    pub fn client(self) -> PathBuf {
        self.program("lldb")
    }

    /// The `lldb-dap` program.
    pub fn adapter(self) -> PathBuf {
        self.program("lldb-dap")
    }

    /// The `lldb-server` program.
    pub fn server(self) -> PathBuf {
        self.program("lldb-server")
    }

    fn program(self, name: &str) -> PathBuf {
        match self {
            Self::V22 => tool(&format!("{name}-22")),
            Self::V23 => new_debugger(&format!("{name}-23")),
            Self::V24 => new_debugger(&format!("{name}-24")),
        }
    }
}

/// A release of GDB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gdb {
    /// Debian 12's.
    V13,
    /// The newest.
    V18,
}

impl Gdb {
    /// The `gdb` program, for every architecture.
    pub fn client(self) -> PathBuf {
        match self {
            Self::V13 => tool("gdb-multiarch"),
            Self::V18 => new_debugger("gdb-18"),
        }
    }

    /// The `gdbserver` program.
    pub fn server(self) -> PathBuf {
        match self {
            Self::V13 => tool("gdbserver"),
            Self::V18 => new_debugger("gdbserver-18"),
        }
    }
}

/// What a finished program left behind.
#[derive(Debug)]
pub struct Finished {
    /// The exit status, or `None` after a fatal signal.
    pub code: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Finished {
    /// Asserts the exit status, and shows all the output when it differs.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }
}

/// Runs a program to its end with no input. One that hangs is killed, with its process group, and fails the test.
#[track_caller]
pub fn run(command: &mut Command) -> Finished {
    let scratch = || tempfile::tempfile().expect("a scratch file");
    let (stdout, stderr) = (scratch(), scratch());
    let mut child = command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone().expect("a second handle"))
        .stderr(stderr.try_clone().expect("a second handle"))
        .process_group(0)
        .spawn()
        .unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let group = Pid::from_raw(child.id() as i32);
    let (finished, status) = mpsc::channel();
    thread::spawn(move || finished.send(child.wait()));
    let status = status.recv_timeout(HANG);
    let (stdout, stderr) = (contents(stdout), contents(stderr));
    let Ok(status) = status else {
        killpg(group, Signal::SIGKILL).expect("the hung program can be killed");
        panic!("{command:?} hangs\nstdout:\n{stdout}\nstderr:\n{stderr}");
    };
    Finished { code: status.expect("an exit status").code(), stdout, stderr }
}

fn contents(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).expect("the output can be read");
    String::from_utf8_lossy(&bytes).into_owned()
}
