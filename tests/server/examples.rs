//! The example plugins, under real LLDB 23 and under the harness.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use lanewise_testkit::{Lldb, run};
use rstest::rstest;

use crate::client::parse;
use crate::plugged::{lldb, shows};
use crate::support::{LANEWISE, QEMU_EXAMPLE, compile, source};

/// `cargo test` builds the examples, unless it is given one target to run.
fn example(name: &str) -> PathBuf {
    let path = Path::new(LANEWISE).with_file_name("examples").join(name);
    assert!(path.exists(), "{} is missing: run cargo build --examples", path.display());
    path
}

static DSP_APP: LazyLock<PathBuf> =
    LazyLock::new(|| compile("cc", &["-g"], "examples/dsp/app.c", "dsp/app"));

#[track_caller]
fn lldb_shows(server: &Path, plugins: &Path, program: &Path, commands: &[&str], sights: &[&str]) {
    shows(lldb(Lldb::V23, plugins, program, commands).env("LLDB_DEBUGSERVER_PATH", server), sights);
}

#[test]
fn the_guides_code_is_the_first_plugin() {
    let read = |path| std::fs::read_to_string(source(path)).unwrap();
    let (guide, program) = (read("docs/plugins.md"), read("examples/first_plugin.rs"));
    let blocks: Vec<_> =
        guide.split("```rust\n").skip(1).map(|it| it.split("```").next().unwrap()).collect();
    assert_eq!(blocks.join("\n"), program.split_once("\n\n").unwrap().1);
    assert!(guide.contains(&read("examples/qemu/plugin.yaml")));
}

/// Each manifest runs unchanged, in a copy of the folders that it names.
///
/// The examples share the server's host, so one is judged on everything and the others as plugins alone.
#[rstest]
#[case::dsp("dsp/manifest.yaml", &[], "certified")]
#[case::qemu("qemu/manifest.yaml", &["--profile", "plugin"], "partial")]
#[case::first("first_plugin.yaml", &["--profile", "plugin"], "partial")]
fn the_harness_passes(#[case] manifest: &str, #[case] filter: &[&str], #[case] verdict: &str) {
    let root = tempfile::tempdir().unwrap();
    let examples = root.path().join("examples");
    let place = |file: &Path, place: &Path| {
        std::fs::create_dir_all(place.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(file, place).unwrap();
    };
    place(&example(""), &root.path().join("target/debug/examples"));
    place(&DSP_APP, &examples.join("dsp/app"));
    for file in ["app", "firmware.elf", "plugin.yaml"] {
        place(&QEMU_EXAMPLE.join(file), &examples.join("qemu").join(file));
    }
    place(&source("examples").join(manifest), &examples.join(manifest));

    let mut certify = Command::new(LANEWISE);
    certify.arg("certify").arg(examples.join(manifest)).args(filter);
    let report = parse(&run(certify.args(["--timeout", "60", "--format", "json"])).exits(0).stdout);
    assert_eq!(report["verdict"], verdict);
    let cases = report["cases"].as_array().unwrap();
    let count = |status| cases.iter().filter(|case| case["status"] == status).count();
    assert!(count("passed") > 50 && count("warned") == 0, "{report}");
}

#[test]
fn the_first_plugin_is_a_second_target() {
    let commands = ["run", "target list", "register read pc"];
    let sights = ["target #1", "riscv32", "pc = 0x00001000"];
    lldb_shows(
        &example("first_plugin"),
        Path::new(""),
        &QEMU_EXAMPLE.join("app"),
        &commands,
        &sights,
    );
}

#[test]
fn the_dsp_computes_on_the_hosts_samples() {
    let commands = [
        "run",
        "memory read 0x2008 0x2010",
        "b -a 0x1020",
        "continue",
        "register read r2",
        "stepi",
        "register read pc",
        "target select 0",
        "continue",
    ];
    let sights = [
        "00 00 00 00 00 00 00 02",
        "breakpoint 1.1",
        "r2 = 0x00000000000000cc",
        "pc = 0x0000000000001000",
        "status = 0",
    ];
    lldb_shows(&example("dsp"), Path::new(""), &DSP_APP, &commands, &sights);
}

#[test]
fn qemu_is_a_second_target() {
    let commands = [
        "b app.c:9",
        "run",
        "target select 1",
        "b accumulate",
        "continue",
        "continue",
        "bt",
        "next",
        "p total",
        "target select 0",
        "continue",
    ];
    let sights =
        ["accumulate(sample=2)", "_start at firmware.c", "step over", "int) 3", "status = 0"];
    lldb_shows(
        Path::new(LANEWISE),
        &QEMU_EXAMPLE.join("plugin.yaml"),
        &QEMU_EXAMPLE.join("app"),
        &commands,
        &sights,
    );
}

#[test]
fn host_qemu_and_simulator_are_three_targets_that_each_stop() {
    let folder = tempfile::tempdir().unwrap();
    let (app, kernel) = (folder.path().join("app"), folder.path().join("saxpy.elf"));
    let cc = |flags: &[&str], file, output: &Path| {
        let mut command = Command::new(LANEWISE);
        run(command.args(["cc", "-g"]).args(flags).arg(source(file)).arg("-o").arg(output)).exits(0)
    };
    cc(&["--host"], "tests/server/programs/two_devices.c", &app);
    cc(&[], "examples/hello/saxpy.cu", &kernel);
    let launch = format!("run '{}'", kernel.display());
    let commands = [
        &launch,
        "target list",
        "target select 0",
        "bt",
        "target select 1",
        "b accumulate",
        "continue",
        "target select 2",
        "b scaled",
        // The host must run for the kernel to start, and a plain `continue` would wait for it alone.
        "script d = lldb.debugger; d.SetAsync(True); d.GetTargetAtIndex(0).process.Continue(); d.SetAsync(False)",
        "continue",
        "frame variable a",
    ];
    let sights = [
        "target #0",
        "target #1",
        "target #2",
        "lw_init",
        "accumulate(sample=1)",
        "scaled(a=2, x=0)",
        "(float) a = 2",
    ];
    lldb_shows(Path::new(LANEWISE), &QEMU_EXAMPLE.join("plugin.yaml"), &app, &commands, &sights);
}
