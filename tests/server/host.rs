//! The host's connection, packet by packet.

use std::process::Command;

use lanewise_protocol::frame::{self, Frame};
use rstest::rstest;
use serde_json::json;

use crate::client::{Client, key, parse};
use crate::support::{FIXED_HOST, LANEWISE, capped, debug, serve, symbol};

pub(crate) fn error_text(reply: &str) -> String {
    let (code, text) = reply.split_once(';').unwrap_or_else(|| panic!("{reply:?} is no error"));
    assert!(code.starts_with('E') && code.len() == 3, "{reply:?} is no error");
    String::from_utf8(hex::decode(text).unwrap()).unwrap()
}

fn insert(client: &mut Client, function: &str) -> u64 {
    let address = symbol(&FIXED_HOST, function);
    assert_eq!(client.ask(&format!("Z0,{address:x},1")), "OK");
    address
}

#[test]
fn sixty_four_threads_hit_one_breakpoint_6400_times() {
    let (_server, mut client) = debug(LANEWISE, &["hits", "64", "100"]);
    let address = insert(&mut client, "mark");
    let mut hits = 0;
    while client.ask("c") != "W00" {
        let threads = parse(&client.ask("jThreadsInfo"));
        assert_eq!(client.ask(&format!("z0,{address:x},1")), "OK");
        for thread in threads.as_array().unwrap().iter().filter(|it| it["reason"] == "breakpoint") {
            assert_eq!(thread["registers"]["16"], hex::encode(address.to_le_bytes()));
            let id = format!("{:x}", thread["tid"].as_u64().unwrap());
            let stop = client.ask(&format!("vCont;s:{id}"));
            assert_eq!((key(&stop, "thread"), key(&stop, "reason")), (&*id, "trace"));
            hits += 1;
        }
        assert_eq!(client.ask(&format!("Z0,{address:x},1")), "OK");
    }
    assert_eq!(hits, 6400);
}

/// A thread that had already trapped when the others stopped must not report that after the breakpoint has gone.
#[test]
fn a_removed_breakpoint_leaves_no_trap_behind() {
    for _ in 0..20 {
        let (_server, mut client) = debug(LANEWISE, &["hits", "16", "100000"]);
        let address = insert(&mut client, "mark");
        assert_eq!(key(&client.ask("c"), "reason"), "breakpoint");
        assert_eq!(client.ask(&format!("z0,{address:x},1")), "OK");
        assert_eq!(client.ask("c"), "W00");
    }
}

#[rstest]
#[case("fork", "W04")]
#[case("vfork", "W04")]
#[case("spawn", "W09")]
fn children_run_undisturbed_when_the_client_wants_no_fork_events(
    #[case] mode: &str,
    #[case] exit: &str,
) {
    let (_server, mut client) = debug(LANEWISE, &[mode]);
    assert_eq!(client.ask("QPassSignals:11"), "OK");
    insert(&mut client, "in_child");
    let mark = insert(&mut client, "mark");
    assert_eq!(key(&client.ask("c"), "thread-pcs"), format!("{mark:016x}"));
    client.ask(&format!("z0,{mark:x},1"));
    assert_eq!(client.ask("c"), exit);
}

#[test]
fn an_exec_by_another_thread_leaves_one_thread() {
    let (_server, mut client) = debug(LANEWISE, &["thread-exec"]);
    let first = key(&client.ask("?"), "thread").to_owned();
    let stop = client.ask("c");
    assert_eq!((key(&stop, "reason"), key(&stop, "threads")), ("exec", &*first));
    assert_eq!(client.ask("c"), "W09");
}

#[test]
fn a_breakpoint_is_hidden_idempotent_and_survives_a_write() {
    let (_server, mut client) = debug(LANEWISE, &["count"]);
    let address = symbol(&FIXED_HOST, "mark");
    let read = format!("m{address:x},1");
    let original = client.ask(&read);
    insert(&mut client, "mark");
    insert(&mut client, "mark");
    assert_eq!(client.ask(&read), original);
    assert_eq!(client.ask(&format!("M{address:x},1:c3")), "OK");
    for _ in 0..2 {
        assert_eq!(key(&client.ask("c"), "thread-pcs"), format!("{address:016x}"));
    }
    assert_eq!(client.ask(&format!("z0,{address:x},1")), "OK");
    assert_eq!(client.ask(&read), "c3");
    assert_eq!(client.ask("c"), "W09");
}

#[test]
fn memory_is_read_as_far_as_it_goes_and_written_whole_or_not_at_all() {
    let (_server, mut client) = debug(LANEWISE, &["pages"]);
    client.ask("c");
    assert_eq!(client.ask("m10001ffe,10"), "feff");
    assert_eq!(error_text(&client.ask("M10001fff,2:0102")), "there is no memory at 0x10002000");
    assert_eq!(client.ask("MultiMemRead:ranges:10000041,2,0,4,10001f7d,1;"), "2,0,1;AB}");
    assert_eq!(client.ask("m10001fff,1"), "ff");
    let every_byte: Vec<u8> = (0..=255).rev().collect();
    client.write(&frame::encode(&[b"X10000000,100:", &frame::escape(&every_byte)[..]].concat()));
    assert_eq!(client.receive(), "OK");
    client.send("x10000000,100");
    assert_eq!(client.receive_bytes(), every_byte);
}

#[rstest]
#[case("mzz,yy", "expected a hex number")]
#[case("m400000,ffffffffffffffffff", "expected a hex number")]
#[case("mffffffffffffffff,8", "no memory")]
#[case("M400000,1:0102", "expected 1 bytes")]
#[case("m400000,4;address_space:7;", "no address space 7")]
#[case("p400", "no register 1024")]
#[case("P10=00", "expected 8 bytes")]
#[case("p0;thread:7fffffffffff;", "no thread")]
#[case("G00", "bytes, found 1")]
#[case("vCont;s:1", "no thread 0x1")]
#[case("vCont;Cff", "no signal 255")]
#[case("vCont;c;x", "one of `cCsS`")]
#[case("Z0,0,1", "no memory at 0x0")]
#[case("Z2,400000,0", "cannot watch")]
#[case("Z2,400000,40", "debug registers")]
#[case("_m1000", "nothing was allocated")]
#[case("QRestoreRegisterState:5", "no saved state")]
#[case("vRun;2f62696e2f74727565", "already being debugged")]
#[case("vKill;1", "no process 1")]
#[case("D;1", "no process 1")]
#[case("jAcceleratorPluginBreakpointHit:{}]", "missing field")]
fn a_bad_request_gets_an_error_and_changes_nothing(#[case] request: &str, #[case] cause: &str) {
    let (_server, mut client) = debug(LANEWISE, &["count"]);
    let before = client.ask("g");
    let text = error_text(&client.ask(request));
    assert!(text.contains(cause), "{text}");
    assert_eq!(client.ask("g"), before);
    assert_eq!(client.ask("c"), "W09");
}

#[test]
fn a_request_while_running_is_refused_and_an_interrupt_while_stopped_is_dropped() {
    let (_server, mut client) = debug(LANEWISE, &["spin"]);
    client.write(&[frame::INTERRUPT]);
    client.send("c");
    assert!(error_text(&client.ask("g")).contains("running"));
    client.write(&[frame::INTERRUPT; 2]);
    assert!(client.receive().starts_with("T13"));
    assert_eq!(client.ask("qEcho:1"), "qEcho:1");
}

#[test]
fn a_script_gets_one_stop_in_which_to_initialise_the_plugins() {
    let launch = || {
        let arguments = ["--scripted-plugins", "--", FIXED_HOST.to_str().unwrap(), "count"];
        let (server, client) = serve(&mut Command::new(LANEWISE), &arguments);
        (server, client.greet())
    };
    let (_server, mut late) = launch();
    assert_eq!(late.ask("?"), late.ask("c"));
    assert!(late.ask("c").starts_with('W'));

    let (_server, mut early) = launch();
    early.ask("jAcceleratorPluginInitialize");
    assert!(early.ask("c").starts_with('W'));
}

#[test]
fn packets_are_acknowledged_refused_and_sent_again() {
    let (_server, mut client) = serve(&mut Command::new(LANEWISE), &[]);
    let limit = 1 << 20;
    let padded = |length: usize| format!("qEcho:{}", "a".repeat(length - 6));
    client.write(b"$qC#00");
    assert_eq!(client.frame(), Frame::Nack);
    client.send(&padded(limit + 1));
    assert_eq!(client.frame(), Frame::Nack);
    assert_eq!(client.ask(&padded(limit)), padded(limit));
    let features = client.ask("qSupported");
    assert!(features.starts_with(&format!("PacketSize={limit:x};")));
    client.write(b"-");
    assert_eq!(client.receive(), features);
    let mut client = client.greet();
    assert!(error_text(&client.ask(&padded(limit + 1))).contains("longer than"));
    assert_eq!(client.ask("qfThreadInfo"), "OK");
    assert_eq!(client.ask("qNoSuchPacket"), "");
}

#[test]
fn huge_packets_are_answered_in_bounded_memory() {
    let (_server, client) = serve(&mut capped(), &["--", FIXED_HOST.to_str().unwrap(), "bulk"]);
    let mut client = client.greet();
    client.ask("c");
    client.write(b"$");
    let mebibyte = vec![b'a'; 1 << 20];
    (0..100).for_each(|_| client.write(&mebibyte));
    client.write(b"#00");
    assert!(error_text(&client.receive()).contains("longer than 1048576 bytes"));

    let most = client.ask("m10000000,ffffffffffff").len() / 2;
    assert!((500 << 10..=512 << 10).contains(&most), "{most}");
    let ranges =
        client.ask(&format!("MultiMemRead:ranges:{};", ["10000000,400000"; 60_000].join(",")));
    assert!(ranges.starts_with(&format!("{most:x},0,0,")), "{ranges:.40}");
    let batch = json!({"breakpoint_requests": vec![""; 300_000]});
    assert!(error_text(&client.ask_with("jMultiBreakpoint", &batch)).contains("at most 65536"));
    assert_eq!(client.ask("c"), "W00");
}

#[test]
fn a_program_on_the_servers_terminal_reads_and_writes_in_packets() {
    let (_server, client) = serve(&mut Command::new(LANEWISE), &[]);
    let mut client = client.greet();
    assert!(
        error_text(&client.ask("vRun;2f6e6f6e65")).contains("cannot launch /none: No such file")
    );
    assert_eq!(client.ask("QEnvironment:READ=1"), "OK");
    let program = hex::encode(FIXED_HOST.to_str().unwrap());
    assert!(client.ask(&format!("vRun;{program};{}", hex::encode("echo"))).starts_with("T13"));
    assert_eq!(client.ask(&format!("I{}", hex::encode("typed\n"))), "OK");
    assert_eq!(client.ask("c"), "W00");
    assert!(
        client.output.contains("tty=11") && client.output.contains("read typed"),
        "{}",
        client.output
    );
}

#[test]
fn a_thousand_launches_leak_no_descriptor_and_no_memory() {
    let (server, client) = serve(&mut Command::new(LANEWISE), &[]);
    let mut client = client.greet();
    let request = format!("vRun;{}", hex::encode(FIXED_HOST.to_str().unwrap()));
    let mut usage_after = |launches| {
        for _ in 0..launches {
            assert!(client.ask(&request).starts_with('T'));
            assert_eq!(client.ask("k"), "X09");
        }
        let pages = std::fs::read_to_string(format!("/proc/{}/statm", server.0.id())).unwrap();
        let descriptors = std::fs::read_dir(format!("/proc/{}/fd", server.0.id())).unwrap().count();
        (descriptors, pages.split(' ').nth(1).unwrap().parse::<usize>().unwrap())
    };
    let (before, after) = (usage_after(50), usage_after(1000));
    assert_eq!(after.0, before.0);
    assert!(after.1 < before.1 + 128, "resident pages grew from {} to {}", before.1, after.1);
}
