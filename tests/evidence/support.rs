//! What the tests of this folder share.

use std::path::{Path, PathBuf};
use std::process::Command;

use lanewise_conformance::traffic::{Act, Channel, Event, Side};
use lanewise_protocol::frame::{self, Frame, Packet};
use lanewise_testkit::{run, tool};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

pub(crate) const LANEWISE: &str = env!("CARGO_BIN_EXE_lanewise");
pub(crate) const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub(crate) fn lanewise(subcommand: &str) -> Command {
    let mut command = Command::new(LANEWISE);
    command.arg(subcommand);
    command
}

pub(crate) fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() }
}

/// Bytes that are mostly pieces of the protocol and of the transcript syntax.
pub(crate) fn payload() -> impl Strategy<Value = Vec<u8>> {
    const WORDS: &str = "qC|QC|?|T05|thread:|threads:|;|:|,|p1.2|m|x|0|1f|OK|E|c|vCont;s:|l|b|{|}]|}|*|[|]|\"|\
        qXfer:features:read:target.xml:|qSupported|jThreadsInfo|MultiMemRead:ranges:|qfThreadInfo|\
        jAcceleratorPluginInitialize|accelerator-actions:|${a}|(open)|(| |\\n|\n|#|or |é";
    let word = select(WORDS.split('|').map(|it| it.as_bytes().to_vec()).collect::<Vec<_>>());
    vec(prop_oneof![9 => word, 1 => vec(any::<u8>(), 1..4)], 0..6).prop_map(|words| words.concat())
}

pub(crate) fn events() -> impl Strategy<Value = Vec<Event>> {
    let raw = || {
        (payload(), any::<[u8; 2]>()).prop_map(|(payload, checksum)| Packet { payload, checksum })
    };
    let bare = select(vec![Frame::Ack, Frame::Nack, Frame::Interrupt, Frame::Oversized]);
    let act = prop_oneof![
        12 => payload().prop_map(|it| Event::packet(Channel::HOST, Side::Client, &it).act),
        1 => raw().prop_map(|it| Act::Sent(Frame::Packet(it))),
        1 => payload().prop_map(|payload| {
            let checksum = frame::checksum(&payload).map(|digit| digit.to_ascii_uppercase());
            Act::Sent(Frame::Packet(Packet { payload, checksum }))
        }),
        1 => raw().prop_map(|it| Act::Sent(Frame::Notification(it))),
        1 => payload().prop_map(|it| Act::Sent(Frame::Junk(it))),
        1 => bare.prop_map(Act::Sent),
        1 => select(vec![Act::Opened, Act::Closed]),
    ];
    let event = (0..3usize, select(vec![Side::Client, Side::Server]), act);
    vec(
        event.prop_map(|(channel, side, act)| Event { channel: Channel(channel), side, act }),
        0..30,
    )
}

/// Builds a small program for real debuggers to stop in.
pub(crate) fn compile_app(folder: &Path) -> PathBuf {
    let app = folder.join("app");
    let source = format!("{ROOT}/tests/evidence/samples/app.c");
    run(Command::new(tool("cc")).args(["-g", &source, "-o"]).arg(&app)).exits(0);
    app
}
