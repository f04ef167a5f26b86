//! What a client asked, as far as that settles the form of the reply.

use lanewise_protocol::{Dialect, frame};
use serde_json::Value;

use super::text::{hex_number, thread_id};

/// Packets that are answered with `OK`, named by the text before their arguments.
const COMMANDS: &[&str] = &[
    "!",
    "vKill",
    "QStartNoAckMode",
    "QThreadSuffixSupported",
    "QListThreadsInStopReply",
    "QEnableErrorStrings",
    "QPassSignals",
    "QProgramSignals",
    "QNonStop",
    "QEnvironment",
    "QEnvironmentHexEncoded",
    "QSetWorkingDir",
    "QSetDisableASLR",
    "QSetSTDIN",
    "QSetSTDOUT",
    "QSetSTDERR",
    "QRestoreRegisterState",
];

/// A client's packet.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// The payload, unescaped.
    pub(crate) text: String,
    /// The packet's name without arguments: `m`, `Z0`, `qXfer:features:read`.
    pub(crate) name: String,
    pub(crate) kind: Kind,
}

/// The family of a well-formed request.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    /// Answered by a stop reply when the target next stops.
    Resume {
        /// The threads to step, when no other thread may run.
        only_steps: Vec<u64>,
    },
    /// Answered by a stop reply at once.
    StopQuery {
        thread: Option<u64>,
    },
    Command,
    ReadMemory {
        length: u64,
    },
    ReadRanges {
        lengths: Vec<u64>,
    },
    ReadRegisters,
    ListThreads,
    Transfer {
        annex: String,
        offset: u64,
        length: u64,
    },
    Region {
        address: u64,
    },
    MultiBreakpoint {
        count: usize,
    },
    Initialize(Dialect),
    BreakpointHit(Dialect, Value),
    Symbols(Dialect),
    Libraries {
        dialect: Dialect,
        full: bool,
    },
    /// Judged by its name, if that is known.
    Query,
    /// A known packet with bad arguments. Servers differ in what they make of one.
    Malformed,
}

impl Request {
    pub(crate) fn parse(payload: &[u8]) -> Self {
        let data = frame::unescape(payload);
        let text = String::from_utf8_lossy(data.as_deref().unwrap_or(payload)).into_owned();
        let (name, arguments) = text.split_at(name_length(&text));
        let kind = data.ok().and_then(|_| classify(name, arguments)).unwrap_or(Kind::Malformed);
        Self { name: name.to_owned(), kind, text }
    }

    pub(crate) fn is_resume(&self) -> bool {
        matches!(self.kind, Kind::Resume { .. })
    }

    /// Whether a client waits for its reply, and for no longer than its timeout.
    pub(crate) fn needs_prompt_reply(&self) -> bool {
        !self.is_resume() && !matches!(&*self.name, "" | "k" | "R" | "r" | "F" | "vCont")
    }

    pub(crate) fn is_stop_query(&self) -> bool {
        matches!(self.kind, Kind::StopQuery { .. })
    }

    /// Whether `payload` is something that may come any number of times before the reply.
    pub(crate) fn is_interim(&self, payload: &[u8]) -> bool {
        let output = payload.starts_with(b"O") && payload != b"OK";
        match self.is_resume() {
            true => output || matches!(payload, [b'A' | b'F', ..]) || payload.starts_with(b"JSON-"),
            false => output && matches!(&*self.name, "vRun" | "vAttach" | "qRcmd"),
        }
    }
}

fn name_length(text: &str) -> usize {
    let numbered = ["qThreadStopInfo", "qRegisterInfo", "_M", "_m", "bc", "bs"];
    if let Some(name) = numbered.iter().find(|name| text.starts_with(**name)) {
        return name.len();
    }
    match text.as_bytes() {
        _ if text.starts_with("qXfer:") => text.match_indices(':').nth(2).map(|found| found.0),
        _ if text.starts_with("MultiMemRead") => text.find(':'),
        [b'q' | b'Q' | b'j' | b'v', ..] => text.find([':', ';', ',']),
        [b'Z' | b'z', b'0'..=b'9', ..] | [b'H', b'c' | b'g', ..] => Some(2),
        _ => text.chars().next().map(char::len_utf8),
    }
    .unwrap_or(text.len())
}

fn classify(name: &str, arguments: &str) -> Option<Kind> {
    let after_colon = arguments.strip_prefix(':');
    let before_suffix = arguments.split(';').next()?;
    let resume = Kind::Resume { only_steps: Vec::new() };
    match name {
        "c" | "s" | "bc" | "bs" if arguments.is_empty() => Some(resume),
        "c" | "s" | "C" | "S" => hex_number(before_suffix).map(|_| resume),
        "vCont" => continue_actions(arguments.strip_prefix(';')?),
        "?" => arguments.is_empty().then_some(Kind::StopQuery { thread: None }),
        "vRun" | "vAttach" => {
            arguments.starts_with(';').then_some(Kind::StopQuery { thread: None })
        }
        "qThreadStopInfo" => Some(Kind::StopQuery { thread: Some(thread_id(arguments)?) }),
        "m" | "x" => Some(Kind::ReadMemory { length: range(before_suffix)?.1 }),
        "MultiMemRead" => {
            let list = arguments.strip_prefix(":ranges:")?.strip_suffix(';')?;
            let numbers: Vec<_> = list.split(',').map(hex_number).collect::<Option<_>>()?;
            let lengths = numbers.chunks(2).map(|range| range.get(1).copied());
            Some(Kind::ReadRanges { lengths: lengths.collect::<Option<_>>()? })
        }
        "g" => before_suffix.is_empty().then_some(Kind::ReadRegisters),
        "p" => hex_number(before_suffix).map(|_| Kind::ReadRegisters),
        "M" | "X" => range(arguments.split_once(':')?.0).map(|_| Kind::Command),
        "P" => hex_number(arguments.split_once('=')?.0).map(|_| Kind::Command),
        "Hc" | "Hg" | "T" | "G" | "D" | "_m" => Some(Kind::Command),
        _ if name.starts_with(['Z', 'z']) => {
            range(before_suffix.strip_prefix(',')?).map(|_| Kind::Command)
        }
        _ if COMMANDS.contains(&name) => Some(Kind::Command),
        "qfThreadInfo" | "qsThreadInfo" => arguments.is_empty().then_some(Kind::ListThreads),
        _ if name.starts_with("qXfer:") && name.ends_with(":read") => {
            let (annex, window) = after_colon?.rsplit_once(':')?;
            let (offset, length) = range(window)?;
            Some(Kind::Transfer { annex: annex.to_owned(), offset, length })
        }
        "qMemoryRegionInfo" => Some(Kind::Region { address: hex_number(after_colon?)? }),
        "jMultiBreakpoint" => {
            let count = json(arguments)?["breakpoint_requests"].as_array()?.len();
            Some(Kind::MultiBreakpoint { count })
        }
        "qSupported" | "qRcmd" | "qSymbol" | "qEcho" | "qAttached" | "qRegisterInfo" | "_M"
        | "QSaveRegisterState" => Some(Kind::Query),
        _ => plugin_packet(name, arguments).or(arguments.is_empty().then_some(Kind::Query)),
    }
}

fn plugin_packet(name: &str, arguments: &str) -> Option<Kind> {
    let (dialect, verb) = Dialect::ALL
        .into_iter()
        .find_map(|dialect| Some((dialect, name.strip_prefix(dialect.packet_prefix())?)))?;
    match verb {
        "Initialize" if arguments.is_empty() => Some(Kind::Initialize(dialect)),
        "BreakpointHit" => Some(Kind::BreakpointHit(dialect, json(arguments)?)),
        "Symbols" => Some(Kind::Symbols(dialect)),
        "GetDynamicLoaderLibraryInfo" => {
            Some(Kind::Libraries { dialect, full: json(arguments)?["full"].as_bool()? })
        }
        _ => None,
    }
}

fn continue_actions(actions: &str) -> Option<Kind> {
    let mut stepped = Vec::new();
    for action in actions.split(';') {
        let (verb, thread) = action.split_once(':').unwrap_or((action, "-1"));
        let (letter, signal) = verb.split_at_checked(1)?;
        match letter {
            "c" | "s" if signal.is_empty() => {}
            "C" | "S" if hex_number(signal).is_some() => {}
            "r" if range(signal).is_some() => {}
            _ => return None,
        }
        stepped.push(thread_id(thread).filter(|_| matches!(letter, "s" | "S")));
    }
    Some(Kind::Resume {
        only_steps: stepped.into_iter().collect::<Option<_>>().unwrap_or_default(),
    })
}

fn range(text: &str) -> Option<(u64, u64)> {
    let (start, length) = text.split_once(',')?;
    Some((hex_number(start)?, hex_number(length)?))
}

fn json(arguments: &str) -> Option<Value> {
    serde_json::from_str(arguments.strip_prefix(':')?).ok()
}
