//! Plugins that are programs: the protocol, and what happens to one that misbehaves.

use lanewise_testkit::Lldb;
use rstest::rstest;
use serde_json::{Value, json};

use crate::client::{Client, key, parse};
use crate::host::error_text;
use crate::plugged::{Plugged, lldb, shows};
use crate::support::{FIXED_HOST, QEMU_EXAMPLE, eventually, source, symbol};

/// A shell script that reads `initialize` into `$line`, and then goes on as given.
fn script(rest: &str) -> Value {
    json!({"name": "mine", "plugin": ["sh", "-c", format!("read -r line; {rest}")]})
}

fn says(message: Value) -> String {
    format!("printf '%s\\n' '{message}';")
}

/// Sends a request, and keeps its reply in the file `heard`.
fn asks(message: Value) -> String {
    says(message) + "read -r line; echo \"$line\" >>heard;"
}

/// Asks for a hook, and waits for its hit.
fn hooked() -> String {
    says(json!({"type": "hook", "id": 7, "function": "start_coprocessor", "symbols": ["go"]}))
        + "echo \"$line\" >heard;"
        + &asks(json!({"type": "ready", "version": 1}))
}

fn hands_over_qemu() -> String {
    let command = ["qemu-riscv32", "-g", "{socket}", "{program}"];
    let program = QEMU_EXAMPLE.join("firmware.elf");
    says(
        json!({"type": "stub", "command": command, "program": program, "triple": "riscv32-unknown-unknown-elf", "interrupt": "signal"}),
    ) + &says(json!({"type": "done", "disable_hook": true, "stop_host": true}))
}

fn heard(session: &Plugged) -> Vec<Value> {
    std::fs::read_to_string(session.folder.path().join("heard"))
        .unwrap()
        .lines()
        .map(parse)
        .collect()
}

#[test]
fn a_program_is_told_the_pid_and_reads_and_writes_the_host() {
    let go = symbol(&FIXED_HOST, "go");
    let requests = [
        json!({"type": "write_memory", "address": go, "data": "0102"}),
        json!({"type": "read_memory", "address": go, "size": 3}),
        json!({"type": "read_memory", "address": 8, "size": 1}),
        json!({"type": "read_memory", "address": go, "size": 1 << 21}),
        json!({"type": "write_memory", "address": u64::MAX, "data": "0102"}),
        json!({"type": "write_memory", "address": go, "data": "x"}),
        json!({"type": "modules", "modules": [{"path": "plugin.yaml"}]}),
    ];
    let turn =
        requests.map(asks).concat() + &says(json!({"type": "hook", "id": 8, "address": 4096}));
    let mut session =
        Plugged::start(&script(&(hooked() + &turn + &says(json!({"type": "done"})) + "cat")));
    let reply = parse(&session.hit(json!([{"name": "go", "value": go}])));
    assert_eq!((&reply["disable_bp"], &reply["auto_resume_native"]), (&json!(false), &json!(true)));
    assert_eq!(reply["actions"]["breakpoints"][0]["by_address"]["load_address"], 4096);

    let pid = u64::from_str_radix(key(&session.host.ask("qProcessInfo"), "pid"), 16).unwrap();
    let heard = heard(&session);
    assert_eq!((&heard[0]["version"], &heard[0]["host_pid"]), (&json!(1), &json!(pid)));
    let error = |message: &str| json!({"type": "error", "message": message});
    let expected = [
        json!({"type": "hook_hit", "id": 7, "host_pid": pid, "symbols": {"go": go}}),
        json!({"type": "ok"}),
        json!({"type": "ok", "data": "010200"}),
        error("there is no memory at 0x8"),
        error("one read is at most 1048576 bytes"),
        error("there is no memory at 0xffffffffffffffff"),
        error("`data` must be pairs of hex digits"),
        error("plugin.yaml is not an ELF file"),
    ];
    assert_eq!(heard[1..], expected);
    // The write has set `go`, and nothing has gone wrong.
    assert_eq!((session.host.ask("c").as_str(), session.host.output.as_str()), ("W00", ""));
    drop(session.host);
    assert!(session.server.0.wait().unwrap().success());
    assert!(!std::path::Path::new(heard[0]["folder"].as_str().unwrap()).exists());
}

#[rstest]
#[case::crashes(
    "echo first >&2; echo 'no driver' >&2; exit 3",
    "exit status: 3, after printing `no driver`"
)]
#[case::is_killed("kill -SEGV $$", "SIGSEGV")]
#[case::closes_its_output("exec <&- >&-; sleep 600", "closed its output")]
#[case::chatters(
    "printf 'hello \\033[2J\\n'; cat",
    "it printed `hello \\u{1b}[2J`: standard output is only for messages"
)]
#[case::never_ends_a_line("tr '\\0' x </dev/zero", "a line of more than 4194304 bytes")]
#[case::misspells(says(json!({"type": "hook", "id": 1, "funtion": "f"})) + "cat", "unknown field `funtion`")]
#[case::invents(says(json!({"type": "launch"})) + "cat", "unknown variant `launch`")]
#[case::hooks_nothing(says(json!({"type": "hook", "id": 1})) + "cat", "needs either a `function`")]
#[case::is_newer(says(json!({"type": "ready", "version": 2, "novelty": 1})) + "cat", "speaks version 2")]
#[case::gives_up(says(json!({"type": "error", "message": "no licence"})), "turned off: no licence")]
#[case::has_two_places(says(json!({"type": "stub", "triple": "t", "port": 1, "socket": "s"})) + "cat", "exactly one of")]
#[case::speaks_out_of_turn(says(json!({"type": "ready", "version": 1})).replace("%s", "%s\\n{\"type\":\"done\"}") + "cat", "after its turn had ended")]
fn one_that_fails_to_start_is_turned_off_alone(#[case] rest: String, #[case] reason: &str) {
    let mut session = Plugged::start(&script(&rest));
    assert_eq!(session.actions.as_array().unwrap().len(), 1, "only the simulator is left");
    let output = session.finish();
    assert!(
        output.starts_with("lanewise: the plugin mine is turned off: ") && output.contains(reason),
        "{output}"
    );
}

#[rstest]
#[case::hangs("sleep 600", "did not send `done` within 2s")]
#[case::floods("yes ''", "did not send `done` within 2s")]
#[case::names_no_listener(
    says(json!({"type": "stub", "triple": "t", "socket": "absent"})) + &says(json!({"type": "done"})) + "cat",
    "does not listen at"
)]
fn one_that_stalls_at_a_hook_is_turned_off(#[case] rest: String, #[case] reason: &str) {
    let mut plugin = script(&(hooked() + &rest));
    plugin["timeout"] = 2.into();
    let mut session = Plugged::start(&plugin);
    assert!(error_text(&session.hit(json!([]))).contains(reason));
    assert!(session.finish().contains(reason));
}

#[test]
fn the_guides_program_hands_over_qemu() {
    let guide = std::fs::read_to_string(source("docs/plugin-protocol.md")).unwrap();
    let program = guide.split_once("```python\n").unwrap().1.split_once("```").unwrap().0;
    let firmware = json!(QEMU_EXAMPLE.join("firmware.elf")).to_string();
    let command = ["python3", "-c", &program.replace("\"firmware.elf\"", &firmware)];
    let mut session = Plugged::start(&json!({"name": "guide", "plugin": command}));
    assert_eq!(key(&session.connect().ask("s"), "reason"), "trace");
    assert_eq!(session.finish(), "");
}

/// A program that has handed over QEMU, and does `then` once the test has made the file `now`.
fn with_device(then: &str) -> (Plugged, Client) {
    let rest = format!("until [ -e now ]; do sleep 0.01; done; {then}");
    let mut session = Plugged::start(&script(&(hooked() + &hands_over_qemu() + &rest)));
    let device = session.connect();
    (session, device)
}

#[test]
fn a_crash_between_hooks_ends_the_device_with_the_reason() {
    let (mut session, mut device) = with_device("echo 'lost the link' >&2; exit 1");
    device.send("c");
    std::fs::write(session.folder.path().join("now"), "").unwrap();
    let exit = device.receive();
    let reason = String::from_utf8(hex::decode(key(&exit, "description")).unwrap()).unwrap();
    assert!(exit.starts_with("X06") && reason.contains("lost the link"), "{reason}");
    assert!(device.output.contains("lost the link"), "LLDB shows only the output");
    assert!(session.finish().contains("lost the link"));
}

#[test]
fn a_program_is_turned_off_with_a_stub_that_dies() {
    let keeps_its_id = r#""sh","-c","echo $$ >stub; exec qemu-riscv32 \"$@\"","sh""#;
    let hands_over = hands_over_qemu().replace("\"qemu-riscv32\"", keeps_its_id);
    let mut session = Plugged::start(&script(&(hooked() + &hands_over + "cat")));
    let mut device = session.connect();
    device.send("c");
    let stub = std::fs::read_to_string(session.folder.path().join("stub")).unwrap();
    lanewise_testkit::run(std::process::Command::new("kill").args(["-KILL", stub.trim()])).exits(0);
    assert!(device.receive().starts_with("X06"));
    let output = session.finish();
    assert!(output.contains("the plugin mine is turned off: its stub has failed"), "{output}");
}

#[test]
fn stock_lldb_shows_the_mistake_in_a_plugin_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("plugin.yaml");
    std::fs::write(&file, "name: a\nplugins: [b]").unwrap();
    let mut lldb = lldb(Lldb::V24, &file, "/bin/true".as_ref(), &["run"]);
    shows(&mut lldb, &["is turned off", "unknown field `plugins`", "or `plugin`"]);
}

#[rstest]
fn an_announcement_stops_the_device_before_it_is_answered(#[values(true, false)] is_running: bool) {
    let path = source("scenarios/fixtures/extra.elf");
    let (session, mut device) = with_device(
        &(asks(json!({"type": "modules", "modules": [{"path": path, "slide": 0x50000}]})) + "cat"),
    );
    let pc = device.ask("p20");
    if is_running {
        device.send("c");
        assert!(error_text(&device.ask("g")).contains("running"));
    }
    std::fs::write(session.folder.path().join("now"), "").unwrap();
    assert_eq!(eventually(|| heard(&session).get(2).cloned()), json!({"type": "ok"}));
    let stop = if is_running { device.receive() } else { device.ask("s") };
    assert!(stop.starts_with("T00") && stop.contains("library:;"), "{stop}");
    assert!(is_running || device.ask("p20") == pc, "the device moved first");
    assert!(
        device
            .ask("qXfer:libraries:read::0,1000")
            .contains("extra.elf\"><section address=\"0x51000\"/>")
    );
    assert_eq!(key(&device.ask("s"), "reason"), "trace");
}

#[rstest]
fn stock_lldb_shows_why_and_debugs_the_other_plugins_device(
    #[values(Lldb::V23, Lldb::V24)] release: Lldb,
) {
    let folder = tempfile::tempdir().unwrap();
    let (bad, good) = (folder.path().join("bad.yaml"), folder.path().join("good.yaml"));
    std::fs::write(
        &bad,
        script(&(hooked() + "echo 'no driver' >&2; exit 1")).to_string().replace("mine", "bad"),
    )
    .unwrap();
    let resumes_host = hands_over_qemu().replace("\"stop_host\":true", "\"stop_host\":false");
    std::fs::write(&good, script(&(hooked() + &resumes_host + "cat")).to_string()).unwrap();
    let plugins = format!("{}:{}", bad.display(), good.display());
    let commands = [
        "b app.c:9",
        "run",
        "target select 1",
        "b accumulate",
        "continue",
        "target select 0",
        "continue",
    ];
    let mut lldb = lldb(release, plugins.as_ref(), &QEMU_EXAMPLE.join("app"), &commands);
    shows(
        &mut lldb,
        &[
            "the plugin bad is turned off: it has ended (exit status: 1, after printing `no driver`)",
            "accumulate(sample=1)",
            "status = 0",
        ],
    );
}
