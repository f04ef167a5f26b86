//! What a plugin file passes on from its stub: real stubs where one has the feature, and a reciting one for the rest.

use lanewise_protocol::frame::INTERRUPT;
use lanewise_testkit::{Lldb, tool};
use rstest::rstest;
use serde_json::{Value, json};

use crate::client::{Client, key, parse};
use crate::host::error_text;
use crate::plugged::{Plugged, certify, lldb, shows};
use crate::support::{QEMU_EXAMPLE, compile, source};

fn applied(report: &Value, id: &str) -> bool {
    report["cases"].as_array().unwrap().iter().any(|it| it["id"] == id && it["applies"] == true)
}

#[test]
fn our_own_device_certifies_as_a_stub() {
    let report = certify(&source("examples/stub/manifest.yaml"), &[]);
    assert_eq!(report["verdict"], "certified");
    for id in
        ["device/step-back", "device/continue-back", "device/watch-write", "spaces/one-address"]
    {
        assert!(applied(&report, id), "{id}");
    }
}

/// The example's manifest, in a folder of its own, with a change to it and one to its plugin file.
fn stub_example(in_manifest: [&str; 2], in_plugin: [&str; 2]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, [old, new]) in [("manifest.yaml", in_manifest), ("plugin.yaml", in_plugin)] {
        let text = std::fs::read_to_string(source("examples/stub").join(name)).unwrap();
        std::fs::write(folder.path().join(name), text.replace(old, new)).unwrap();
    }
    folder
}

#[test]
fn lanes_keep_their_keys_in_the_forks_dialect() {
    let folder = stub_example(["--no-simulator", "--no-simulator, --dialect=fork"], ["", ""]);
    let report = certify(&folder.path().join("manifest.yaml"), &["--only=lanes/*-key*"]);
    assert!(applied(&report, "lanes/lane-and-simd-keys") && applied(&report, "lanes/inactive-key"));
}

/// `--gdb` is the `gdbstub` crate, which knows none of LLDB's packets.
#[test]
fn a_plain_gdb_stubs_libraries_and_history_are_passed_on() {
    let folder = stub_example(["", ""], ["--lldb", "--gdb"]);
    let cases = [
        "device/step-back",
        "device/continue-back",
        "loader/breakpoint-after-reload",
        "loader/changes-hold-unload",
    ];
    let options = cases.map(|id| format!("--only={id}"));
    let report =
        certify(&folder.path().join("manifest.yaml"), &options.each_ref().map(String::as_str));
    assert!(cases.iter().all(|id| applied(&report, id)));
}

/// Debugs the QEMU example's host, with this stub as its device.
#[track_caller]
fn device_shows(mut plugin: Value, commands: &[&str], sights: &[&str]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    (plugin["name"], plugin["hook"], plugin["stop_host"]) =
        ("stub".into(), "start_coprocessor".into(), true.into());
    std::fs::write(&file, plugin.to_string()).unwrap();
    let commands = [&["run", "target select 1"], commands].concat();
    shows(&mut lldb(Lldb::V23, file.path(), &QEMU_EXAMPLE.join("app"), &commands), sights);
}

#[test]
fn a_watchpoint_that_stops_before_its_access_moves_on() {
    let flags = "-g --target=riscv32-unknown-elf -march=rv32ima -mno-relax -nostdlib -fuse-ld=lld -Wl,-Ttext=0x80000000,-N";
    let firmware = compile(
        "clang",
        &Vec::from_iter(flags.split(' ')),
        "tests/server/programs/board.c",
        "board.elf",
    );
    let qemu = "-M virt -display none -serial none -monitor none -nic none -S -bios none -gdb unix:{socket},server=on,wait=off";
    let mut command = vec![tool("qemu-system-riscv32").display().to_string()];
    command.extend(
        qemu.split(' ').chain(["-device", "loader,file={program},cpu-num=0"]).map(String::from),
    );
    device_shows(
        json!({"command": command, "program": firmware, "triple": "riscv32-unknown-unknown-elf"}),
        &[
            "watchpoint set variable total",
            "continue",
            "continue",
            "continue",
            "process plugin packet monitor info status",
            "thread list",
        ],
        &["new value: 1", "new value: 3", "new value: 6", "VM status: paused", "CPU#0"],
    );
}

#[test]
fn a_linux_program_under_valgrind_gets_its_breakpoints() {
    let program = compile("cc", &["-g", "-gdwarf-4"], "examples/dsp/app.c", "under-valgrind");
    let script = r#""$0" -q --tool=none --vgdb-error=0 --vgdb-prefix="$PWD/vgdb-$$" "$1" <&- >&2 &
        exec "$2" --wait=60 --vgdb-prefix="$PWD/vgdb-$$" --pid=$!"#;
    let prefix = tempfile::tempdir().unwrap();
    let script = script.replace("$PWD", prefix.path().to_str().unwrap());
    let command = json!(["sh", "-c", script, tool("valgrind"), "{program}", tool("vgdb")]);
    device_shows(
        json!({"command": command, "program": program, "triple": "x86_64-pc-linux-gnu"}),
        &["b dsp_submit", "continue", "bt"],
        &["stop reason = breakpoint 1.1", "dsp_submit", "main"],
    );
}

/// A device whose stub gives these replies, and for the rest those of a small machine with one register.
fn reciting(mut replies: Value, keys: Value) -> (Plugged, Client) {
    let usual = json!({
        "qXfer:features": ["l<target><feature name='f'><reg name='pc' bitsize='16'/></feature></target>"],
        "?": ["S05"], "g": ["3412"], "Hg": ["OK"],
    });
    for (start, reply) in usual.as_object().unwrap() {
        replies.as_object_mut().unwrap().entry(start).or_insert(reply.clone());
    }
    let command =
        json!(["python3", source("tests/server/programs/recite.py"), replies.to_string()]);
    let mut plugin = json!({"name": "stub", "hook": "f", "triple": "msp430", "command": command});
    plugin.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let mut session = Plugged::start(&plugin);
    let device = session.connect();
    (session, device)
}

#[test]
fn a_breakpoint_keeps_its_kind_and_its_type() {
    let replies = json!({"Z0,1234,2": ["OK"], "z0,1234,2": ["OK"], "Z1,1234,2": ["OK"], "z1": ["OK"], "Z": ["E01"]});
    let (_session, mut device) = reciting(replies, json!({}));
    assert!(error_text(&device.ask("Z0,1234,4")).contains("E01"));
    assert_eq!(["Z0,1234,2", "z0,1234,2", "Z1,1234,2"].map(|it| device.ask(it)), ["OK"; 3]);
    assert_eq!(device.ask("Z2,1234,2"), "");
}

#[rstest]
#[case::unsaid("", json!({}), None)]
#[case::said_by_the_stub("watchpoint_exceptions_received:before;", json!({}), Some("before"))]
#[case::said_by_the_file("watchpoint_exceptions_received:before;", json!({"watchpoints": "after"}), Some("after"))]
fn watchpoint_timing_is_the_stubs(
    #[case] host_info: &str,
    #[case] keys: Value,
    #[case] timing: Option<&str>,
) {
    let (_session, mut device) = reciting(json!({"z2": ["OK"], "qHostInfo": [host_info]}), keys);
    let reply = device.ask("qHostInfo");
    assert_eq!(reply.split_once("received:").map(|it| it.1.trim_end_matches(';')), timing);
}

#[test]
fn each_thread_has_its_name_and_its_reason() {
    let replies = json!({
        "qSupported": ["qXfer:threads:read+"],
        "qfThreadInfo": ["m5,6"], "qsThreadInfo": ["l"],
        "qXfer:threads": ["l<threads><thread id='5' name='rx'/><thread id='6'>tx</thread></threads>"],
        "qThreadStopInfo5": [format!("T0bthread:5;description:{};", hex::encode("bus error"))],
        "qThreadStopInfo6": ["T00thread:6;"],
        "c": [format!("O{}", hex::encode("booting\n")), "T0athread:6;"],
    });
    let (_session, mut device) = reciting(replies, json!({}));
    assert_eq!(key(&device.ask("c"), "thread"), "6");
    assert_eq!(device.output, "booting\n");
    let brief = |it: &Value| json!([it["name"], it["signal"], it["description"]]);
    let threads: Value =
        parse(&device.ask("jThreadsInfo")).as_array().unwrap().iter().map(brief).collect();
    assert_eq!(threads, json!([["rx", 11, "bus error"], ["tx", 7, null]]));
}

#[rstest]
#[case::in_output(json!([format!("O{}", hex::encode("hi\n")), "OK"]), "OK", "hi\n")]
#[case::in_the_reply(json!([hex::encode("hi\n")]), "OK", "hi\n")]
#[case::unknown(json!([""]), "E09", "the stub has no monitor commands\n")]
fn a_monitor_command_gets_the_stubs_text(
    #[case] replies: Value,
    #[case] reply: &str,
    #[case] text: &str,
) {
    let (_session, mut device) = reciting(json!({"qRcmd,6869": replies}), json!({}));
    assert!(device.ask("qRcmd,6869").starts_with(reply));
    assert_eq!(device.output, text);
}

#[test]
fn the_loader_packet_becomes_a_library_list_and_what_cannot_is_named() {
    let path = source("scenarios/fixtures/extra.elf");
    let entries = json!([{"pathname": path, "load": true, "load_address": 0x7000}, {"pathname": "in-memory", "load": true}]);
    let replies = json!({
        "jLLDBSettings": [json!({"dyld_plugin_name": "gdb-remote-gpu"}).to_string()],
        "jGPUPluginGetDynamicLoaderLibraryInfo": [json!({"library_infos": entries}).to_string()],
    });
    let (_session, mut device) = reciting(replies, json!({}));
    assert_eq!(key(&device.ask("c"), "reason"), "dyld");
    assert!(device.output.contains("in-memory is left out"), "{}", device.output);
    let list = format!(
        r#"l<library-list><library name="{}"><section address="0x8000"/></library></library-list>"#,
        path.display()
    );
    assert_eq!(device.ask("qXfer:libraries:read::0,1000"), list);
}

#[test]
fn spaces_that_the_stub_cannot_write_are_not_written() {
    let spaces = json!([{"name": "io", "space_id": 10, "is_thread_specific": false}]);
    let replies = json!({"jAddressSpacesInfo": [spaces.to_string()], "m4,1;address_space:a;": ["5a"], "M": ["OK"]});
    let (_session, mut device) = reciting(replies, json!({}));
    let features = device.ask("qSupported");
    assert!(features.contains("address-spaces+") && !features.contains("address-space-writes"));
    assert_eq!(device.ask("m4,1;address_space:a;"), "5a");
    assert!(error_text(&device.ask("M4,1:00;address_space:a;")).contains("address-space-writes"));
}

#[rstest]
#[case::a_read("m0,1", "did not answer m0,1 within 2s")]
#[case::an_interrupt("c", "did not answer an interrupt within 2s")]
fn a_stub_that_hangs_ends_its_device_with_the_reason(#[case] request: &str, #[case] reason: &str) {
    let (mut session, mut device) = reciting(json!({request: []}), json!({"timeout": 2}));
    if request != "c" {
        assert!(error_text(&device.ask(request)).contains(reason));
    }
    device.send("c");
    device.write(&[INTERRUPT]);
    let exit = device.receive();
    assert!(exit.starts_with("X06") && exit.contains(&hex::encode(reason)), "{exit}");
    session.finish();
}
