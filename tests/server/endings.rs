//! Whoever dies, and whenever, nothing hangs and nothing is left behind.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rstest::rstest;
use serde_json::json;

use crate::client::{Client, key, parse};
use crate::host::error_text;
use crate::support::{FIXED_HOST, LANEWISE, QEMU_EXAMPLE, Spawned, eventually, serve, symbol};

fn is_gone(process: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{process}/status"))
        .map_or(true, |it| it.contains("zombie"))
}

fn children(process: u32) -> Vec<String> {
    let ids = std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .map(|it| it.file_name().into_string().unwrap());
    let is_child = |id: &String| {
        let status = std::fs::read_to_string(format!("/proc/{id}/status"));
        status.is_ok_and(|it| it.contains(&format!("PPid:\t{process}\n")))
    };
    ids.filter(is_child).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Phase {
    Launched,
    DeviceOffered,
    DeviceStopped,
    BothRunning,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Victim {
    Client,
    Host,
    Server(Signal),
}

#[rstest]
fn a_death_leaves_nothing_behind(
    #[values(Phase::Launched, Phase::DeviceOffered, Phase::DeviceStopped, Phase::BothRunning)]
    phase: Phase,
    #[values(
        Victim::Client,
        Victim::Host,
        Victim::Server(Signal::SIGTERM),
        Victim::Server(Signal::SIGKILL)
    )]
    victim: Victim,
) {
    let scratch = tempfile::tempdir().unwrap();
    let mut command = Command::new(LANEWISE);
    command.env("TMPDIR", scratch.path()).env("LANEWISE_PLUGINS", QEMU_EXAMPLE.join("plugin.yaml"));
    let (mut server, host) =
        serve(&mut command, &["--", FIXED_HOST.to_str().unwrap(), "coprocessor"]);
    let (mut host, mut device) = (host.greet(), None);
    let program = i32::from_str_radix(key(&host.ask("qProcessInfo"), "pid"), 16).unwrap();
    if phase >= Phase::DeviceOffered {
        host.ask("jAcceleratorPluginInitialize");
        let hook = json!({"identifier": 1, "symbol_names": []});
        let reply = parse(&host.hit("jAcceleratorPlugin", "qemu", &hook, json!([])));
        device = (phase >= Phase::DeviceStopped).then(|| Client::dial(&reply["actions"]));
    }
    if let (Phase::BothRunning, Some(device)) = (phase, &mut device) {
        for client in [&mut host, device] {
            client.send("c");
            assert!(error_text(&client.ask("g")).contains("running"));
        }
    }
    let started = children(server.0.id());
    assert_eq!(started.len(), if phase == Phase::Launched { 1 } else { 2 });

    match victim {
        Victim::Client => drop((host, device)),
        Victim::Server(signal) => kill(Pid::from_raw(server.0.id() as i32), signal).unwrap(),
        Victim::Host => {
            kill(Pid::from_raw(program), Signal::SIGKILL).unwrap();
            for mut client in [Some(host), device].into_iter().flatten() {
                if phase != Phase::BothRunning {
                    client.send("c");
                }
                assert_eq!(client.receive(), "X09");
            }
        }
    }
    eventually(|| server.0.try_wait().unwrap());
    eventually(|| started.iter().all(|process| is_gone(process)).then_some(()));
    // A killed server cannot remove a socket that is still waiting for its debugger.
    if (phase, victim) != (Phase::DeviceOffered, Victim::Server(Signal::SIGKILL)) {
        assert_eq!(std::fs::read_dir(scratch.path()).unwrap().count(), 0);
    }
}

fn spin(program: &Path) -> Spawned {
    let mut program =
        Spawned(Command::new(program).arg("spin").stdout(Stdio::piped()).spawn().unwrap());
    BufReader::new(program.0.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    program
}

#[rstest]
fn an_attached_program_is_left_running_with_its_code_restored(
    #[values(false, true)] running: bool,
) {
    let mut program = spin(&FIXED_HOST);
    let id = program.0.id().to_string();
    let (mut server, client) = serve(&mut Command::new(LANEWISE), &["--attach", &id]);
    let mut client = client.greet();
    assert_eq!(key(&client.ask("?"), "threads").split(',').count(), 3);
    let [mark, go] = ["mark", "go"].map(|name| symbol(&FIXED_HOST, name));
    assert_eq!(client.ask(&format!("Z0,{mark:x},1")), "OK");
    assert_eq!(client.ask(&format!("Z1,{:x},1", mark + 1)), "OK");
    if running {
        client.send("c");
    }
    drop(client);
    assert!(server.0.wait().unwrap().success());

    let (_server, client) = serve(&mut Command::new(LANEWISE), &["--attach", &id]);
    let mut client = client.greet();
    assert_eq!(client.ask(&format!("M{go:x},1:01")), "OK");
    assert_eq!(client.ask("D"), "OK");
    assert_eq!(program.0.wait().unwrap().code(), Some(5));
}

#[test]
fn a_refused_attach_says_why() {
    let program = spin(&FIXED_HOST);
    let (first, client) =
        serve(&mut Command::new(LANEWISE), &["--attach", &program.0.id().to_string()]);
    let _client = client.greet();
    let (second, client) = serve(&mut Command::new(LANEWISE), &[]);
    let mut client = client.greet();
    for (process, cause) in [
        (program.0.id(), format!("process {} is already tracing it", first.0.id())),
        (second.0.id(), "it is the server itself".into()),
        (1 << 30, "there is no such process".into()),
    ] {
        let text = error_text(&client.ask(&format!("vAttach;{process:x}")));
        assert_eq!(text, format!("cannot attach to process {process}: {cause}"));
    }
}
