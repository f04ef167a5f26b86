//! Judges a session that someone else recorded, by the clauses that always hold.

mod gdb;
mod lldb;
mod logged;
mod untangle;

use std::collections::{BTreeMap, BTreeSet};

use lanewise_protocol::frame::Frame;

use crate::rules::Watcher;
use crate::traffic::{Act, Channel, Event, Side};
use crate::transcript::{SyntaxError, Transcript};
use logged::Logged;

/// A file that cannot be judged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LintError {
    /// It has nothing to judge.
    #[error(
        "it holds no packets: record some with LLDB's `log enable -f FILE gdb-remote packets`, \
         or GDB's `set remotelogfile FILE`"
    )]
    NoPackets,
    /// It is a broken transcript.
    #[error(transparent)]
    Transcript(#[from] SyntaxError),
}

/// One breach, and where the file shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The clause's id.
    pub clause: &'static str,
    /// What was wrong.
    pub message: String,
    /// The line of the packet at fault.
    pub line: usize,
    /// That packet, after the request that preceded it on its connection, each with its line.
    pub packets: Vec<(usize, Event)>,
}

/// What a file showed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lint {
    /// The breaches, in order.
    pub findings: Vec<Finding>,
    /// How many packets it holds.
    pub packets: usize,
    /// How many of those it does not show whole, so that they could not be judged.
    pub unjudged: usize,
    /// The most connections that one session used.
    pub connections: usize,
    /// The requests that still had no reply at its end, each with its line.
    pub unanswered: Vec<(usize, Event)>,
}

/// Judges a packet log of LLDB's or GDB's, or a transcript.
pub fn lint(contents: &[u8]) -> Result<Lint, LintError> {
    let text = String::from_utf8_lossy(contents);
    let lint = if Transcript::is_one(&text) {
        let events = Transcript::parse(&text)?.numbered_events().into_iter();
        let logged = events.map(|(line, event)| Logged { line, certain: true, event });
        judge(&logged.collect::<Vec<_>>(), false)
    } else {
        let log = unix_lines(contents);
        let logged = untangle::untangle(lldb::entries(&log));
        judge(&if logged.is_empty() { gdb::events(&log) } else { logged }, true)
    };
    if lint.packets == 0 { Err(LintError::NoPackets) } else { Ok(lint) }
}

/// Undoes an editor's change of line ends, which would make the logged sizes wrong.
fn unix_lines(contents: &[u8]) -> Vec<u8> {
    let contents = contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(contents);
    if !contents.contains(&b'\n') {
        return contents.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect();
    }
    let lines = contents.split_inclusive(|&byte| byte == b'\n');
    if !lines.clone().next().is_some_and(|first| first.ends_with(b"\r\n")) {
        return contents.to_vec();
    }
    let bare = lines.map(|line| line.strip_suffix(b"\r\n").unwrap_or(line));
    bare.collect::<Vec<_>>().join(&b'\n')
}

fn judge(logged: &[Logged], lock_step: bool) -> Lint {
    let channels: BTreeSet<Channel> = logged.iter().map(|it| it.event.channel).collect();
    // Nothing in a log tells whose an acknowledgement is.
    let shows_acks =
        logged.iter().any(|it| it.event.is_ack()) && (!lock_step || channels.len() == 1);
    let mut watcher = Watcher::for_record(shows_acks, lock_step);
    let mut lint = Lint { connections: channels.len(), ..Lint::default() };
    let mut requests: BTreeMap<Channel, (&Logged, bool)> = BTreeMap::new();
    for it in logged {
        let Logged { line, event, .. } = it;
        let request = requests.get(&event.channel).map(|(request, _)| *request);
        let certain = it.certain || request.is_some_and(|request| request.certain);
        let breaches =
            if certain { watcher.observe(event) } else { watcher.observe_guessed(event) };
        for breach in breaches {
            let packets = request.into_iter().chain([it]).map(|it| (it.line, it.event.clone()));
            let (clause, message, packets) = (breach.clause, breach.message, packets.collect());
            lint.findings.push(Finding { clause, message, line: *line, packets });
        }
        let Act::Sent(frame @ (Frame::Packet(_) | Frame::Oversized)) = &event.act else { continue };
        lint.packets += 1;
        lint.unjudged += usize::from(*frame == Frame::Oversized);
        if event.side == Side::Client {
            requests.insert(event.channel, (it, event.payload() == Some(b"k")));
        } else if let Some((_, answered)) = requests.get_mut(&event.channel) {
            *answered = true;
        }
    }
    let unanswered = requests.values().filter(|(_, answered)| !answered);
    lint.unanswered = unanswered.map(|(it, _)| (it.line, it.event.clone())).collect();
    lint
}
