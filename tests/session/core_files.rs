//! Core files: writing them, opening them with no program, and refusing bad ones.

use std::fs;

use lanewise_testkit::{Lldb, run};

use crate::support::{LANEWISE, Project, releases, repository};

/// What the fault of `stuck.cu` looks like.
const STRAY: &str = "Device stopped: stray, block 1, thread 37
    ...stop reason = out of bounds in kernel `stray` at stuck.cu:16: ... writes 8 bytes at global address 0x1f40 ...
    (lldb) bt
    * frame #0: ...`store(values=0x0000000010000000, at=1000, value=18.5) at stuck.cu:16:...
    frame #1: ...`stray(values=0x0000000010000000) at stuck.cu:25:...
    (lldb) up
    (lldb) p mine + values[2]
    (double) 19.5
    (lldb) p tile[3] + flag + threadIdx.x
    (unsigned int) 149
    (lldb) gpu read shared 8 1 i32
    shared 0x8: 102
    (lldb) gpu lanes
    0-31 at a barrier stuck.cu:26
    * 32-39 active stuck.cu:16
    40-63 diverged stuck.cu:26
    (lldb) gpu focus thread 3
    (lldb) p mine
    (double) 1.5
    (lldb) continue
    ...stop reason = a core file can neither run nor change";

fn sample() -> Vec<u8> {
    fs::read(repository("tests/session/samples/version-1.core")).unwrap()
}

#[test]
fn a_cuda_programs_core_file_opens_elsewhere_once_the_program_is_gone() {
    let (project, elsewhere) = (Project::programs(&[]), Project::copy_of("examples/hello"));
    project.lanewise("cuda -g -G stuck.cu").exits(0);
    let mut program = project.command(LANEWISE);
    program.args(["run", "--threads", "1", "a.out", "--", "fault"]).env("LANEWISE_CORE", "a core");
    let said = run(&mut program).exits(3).stderr;
    assert!(said.contains(&format!("wrote the core file {}", project.path("a core").display())));
    fs::copy(project.path("a core"), elsewhere.path("moved")).unwrap();
    drop(project);
    for lldb in releases(Lldb::V23) {
        elsewhere.check_session(lldb, "--core moved", STRAY);
    }
}

/// The sample never changes: every later release must open it.
#[test]
fn a_file_of_version_1_opens() {
    let project = Project::programs(&[]);
    fs::write(project.path("old"), sample()).unwrap();
    project.check_session(Lldb::V22, "--core old", STRAY);
    let mut step = project.debugger(Lldb::V22, "--core old");
    let refused = run(step.args(["-b", "-o", "gpu focus thread 33", "-o", "next"]));
    assert!(
        refused.stderr.contains("a core file can neither run nor change"),
        "{}",
        refused.stderr
    );
}

#[test]
fn a_32_bit_kernel_writes_one_whole_or_not_at_all() {
    let project = Project::programs(&["kernels.cu", "launcher.c"]);
    let fault = |core: &str| {
        let mut program = project.command("./launcher");
        let finished = run(program.args(["overflow", "32"]).env("LANEWISE_CORE", core)).exits(0);
        assert!(finished.stdout.contains("status 4"), "the program still hears of its fault");
        finished.stderr
    };
    let source = fs::read(project.path("launcher.c")).unwrap();
    assert!(fault("launcher.c").contains("something that is not a core file has that name"));
    assert_eq!(fs::read(project.path("launcher.c")).unwrap(), source);
    assert!(fault("absent/core").contains("cannot write the core file"));

    // An earlier core file outlasts a write that fails part of the way, and then gives way to a good one.
    fs::write(project.path("core"), sample()).unwrap();
    let files = || fs::read_dir(project.path("")).unwrap().count();
    let (before, script) = (files(), "trap '' XFSZ; ulimit -f 2; exec ./launcher overflow 32");
    let limited = run(project.command("sh").args(["-c", script]).env("LANEWISE_CORE", "core"));
    assert!(limited.stderr.contains("File too large"), "{limited:?}");
    assert_eq!((fs::read(project.path("core")).unwrap(), files()), (sample(), before));

    let mut lone = project.command(LANEWISE);
    lone.args("run kernels.elf --kernel overflow --block 2 --arg out:values:516".split(' '));
    run(lone.env("LANEWISE_CORE", "core")).exits(1);
    for lldb in releases(Lldb::V24) {
        project.check_session(
            lldb,
            "--core core",
            "Device stopped: overflow, block 0, thread 1
            -> 22 values[128 + threadIdx.x] = 1;
            (lldb) p values + threadIdx.x
            (int *) 0x10000004",
        );
    }
}

#[test]
fn a_bad_file_is_refused_before_lldb_starts() {
    let (project, good) = (Project::programs(&[]), sample());
    let changed = |at: usize| [&good[..at], &[good[at] ^ 3], &good[at + 1..]].concat();
    for (contents, reason) in [
        (b"\x7fELF".to_vec(), "it is not a Lanewise core file"),
        (changed(16), "it has version 2, and this lanewise reads only up to 1"),
        (good[..18].to_vec(), "it is damaged: it is cut short"),
        (good[..good.len() - 1].to_vec(), "it is damaged: it is cut short"),
        (changed(good.len() / 2), "it is damaged"),
        (changed(good.len() - 6), "checksum"),
        ([&good[..], b"\n"].concat(), "it is damaged: something follows its end"),
    ] {
        fs::write(project.path("bad"), contents).unwrap();
        let finished = project.lanewise("debug --core bad").exits(2);
        assert!(finished.stderr.contains(reason) && finished.stdout.is_empty(), "{finished:?}");
    }
    project.assert_tidy();
}
