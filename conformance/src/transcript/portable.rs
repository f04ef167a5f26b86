//! Picks the part of a recording that can be played again.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::generalise::Generaliser;
use super::payload::{data, is_output, plain_data};
use super::{FileError, Line, Transcript, program, read};
use crate::stop::StopReply;
use crate::traffic::{Act, Channel, Event, Side, pattern};

impl Transcript {
    /// A transcript to replay against the same program: volatile values become placeholders.
    pub fn generalised(events: &[Event]) -> Self {
        Self::generalise(&replayable(events), Generaliser::new(None))
    }

    /// A transcript that also outlives a new build of the host's program.
    ///
    /// It keeps all that crossed a device's connection, and of the host's only what drives the device.
    pub fn portable(events: &[Event], program: &Path) -> Result<Self, FileError> {
        let symbols = program::symbols(&read(program)?, events)
            .map_err(|error| FileError::Read(program.to_owned(), io::Error::other(error)))?;
        let events = distil(&replayable(events), &symbols);
        Ok(Self::generalise(&events, Generaliser::new(Some(symbols))))
    }

    fn generalise(events: &[Event], mut generaliser: Generaliser) -> Self {
        let line = |event: &Event| {
            let data = if event.side == Side::Client { plain_data(event) } else { data(event) };
            Line::new(event, data.map(|data| generaliser.pattern(event.channel, event.side, &data)))
        };
        Self { lines: events.iter().map(line).collect(), ..Self::default() }
    }
}

/// Keeps the requests that `keep` picks, each with its replies, and every event that is no packet.
fn filter_exchanges(events: &[Event], mut keep: impl FnMut(Channel, &[u8]) -> bool) -> Vec<Event> {
    let mut keeping = BTreeMap::new();
    let kept = events.iter().filter(|event| {
        let Some(payload) = event.payload() else { return true };
        if event.side == Side::Client {
            keeping.insert(event.channel, keep(event.channel, payload));
        }
        keeping.get(&event.channel) != Some(&false)
    });
    kept.cloned().collect()
}

/// Drops acknowledgements, which the player makes for itself, and closes and program output, whose
/// timing varies. It also drops the user's terminal and environment, which may hold secrets.
fn replayable(events: &[Event]) -> Vec<Event> {
    static PRIVATE: LazyLock<Regex> = LazyLock::new(|| pattern("^Q(Environment|SetSTD)"));
    let mut events = filter_exchanges(events, |_, request| !PRIVATE.is_match(request));
    let mut requests = BTreeMap::new();
    events.retain(|event| {
        let data = data(event).unwrap_or_default();
        if event.side == Side::Client && event.payload().is_some() {
            requests.insert(event.channel, data);
            return true;
        }
        let printed =
            is_output(&data) && requests.get(&event.channel).is_some_and(|it| is_resume(it));
        !(event.is_ack() || event.act == Act::Closed || printed)
    });
    events
}

pub(super) fn is_resume(request: &[u8]) -> bool {
    crate::rules::Request::parse(request).is_resume()
}

/// Drops the host's packets that depend on its libraries, compiler or processor.
fn distil(events: &[Event], symbols: &BTreeMap<u64, String>) -> Vec<Event> {
    static ESSENTIAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(QStartNoAckMode|qSupported|QThreadSuffixSupported|QListThreadsInStopReply|vCont\?",
            r"|QEnableErrorStrings|qProcessInfo|\?|j(Accelerator|GPU)Plugin)",
        ))
    });
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:(?:^|")[Zz]0,|^M)(\w+)"#));
    let is_named = |hex: &[u8]| {
        let address = u64::from_str_radix(&String::from_utf8_lossy(hex), 16);
        address.is_ok_and(|address| symbols.contains_key(&address))
    };
    // Once the host is killed or let go, the device ends at a moment that no packet settles.
    let lets_go = |it: &Event| {
        let is_last =
            |request: &[u8]| matches!(request, [b'k' | b'D', ..]) || request.starts_with(b"vKill");
        (it.channel, it.side) == (Channel::HOST, Side::Client) && it.payload().is_some_and(is_last)
    };
    let events = &events[..events.iter().position(lets_go).unwrap_or(events.len())];
    let mut unnamed = Vec::new();
    let mut events = filter_exchanges(events, |channel, request| {
        if channel != Channel::HOST || is_resume(request) || ESSENTIAL.is_match(request) {
            return true;
        }
        let addresses: Vec<_> = ADDRESS.captures_iter(request).map(|it| it[1].to_vec()).collect();
        let named = !addresses.is_empty() && addresses.iter().all(|it| is_named(it));
        unnamed.extend(addresses.into_iter().filter(|_| !named));
        named
    });
    skip_stops_at(&unnamed, &mut events);
    settle_order(&mut events);
    events
}

/// Drops each stop at a dropped breakpoint, such as the dynamic linker's, through the next continue.
fn skip_stops_at(addresses: &[Vec<u8>], events: &mut Vec<Event>) {
    static CONTINUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(c|vCont;c)"));
    let mut skipping = false;
    events.retain(|event| {
        let Some(data) = data(event).filter(|_| event.channel == Channel::HOST) else {
            return true;
        };
        let was_skipping = skipping;
        skipping = match event.side {
            Side::Server => {
                let stop = StopReply::parse(&data).filter(|it| it.code == 5);
                let pcs = stop.as_ref().and_then(|it| it.key("thread-pcs"));
                let pc = pcs.and_then(|it| it.trim_start_matches('0').split(',').next());
                skipping || pc.is_some_and(|pc| addresses.iter().any(|it| it == pc.as_bytes()))
            }
            Side::Client => skipping && !CONTINUE.is_match(&data),
        };
        !(was_skipping || skipping)
    });
}

/// Moves each of the host's replies up past the device's replies and queries, which cannot have caused
/// it. How the two connections interleave is chance, and would show in every new recording's diff.
fn settle_order(events: &mut [Event]) {
    static QUERY: LazyLock<Regex> = LazyLock::new(|| pattern("^([gjmpxZz]|Multi|q[^R])"));
    let is_harmless = |it: &&Event| {
        it.channel != Channel::HOST
            && (it.side == Side::Server || it.payload().is_some_and(|it| QUERY.is_match(it)))
    };
    for index in 0..events.len() {
        if (events[index].channel, events[index].side) == (Channel::HOST, Side::Server) {
            let passed = events[..index].iter().rev().take_while(is_harmless).count();
            events[index - passed..=index].rotate_right(1);
        }
    }
}
