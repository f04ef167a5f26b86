//! The programs that the tests debug.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use lanewise_testkit::{run, tool};

pub(crate) const LANEWISE: &str = env!("CARGO_BIN_EXE_lanewise");

pub(crate) static HOST: LazyLock<PathBuf> =
    LazyLock::new(|| compile("cc", &["-g", "-pthread"], "tests/server/programs/host.c", "host"));

pub(crate) fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The output is moved into place whole, since another run may be using the last one.
pub(crate) fn compile(compiler: &str, flags: &[&str], file: &str, name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("server");
    std::fs::create_dir_all(&folder).unwrap();
    let scratch = tempfile::tempdir_in(&folder).unwrap();
    let built = scratch.path().join(name);
    run(Command::new(tool(compiler)).args(flags).arg(source(file)).arg("-o").arg(&built)).exits(0);
    std::fs::rename(built, folder.join(name)).unwrap();
    folder.join(name)
}
