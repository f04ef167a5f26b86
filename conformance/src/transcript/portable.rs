//! Picks the part of a recording that can be played again.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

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
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[Zz]0,|M)(\w+)"));
    // Once the host is killed or let go, the device ends at a moment that no packet settles.
    let lets_go = |it: &Event| {
        let is_last =
            |request: &[u8]| matches!(request, [b'k' | b'D', ..]) || request.starts_with(b"vKill");
        (it.channel, it.side) == (Channel::HOST, Side::Client) && it.payload().is_some_and(is_last)
    };
    let events = &events[..events.iter().position(lets_go).unwrap_or(events.len())];
    let mut unnamed = Vec::new();
    let mut events = filter_exchanges(&unbundle(events), |channel, request| {
        if channel != Channel::HOST || is_resume(request) || ESSENTIAL.is_match(request) {
            return true;
        }
        let address = ADDRESS.captures(request);
        let address =
            address.and_then(|it| u64::from_str_radix(str::from_utf8(&it[1]).ok()?, 16).ok());
        let is_named = address.is_some_and(|it| symbols.contains_key(&it));
        unnamed.extend(address.filter(|_| !is_named && !request.starts_with(b"M")));
        is_named
    });
    skip_stops_at(&unnamed, &mut events);
    settle_order(&mut events);
    events
}

/// Replaces each `jMultiBreakpoint` of the host's by the packets that it holds, so that each can be kept or dropped.
///
/// LLDB 24 sets a plugin's hook and the dynamic linker's breakpoint in one packet.
fn unbundle(events: &[Event]) -> Vec<Event> {
    let strings = |json: &[u8], key: &str| -> Option<Vec<String>> {
        serde_json::from_value(serde_json::from_slice::<Value>(json).ok()?.get(key)?.clone()).ok()
    };
    let (mut single, mut bundle) = (Vec::new(), None);
    for event in events {
        let data = data(event).filter(|_| event.channel == Channel::HOST);
        match (data, event.side) {
            (Some(data), Side::Client) => {
                let requests = data.strip_prefix(b"jMultiBreakpoint:");
                bundle = requests
                    .and_then(|it| strings(it, "breakpoint_requests"))
                    .map(|it| (single.len(), it));
            }
            (Some(data), Side::Server) => {
                if let Some(((at, requests), results)) =
                    bundle.take().zip(strings(&data, "results"))
                {
                    single.remove(at);
                    for (request, result) in requests.iter().zip(&results) {
                        single.push(Event::packet(Channel::HOST, Side::Client, request.as_bytes()));
                        single.push(Event::packet(Channel::HOST, Side::Server, result.as_bytes()));
                    }
                    continue;
                }
            }
            (None, _) => {}
        }
        single.push(event.clone());
    }
    single
}

/// Drops each stop at a dropped breakpoint, such as the dynamic linker's, with one of the two continues around it.
///
/// Usually the later one goes, and the host runs through. But a user may have stopped the host to keep it alive while
/// they debug a device. The earlier one goes then, so that the host waits at the stop before.
fn skip_stops_at(addresses: &[u64], events: &mut Vec<Event>) {
    static CONTINUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(c|vCont;c)"));
    let on_host = |it: &Event| it.channel == Channel::HOST && it.payload().is_some();
    let continues = |it: &Event| {
        on_host(it)
            && it.side == Side::Client
            && it.payload().is_some_and(|it| CONTINUE.is_match(it))
    };
    let mut is_kept = vec![true; events.len()];
    let (mut running, mut resume, mut has_device_run) = (BTreeSet::new(), None, false);
    for (index, event) in events.iter().enumerate() {
        let Some(data) = data(event).filter(|_| is_kept[index]) else { continue };
        if event.channel != Channel::HOST {
            let runs = event.side == Side::Client && is_resume(&data);
            _ = if runs { running.insert(event.channel) } else { running.remove(&event.channel) };
            has_device_run |= runs;
        } else if event.side == Side::Client {
            (resume, has_device_run) = (is_resume(&data).then_some(index), !running.is_empty());
        } else if StopReply::parse(&data).is_some_and(|it| is_dropped_trap(&it, addresses)) {
            let end =
                events[index..].iter().position(continues).map_or(events.len(), |it| index + it);
            (index..end).filter(|&at| on_host(&events[at])).for_each(|at| is_kept[at] = false);
            let uses_device = events[index..end].iter().any(|it| it.channel != Channel::HOST);
            let earlier = resume.filter(|_| uses_device && !has_device_run);
            is_kept.get_mut(earlier.unwrap_or(end)).into_iter().for_each(|it| *it = false);
        }
    }
    let mut is_kept = is_kept.into_iter();
    events.retain(|_| is_kept.next() == Some(true));
}

/// Whether a stop is at one of these breakpoints, or at a watchpoint, since those are never kept.
fn is_dropped_trap(stop: &StopReply, addresses: &[u64]) -> bool {
    let number = |hex: &str| u64::from_str_radix(hex, 16).ok();
    let pc = stop.key("thread-pcs").and_then(|it| number(it.split(',').next()?));
    // GDB asks for no `thread-pcs`. The pc is then among the stop's registers, each in the host's byte order.
    let registers = stop.keys.iter().filter(|it| pc.is_none() && number(&it.name).is_some());
    let registers = registers.filter_map(|it| number(&it.value)).map(u64::swap_bytes);
    let is_watch = stop.keys.iter().any(|it| it.name.ends_with("watch"))
        || stop.key("reason") == Some("watchpoint");
    stop.code == 5
        && (is_watch || pc.into_iter().chain(registers).any(|it| addresses.contains(&it)))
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
