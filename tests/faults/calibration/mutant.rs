//! Faults that are made by rule: one field of one packet is spoilt, or one reply goes astray.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;
use std::{fmt, thread};

use super::exchanges::{Exchange, name};
use crate::fault::{Fault, Side, host};
use crate::tap::Tap;
use crate::text::{framed, regex, starts};

/// How long every judge waits for a reply, in seconds. A delayed reply takes longer.
pub(crate) const TIMEOUT: u32 = 5;
/// Every packet that is answered by a stop reply counts as this one, for the fields of that reply.
const STOP: &str = "stop";
/// Their fields are left whole: spoilt, they would name some other process or file of this machine.
const REACHING_OUT: &str = "vAttach|QSetSTD(IN|OUT|ERR)|QSetWorkingDir";
const FIELD_CHANGES: [&str; 4] = ["dropped", "changed", "re-based", "truncated"];
const REPLY_CHANGES: [&str; 3] = ["lost", "doubled", "delayed"];

/// Written `SIDE PACKET PART FIELD CHANGE`, such as `host m request 1 re-based`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mutant {
    pub(crate) is_on_device: bool,
    packet: String,
    is_in_request: bool,
    /// A key, or a position. It is `whole` for what happens to a whole reply.
    field: String,
    pub(crate) change: String,
}

/// One field of a packet.
struct Field {
    label: String,
    /// What goes when the field is dropped, and what takes its place.
    dropped: (Range<usize>, &'static str),
    value: Range<usize>,
    is_decimal: bool,
}

/// The fields of a request's arguments or of a reply, found by their syntax alone.
fn fields(text: &str, skip: usize, packet: &str) -> Vec<Field> {
    let is_data =
        skip == 0 && starts(packet, "[mxpg]$|qXfer:(auxv|siginfo|exec-file)|MultiMemRead");
    let (pattern, is_decimal) = if is_data {
        ("(?<all>(?<value>.+))", false)
    } else if packet.starts_with('j') {
        (r#""(?<key>\w+)(?<all>)":"?(?<value>[^",\[{}]*)"#, true)
    } else if skip == 0 && packet.starts_with("qXfer") {
        (r#"(?<all> (?<key>\w+)="(?<value>[^"]*)")"#, true)
    } else if packet == "qSupported" {
        (r"(?<all>(?<key>[\w-][\w:-]*)(?:\+|=(?<value>[^;]*));?)", false)
    } else if packet == "vCont?" {
        (r"(?<all>;(?<key>\w))", false)
    } else if skip > 0 && packet == "X" {
        (r"(?:^|[,:])(?<all>(?<value>[0-9a-f]+\b|.+))", false)
    } else if skip > 0 && packet == "vCont" {
        (r"(?:[:.,]p?|;[CSr])(?<all>(?<value>-?[0-9a-f]+))", false)
    } else if skip > 0 {
        (r"(?:^p?|[,:;=.]p?)(?<all>(?<value>-?[0-9a-f]+))\b", false)
    } else {
        (
            r"^(?:[TWXm]|QC)(?<first>[0-9a-f]{2}|[p0-9a-f.]+)|(?<all>(?<key>[\w-]+):(?<value>[^;]*);?)|^(?<only>[0-9a-f]+)$",
            false,
        )
    };
    let shifted = |it: regex::Match| it.start() + skip..it.end() + skip;
    let pattern = regex(pattern);
    let found = pattern.captures_iter(&text[skip..]).enumerate().map(|(position, found)| {
        let bare = found.name("first").or(found.name("only"));
        let all = shifted(found.name("all").or(bare).expect("each pattern has one"));
        let label = match found.name("key").map(|it| it.as_str()) {
            Some(key) if starts(key, "[0-9][0-9a-f]*$") => "register".to_owned(),
            Some(key) => key.to_owned(),
            None => position.min(3).to_string(),
        };
        let value = found.name("value").or(bare).map_or(all.end..all.end, shifted);
        // A JSON key is dropped by misspelling it.
        let instead = if packet.starts_with('j') { "_" } else { "" };
        Field { label, dropped: (all, instead), value, is_decimal }
    });
    found.collect()
}

impl Mutant {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let [side @ ("host" | "device"), packet, part, field, change] =
            text.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let (is_on_device, is_in_request) = (side == "device", part == "request");
        let [packet, field, change] = [packet, field, change].map(str::to_owned);
        Some(Self { is_on_device, packet, is_in_request, field, change })
    }

    /// Every mutant that would change an exchange.
    pub(crate) fn all_of(exchange: &Exchange) -> BTreeSet<Self> {
        let Exchange { request, reply, .. } = exchange;
        // A packet that the server lacks has no field that matters, and no reply of its own.
        if reply.is_empty() {
            return BTreeSet::new();
        }
        let mutant = |packet: &str, is_in_request, field: &str, change: &str| {
            let [packet, field, change] = [packet, field, change].map(str::to_owned);
            Self {
                is_on_device: exchange.side == Side::Device,
                packet,
                is_in_request,
                field,
                change,
            }
        };
        let (asked, answered) = (name(request), reply_name(request));
        let mut all = BTreeSet::from(REPLY_CHANGES.map(|it| mutant(&asked, false, "whole", it)));
        for (packet, is_in_request, text, skip) in
            [(&asked, true, request, asked.len()), (&answered, false, reply, 0)]
        {
            if is_in_request && starts(packet, REACHING_OUT) {
                continue;
            }
            let labels: BTreeSet<_> =
                fields(text, skip, packet).into_iter().map(|it| it.label).collect();
            for label in labels {
                let mutants = FIELD_CHANGES.map(|it| mutant(packet, is_in_request, &label, it));
                all.extend(mutants.into_iter().filter(|it| it.spoil(text) != *text));
            }
        }
        all
    }

    /// Whether it would change an exchange.
    pub(crate) fn touches(&self, exchange: &Exchange) -> bool {
        let text = if self.is_in_request { &exchange.request } else { &exchange.reply };
        self.is_on_device == (exchange.side == Side::Device)
            && self.is_for(&exchange.request)
            && (self.field == "whole" || self.spoil(text) != *text)
    }

    pub(crate) fn field_is_whole(&self) -> bool {
        self.field == "whole"
    }

    fn is_for(&self, request: &str) -> bool {
        self.packet == if self.packet == STOP { reply_name(request) } else { name(request) }
    }

    fn spoil(&self, text: &str) -> String {
        if !self.is_in_request && starts(text, "(E..(;.*)?|OK)$") {
            return text.to_owned();
        }
        let skip = if self.is_in_request { self.packet.len() } else { 0 };
        let mut spoilt = text.to_owned();
        for field in
            fields(text, skip, &self.packet).iter().rev().filter(|it| it.label == self.field)
        {
            let value = &text[field.value.clone()];
            let (span, instead) = match self.change.as_str() {
                "dropped" => (field.dropped.0.clone(), field.dropped.1.to_owned()),
                "changed" => (field.value.clone(), changed(value)),
                "re-based" => (field.value.clone(), self.rebased(value, field.is_decimal)),
                _ => (field.value.clone(), truncated(value)),
            };
            spoilt.replace_range(span, &instead);
        }
        spoilt
    }

    /// A server that reads hex as decimal, or that prints a number in the other base.
    fn rebased(&self, value: &str, is_decimal: bool) -> String {
        let is_bytes =
            !self.is_in_request && starts(&self.packet, "[mxpg]$") || self.field == "register";
        let rebased = if is_bytes || !starts(value, "[0-9a-f]{1,16}$") {
            None
        } else if is_decimal || self.is_in_request {
            let digits: String = value.chars().take_while(char::is_ascii_digit).collect();
            (!is_decimal || digits == value).then(|| (digits.parse().unwrap_or(0u64), true))
        } else {
            u64::from_str_radix(value, 16).ok().map(|it| (it, false))
        };
        match rebased {
            _ if starts(value, "0*[0-9]$") => value.to_owned(),
            Some((number, true)) => format!("{number:x}"),
            Some((number, false)) => number.to_string(),
            _ => value.to_owned(),
        }
    }

    pub(crate) fn fault(self, clause: &'static str) -> Fault {
        let side = if self.is_on_device { Side::Device } else { Side::Host };
        host(self.to_string(), clause).and(side).on("", move |tap| {
            if self.is_for(&tap.request) {
                self.apply(tap);
            }
        })
    }

    fn apply(&self, tap: &mut Tap) {
        match self.change.as_str() {
            "lost" => tap.mute(),
            "doubled" => tap.afterwards = framed(tap.reply()),
            "delayed" => thread::sleep(Duration::from_secs(u64::from(TIMEOUT) + 2)),
            _ if self.is_in_request => tap.request = self.spoil(&tap.request),
            _ if starts(&self.packet, "qXfer:(features|libraries|threads)") => {
                tap.map_document(|it| self.spoil(it));
            }
            _ => tap.map(|it| self.spoil(it)),
        }
    }
}

fn reply_name(request: &str) -> String {
    let is_stop = starts(request, r"\?|vCont;|[cCsS]|vRun|vAttach|qThreadStopInfo");
    if is_stop { STOP.to_owned() } else { name(request) }
}

/// The other boolean, or the value with its last character one off.
fn changed(value: &str) -> String {
    let Some(last) = value.chars().last() else { return String::new() };
    let other = match last.to_digit(16) {
        _ if value == "true" => return "false".to_owned(),
        _ if value == "false" => return "true".to_owned(),
        _ if value == "null" || value == "-1" => return value.to_owned(),
        Some(digit) => char::from_digit(digit ^ 1, 16).expect("still a digit"),
        None if last == 'x' => 'y',
        None => 'x',
    };
    format!("{}{other}", &value[..value.len() - last.len_utf8()])
}

/// A number loses its upper half, and anything else its second half.
fn truncated(value: &str) -> String {
    let length = value.chars().count();
    if length < 2 || starts(value, "(true|false|null|-1)$") {
        value.to_owned()
    } else if starts(value, "[0-9a-f]{2,16}$") {
        let low = value[length / 2..].trim_start_matches('0');
        let is_same = value.trim_start_matches('0') == low;
        if is_same {
            value
        } else if low.is_empty() {
            "0"
        } else {
            low
        }
        .to_owned()
    } else {
        value.chars().take((length / 4 * 2).max(1)).collect()
    }
}

impl fmt::Display for Mutant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let side = if self.is_on_device { "device" } else { "host" };
        let part = if self.is_in_request { "request" } else { "reply" };
        write!(f, "{side} {} {part} {} {}", self.packet, self.field, self.change)
    }
}
