//! `lldb-server`'s flags, and plugin files.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

use lanewise_testkit::run;
use rstest::rstest;

use crate::client::{Client, parse};
use crate::support::{FIXED_HOST, LANEWISE, Spawned, capped, serve};

fn start(arguments: &[&str], configure: impl FnOnce(&mut Command) -> &mut Command) -> Spawned {
    let mut command = Command::new(LANEWISE);
    command.arg("gdbserver").args(arguments).arg("--").arg(&*FIXED_HOST).arg("count");
    Spawned(configure(command.stderr(Stdio::null())).spawn().unwrap())
}

fn finish(mut server: Spawned, socket: impl Into<OwnedFd>) {
    assert_eq!(Client::new(socket.into().into()).greet().ask("c"), "W09");
    assert!(server.0.wait().unwrap().success());
}

fn dial(announcement: &str) -> TcpStream {
    TcpStream::connect(("127.0.0.1", announcement.strip_suffix('\0').unwrap().parse().unwrap()))
        .unwrap()
}

#[test]
fn the_port_goes_to_a_pipe() {
    let mut server =
        start(&[":0", "--pipe", "1", "--setsid", "--native-regs"], |it| it.stdout(Stdio::piped()));
    let mut port = String::new();
    server.0.stdout.take().unwrap().read_to_string(&mut port).unwrap();
    finish(server, dial(&port));
}

#[test]
fn the_port_goes_to_a_named_pipe_and_packets_to_a_log() {
    let folder = tempfile::tempdir().unwrap();
    nix::unistd::mkfifo(&folder.path().join("port"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let flags = [
        "localhost:0",
        "--named-pipe",
        "port",
        "--log-file",
        "log",
        "--log-channels",
        "gdb-remote packets",
    ];
    let server = start(&flags, |it| it.current_dir(&folder));
    finish(server, dial(&fs::read_to_string(folder.path().join("port")).unwrap()));
    assert!(fs::read_to_string(folder.path().join("log")).unwrap().contains("sent W09"));
}

#[test]
fn the_server_can_dial_the_client() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server =
        start(&[&listener.local_addr().unwrap().to_string(), "--reverse-connect"], |it| it);
    finish(server, listener.accept().unwrap().0);
}

#[test]
fn a_unix_socket_is_announced_and_removed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a socket");
    let mut server = start(&[path.to_str().unwrap()], |it| it.stderr(Stdio::piped()));
    let line = BufReader::new(server.0.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(line, format!("Listening at unix-connect://{}", path.display()));
    finish(server, UnixStream::connect(&path).unwrap());
    assert!(!path.exists());
}

#[rstest]
#[case(&[":0", "--", "/no/such/program"], "cannot launch /no/such/program")]
#[case(&["host:port"], "`port` is no port")]
#[case(&["--fd=77"], "descriptor 77 is not open")]
#[case(&[":0", "--attach", "1073741824"], "no such process")]
#[case(&[":0", "--plugin", "/dev/zero"], "/dev/zero: the file is over the limit")]
#[case(&[":0", "--plugin", "/no/such.yaml"], "/no/such.yaml: No such file")]
fn bad_arguments_exit_with_2(#[case] arguments: &[&str], #[case] cause: &str) {
    let stderr = run(Command::new(LANEWISE).arg("gdbserver").args(arguments)).exits(2).stderr;
    assert!(stderr.contains(cause), "{stderr}");
}

const PLUGIN: &str = "name: näme\nhook: start\ntriple: riscv32\ncommand: ['false', '{socket}']";

#[rstest]
#[case(format!("{PLUGIN}\nhok: x"), "`hok`")]
#[case(format!("version: 2\nnew: key\n{PLUGIN}"), "version 2")]
#[case(PLUGIN.replace("{socket}", "{program}"), "`program`")]
#[case(format!("{PLUGIN}\nprogram: absent.elf"), "absent.elf")]
#[case(PLUGIN.replace("start", "''"), "`hook` is empty")]
#[case(PLUGIN.replace("{socket}", "{socket}{port}"), "not both")]
#[case(PLUGIN.replace("{socket}", "{host_socket}"), "need each other")]
#[case(format!("{PLUGIN}\ntimeout: 0"), "from 1 to 3600 seconds")]
#[case("name: a\nplugin: []", "`plugin` is empty")]
#[case("name: a\nplugin: [b]\nhook: c", "unknown field `hook`")]
#[case(format!("{PLUGIN}\n#{}", "é".repeat(8 << 10)), "limit of 16384 bytes")]
#[case(format!("command: {}", "[".repeat(16_000)), "expected a string")]
#[case(format!("hook: &a {}\ncommand: [{}]", "a".repeat(8000), "*a,".repeat(2700)), "`name`")]
fn a_bad_plugin_file_is_named_with_its_cause(#[case] text: String, #[case] cause: &str) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("plugin.yaml"), text).unwrap();
    let arguments = ["gdbserver", ":0", "--plugin", "plugin.yaml"];
    let stderr = run(capped().args(arguments).current_dir(&folder)).exits(2).stderr;
    assert!(stderr.contains("plugin.yaml:") && stderr.contains(cause), "{stderr}");
}

#[test]
fn a_plugin_file_may_have_a_bom_and_crlf_and_its_stub_may_fail() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("\u{feff}# A comment\n\n{PLUGIN}").replace('\n', "\r\n")).unwrap();
    let arguments =
        ["--plugin", file.path().to_str().unwrap(), "--", FIXED_HOST.to_str().unwrap(), "count"];
    let (_server, client) = serve(Command::new(LANEWISE).stderr(Stdio::null()), &arguments);
    let mut client = client.greet();
    let actions = parse(&client.ask("jAcceleratorPluginInitialize"));
    let hook = &actions.as_array().unwrap().last().unwrap()["breakpoints"][0];
    assert_eq!(hook["by_name"]["function_name"], "start");
    let reply = client.hit("jAcceleratorPlugin", "näme", hook, serde_json::json!([]));
    assert!(crate::host::error_text(&reply).contains("ended before it listened"));
    assert_eq!(client.ask("c"), "W09");
}
