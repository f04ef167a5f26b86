//! What the server does for every plugin, seen through the public API and the wire.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};
use std::thread::JoinHandle;

use lanewise_protocol::frame::INTERRUPT;
use lanewise_server::{Connection, Dialect, serve_device};
use lanewise_testkit::{Finished, run};
use rstest::rstest;
use serde_json::{Value, json};

use crate::client::{Client, key, parse, socket_path};
use crate::fake::{self, CONNECT, FAIL, Fake, PANIC};
use crate::host::error_text;
use crate::support::{FIXED_HOST, symbol};

struct Session {
    server: JoinHandle<()>,
    host: Client,
    dialect: Dialect,
    first_actions: Value,
    events: Receiver<&'static str>,
}

impl Session {
    /// The host waits until its `go` is set, and then exits.
    fn start(dialect: Dialect) -> Self {
        let (sender, events) = channel();
        let (server, mut host) = fake::session(dialect, "coprocessor", sender);
        let first_actions = parse(&host.ask(&format!("{}Initialize", dialect.packet_prefix())));
        Self { server, host, dialect, first_actions, events }
    }

    fn hit(&mut self, plugin: &str, hook: u32) -> String {
        let hook = json!({"identifier": hook, "symbol_names": ["high"]});
        self.host.hit(
            self.dialect.packet_prefix(),
            plugin,
            &hook,
            json!([{"name": "high", "value": -2}]),
        )
    }

    fn connect(&mut self, plugin: &str) -> Client {
        Client::dial(&parse(&self.hit(plugin, CONNECT))["actions"])
    }

    fn let_the_host_finish(&mut self) {
        assert_eq!(self.host.ask(&format!("M{:x},1:01", symbol(&FIXED_HOST, "go"))), "OK");
    }
}

fn monitor(device: &mut Client, command: &str) -> String {
    device.ask(&format!("qRcmd,{}", hex::encode(command)))
}

fn dial_as_nobody(socket: &Path) -> Finished {
    const NOBODY: u32 = 65534;
    let script = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])";
    let mut python = Command::new("/usr/bin/python3");
    run(python.args(["-I", "-c", script]).arg(socket).uid(NOBODY).gid(NOBODY).current_dir("/"))
}

fn set_running(client: &mut Client) {
    client.send("c");
    assert!(error_text(&client.ask("g")).contains("running"));
}

#[rstest]
#[case(Dialect::Upstream, "by_name", "by_address")]
#[case(Dialect::Fork, "name_info", "addr_info")]
fn each_dialect_has_its_spelling(
    #[case] dialect: Dialect,
    #[case] by_name: &str,
    #[case] by_address: &str,
) {
    let mut session = Session::start(dialect);
    assert_eq!(Dialect::announced_in(&session.host.ask("qSupported")), Some(dialect));
    let expected = json!([
        {"identifier": 1, by_name: {"function_name": "start"}, "symbol_names": ["high"]},
        {"identifier": 2, by_name: {"function_name": "f", "shlib": "libf.so"}, "symbol_names": []},
        {"identifier": 3, by_address: {"load_address": 1_u64 << 63}, "symbol_names": []},
    ]);
    assert_eq!(session.first_actions[1]["breakpoints"], expected);
    let is_fork = dialect == Dialect::Fork;
    assert_eq!(session.first_actions[1]["resume_gpu_process"].is_boolean(), is_fork);
    let other = if is_fork { "jAcceleratorPluginInitialize" } else { "jGPUPluginInitialize" };
    assert_eq!(session.host.ask(other), "");

    let mut device = session.connect("b");
    assert_eq!(key(&device.ask("?"), "thread-pcs"), "fffffffffffffffe,fffffffffffffffe");
    assert_eq!(device.ask("qThreadStopInfo2").contains("lane:1;simd:7;inactive:1;"), is_fork);
    let name_key = if is_fork { "gpu_plugin_name" } else { "accelerator_plugin_name" };
    assert_eq!(parse(&device.ask("jLLDBSettings"))[name_key], "b");
}

#[test]
fn action_identifiers_are_fresh_and_a_second_initialize_sets_nothing() {
    let mut session = Session::start(Dialect::Upstream);
    let hit = parse(&session.hit("a", CONNECT));
    let again = parse(&session.host.ask("jAcceleratorPluginInitialize"));
    let identifiers =
        [&session.first_actions[0], &hit["actions"], &again[0]].map(|it| it["identifier"].as_u64());
    assert!(identifiers.is_sorted_by(|a, b| Some(0) < *a && a < b), "{identifiers:?}");
    assert_eq!(again[0]["breakpoints"], json!([]));
    assert!(error_text(&session.hit("c", CONNECT)).contains("no plugin named"));
    assert!(error_text(&session.hit("a", 9)).contains("no hook 9"));
}

#[test]
fn the_devices_socket_is_private_and_takes_one_connection() {
    let mut session = Session::start(Dialect::Upstream);
    let actions = &parse(&session.hit("a", CONNECT))["actions"];
    let socket = Path::new(socket_path(actions));
    for path in [socket, socket.parent().unwrap()] {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o077,
            0,
            "others may use {path:?}"
        );
    }
    // Only root can become another user. An open socket shows that nothing but the modes keeps that user out.
    if nix::unistd::geteuid().is_root() {
        assert!(dial_as_nobody(socket).exits(1).stderr.contains("Permission denied"));
        let open = tempfile::Builder::new().make(|path| UnixListener::bind(path)).unwrap();
        std::fs::set_permissions(open.path(), Permissions::from_mode(0o666)).unwrap();
        dial_as_nobody(open.path()).exits(0);
    }
    let _device = Client::dial(actions);
    assert!(!socket.parent().unwrap().exists());
}

#[test]
fn a_devices_stop_stops_the_host_with_a_signal_that_is_never_delivered() {
    let mut session = Session::start(Dialect::Upstream);
    let mut device = session.connect("a");
    for _ in 0..50 {
        session.host.send("c");
        assert_eq!(key(&device.ask("s"), "reason"), "trace");
        // Had the host not stopped first, this would be refused.
        session.host.send("qEcho:stopped");
        let stop = session.host.receive();
        assert!(stop.starts_with("T13"), "{stop}");
        assert_eq!((key(&stop, "reason"), key(&stop, "sync-plugin")), ("target sync", "61"));
        assert_eq!(session.host.receive(), "qEcho:stopped");
    }
    session.let_the_host_finish();
    assert_eq!(session.host.ask("C13"), "W00");
}

#[test]
fn libraries_are_reported_both_ways_without_stopping_the_host() {
    let mut session = Session::start(Dialect::Upstream);
    let mut device = session.connect("a");
    set_running(&mut session.host);
    let query = |client: &mut Client, full| {
        let body = json!({"plugin_name": "a", "full": full});
        let reply = parse(&client.ask_with("jAcceleratorPluginGetDynamicLoaderLibraryInfo", &body));
        let change =
            |it: &Value| format!("{} {} {}", it["pathname"], it["load"], it["load_address"]);
        reply["library_infos"].as_array().unwrap().iter().map(change).collect::<Vec<_>>().join(", ")
    };
    monitor(&mut device, "load x&y z");
    let stop = device.ask("c");
    assert!(stop.starts_with("T00") && stop.contains("library:;") && stop.contains("reason:dyld;"));
    let list = device.ask("qXfer:libraries:read::0,1000");
    assert!(list.contains(r#"<library name="x&amp;y"><section address="0x1100"/>"#), "{list}");
    assert_eq!(query(&mut device, true), r#""x&y" true 256, "z" true 256"#);
    monitor(&mut device, "load z w");
    device.ask("c");
    assert_eq!(query(&mut device, false), r#""x&y" false 256, "w" true 256"#);
    assert_eq!(query(&mut device, false), "");
    session.host.write(&[INTERRUPT]);
    assert_eq!(key(&session.host.receive(), "reason"), "signal");
    assert_eq!(query(&mut session.host, true), r#""z" true 256, "w" true 256"#);
}

#[test]
fn a_bare_device_has_spaces_a_monitor_and_any_number_of_threads() {
    let (ours, theirs) = UnixStream::pair().unwrap();
    let server = std::thread::spawn(|| {
        let device = Box::new(Fake::new(None, channel().0));
        serve_device(device, Dialect::Upstream, Connection::socket(theirs).unwrap()).unwrap()
    });
    let mut device = Client::new(ours).greet();
    let spaces = json!([{"name": "own", "space_id": 26, "is_thread_specific": true}]);
    assert_eq!(parse(&device.ask("jAddressSpacesInfo")), spaces);
    assert_eq!(device.ask("M0,1:ee;address_space:1a;thread:2;"), "OK");
    assert_eq!(device.ask("m0,4;address_space:1a;thread:2;"), "1a02ee");
    assert!(error_text(&device.ask("m0,4;address_space:1a;")).contains("needs a thread"));
    for absent in ["Z0,0,4", "Z2,0,4", "bs", "vRun;61", "_M10,rw", "jAcceleratorPluginInitialize"] {
        assert_eq!(device.ask(absent), "", "{absent}");
    }
    assert!(monitor(&mut device, "threads many").starts_with('E'));
    assert_eq!(monitor(&mut device, "threads 20000"), "OK");
    assert_eq!(device.output, "invalid digit found in string\ndone\n");
    assert_eq!(parse(&device.ask("jThreadsInfo"))[19_999]["tid"], 20_000);
    assert_eq!(key(&device.ask("?"), "hexname"), hex::encode("lane;"));
    drop(device);
    server.join().unwrap();
}

#[test]
fn devices_end_with_their_host() {
    let mut session = Session::start(Dialect::Upstream);
    let (mut running, mut stopped) = (session.connect("a"), session.connect("b"));
    set_running(&mut running);
    session.let_the_host_finish();
    assert_eq!(session.host.ask("c"), "W00");
    assert_eq!(running.receive(), "W00");
    assert_eq!(stopped.ask("qEcho:unasked"), "qEcho:unasked");
    assert_eq!(stopped.ask("s"), "W00");
    drop((session.host, running, stopped));
    session.server.join().unwrap();
    assert_eq!(session.events.iter().collect::<Vec<_>>(), ["killed", "killed"]);
}

#[rstest]
fn a_device_without_a_debugger_runs_until_the_program_exits(
    #[values("ignored", "D", "dropped", "host D")] how: &str,
) {
    let mut session = Session::start(Dialect::Upstream);
    let actions = &parse(&session.hit("a", CONNECT))["actions"];
    session.let_the_host_finish();
    match how {
        "D" => assert_eq!(Client::dial(actions).ask("D"), "OK"),
        "dropped" => drop(Client::dial(actions)),
        _ => {}
    }
    if matches!(how, "D" | "dropped") {
        assert_eq!(session.events.recv(), Ok("detached"));
    }
    let (request, reply) = if how == "host D" { ("D", "OK") } else { ("c", "W00") };
    assert_eq!(session.host.ask(request), reply);
    drop(session.host);
    session.server.join().unwrap();
    assert_eq!(session.events.iter().last(), Some("killed"));
}

#[rstest]
fn a_failing_plugin_ends_its_own_device_and_nothing_else(
    #[values("hook panics", "hook fails", "read panics", "advance fails")] fault: &str,
) {
    let mut session = Session::start(Dialect::Upstream);
    let (mut device, mut other) = (session.connect("a"), session.connect("b"));
    let complaint = match fault {
        "hook panics" => error_text(&session.hit("a", PANIC)),
        "hook fails" => error_text(&session.hit("a", FAIL)),
        "read panics" => error_text(&device.ask("m0,1")),
        _ => {
            monitor(&mut device, "fail on purpose");
            let exit = device.ask("c");
            String::from_utf8(hex::decode(key(&exit, "description")).unwrap()).unwrap()
        }
    };
    assert!(complaint.contains("on purpose"), "{complaint}");
    assert!(device.ask("c").starts_with("X06"));
    assert_eq!(key(&other.ask("s"), "reason"), "trace");
    session.let_the_host_finish();
    assert_eq!(session.host.ask("c"), "W00");
}
