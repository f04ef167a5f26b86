//! What `lanewise init --plugin` writes, built and used as a vendor would.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use lanewise_testkit::{Lldb, run, tool};
use rstest::rstest;

use crate::plugged::{certify, lanewise_in, lldb, search_path, shows};
use crate::support::{LANEWISE, source};

fn init(language: &str) -> PathBuf {
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("server/the {language} starter"));
    _ = std::fs::remove_dir_all(&folder);
    run(Command::new(LANEWISE).arg("init").arg(&folder).args(["--plugin", language])).exits(0);
    folder
}

fn with_program(folder: PathBuf) -> PathBuf {
    lanewise_in(&folder, "cc -g --host app.c -o app");
    lanewise_in(&folder, "cc -g squares.cu -o squares.elf");
    folder
}

static PYTHON: LazyLock<PathBuf> = LazyLock::new(|| with_program(init("python")));
static CPP: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = with_program(init("cpp"));
    run(Command::new(tool("make")).current_dir(&folder)).exits(0);
    folder
});

#[rstest]
fn the_harness_certifies(#[values(&PYTHON, &CPP)] folder: &Path) {
    assert_eq!(certify(&folder.join("lanewise.yaml"), &[])["verdict"], "certified");
}

/// The `client` profile does the same with LLDB 24.
#[rstest]
fn stock_lldb_stops_at_a_line_of_the_kernel(#[values(&PYTHON, &CPP)] folder: &Path) {
    let commands = [
        "run",
        "b squares.cu:4",
        "breakpoint modify -c 'i == 6'",
        "script d = lldb.debugger; d.SetAsync(True); d.GetTargetAtIndex(0).process.Continue(); d.SetAsync(False)",
        "continue",
        "frame variable number",
    ];
    let mut lldb = lldb(Lldb::V23, &folder.join("plugin.yaml"), &folder.join("app"), &commands);
    lldb.current_dir(folder).env("PATH", search_path()).env("LANEWISE_NO_SIMULATOR", "1");
    shows(&mut lldb, &["'block 1 thread 2'", "squares.cu:4", "(int) number = 7"]);
}

#[rstest]
fn lanewise_debug_runs_the_program_to_its_result(#[values(&PYTHON, &CPP)] folder: &Path) {
    let commands = [
        "b squares.cu:3",
        "run",
        "continue",
        "next",
        "p number",
        "breakpoint delete 1",
        "continue",
    ];
    let mut debug = Command::new(LANEWISE);
    debug.current_dir(folder).env("PATH", search_path()).env("LANEWISE_LLDB", Lldb::V23.client());
    debug.env("LANEWISE_PLUGINS", "plugin.yaml").env("LANEWISE_NO_SIMULATOR", "1");
    debug
        .args(["debug", "./app", "--", "--no-lldbinit", "--batch"])
        .args(commands.iter().flat_map(|it| ["-o", it]));
    shows(
        &mut debug,
        &["squares.cu:3", "step over", "(int) 1", "the last square is 64", "status = 0"],
    );
}

#[rstest]
fn beside_the_simulator_it_says_what_to_do(#[values(&PYTHON, &CPP)] folder: &Path) {
    let commands = ["run", "target select 1", "detach", "target select 0", "continue"];
    let mut lldb = lldb(Lldb::V23, &folder.join("plugin.yaml"), &folder.join("app"), &commands);
    shows(
        lldb.current_dir(folder).env("PATH", search_path()),
        &["is turned off: another plugin serves this program"],
    );
}

/// Its sources are those of the `dsp` example, which other tests build and run.
#[test]
fn the_rust_starter_is_a_package_that_needs_no_simulator() {
    let folder = init("rust");
    std::fs::copy(source("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    let crates = run(cargo.current_dir(&folder).args(["tree", "--offline", "--prefix=none"]))
        .exits(0)
        .stdout;
    assert!(crates.contains("lanewise-plugin") && !crates.contains("simulator"), "{crates}");
    for file in std::fs::read_dir(source("examples/dsp")).unwrap().map(|it| it.unwrap().file_name())
    {
        assert!(file == "manifest.yaml" || folder.join(&file).exists(), "{file:?} is missing");
    }
    let manifest = std::fs::read_to_string(folder.join("lanewise.yaml")).unwrap();
    assert!(manifest.contains("[./target/debug/dsp, gdbserver"), "{manifest}");
}
