//! The always-true clauses find nothing in what real clients and real servers say to each other.

use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use lanewise_conformance::rules::{Rule, Watcher};
use lanewise_conformance::transcript::{Relay, Transcript};
use lanewise_testkit::{HANG, Lldb, run, tool};
use rstest::rstest;

use crate::support::compile_app;

#[derive(Clone, Copy, Debug)]
enum Server {
    Lldb(Lldb),
    Gdb,
    Qemu,
}

impl Server {
    fn start(self, app: &Path) -> (Child, UnixStream) {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let theirs = || OwnedFd::from(theirs.try_clone().unwrap());
        let socket = app.with_extension("socket");
        let mut command = Command::new(match self {
            Self::Lldb(lldb) => lldb.server(),
            Self::Gdb => tool("gdbserver"),
            Self::Qemu => tool("qemu-x86_64"),
        });
        command.stdout(Stdio::null()).stderr(Stdio::null());
        match self {
            Self::Lldb(_) => command.args(["gdbserver", "--fd=0", "--"]).stdin(theirs()),
            Self::Gdb => command.arg("-").stdin(theirs()).stdout(theirs()),
            Self::Qemu => command.arg("-g").arg(&socket),
        };
        let child = command.arg(app).spawn().unwrap();
        (child, if let Self::Qemu = self { when_listening(&socket) } else { ours })
    }
}

fn when_listening(socket: &Path) -> UnixStream {
    let start = Instant::now();
    loop {
        match UnixStream::connect(socket) {
            Ok(stream) => return stream,
            Err(error) => assert!(start.elapsed() < HANG, "{error}"),
        }
        thread::sleep(Duration::from_millis(10));
    }
}

fn gdb(port: u16) -> Command {
    let connect = format!("target remote 127.0.0.1:{port}");
    let session = [
        "set remotetimeout 120",
        "set sysroot /",
        &connect,
        "break add",
        "continue",
        "info threads",
        "x/4x 0",
        "set var total=35",
        "stepi",
        "finish",
        "continue",
    ];
    let mut command = Command::new(tool("gdb"));
    command.args(["--batch", "--nx"]).args(session.iter().flat_map(|line| ["-ex", line]));
    command
}

fn lldb(port: u16) -> Command {
    let connect = format!("gdb-remote 127.0.0.1:{port}");
    let session = [
        "settings set plugin.process.gdb-remote.packet-timeout 120",
        &connect,
        "breakpoint set -n add",
        "continue",
        "thread list",
        "register read",
        "stepi",
        "continue",
    ];
    let mut command = Command::new(Lldb::V23.client());
    command.args(["--batch", "--no-lldbinit"]).args(session.iter().flat_map(|line| ["-o", line]));
    command
}

#[rstest]
#[case::gdb_and_gdbserver(gdb, Server::Gdb)]
#[case::gdb_and_qemu(gdb, Server::Qemu)]
#[case::lldb_and_gdbserver(lldb, Server::Gdb)]
#[case::lldb_and_lldb_server(lldb, Server::Lldb(Lldb::V22))]
fn no_clause_is_broken(#[case] client: fn(u16) -> Command, #[case] server: Server) {
    let folder = tempfile::tempdir().unwrap();
    let app = compile_app(folder.path());
    let (mut child, server) = server.start(&app);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    let relay = thread::spawn(move || {
        let mut events = Vec::new();
        let record = |event: lanewise_conformance::traffic::Event| {
            events.push(event.clone());
            vec![event]
        };
        Relay::new()
            .unwrap()
            .run(listener.accept().unwrap().0.into(), server.into(), record)
            .unwrap();
        events
    });
    let said = run(client(port).arg(app)).exits(0).stdout;
    let events = relay.join().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(said.contains("amount="), "{said}");

    let mut watcher = Watcher::default();
    let breaches: Vec<_> = events.iter().flat_map(|event| watcher.observe(event)).collect();
    assert_eq!(breaches, []);
    assert!(watcher.exercised().any(|clause| clause == Rule::Xml.clause()));

    // A watcher that had lost track of the session would have found nothing either.
    let text = Transcript::exact(&events).to_string();
    let spoilt = Transcript::parse(&text.replace("< W", "< V")).unwrap().events();
    let breaches = lanewise_conformance::rules::judge(&spoilt);
    assert_eq!(breaches.iter().map(|it| it.clause).collect::<Vec<_>>(), [Rule::StopReply.clause()]);
}
