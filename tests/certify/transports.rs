//! Each way in which a manifest can reach its server.

use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::process::Command;
use std::thread;

use lanewise_testkit::{Lldb, run};
use rstest::rstest;

use crate::support::{LANEWISE, PASSES, Project, ROOT, SERVER, column, json};

#[rstest]
fn our_server_is_reached_by(
    #[values("127.0.0.1:{port}", "--fd={fd}", "{socket}", "-")] word: &str,
) {
    let server = format!(r#"server: ["{{lanewise}}", gdbserver, "{word}", "--", "{{program}}"]"#);
    assert_eq!(
        column(&Project::new(&server, &[("a", PASSES)]).certify_own(0), "status"),
        ["passed"]
    );
}

#[rstest]
#[case::lldb_server_on_a_descriptor(&format!(r#"[{:?}, gdbserver, "--fd={{fd}}", "--", "{{program}}"]"#, Lldb::V22.server()))]
#[case::gdbserver_on_standard_io(r#"[gdbserver, "-", "{program}"]"#)]
fn a_real_server_is_reached(#[case] command: &str) {
    let project = Project::new(&format!("server: {command}"), &[("a", PASSES)]);
    assert_eq!(column(&project.certify_own(0), "status"), ["passed"]);
}

#[test]
fn a_running_server_gets_one_connection_for_each_case() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let keys = format!("connect: {}", listener.local_addr().unwrap());
    let daemon = thread::spawn(move || {
        for client in listener.incoming().take(2) {
            let client = OwnedFd::from(client.unwrap());
            let mut server = Command::new(LANEWISE);
            server.args(["gdbserver", "-", "--", "/bin/true"]);
            server.stdin(client.try_clone().unwrap()).stdout(client).status().unwrap();
        }
    });
    let run = Project::new(&keys, &[("a", PASSES), ("b", PASSES)]).certify_own(0);
    assert_eq!(column(&run, "status"), ["passed", "passed"]);
    assert!(run["server_digest"].is_null());
    daemon.join().unwrap();
}

#[test]
fn a_bare_stub_is_the_device() {
    let server = format!(
        r#"["{{lanewise}}", run, "{ROOT}/scenarios/fixtures/kernels.elf", --kernel, walk, --grid, "1", --block, "32", --lldb, "{{port}}"]"#
    );
    let steps = "- do: break(symbol('first'))\n- do: resume()\n- check: on_device() and len(threads()) == 32";
    let project = Project::new(&format!("bare: true\nserver: {server}"), &[("a", steps)]);
    assert_eq!(column(&project.certify_own(0), "status"), ["passed"]);
}

#[rstest]
#[case("fork", "passed")]
#[case("upstream", "failed")]
fn the_environment_reaches_the_server(#[case] dialect: &str, #[case] status: &str) {
    let keys = format!("{SERVER}\nenv: {{LANEWISE_DIALECT: {dialect}}}");
    let project = Project::new(&keys, &[("a", "- check: dialect() == 'fork'")]);
    assert_eq!(column(&project.certify_own((status == "failed").into()), "status"), [status]);
}

#[test]
fn paths_start_at_the_manifest() {
    let project = Project::new(&SERVER.replace("{lanewise}", "bin/server"), &[("a", PASSES)]);
    std::fs::create_dir(project.path("bin")).unwrap();
    std::os::unix::fs::symlink(LANEWISE, project.path("bin/server")).unwrap();
    let arguments =
        format!("certify {} --only wire/own/a --format json", project.path("acme.yaml").display());
    let run = json(&Project::empty().lanewise(&arguments).exits(0));
    assert_eq!(column(&run, "status"), ["passed"]);
}

#[test]
fn a_server_that_dies_at_once_shows_what_it_said() {
    let server = "server: [sh, -c, 'echo no driver >&2; exit 3', '{port}']";
    let run = Project::new(server, &[("a", PASSES)]).certify_own(1);
    let case = &run["cases"][0];
    assert_eq!(
        case["findings"][0]["message"],
        "the server exited with status 3 before it listened"
    );
    assert!(case["server_output"].as_str().unwrap().starts_with("no driver\n"));
}

#[test]
fn a_server_with_a_fixed_port_serves_one_case_at_a_time() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let keys = format!("{}\nport: {port}", SERVER.replace("{port}", &port.to_string()));
    let project = Project::new(&keys, &[("a", PASSES), ("b", PASSES), ("c", PASSES)]);
    assert_eq!(column(&project.certify_own(0), "status"), ["passed"; 3]);
    let said = project.lanewise("certify acme.yaml --jobs 3").exits(2).stderr;
    assert!(said.contains("only one case can run at a time"), "{said}");

    let _stale = TcpListener::bind(("127.0.0.1", port)).unwrap();
    let said = project.lanewise("certify acme.yaml").exits(2).stderr;
    assert!(said.contains(&format!("cannot use port {port}")), "{said}");
}

#[test]
fn a_slow_start_has_its_own_timeout_and_shows_progress() {
    // The server starts only when a line of progress has been printed.
    let script = r#"read line < go; exec "$LANEWISE" gdbserver - -- "$0""#;
    let keys = format!("server: [sh, -c, '{script}', '{{program}}']\nstartup_timeout: 600");
    let project = Project::new(&keys, &[("a", PASSES)]);
    let script = r#"mkfifo go; "$0" certify acme.yaml --only ACME-01 --timeout 5 2>&1 |
        { read line; echo "$line"; echo > go; cat; }"#;
    let said = run(project.command("sh").args(["-c", script, LANEWISE])).exits(0).stdout;
    assert!(said.starts_with("0 of 1 cases have run") && said.contains("1 passed"), "{said}");

    let options = "certify acme.yaml --only ACME-01 --timeout 600 --startup-timeout 0.1";
    assert!(project.lanewise(options).exits(1).stdout.contains("did not answer in time"));
}
