//! Stop replies.

use super::findings::{Check, Findings, Rule, require};
use super::link::Reply;
use super::peer::Peer;
use super::request::Kind;
use super::shape;
use super::text::{Pairs, hex_number, is_hex, is_hex_bytes, quote, thread_id, thread_ids};

/// What a stop reply says about threads.
#[derive(Default)]
struct Stop {
    thread: Option<u64>,
    threads: Option<Vec<u64>>,
    ends_step: bool,
}

pub(super) fn judge(reply: &Reply, peer: &mut Peer, found: &mut Findings) {
    let Some(stop) = reply.check(Rule::StopReply, parse(&reply.text), found) else { return };
    peer.has_process = stop.is_some();
    let Some(Stop { thread, threads, ends_step }) = stop else { return };
    if let Some(threads) = &threads {
        peer.threads = threads.iter().copied().collect();
    }
    if peer.threads.len() > 1 {
        found.require(Rule::StopThread, thread.is_some(), || {
            format!(
                "{} does not say which of {} threads stopped",
                quote(&reply.text),
                peer.threads.len()
            )
        });
    }
    match (&reply.request.kind, thread) {
        (Kind::StopQuery { thread: Some(asked) }, Some(thread)) => {
            found.require(Rule::StopReply, thread == *asked, || {
                format!(
                    "`qThreadStopInfo` asked about thread {asked:x}, and heard about {thread:x}"
                )
            });
        }
        // A step may end its thread, and then another has to carry the report.
        (Kind::Resume { only_steps }, Some(thread))
            if ends_step && threads.iter().flatten().any(|alive| only_steps.contains(alive)) =>
        {
            found.require(Rule::SteppedThread, only_steps.contains(&thread), || {
                format!("{} ends with a step of thread {thread:x}", quote(&reply.request.text))
            });
        }
        _ => {}
    }
}

/// Checks the grammar. An exit is no [`Stop`].
fn parse(text: &str) -> Check<Option<Stop>> {
    let no_stop = || format!("{} is no stop reply", quote(text));
    let (letter, rest) = text.split_at_checked(1).ok_or_else(no_stop)?;
    match letter {
        "W" | "X" => {
            let status = rest.split(';').next().and_then(hex_number);
            status.map(|_| None).ok_or_else(|| format!("{} has no status in hex", quote(text)))
        }
        "S" | "T" => {
            let signal = rest.split_at_checked(2).filter(|(signal, _)| is_hex(signal));
            let (_, pairs) = signal.ok_or("the signal is not two hex digits")?;
            require!(letter == "T" || pairs.is_empty(), "only `T` may carry keys, not `S`");
            keys(&Pairs::parse(pairs)?).map(Some)
        }
        "N" | "w" => Ok(Some(Stop::default())),
        _ => Err(no_stop()),
    }
}

fn keys(pairs: &Pairs<'_>) -> Check<Stop> {
    for &(key, value) in &pairs.0 {
        let (valid, expected) = match key {
            "thread" => (thread_id(value).is_some(), "one thread's id"),
            "hexname" | "description" | "jstopinfo" => (is_hex_bytes(value), "text in hex"),
            "watch" | "rwatch" | "awatch" => (hex_number(value).is_some(), "an address in hex"),
            "thread-pcs" => {
                (value.split_terminator(',').all(|pc| hex_number(pc).is_some()), "addresses in hex")
            }
            _ if is_hex(key) => {
                (!value.is_empty() && is_hex_bytes(value), "a register's bytes in hex")
            }
            _ => continue,
        };
        require!(valid, "{} holds {}, not {expected}", quote(key), quote(value));
    }
    if let Some(json) = pairs.get("jstopinfo") {
        shape::threads(&shape::from_hex(json)?).map_err(|why| format!("in `jstopinfo`, {why}"))?;
    }
    let thread = pairs.get("thread").and_then(thread_id);
    let threads = pairs.get("threads").map(thread_ids).transpose()?;
    if let (Some(thread), Some(threads)) = (thread, &threads) {
        require!(threads.contains(&thread), "`threads` lacks the stopped thread {thread:x}");
    }
    if let (Some(pcs), Some(threads)) = (pairs.get("thread-pcs"), &threads) {
        let (pcs, threads) = (pcs.split_terminator(',').count(), threads.len());
        require!(pcs == threads, "`thread-pcs` has {pcs} entries for {threads} threads");
    }
    Ok(Stop { thread, threads, ends_step: pairs.get("reason") == Some("trace") })
}
