//! `lanewise debug --attach`, on programs that were started with no debugger.

use std::process::Command;

use lanewise_testkit::{Lldb, run};

use crate::support::{LANEWISE, Project, assert_shows, releases, typed};
use crate::terminal::Terminal;

/// Unlike `check_session`, it leaves the running program its temporary files.
#[track_caller]
fn attach(project: &Project, lldb: Lldb, process: impl ToString, session: &str) {
    let session = &session.replace("PID", &process.to_string());
    let mut debugger = project.debugger(lldb, &format!("--attach {}", process.to_string()));
    let commands = typed(session, "(lldb) ").flat_map(|command| ["-o", command]);
    let finished = run(debugger.arg("--batch").args(commands)).exits(0);
    assert_shows(&finished.stdout, session);
    assert_eq!(finished.stderr, "");
}

fn start(command: &Command, sign_of_life: &str) -> Terminal {
    let mut program = Terminal::start(command);
    program.shows(sign_of_life);
    program
}

/// Each of its two blocks spins on a host thread of its own.
#[test]
fn a_spinning_cuda_kernel_is_found_freed_and_let_go() {
    let project = Project::programs(&[]);
    project.lanewise("cuda -g -G stuck.cu").exits(0);
    for lldb in releases(Lldb::V22) {
        let mut command = project.command(LANEWISE);
        let mut program = start(command.args(["run", "--threads", "2", "a.out"]), "waits");
        let children = format!("/proc/{0}/task/{0}/children", program.process_id());
        let process = std::fs::read_to_string(children).unwrap();
        attach(
            &project,
            lldb,
            process.trim(),
            "Device stopped: wait_for_flag, block ..., thread 33
            -> 11 while (flag == 0) {}
            (lldb) gpu focus block 1 thread 34
            (lldb) p mine
            (int) 44
            (lldb) gpu focus block 0
            (lldb) p mine
            (int) 33
            (lldb) gpu blocks
            2 of 2 blocks are resident.
            (lldb) gpu save-core 'hung.core'
            (lldb) target select 0
            (lldb) bt
            frame #... a.out`main(...) at stuck.cu:42:...
            (lldb) detach
            (lldb) attach PID
            (lldb) p flag = 2
            (lldb) b stuck.cu:12
            (lldb) continue
            Device stopped: wait_for_flag, block ..., threads 33-34
            (lldb) continue
            Device stopped: wait_for_flag, block ..., threads 33-34
            (lldb) quit",
        );
        program.shows("no error, sum 308");
        program.exits(0);
        project.check_session(
            lldb,
            "--core hung.core",
            "Device stopped: wait_for_flag, block 0, thread 33
            (lldb) gpu focus block 1
            (lldb) p mine + flag
            (int) 43",
        );
    }
}

/// With no lane 32, nothing sets the flag.
#[test]
fn so_is_one_on_the_32_bit_device_whose_file_has_gone() {
    for lldb in releases(Lldb::V23) {
        let project = Project::programs(&["kernels.cu", "launcher.c"]);
        let mut program = start(project.command("./launcher").args(["spin", "32"]), "launched");
        std::fs::remove_file(project.path("kernels.elf")).unwrap();
        let attach = format!("--attach {}", program.process_id());
        let mut debugger = Terminal::start(&project.debugger(lldb, &attach));
        debugger.shows("Device stopped: spin").shows("while (*flag == 0) {}");
        debugger.command("stepi").command("reverse-stepi").shows("stepped back");
        debugger.command("gpu write global 0 i32 5").command("detach").shows("detached");
        // It ends while the debugger is still open.
        program.shows("status 0, value 5");
        program.exits(0);
        debugger.command("quit");
        debugger.exits(0);
        project.assert_tidy();
    }
}

#[test]
fn a_device_that_starts_after_the_attach_joins() {
    let project = Project::programs(&["kernels.cu", "launcher.c"]);
    let script = "echo ready; until [ -e go ]; do sleep 0.1; done; exec ./launcher count 1";
    let program = start(project.command("sh").args(["-c", script]), "ready");
    attach(
        &project,
        Lldb::V22,
        program.process_id(),
        "Attached to process ... It has no device to attach to, ...
        (lldb) b kernels.cu:34
        (lldb) platform shell touch go
        (lldb) continue
        Device stopped: count, block 0, thread 0
        (lldb) kill
        Process ... exited with status = 9 ...",
    );
}

#[test]
fn an_attach_that_fails_says_why() {
    // Linux gives no process an id this high.
    let project = Project::programs(&[]);
    let finished = run(project.debugger(Lldb::V22, "--attach 99999999").arg("-b")).exits(2);
    assert!(finished.stderr.contains("there is no such process"), "{finished:?}");
    project.assert_tidy();
}

/// It has to be two users, so `scripts/check-sessions` runs it.
#[test]
#[ignore = "needs root"]
fn another_user_cannot_attach() {
    let project = Project::programs(&["kernels.cu", "launcher.c"]);
    let program = start(project.command("./launcher").args(["spin", "32"]), "launched");
    let sockets = std::fs::read_to_string("/proc/net/unix").unwrap();
    let start = format!("lanewise-device/{}/", program.process_id());
    let name = sockets.lines().find_map(|line| Some(&line[line.find(&start)?..])).unwrap();
    let ask_as = |user: u32| {
        let script = format!(
            "import os, socket; os.setuid({user}); device = socket.socket(socket.AF_UNIX); \
             device.connect('\\0{name}'); device.send(b'$qC#b4'); print(device.recv(1))"
        );
        run(project.command("python3").args(["-c", &script]))
    };
    let refusal = ask_as(65534).exits(1).stderr;
    assert!(
        refusal.contains("ConnectionResetError") || refusal.contains("BrokenPipeError"),
        "{refusal}"
    );
    assert_eq!(ask_as(0).exits(0).stdout, "b'+'\n");
}
