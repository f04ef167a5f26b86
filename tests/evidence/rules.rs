//! The always-true clauses, on short sessions written as transcripts.

use lanewise_conformance::contract;
use lanewise_conformance::lint::lint;
use lanewise_conformance::rules::{self, Rule};
use lanewise_conformance::traffic::{Channel, Event, Side};
use proptest::prelude::*;
use rstest::rstest;

use crate::support::{events, seeded};

const ACTIONS: &str = r#""plugin_name":"p","session_name":"","identifier":1,"breakpoints""#;
const LIST: &str = "> jAcceleratorPluginGetDynamicLoaderLibraryInfo";

/// The clauses that a session breaks. ` | ` parts its lines, which are the host's unless they say otherwise.
fn broken(session: &str) -> Vec<&'static str> {
    let session = session
        .replace("ACTIONS", ACTIONS)
        .replace("OTHER", &hex::encode(format!(r#"{{{ACTIONS}:[],"new":1}}"#)))
        .replace("FULL", &format!(r#"{LIST}:{{"full":true}} | < {{"library_infos":"#))
        .replace("CHANGES", &format!(r#"{LIST}:{{"full":false}} | < {{"library_infos":"#));
    let on_host = |line: &str| match line.starts_with(['<', '>']) {
        true => format!("host {line}\n"),
        false => format!("{line}\n"),
    };
    let lines: String = session.split(" | ").map(on_host).collect();
    let lint = lint(format!("lanewise-transcript 1\nhost > (open)\n{lines}").as_bytes()).unwrap();
    lint.findings.iter().map(|it| it.clause).collect()
}

#[rstest]
#[case::acks("> qC | < (ack) | < QC1 | > (nack) | < QC1 | > (ack) | > (raw) qC#00 | < (nack)")]
#[case::no_ack("> QStartNoAckMode | < (ack) | < OK | > (ack) | > qC | < QCp1.2")]
#[case::corrupt_without_acks("> (raw) qC#00 | > qC | < QC1 | < QC1")]
#[case::junk_from_the_client("> (junk) \\x24qC | > qC | < (nack)")]
#[case::pipelined("> qC | > qAttached | < QC1 | < 1")]
#[case::output_before_a_stop("> c | < O6869 | < O0a | < T05thread:1;swbreak:;")]
#[case::interrupt_crosses_exit("> ? | < S05 | > c | > (interrupt) | < W0;process:1 | < E15")]
#[case::malformed_request("> mzz,yy | < (empty) | > vCont;x | < OK")]
#[case::empty_read("> m0,0 | < OK | > m0,0 | < (empty) | > x0,0 | < OK")]
#[case::data_that_starts_like_an_error("> m0,2 | < E0FF | > x0,4 | < ELF!")]
#[case::runs("> m0,4 | < (raw) 0*\"00#dc")]
#[case::unavailable_register("> p1 | < xxxxxxxx")]
#[case::kill("> k | < X09;process:1")]
#[case::error_strings("> QEnableErrorStrings | < OK | > m0,1 | < E08;6e6f | > m0,1 | < E.no")]
#[case::repeated_initialize(
    "> jAcceleratorPluginInitialize | < [{ACTIONS:[]}] | > jAcceleratorPluginInitialize | < [{ACTIONS:[]}]"
)]
#[case::two_sessions(
    r#"> jAcceleratorPluginInitialize | < [{ACTIONS:[]}] | device > jAcceleratorPluginInitialize | device < [{ACTIONS:[],"new":1}]"#
)]
#[case::reload(
    r#"FULL[{"pathname":"k","load":true}]} | CHANGES[{"pathname":"k","load":false},{"pathname":"k","load":true}]}"#
)]
fn a_good_server_breaks_nothing(#[case] session: &str) {
    assert_eq!(broken(session), [""; 0]);
}

#[rstest]
#[case(Rule::Checksum, "> qC | < (ack) | < (raw) QC1#00")]
#[case(
    Rule::UnusedChecksum,
    "> QStartNoAckMode | < (ack) | < OK | > (ack) | > qC | < (raw) QC1#00"
)]
#[case(Rule::Ack, "> qC | < QC1 | > (ack)")]
#[case(Rule::Ack, "> qC | < (nack) | > (ack)")]
#[case(Rule::Nack, "> (raw) qC#00 | < (ack)")]
#[case(Rule::NoAck, "> QStartNoAckMode | < (ack) | < OK | > (ack) | > qC | < (ack)")]
#[case(Rule::Retransmit, "> qC | < (ack) | < QC1 | > (nack) | < QC2")]
#[case(Rule::QuietLine, "> qC | < (junk) booting | < QC1")]
#[case(Rule::RunLength, "> qC | < (raw) *a#8b")]
#[case(Rule::Escaping, r#"> jThreadsInfo | < (raw) [{"tid":1}]#a0"#)]
#[case(Rule::Unasked, "> c | < S05 | < S05")]
#[case(Rule::Unasked, "> ? | < S05 | > (interrupt) | < S02")]
#[case(Rule::ReplyForm, "> qC | < OK")]
#[case(Rule::ReplyForm, "> Z0,10,1 | < ok")]
#[case(Rule::ReplyForm, "> qXfer:auxv:read::0,2 | < labc")]
#[case(Rule::ReplyForm, "> qXfer:auxv:read::0,2 | < m")]
#[case(Rule::ReplyForm, "> qMemoryRegionInfo:30 | < start:10;size:20;permissions:r;")]
#[case(
    Rule::ReplyForm,
    r#"> jMultiBreakpoint:{"breakpoint_requests":["Z0,1,1"]} | < {"results":[]}"#
)]
#[case(Rule::ErrorForm, "> m0,1 | < E08;6e6f")]
#[case(Rule::ErrorForm, "> Z0,1,1 | < E1")]
#[case(Rule::Implemented, "> m0,1 | < (empty)")]
#[case(Rule::Implemented, "> qfThreadInfo | < m1 | > qfThreadInfo | < (empty)")]
#[case(Rule::Implemented, "> vCont? | < vCont;c;s | > vCont;c | < (empty)")]
#[case(Rule::MemoryReply, "> m0,1 | < 0000")]
#[case(Rule::MemoryReply, "> qSupported | < binary-upload+ | > x0,1 | < a")]
#[case(Rule::MemoryReply, "> qSupported | < qEcho+ | > x0,1 | < ba")]
#[case(Rule::MemoryReply, "> MultiMemRead:ranges:0,2,4,2; | < 2,2;abc")]
#[case(Rule::ThreadList, "> qfThreadInfo | < m1,2 | > qsThreadInfo | < m2")]
#[case(Rule::ThreadList, r#"> jThreadsInfo | < [{"tid":"1"}]"#)]
#[case(
    Rule::Xml,
    "> qXfer:features:read:target.xml:0,4 | < m<a>< | > qXfer:features:read:target.xml:4,4 | < lb/>"
)]
#[case(Rule::StopReply, "> ? | < T05thread:1;0f:xxxxxxxx;")]
#[case(Rule::StopReply, "> ? | < T5thread:1;")]
#[case(Rule::StopReply, "> ? | < T05thread:1")]
#[case(Rule::StopReply, "> ? | < T05thread:1;threads:1,2;thread-pcs:10;")]
#[case(Rule::StopReply, "> qThreadStopInfo2 | < T05thread:1;")]
#[case(Rule::StopThread, "> qfThreadInfo | < m1,2 | > ? | < S05")]
#[case(Rule::SteppedThread, "> vCont;s:1 | < T05thread:2;threads:1,2;reason:trace;")]
#[case(Rule::ActionsShape, r#"> jAcceleratorPluginInitialize | < [{"plugin_name":"p"}]"#)]
#[case(
    Rule::ActionsShape,
    r#"> jAcceleratorPluginInitialize | < [{ACTIONS:[{"identifier":1,"symbol_names":[]}]}]"#
)]
#[case(Rule::ActionsShape, "> jGPUPluginInitialize | < [{ACTIONS:[]}]")]
#[case(Rule::ActionsShape, "> ? | < T05accelerator-actions:7b7d;")]
#[case(
    Rule::HitShape,
    r#"> jAcceleratorPluginBreakpointHit:{} | < {"disable_bp":1,"auto_resume_native":true}"#
)]
#[case(
    Rule::FreshActionId,
    r#"> jAcceleratorPluginInitialize | < [{ACTIONS:[]}] | device > c | device < T05accelerator-actions:OTHER;"#
)]
#[case(Rule::LoaderShape, r#"FULL[{"pathname":"k"}]}"#)]
#[case(
    Rule::LibraryChanges,
    r#"FULL[{"pathname":"k","load":true}]} | CHANGES[{"pathname":"k","load":true}]}"#
)]
#[case(Rule::LibraryChanges, r#"FULL[{"pathname":"k","load":true}]} | FULL[]}"#)]
#[case(Rule::SpacesShape, r#"> jAddressSpacesInfo | < [{"name":"a","space_id":1}]"#)]
fn a_fault_breaks_its_clause_alone(#[case] rule: Rule, #[case] session: &str) {
    assert_eq!(broken(session), [rule.clause()]);
}

#[test]
fn the_rules_are_the_first_section_of_the_contract() {
    let clauses: Vec<_> = contract::sections()[0].clauses.iter().map(|it| it.id.as_str()).collect();
    assert_eq!(clauses, Rule::ALL.iter().map(|rule| rule.clause()).collect::<Vec<_>>());
}

#[test]
fn deep_nesting_is_a_breach_and_no_overflow() {
    let xml = format!("> qXfer:libraries:read::0,fffff | < l{}", "<a>".repeat(100_000));
    assert_eq!(broken(&xml), [Rule::Xml.clause()]);
    assert_eq!(
        broken(&format!("> jThreadsInfo | < {}", "[".repeat(100_000))),
        [Rule::ThreadList.clause()]
    );
}

#[test]
fn an_event_is_one_readable_line() {
    let line = |payload: &[u8]| Event::packet(Channel::DEVICE, Side::Server, payload).to_string();
    assert_eq!(line(b"{\"a\":0* }]"), r#"device < {"a":0000}"#);
    assert_eq!(line(b"E08;1b5b324a0a"), r#"device < E08;1b5b324a0a  ("\x1b[2J\n")"#);
    assert!(line(&[b'a'; 10_000]).len() < 250);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_traffic_is_judged_in_printable_words(events in events()) {
        let messages = rules::judge(&events).into_iter().map(|breach| breach.message);
        for text in messages.chain(events.iter().map(Event::to_string)) {
            prop_assert!(text.bytes().all(|byte| matches!(byte, b' '..=b'~')), "{text:?}");
        }
    }
}
