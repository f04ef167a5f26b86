//! Faults in framing, negotiation and paging.

use lanewise_protocol::frame::Frame;

use crate::fault::{Fault, RESUME, STOP, device, host};
use crate::tap::Tap;
use crate::text::{find, number};

pub(super) fn faults() -> Vec<Fault> {
    [link(), negotiation(), data(), paging()].into_iter().flatten().collect()
}

fn link() -> Vec<Fault> {
    vec![
        host("server-never-listens", "WIRE-01").stillborn(),
        host("opening-ack-is-fatal", "WIRE-02").hearing(|it, frame| {
            if frame == Frame::Ack && it.history.is_empty() {
                it.hang_up();
            }
            Some(frame)
        }),
        host("qsupported-must-come-first", "WIRE-02").on("Q", |it| {
            if !it.has_seen("qSupported") {
                it.hang_up();
            }
        }),
        host("corrupt-packet-is-refused-but-run", "WIRE-06").hearing(|it, frame| {
            if let Frame::Packet(packet) = &frame
                && !packet.is_intact()
            {
                it.ask(&String::from_utf8_lossy(&packet.payload));
            }
            Some(frame)
        }),
        host("nack-repeats-the-request", "WIRE-07").hearing(|it, frame| {
            if frame == Frame::Nack {
                it.ask(&it.request.clone());
            }
            Some(frame)
        }),
        host("nack-is-ignored", "WIRE-07")
            .hearing(|_, it| (it != Frame::Nack).then_some(it))
            .silent(),
        host("only-one-nack-is-honoured", "WIRE-07").silent().hearing(|it, frame| {
            (frame != Frame::Nack || !std::mem::replace(&mut it.flag, true)).then_some(frame)
        }),
        host("spare-ack-is-fatal", "WIRE-08").hearing(|it, frame| {
            if std::mem::replace(&mut it.flag, frame == Frame::Ack) && it.flag {
                it.hang_up();
            }
            Some(frame)
        }),
        host("upper-case-checksum-is-refused", "WIRE-23").hearing(|_, frame| match frame {
            Frame::Packet(it) if it.checksum.iter().any(u8::is_ascii_uppercase) => {
                Some(Frame::Oversized)
            }
            frame => Some(frame),
        }),
        host("interrupt-is-taken-from-inside-packets", "WIRE-15")
            .on("X", |it| it.rewrite("\x03", "")),
        host("advertised-no-ack-mode-is-refused", "WIRE-09").on("QStartNoAckMode", |it| {
            it.answer("E01");
        }),
        host("noise-is-fatal", "WIRE-13").hearing(|it, frame| {
            if matches!(frame, Frame::Junk(_)) {
                it.hang_up();
            }
            Some(frame)
        }),
        host("empty-packet-is-fatal", "WIRE-13").on("$", Tap::hang_up),
        host("malformed-request-is-fatal", "WIRE-14").on("m.*[g-z]", Tap::hang_up),
        host("empty-write-is-fatal", "WIRE-14").on("M[0-9a-f]+,0:", Tap::hang_up),
        host("malformed-write-is-confirmed", "WIRE-14").edit("M", "^E.*", "OK"),
    ]
}

fn negotiation() -> Vec<Fault> {
    vec![
        host("simplest-session-goes-astray", "GOLDEN-01").answer("z0", "E01"),
        host("program-has-no-first-stop", "WIRE-04").answer("[?]", "OK"),
        host("stop-is-given-only-once", "WIRE-04").on("[?]", |it| {
            if it.has_seen("[?]") {
                it.answer("E01");
            }
        }),
        host("unknown-packet-gets-ok", "WIRE-10").edit("", "^$", "OK"),
        host("unknown-v-packet-gets-an-error", "WIRE-10").edit("v", "^$", "E01"),
        host("unknown-setting-gets-ok", "WIRE-10").edit("Q", "^$", "OK"),
        host("unknown-json-packet-gets-an-error", "WIRE-10").edit("j", "^$", "E01"),
        host("unknown-breakpoint-type-gets-ok", "WIRE-10").answer("Z[5-9]", "OK"),
        host("unknown-object-gets-an-empty-page", "WIRE-10").edit("qXfer", "^$", "l"),
        host("queries-are-matched-by-prefix", "WIRE-10").rewrite("qC.+", "qC"),
        host("bare-qsupported-is-unknown", "WIRE-19").answer("qSupported$", ""),
        host("second-qsupported-is-refused", "WIRE-19").on("qSupported", |it| {
            if it.has_seen("qSupported") {
                it.answer("E01");
            }
        }),
        host("multiprocess-ids-come-unasked", "WIRE-20").edit(
            STOP,
            "^(T..thread:)([0-9a-f]+)",
            "${1}p$2.$2",
        ),
        host("all-threads-of-a-process-are-refused", "WIRE-21")
            .answer(r"vCont.*:p[0-9a-f]+\.-1", "E01"),
        host("agreed-multiprocess-ids-are-missing", "WIRE-21").edit(
            STOP,
            r"thread:p[0-9a-f]+\.",
            "thread:",
        ),
        host("swbreak-comes-unasked", "WIRE-20").edit(
            RESUME,
            "(swbreak:;)?(name:[^;]*;reason:breakpoint)",
            "swbreak:;$2",
        ),
        host("advertised-object-is-unknown", "WIRE-21").answer("qXfer:auxv", ""),
        host("advertised-memory-map-is-unknown", "WIRE-21").edit(
            "qSupported",
            "$",
            ";qXfer:memory-map:read+",
        ),
        host("advertised-signal-list-is-unknown", "ALWAYS-13")
            .seen_in("process/signal-passed")
            .answer("QPassSignals", ""),
        host("vcont-offers-a-range-step-that-it-lacks", "WIRE-21").edit("vCont[?]", "$", ";r"),
        device("device-advertises-plugins-that-it-lacks", "PLUGIN-02").edit(
            "qSupported",
            "$",
            ";accelerator-plugins+",
        ),
        host("upper-case-hex-is-refused", "WIRE-23").answer("[mM][^:]*[A-F]", "E01"),
        host("upper-case-data-is-refused", "WIRE-23").answer("M[^:]*:.*[A-F]", "E01"),
        host("memory-is-not-there", "WIRE-24").answer("m", ""),
        host("registers-are-not-there", "WIRE-24").answer("[gp]", ""),
        host("leading-zeros-are-refused", "WIRE-22").answer("m0[0-9a-f]", "E01"),
        host("length-is-read-as-decimal", "WIRE-22").on("m[0-9a-f]+,[0-9a-f]+$", |it| {
            let (address, length) = it.range();
            it.request = format!("m{address:x},{:x}", format!("{length:x}").parse().unwrap_or(0));
        }),
    ]
}

fn data() -> Vec<Fault> {
    vec![
        host("binary-write-ends-at-a-zero-byte", "WIRE-15").on("X[^:]*:", |it| {
            it.write_instead(|data| data.split('\0').next().unwrap().to_owned());
        }),
        host("binary-write-ends-at-a-colon", "WIRE-15").on("X[^:]*:", |it| {
            it.write_instead(|data| data.split(':').next().unwrap().to_owned());
        }),
        host("binary-write-loses-the-high-bit", "WIRE-15").on("X[^:]*:", |it| {
            it.write_instead(|data| data.chars().map(|it| char::from(it as u8 & 0x7f)).collect());
        }),
        host("binary-write-probe-is-refused", "WIRE-15").answer("X[0-9a-f]+,0:", "E01"),
        host("needless-escape-is-not-undone", "WIRE-15").on("X", |it| {
            it.rewrite("\\}([^\x03\x04\n\\]])", "$1");
        }),
        host("run-count-is-one-too-high", "WIRE-16").edit("m", "0{32}", "0*="),
        host("run-count-is-a-packet-delimiter", "ALWAYS-08").seen_in("wire/hex-runs").edit(
            "m|g",
            "([^0]|^)0{8}([^0]|$)",
            "${1}0*$$$2",
        ),
        host("binary-read-is-in-hex", "ALWAYS-14")
            .seen_in("wire/binary-read")
            .on("x[0-9a-f]+,[1-9a-f]", |it| it.rewrite("^x", "m")),
        host("binary-read-ends-at-a-zero-byte", "WIRE-16").edit("x", "\0.*", ""),
        host("binary-read-is-encoded-as-utf8", "WIRE-16").on("x", |it| {
            it.map(|reply| crate::text::text(reply.as_bytes()));
        }),
    ]
}

fn paging() -> Vec<Fault> {
    vec![
        host("thread-list-starts-again", "WIRE-03").rewrite("qsThreadInfo", "qfThreadInfo"),
        host("offset-is-ignored", "WIRE-03")
            .seen_in("wire/pages-of-any-size")
            .rewrite("(qXfer:.*:)[0-9a-f]+,", "${1}0,"),
        host("last-page-is-never-marked", "WIRE-03")
            .seen_in("wire/pages-of-any-size")
            .edit("qXfer", "^l", "m"),
        host("first-page-is-marked-last", "WIRE-18").edit("qXfer", "^m", "l"),
        host("reading-at-the-end-is-an-error", "WIRE-18").edit("qXfer", "^l$", "E01"),
        host("pages-lose-their-last-byte", "WIRE-18").on(
            "qXfer:features.*:[1-9a-f][0-9a-f]*,",
            |it| {
                let offset = number(&find(&it.request, ":([0-9a-f]+),").unwrap());
                it.rewrite(":[0-9a-f]+,", &format!(":{:x},", offset + 1));
            },
        ),
        host("any-annex-is-the-description", "WIRE-18")
            .rewrite("qXfer:features:read:[^:]*", "qXfer:features:read:target.xml"),
    ]
}
