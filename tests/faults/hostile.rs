//! Servers that flood, page for ever, fall silent or die. Each costs one case, and the run goes on.

use std::fs;

use lanewise_conformance::outcome::Status;

use crate::certify::{Setup, until_sure};
use crate::fault::{Fault, host};
use crate::tap::Tap;
use crate::text::framed;

/// The first case provokes the server, and the second does not.
const SCENARIOS: &str = include_str!("hostile.yaml");
const CASES: [&str; 3] = ["--only", "wire/own/*", "--jobs=1"];

/// Clears the screen, sets the title, and ends an element and a CDATA section.
const MARKUP: &str = "\x1b[2J\x1b]0;owned\x07\r\u{9b}31m\0</pre>]]><script>alert(1)</script>";

pub(crate) struct Server {
    pub(crate) fault: Fault,
    /// Words that the failure must have.
    message: &'static str,
}

pub(crate) fn servers() -> Vec<Server> {
    let server = |message, fault: Fault| Server { fault: fault.under("hostile"), message };
    let flood = |name, start: &'static str, piece: String| {
        let piece = piece.repeat((1 << 16) / piece.len() + 1);
        host(name, "").on("qC$", move |it| {
            it.write(start);
            it.flood(&piece);
        })
    };
    let long_page = "m".to_owned() + &"a".repeat(0xfff);
    vec![
        server("flood", flood("floods-with-output", "", framed("O2e"))),
        server(
            "flood",
            flood(
                "floods-with-compressed-output",
                "",
                framed(&format!("O22{}", "*{".repeat(50_000))),
            ),
        ),
        server("flood", flood("floods-with-acks", "", "+".into())),
        server("flood", flood("floods-with-noise", "", "z".into())),
        server("flood", flood("floods-with-packet-starts", "", "$".into())),
        server(
            "flood",
            flood("floods-with-notifications", "", framed("Stop:T05").replace('$', "%")),
        ),
        server("flood", flood("never-ends-a-packet", "$", "0".into())),
        server(
            "flood",
            host("sends-a-run-length-bomb", "").on("qC$", |it| {
                it.answer("0".to_owned() + &"*~".repeat(1 << 20));
            }),
        ),
        server(
            "never end",
            host("pages-threads-for-ever", "").on("qsThreadInfo", |it| {
                it.answer(format!("m{:x}", 0x1000_0000 + it.history.len()));
            }),
        ),
        server(
            "never end",
            host("pages-a-document-for-ever", "").on("qXfer", move |it| it.answer(&long_page)),
        ),
        server("never end", host("pages-a-byte-at-a-time", "").answer("qXfer", "m ")),
        server(
            "nest",
            host("nests-xml-without-end", "").on("qXfer", |it| {
                it.edit_document(".+", &"<target>".repeat(20_000));
            }),
        ),
        server(
            "not JSON",
            host("nests-json-without-end", "")
                .on("jThreadsInfo", |it| it.answer("[".repeat(100_000))),
        ),
        server("time", host("never-answers", "").mute("qC$")),
        server(
            "time",
            host("stops-inside-a-packet", "").mute("qC$").on("qC$", |it| _ = it.write("$QC1#")),
        ),
        server(
            "time",
            host("prints-without-end", "").silent().on("qC$", |_| {
                loop {
                    eprintln!("{}", "still working ".repeat(1000));
                }
            }),
        ),
        server("closed the connection", host("hangs-up", "").on("qC$", Tap::hang_up)),
        server(
            "closed the connection",
            host("exits-inside-a-packet", "").on("qC$", |it| {
                it.write("$QC");
                std::process::exit(3);
            }),
        ),
        server(
            "<script>",
            host("sends-escapes-and-markup", "").on("qC$", |it| {
                eprintln!("{MARKUP}");
                it.answer(MARKUP);
            }),
        ),
    ]
}

impl Server {
    pub(crate) fn costs_one_case(&self) {
        let setup = Setup::new(&self.fault);
        fs::write(setup.folder.path().join("scenarios/hostile.yaml"), SCENARIOS).unwrap();
        until_sure(self.fault.is_silent, |timeout| {
            let outcome = setup.certify(&[&CASES[..], timeout].concat());
            let statuses: Vec<_> = outcome.run.cases.iter().map(|it| it.status).collect();
            let mut findings = outcome.run.cases.iter().flat_map(|it| &it.findings);
            let is_right = outcome.code == Some(1)
                && statuses == [Status::Failed, Status::Passed]
                && findings
                    .any(|it| format!("{} {:?}", it.message, it.actual).contains(self.message));
            if is_right { Ok(()) } else { Err(format!("expected `{}`\n{outcome}", self.message)) }
        });
        if MARKUP.contains(self.message) {
            stays_text(&setup);
        }
    }
}

/// What the server sent is shown in the terminal, in XML and in HTML, and acts in none.
fn stays_text(setup: &Setup) {
    let printed = setup.run(&[&CASES[..], &["--verbose", "--report=report"]].concat()).exits(1);
    let report = |name| fs::read_to_string(setup.folder.path().join("report").join(name)).unwrap();
    let (terminal, junit, page) =
        (printed.stdout + &printed.stderr, report("junit.xml"), report("report.html"));
    for text in [&terminal, &junit, &page] {
        assert!(text.contains("alert(1)"), "{text}");
        assert!(!text.contains(|it: char| it.is_control() && it != '\n' && it != '\t'), "{text:?}");
    }
    let junit = roxmltree::Document::parse(&junit).unwrap();
    assert!(junit.descendants().all(|it| !it.has_tag_name("script")));
    assert!(!page.contains("<script>alert"), "{page}");
}
