//! LLDB on a terminal, where the prompt can be lost and Ctrl-C is a signal.

use lanewise_testkit::Lldb;
use rstest::rstest;

use crate::support::{LANEWISE, Project};
use crate::terminal::Terminal;

const PLAIN: [&str; 3] = ["--no-use-colors", "-O", "settings set auto-confirm true"];

#[rstest]
fn ctrl_c_stops_host_and_device(#[values(Lldb::V22, Lldb::V23, Lldb::V24)] lldb: Lldb) {
    let project = Project::programs(&["kernels.cu", "launcher.c"]);
    let mut terminal = Terminal::start(project.debugger(lldb, "./launcher").args(PLAIN));
    terminal.shows("Current executable set");
    terminal.command("gpu break launch").command("run forever 32").shows("launch of forever");
    terminal.command("continue").shows("hello from a kernel that never ends").press("\x03");
    terminal.shows("Device stopped: forever");
    terminal.command("target list").shows("state=stopped").shows("state=stopped");
    terminal.command("b kernels.cu:18").command("continue").shows("stop reason = breakpoint 1.1");
    terminal.command("target select 0").command("bt").shows("launcher`main");
    terminal.command("run count 32").shows("launch of count");
    terminal.command("continue").shows("status 0, value 64").shows("exited with status = 0");
    terminal.command("quit");
    terminal.exits(0);
    project.assert_tidy();
}

#[test]
fn typed_lines_reach_the_program() {
    let project = Project::programs(&["asker.c"]);
    let mut terminal = Terminal::start(project.debugger(Lldb::V23, "./asker").args(PLAIN));
    terminal.shows("Current executable set");
    terminal.command("run").shows("How many?").press("21\n").shows("Twice that is 42");
    terminal.command("quit");
    terminal.exits(0);
}

/// No script is involved: LLDB itself speaks the accelerator packets and makes the second target.
#[test]
fn stock_lldb_23_debugs_host_and_kernel() {
    let project = Project::hello();
    let mut lldb = project.command(Lldb::V23.client());
    lldb.env("LLDB_DEBUGSERVER_PATH", LANEWISE).args(["--no-lldbinit", "./app"]).args(PLAIN);
    let mut terminal = Terminal::start(&lldb);
    terminal.shows("Current executable set").shows("(lldb) ");
    // Stops are printed by another thread, before or after the prompt. Until the prompt, the host gets what is typed.
    let mut ask = |line: &str, answers: &[&str]| {
        terminal.press(line).press("\n").shows(line);
        terminal.shows_in_any_order(&[answers, &["(lldb) "]].concat());
    };
    ask("run", &["name = 'idle'", "(app) stopped"]);
    ask("target list", &["target #0", "x86_64", "target #1", "riscv32"]);
    ask("b saxpy.cu:2", &["Breakpoint 1"]);
    ask("continue", &["resuming"]);
    ask("target select 0", &["* target #0"]);
    ask("continue", &["stopped with its device", "Target 1: (saxpy.elf) stopped"]);
    ask("target select 1", &["* target #1"]);
    ask("thread info", &["saxpy.cu:2", "stop reason = breakpoint 1.1"]);
    ask("thread select 5", &["* thread #5"]);
    ask("p x + 100", &["(float) 103"]);
    ask("thread select 9", &["* thread #9"]);
    ask("p x + 100", &["(float) 107"]);
    ask("bt", &["saxpy.elf`scaled(a=2, x=7)", "frame #1: 0x", "saxpy.elf`saxpy(n=100, a=2"]);
    ask("breakpoint delete 1", &["1 breakpoints deleted"]);
    ask("finish", &["stop reason = step out", "saxpy.cu:8"]);
    ask("next", &["stop reason = step over", "saxpy.cu:9"]);
    ask("p product", &["(float) 14"]);
    ask("target select 0", &["* target #0"]);
    ask("bt", &["app`main at app.c:23"]);
    ask("target select 1", &["* target #1"]);
    ask("continue", &["resuming"]);
    ask("target select 0", &["* target #0"]);
    ask("continue", &["y[0] = 1, y[99] = 199", "exited with status = 0", "exited with status = 0"]);
    terminal.press("quit\n");
    terminal.exits(0);
    project.assert_tidy();
}
