//! What each server is asked to do to a host program.

use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::client::{key, parse};
use crate::support::debug;
use crate::{Contender, STEPS, seconds};

/// The bytes in one turn of reading.
pub(crate) const BULK_BYTES: usize = 4 << 20;
/// The most that LLDB asks for at once.
const PIECE_BYTES: usize = 128 << 10;
/// Where the program keeps its random bytes.
const BULK_ADDRESS: usize = 0x1000_0000;

/// Reads with the packet `verb`. Every byte must be the one that the kernel shows.
pub(crate) fn reads(server: &Path, verb: char) -> Contender {
    let (server, mut client) = debug(server, &["bulk"]);
    client.ask("c");
    let memory = program_memory(key(&client.ask("qProcessInfo"), "pid"));
    let spell = |piece: &[u8]| if verb == 'm' { hex::encode(piece).into() } else { piece.to_vec() };
    let pieces: Vec<Vec<u8>> = memory.chunks(PIECE_BYTES).map(spell).collect();
    Box::new(move || {
        let _alive = &server;
        seconds(|| {
            for (index, piece) in pieces.iter().enumerate() {
                let address = BULK_ADDRESS + index * PIECE_BYTES;
                client.send(&format!("{verb}{address:x},{PIECE_BYTES:x}"));
                assert!(client.receive_bytes() == *piece);
            }
        })
    })
}

fn program_memory(process: &str) -> Vec<u8> {
    let path = format!("/proc/{}/mem", u32::from_str_radix(process, 16).unwrap());
    let mut bytes = vec![0; BULK_BYTES];
    std::fs::File::open(path).unwrap().read_exact_at(&mut bytes, BULK_ADDRESS as u64).unwrap();
    bytes
}

pub(crate) fn steps(server: &Path) -> Contender {
    let (server, mut client) = debug(server, &["busy"]);
    let step = format!("vCont;s:{}", key(&client.ask("c"), "thread"));
    Box::new(move || {
        let _alive = &server;
        seconds(|| (0..STEPS).for_each(|_| assert_eq!(key(&client.ask(&step), "reason"), "trace")))
    })
}

/// The first `jThreadsInfo` after a stop. A server may gather some of it while stopping, which `with_stop` counts too.
pub(crate) fn thread_info(server: &Path, with_stop: bool) -> Contender {
    let (server, mut client) = debug(server, &["idle", "1000"]);
    Box::new(move || {
        let _alive = &server;
        let mut reply = String::new();
        let stopping = seconds(|| reply = client.ask("c"));
        let listing = seconds(|| reply = client.ask("jThreadsInfo"));
        let threads = parse(&reply);
        let whole = threads.as_array().unwrap().iter();
        let whole = whole.filter(|it| it["name"].is_string() && it["registers"]["16"].is_string());
        assert_eq!(whole.count(), 1000);
        if with_stop { stopping + listing } else { listing }
    })
}

/// The server's greatest resident size, once it has answered what LLDB asks at a first stop.
pub(crate) fn peak_kibibytes(server: &Path) -> f64 {
    let (server, mut client) = debug(server, &["count"]);
    let features = "qXfer:features:read:target.xml:0,1ffff";
    for request in ["qHostInfo", "qProcessInfo", "?", features, "jThreadsInfo"] {
        assert!(client.ask(request).len() > 3, "{request} fails");
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.0.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse().unwrap()
}
