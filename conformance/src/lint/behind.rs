//! Recognises replies that are one behind their requests.
//!
//! A client takes the next packet for its reply. So after one spare packet, each reply seems to break some clause,
//! and none does. This finds the first such symptom, names the cause, and drops the rest until the client catches up.

use std::ops::Range;

use super::logged::{Logged, Role};
use super::session::{Delay, Finding, Session};
use crate::rules::{Request, Rule, fits};
use crate::traffic::{Act, Side};

/// How many further exchanges must bear the shift out.
const CONFIRMATIONS: usize = 8;

/// A request and the packet that the client took for its reply.
struct Exchange<'a> {
    /// The request's place among the events.
    index: usize,
    request: Request,
    reply: Option<&'a Logged>,
    /// The line of a further packet or a new connection, with which the client has caught up.
    caught_up: Option<usize>,
    /// The client read on, and the further packet is a fit reply.
    is_answered_later: bool,
}

impl Exchange<'_> {
    fn payload(&self) -> Option<&[u8]> {
        self.reply?.event.payload()
    }

    /// Whether its reply could be the one to `request`.
    fn answers(&self, request: &Request) -> bool {
        self.payload().is_none_or(|it| fits(request, it))
    }
}

fn exchanges(events: &[Logged]) -> Vec<Exchange<'_>> {
    let mut all: Vec<Exchange> = Vec::new();
    for (index, it) in events.iter().enumerate() {
        let payload = it.event.payload().unwrap_or_default();
        if it.is_packet_of(Side::Client) && it.role == Role::Judged {
            all.push(Exchange {
                index,
                request: Request::parse(payload),
                reply: None,
                caught_up: None,
                is_answered_later: false,
            });
        } else if let Some(last) = all.last_mut() {
            let is_reply = it.is_packet_of(Side::Server) && !last.request.is_interim(payload);
            if is_reply && last.reply.is_none() && it.role != Role::Skipped {
                last.reply = Some(it);
            } else if is_reply || it.event.act == Act::Opened {
                last.caught_up = Some(it.line);
                last.is_answered_later = is_reply && fits(&last.request, payload);
            }
        }
    }
    all
}

/// The numbers of places by which the replies may lag their requests, as a bit for each.
#[derive(Clone, Copy)]
struct Lags(u8);

impl Lags {
    /// GDB sends a request four times at most.
    const MOST: usize = 4;
    const ANY: Self = Self((1 << (Self::MOST + 1)) - 2);
    const NONE: Self = Self(0);

    /// Those that the replies of these exchanges bear out. A reply that repeats the last may add one.
    fn through(self, all: &[Exchange], range: Range<usize>) -> Self {
        range.fold(self, |lags, at| {
            let is_repeat = at > 0 && all[at].payload() == all[at - 1].payload();
            let open = if is_repeat { lags.0 | lags.0 << 1 } else { lags.0 };
            let holds =
                |lag: &usize| open & 1 << lag != 0 && all[at].answers(&all[at - lag].request);
            Self((1..=Self::MOST.min(at)).filter(holds).map(|lag| 1 << lag).sum())
        })
    }
}

/// Follows the replies from the latest delay on, to see whether they have lagged ever since.
struct Follower {
    /// The first exchange after that delay, and the first that is yet to be looked at.
    first: usize,
    next: usize,
    lags: Lags,
}

impl Follower {
    /// The lags that the delay before the exchange `first` can still account for, when the exchange `at` begins.
    fn lags(&mut self, all: &[Exchange], first: usize, delay: Delay, at: usize) -> Lags {
        if self.first != first {
            let is_repeat = first > 0 && all[first].payload() == all[first - 1].payload();
            let lags = if delay == Delay::GivenUp || is_repeat { Lags::ANY } else { Lags::NONE };
            *self = Self { first, next: first, lags };
        }
        let has_caught_up =
            all[self.next.saturating_sub(1)..at].iter().any(|it| it.caught_up.is_some());
        self.lags = if has_caught_up { Lags::NONE } else { self.lags.through(all, self.next..at) };
        self.next = at;
        self.lags
    }
}

/// Rewrites the findings of a session that has one connection. They are in the order of their lines.
pub(super) fn explain(session: &mut Session) {
    if session.findings.is_empty() {
        return;
    }
    let all = exchanges(&session.events);
    let answered = Vec::from_iter((0..all.len()).filter_map(|at| Some((all[at].reply?.line, at))));
    let mut follower = Follower { first: usize::MAX, next: 0, lags: Lags::NONE };
    let mut unjudged_until = 0;
    session.findings.retain_mut(|finding| {
        if is_about_framing(finding) || finding.line <= unjudged_until {
            return is_about_framing(finding);
        }
        let Ok(found) = answered.binary_search_by_key(&finding.line, |it| it.0) else {
            return true;
        };
        let at = answered[found].1;
        let near = (at + 1 + CONFIRMATIONS).min(all.len());
        let end = (at..near).find(|&it| all[it].caught_up.is_some()).map_or(near, |it| it + 1);
        let earlier = &session.delays[..session.delays.partition_point(|it| it.0 <= all[at].index)];
        let cause = earlier.last().filter(|&&(index, _, delay)| {
            let first = all.partition_point(|it| it.index < index);
            follower.lags(&all, first, delay, at).through(&all, at..end).0 != 0
        });
        // A server that gives everything the same wrong reply is not behind.
        let is_symptom =
            |it: &Exchange| it.payload() != all[at].payload() && !it.answers(&it.request);
        let lags = Lags::ANY.through(&all, at..end);
        if cause.is_none() && lags.0 != 0 && all[at].is_answered_later {
            return finding.clause == Rule::Unasked.clause();
        }
        if cause.is_none() && (lags.0 == 0 || !all[at + 1..end].iter().any(is_symptom)) {
            return true;
        }

        let caught_up = all[at..].iter().find_map(|it| it.caught_up);
        unjudged_until = caught_up.unwrap_or(usize::MAX);
        let until = caught_up.map_or("the end".to_owned(), |line| format!("line {line}"));
        let lag = if lags.0.trailing_zeros() == 1 { "one" } else { "more than one" };
        let note = format!("replies are {lag} behind from here to {until}, and are not judged");
        session.notes.push((finding.line, note));
        name_cause(finding, cause.map(|&(_, line, delay)| (line, delay)))
    });
}

/// Says whether the finding is still worth reporting.
fn name_cause(finding: &mut Finding, cause: Option<(usize, Delay)>) -> bool {
    let symptom = &finding.message;
    match cause {
        // ALWAYS-09 has been reported, and this is the late reply.
        Some((_, Delay::GivenUp)) => return false,
        Some((line, Delay::Resent)) => {
            finding.message = format!(
                "{symptom}. The cause: a request was resent after a timeout, at line {line}, and each copy was answered"
            );
        }
        None => {
            finding.message = format!(
                "{symptom}. This reply and the next ones each fit an earlier request, so one of those got a packet too many"
            );
            finding.clause = Rule::Unasked.clause();
        }
    }
    true
}

/// Drops what follows closely on a wrong checksum or acknowledgement. The client retries then, and the two ends fall out of step.
pub(super) fn drop_aftermath(findings: &mut Vec<Finding>) {
    /// More lines than the retries of one request take.
    const NEAR: usize = 40;
    let mut cause: Option<(&str, usize)> = None;
    findings.retain(|it| {
        if cause.is_some_and(|(clause, line)| clause != it.clause && it.line <= line + NEAR) {
            return false;
        }
        if [Rule::Checksum, Rule::Ack, Rule::NoAck].iter().any(|rule| rule.clause() == it.clause) {
            cause = Some((it.clause, it.line));
        }
        true
    });
}

/// Such a finding stands whichever request the packet answers.
fn is_about_framing(finding: &Finding) -> bool {
    use Rule::{Ack, Answered, Checksum, NoAck, QuietLine, RunLength, UnusedChecksum};
    let rules = [Checksum, UnusedChecksum, Ack, NoAck, QuietLine, RunLength, Answered];
    rules.iter().any(|rule| rule.clause() == finding.clause)
}
