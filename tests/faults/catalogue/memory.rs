//! Faults in the host's memory, registers and facts.

use serde_json::json;

use crate::fault::{Fault, RESUME, STOP, host};
use crate::tap::Tap;
use crate::text::{find, number, plus, swapped};

const WRITE: &str = "M[0-9a-f]+,[0-9a-f]+:([0-9a-f]{2})+$";
const READ: &str = "m[0-9a-f]+,[0-9a-f]+$";

pub(super) fn faults() -> Vec<Fault> {
    [memory(), regions(), registers(), descriptions(), facts()].into_iter().flatten().collect()
}

fn memory() -> Vec<Fault> {
    vec![
        host("write-has-no-effect", "PROCESS-02").answer("M", "OK"),
        host("write-loses-its-last-byte", "PROCESS-02").on(WRITE, |it| {
            it.write_instead(|data| data.chars().take(data.chars().count() - 1).collect())
        }),
        host("write-is-padded-to-a-word", "PROCESS-02").on(WRITE, |it| {
            it.write_instead(|data| {
                data.to_owned() + &"\0".repeat(data.chars().count().wrapping_neg() % 4)
            });
        }),
        host("write-is-aligned-down", "PROCESS-02")
            .on(WRITE, |it| it.move_to(|address| address & !3)),
        host("long-write-is-cut-short", "WIRE-11")
            .on(WRITE, |it| it.write_instead(|data| data.chars().take(1024).collect())),
        host("code-cannot-be-written", "PROCESS-02").on(WRITE, |it| {
            if it.ask(&format!("qMemoryRegionInfo:{:x}", it.range().0)).contains("permissions:rx") {
                it.answer("OK");
            }
        }),
        host("read-is-aligned-down", "PROCESS-03")
            .on(READ, |it| it.move_to(|address| address & !3)),
        host("reads-are-cached-across-resumes", "PROCESS-03").on(READ, |it| {
            if !it.has_seen("[MX]") {
                it.answer_from_cache();
            }
        }),
        host("words-are-read-in-the-wrong-order", "PROCESS-03")
            .on("m[0-9a-f]+,4$", |it| it.map(swapped)),
        host("high-addresses-cannot-be-read", "PROCESS-03").answer("m7[0-9a-f]{11},", "E14"),
        host("long-read-repeats-its-start", "PROCESS-03").on(READ, |it| {
            it.map(|data| data.chars().take(2048).cycle().take(data.len()).collect());
        }),
        host("unmapped-memory-reads-as-zero", "PROCESS-04").on(READ, |it| {
            if it.reply().starts_with('E') {
                it.answer("00".repeat(it.range().1.min(64) as usize));
            }
        }),
        host("partial-read-is-padded", "PROCESS-04").on(READ, |it| {
            let digits = it.range().1.min(8192) as usize * 2;
            it.edit_with("^([0-9a-f]+)$", |data| format!("{data:0<digits$}"));
        }),
        host("partial-binary-read-is-padded", "PROCESS-04").edit("x[0-9a-f]+,10", "^Z+$", "${0}\0"),
        host("partial-range-is-padded", "PROCESS-04").edit("MultiMemRead", "^4;ZZZZ", "5;ZZZZ\0"),
        host("checksum-has-another-polynomial", "PROCESS-03").answer("qCRC", "C1badf00d"),
        host("search-gives-an-offset", "PROCESS-03").answer("qSearch:memory", "1,3"),
        host("failed-write-is-confirmed", "PROCESS-04").edit(WRITE, "^E.*", "OK"),
        host("failed-binary-write-is-confirmed", "PROCESS-04").edit("X", "^E.*", "OK"),
        host("read-that-wraps-around-is-fatal", "PROCESS-04").on("mf{15}", Tap::hang_up),
        host("huge-read-is-fatal", "WIRE-14").on("m[0-9a-f]+,[1-9a-f][0-9a-f]{6}", Tap::hang_up),
        host("bad-range-fails-them-all", "PROCESS-07").edit(
            "MultiMemRead",
            "^([0-9a-f]+,)*0[,;].*",
            "E01",
        ),
        host("ranges-are-answered-in-reverse", "PROCESS-07").on("MultiMemRead", |it| {
            it.rewrite("ranges:([^,]+,[^,]+),([^,]+,[^,;]+)", "ranges:$2,$1");
        }),
        host("allocations-overlap", "PROCESS-08").on("_M", |it| {
            let first = it.earlier("_M").last().cloned();
            first.into_iter().for_each(|(_, address)| it.answer(address));
        }),
        host("allocation-is-too-small", "PROCESS-08").rewrite("_M[0-9a-f]+", "_M1"),
        host("allocation-ignores-permissions", "PROCESS-08").rewrite("(_M[0-9a-f]+),.*", "$1,rw"),
        host("allocation-clobbers-a-register", "PROCESS-08")
            .on("_M", |it| _ = it.ask("P0=0123456789abcdef")),
    ]
}

fn regions() -> Vec<Fault> {
    let region = "qMemoryRegionInfo:";
    vec![
        host("every-region-is-writable", "PROCESS-06").edit(
            region,
            "permissions:rw?",
            "permissions:rw",
        ),
        host("code-is-not-executable", "PROCESS-06").edit(
            region,
            "permissions:rx",
            "permissions:r",
        ),
        host("gap-is-readable", "PROCESS-06").edit(
            region,
            "^(start:[^;]*;size:[^;]*;)$",
            "${1}permissions:r;",
        ),
        host("region-size-is-its-end", "PROCESS-06").on(region, |it| {
            let start = number(&find(it.reply(), "start:([^;]*)").unwrap_or_default());
            it.edit_with("size:([^;]*)", |size| {
                format!("{:x}", number(size).saturating_add(start))
            });
        }),
        host("region-size-is-one-short", "PROCESS-06").on(region, |it| {
            it.edit_with("size:([^;]*)", |size| format!("{:x}", number(size).saturating_sub(1)))
        }),
        host("gap-has-no-size", "PROCESS-06").edit(region, "size:[^;]*;$", "size:0;"),
        host("gap-never-ends", "PROCESS-06").edit(
            region,
            "^start:0;size:[^;]*",
            "start:0;size:ffffffffffffffff",
        ),
        host("regions-are-cached", "PROCESS-06").on(region, Tap::answer_from_cache),
    ]
}

fn registers() -> Vec<Fault> {
    vec![
        host("register-is-cached", "PROCESS-09")
            .seen_in("process/register-is-fresh")
            .on("p", Tap::answer_from_cache),
        host("register-block-is-cached", "PROCESS-09").on("g", Tap::answer_from_cache),
        host("register-loses-leading-zeros", "PROCESS-09").edit("p", "^(..+?)(00)+$", "$1"),
        host("register-number-is-read-as-decimal", "PROCESS-09").on("p[0-9]+(;|$)", |it| {
            let decimal: u64 = find(&it.request, "p([0-9]+)").unwrap().parse().unwrap_or(0);
            it.rewrite("^p[0-9]+", &format!("p{decimal:x}"));
        }),
        host("register-block-is-shifted", "PROCESS-09").edit("g", "^(.{16})(.*)", "$2$1"),
        host("register-block-has-blank-vectors", "PROCESS-09")
            .on("g", |it| it.edit_with("^.{320}(.*)", |rest| "0".repeat(rest.len()))),
        host("register-block-is-too-long", "PROCESS-09").edit("g", "^[0-9a-f]+$", "${0}00000000"),
        host("register-block-ends-inside-a-register", "PROCESS-09").edit("g", "^(.{40}).*", "$1"),
        host("expedited-pc-is-big-endian", "PROCESS-09")
            .on(STOP, |it| it.edit_with(";10:([0-9a-f]+)", swapped)),
        host("expedited-register-number-is-decimal", "PROCESS-09").edit(STOP, ";10:", ";16:"),
        host("expedited-stack-pointer-is-wrong", "PROCESS-09")
            .on(RESUME, |it| it.edit_with(";07:([0-9a-f]+)", |sp| plus(sp, 8))),
        host("register-write-has-no-effect", "PROCESS-10").answer("P", "OK"),
        host("one-register-is-written-to-another", "PROCESS-10").rewrite("Pd=", "Pc="),
        host("register-block-write-has-no-effect", "PROCESS-10").answer("G", "OK"),
        host("pc-write-has-no-effect", "PROCESS-10").answer("P10=", "OK"),
        host("register-write-loses-its-upper-half", "PROCESS-10")
            .rewrite("(P[0-9a-f]+=.{8})[0-9a-f]{8}", "${1}00000000"),
        host("wide-register-write-has-no-effect", "PROCESS-10")
            .answer("P[0-9a-f]+=[0-9a-f]{32}", "OK"),
        host("register-writes-are-lost-on-resuming", "PROCESS-10")
            .on("[PG]", |it| {
                if it.note.is_empty() {
                    it.note = it.ask("g");
                }
            })
            .on(RESUME, |it| {
                let registers = std::mem::take(&mut it.note);
                it.ask(&format!("G{registers}"));
            }),
        host("unknown-register-reads-as-zero", "PROCESS-11").edit("p", "^E.*", "00000000"),
        host("unknown-thread-is-selected", "PROCESS-11").edit("H", "^E.*", "OK"),
        host("unmapped-breakpoint-is-confirmed", "PROCESS-11").edit("Z0", "^E.*", "OK"),
        host("saving-ignores-its-thread", "PROCESS-12")
            .rewrite("(Q[A-Za-z]+RegisterState[^;]*);.*", "$1"),
        host("restore-has-no-effect", "PROCESS-12").answer("QRestoreRegisterState", "OK"),
        host("only-the-last-save-is-kept", "PROCESS-12").on("QRestoreRegisterState", |it| {
            let last = it.earlier("QSaveRegisterState").next().cloned().unwrap_or_default().1;
            it.rewrite("State:[0-9]+", &format!("State:{last}"));
        }),
    ]
}

fn descriptions() -> Vec<Fault> {
    let described = |name, clause, pattern: &'static str, with: &'static str| {
        host(name, clause).on("qXfer:features", move |it| it.edit_document(pattern, with))
    };
    vec![
        host("registers-are-not-described", "PROCESS-01")
            .without("qXfer:features:read")
            .answer("qXfer:features", ""),
        described("registers-share-a-name", "PROCESS-01", "name=\"rbx\"", "name=\"rax\""),
        described("registers-share-a-number", "PROCESS-01", " regnum=\"1\"", " regnum=\"0\""),
        described(
            "registers-share-a-dwarf-number",
            "PROCESS-01",
            "dwarf_regnum=\"7\"",
            "dwarf_regnum=\"6\"",
        ),
        described("register-has-no-size", "PROCESS-01", "(name=\"rbx\"[^>]*) bitsize=\"64\"", "$1"),
        described(
            "register-size-is-in-bytes",
            "PROCESS-09",
            "(name=\"rbx\"[^>]*) bitsize=\"64\"",
            "$1 bitsize=\"8\"",
        ),
        described("register-offset-is-wrong", "PROCESS-09", " offset=\"128\"", " offset=\"120\""),
        described(
            "two-registers-are-the-pc",
            "PROCESS-01",
            "generic=\"ra\"|generic=\"flags\"",
            "generic=\"pc\"",
        ),
        described(
            "stack-pointer-is-another-register",
            "PROCESS-09",
            "(name=\"rbx\")(.*) generic=\"sp\"",
            "$1 generic=\"sp\"$2",
        ),
        described(
            "description-has-another-root",
            "PROCESS-15",
            "(</?)target([ >])",
            "${1}machine$2",
        ),
        described(
            "description-includes-a-missing-file",
            "PROCESS-01",
            "</target>",
            "<xi:include href=\"more.xml\"/></target>",
        ),
        described(
            "register-has-an-undefined-type",
            "PROCESS-15",
            "<vector id=\"[^\"]*\"",
            "<vector id=\"other\"",
        ),
    ]
}

fn facts() -> Vec<Fault> {
    let info = "qHostInfo|qProcessInfo";
    vec![
        host("byte-order-is-wrong", "PROCESS-14").seen_in("process/byte-order*").edit(
            info,
            "endian:little",
            "endian:big",
        ),
        host("pointer-size-is-wrong", "PROCESS-14").edit(info, "ptrsize:8", "ptrsize:4"),
        host("architecture-is-wrong", "PROCESS-14").edit(
            info,
            "triple:7838365f3634",
            "triple:61617263683634",
        ),
        host("process-id-is-in-decimal", "PROCESS-14")
            .on("qProcessInfo", |it| it.edit_with("^pid:([^;]*)", |id| number(id).to_string())),
        host("launched-program-is-called-attached", "PROCESS-14").answer("qAttached", "1"),
        host("executable-is-another-file", "PROCESS-14")
            .on("qXfer:exec-file", |it| it.edit_document(".+", "/bin/sh")),
        host("signal-information-is-cached", "PROCESS-14")
            .on("qXfer:siginfo", Tap::answer_from_cache),
        host("host-libraries-are-not-listed", "PROCESS-14")
            .on("qXfer:libraries-svr4", |it| it.edit_document("<library [^>]*>", "")),
        host("dynamic-sections-are-at-zero", "PROCESS-14")
            .on("qXfer:libraries-svr4", |it| it.edit_document("l_ld=\"[^\"]*", "l_ld=\"0x0")),
        host("host-libraries-are-at-zero", "PROCESS-14")
            .on("qXfer:libraries-svr4", |it| it.edit_document("l_addr=\"[^\"]*", "l_addr=\"0x0")),
        host("thread-json-has-hex-register-numbers", "PROCESS-18").json("jThreadsInfo", |all| {
            all[0]["registers"] = json!({"10": all[0]["registers"]["16"]});
        }),
    ]
}
