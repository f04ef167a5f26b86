//! Stop replies.

use super::findings::{Check, Findings, Rule, require};
use super::json;
use super::link::Reply;
use super::peer::Peer;
use super::request::Kind;
use super::text::{hex_number, is_hex, is_hex_bytes, quote, thread_id, thread_ids};
use crate::stop::{Key, StopReply};

/// What a stop reply says about threads.
#[derive(Default)]
struct Threads {
    thread: Option<u64>,
    threads: Option<Vec<u64>>,
    ends_step: bool,
}

pub(super) fn judge(reply: &Reply, peer: &mut Peer, found: &mut Findings) {
    let Some(stop) = reply.check(Rule::StopReply, parse(reply), found) else { return };
    peer.has_process = stop.is_some();
    let Some(Threads { thread, threads, ends_step }) = stop else { return };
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

/// Checks the grammar. An exit has no [`Threads`].
fn parse(reply: &Reply) -> Check<Option<Threads>> {
    let Some(stop) = StopReply::parse(&reply.data) else {
        // These say that no thread was resumed, or that one has exited.
        require!(reply.text.starts_with(['N', 'w']), "{} is no stop reply", quote(&reply.text));
        return Ok(Some(Threads::default()));
    };
    stop.defect.map_or(Ok(()), |defect| Err(format!("{defect}: {}", quote(&reply.text))))?;
    (!stop.is_exit()).then(|| keys(&stop)).transpose()
}

fn keys(stop: &StopReply) -> Check<Threads> {
    for Key { name: key, value, .. } in &stop.keys {
        let (valid, expected) = match key.as_str() {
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
    if let Some(json) = stop.key("jstopinfo") {
        json::threads(&json::from_hex(json)?).map_err(|why| format!("in `jstopinfo`, {why}"))?;
    }
    let thread = stop.key("thread").and_then(thread_id);
    let threads = stop.key("threads").map(thread_ids).transpose()?;
    if let (Some(thread), Some(threads)) = (thread, &threads) {
        require!(threads.contains(&thread), "`threads` lacks the stopped thread {thread:x}");
    }
    if let (Some(pcs), Some(threads)) = (stop.key("thread-pcs"), &threads) {
        let (pcs, threads) = (pcs.split_terminator(',').count(), threads.len());
        require!(pcs == threads, "`thread-pcs` has {pcs} entries for {threads} threads");
    }
    Ok(Threads { thread, threads, ends_step: stop.key("reason") == Some("trace") })
}
