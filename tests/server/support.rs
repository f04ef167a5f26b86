//! The programs that the tests and the benchmark debug, and the servers that debug them.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use lanewise_testkit::{HANG, run, tool};

use crate::client::Client;

pub(crate) const LANEWISE: &str = env!("CARGO_BIN_EXE_lanewise");

pub(crate) static HOST: LazyLock<PathBuf> =
    LazyLock::new(|| compile("cc", &["-g", "-pthread"], "tests/server/programs/host.c", "host"));

pub(crate) fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The output is moved into place whole, since another run may be using the last one.
pub(crate) fn compile(compiler: &str, flags: &[&str], file: &str, name: &str) -> PathBuf {
    let output = Path::new(env!("CARGO_TARGET_TMPDIR")).join("server").join(name);
    std::fs::create_dir_all(output.with_file_name("")).unwrap();
    let scratch = tempfile::tempdir_in(output.with_file_name("")).unwrap();
    let built = scratch.path().join("built");
    run(Command::new(tool(compiler)).args(flags).arg(source(file)).arg("-o").arg(&built)).exits(0);
    std::fs::rename(built, &output).unwrap();
    output
}

/// The same program at fixed addresses, for a client that loads no symbols.
pub(crate) static FIXED_HOST: LazyLock<PathBuf> = LazyLock::new(|| {
    compile("cc", &["-pthread", "-no-pie"], "tests/server/programs/host.c", "fixed-host")
});

pub(crate) fn symbol(program: &Path, name: &str) -> u64 {
    let table = run(Command::new(tool("nm")).arg(program)).exits(0).stdout;
    let line = table.lines().find(|line| line.ends_with(&format!(" {name}"))).unwrap();
    u64::from_str_radix(line.split(' ').next().unwrap(), 16).unwrap()
}

/// Tries until there is a result, for the few things that no event announces.
pub(crate) fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(start.elapsed() < HANG);
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// A child that a failing test does not leave behind.
pub(crate) struct Spawned(pub(crate) Child);

impl Drop for Spawned {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// `lanewise`, with 64 MiB to write in and 30 seconds of processor time.
pub(crate) fn capped() -> Command {
    let mut command = Command::new(tool("prlimit"));
    command.args(["--data=67108864", "--cpu=30", LANEWISE]);
    command
}

/// Starts a server on an inherited socket, as LLDB does.
pub(crate) fn serve(command: &mut Command, arguments: &[&str]) -> (Spawned, Client) {
    let (ours, theirs) = UnixStream::pair().unwrap();
    command.args(["gdbserver", "--fd=0"]).args(arguments).stdin(OwnedFd::from(theirs));
    let server = Spawned(command.spawn().unwrap());
    // The command's copy of the socket would hide the server's death.
    command.stdin(Stdio::null());
    (server, Client::new(ours))
}

/// A server with the fixed-address program launched in one of its modes, and a client that has greeted it.
pub(crate) fn debug(server: impl AsRef<Path>, mode: &[&str]) -> (Spawned, Client) {
    let arguments = [&["--", FIXED_HOST.to_str().unwrap()], mode].concat();
    let (server, client) = serve(&mut Command::new(server.as_ref()), &arguments);
    (server, client.greet())
}

/// QEMU's example, built in a folder whose name has a space in it.
pub(crate) static QEMU_EXAMPLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let riscv =
        "-g --target=riscv32-unknown-elf -march=rv32imaf -mabi=ilp32f -nostdlib -fuse-ld=lld";
    let flags: Vec<_> = riscv.split(' ').collect();
    compile("clang", &flags, "examples/qemu/firmware.c", "the qemu/firmware.elf");
    let folder = compile("cc", &["-g"], "examples/qemu/app.c", "the qemu/app").with_file_name("");
    std::fs::copy(source("examples/qemu/plugin.yaml"), folder.join("plugin.yaml")).unwrap();
    folder
});
