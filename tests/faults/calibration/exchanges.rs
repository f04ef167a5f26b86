//! A session's traffic as requests with their replies, and the form and state of each request.

use std::collections::BTreeMap;

use lanewise_conformance::traffic::{Act, Channel, Event, Side as End};
use lanewise_protocol::frame::{Frame, expand_runs};

use crate::fault::Side;
use crate::text::{find, regex, starts, text};

pub(crate) struct Exchange {
    pub(crate) side: Side,
    pub(crate) request: String,
    pub(crate) reply: String,
    /// What the connection's earlier replies said of the process.
    pub(crate) state: &'static str,
}

const INTERRUPT: &str = "(interrupt)";

pub(crate) fn exchanges(events: &[Event]) -> Vec<Exchange> {
    let mut all: Vec<Exchange> = Vec::new();
    let mut latest = BTreeMap::new();
    let mut states: BTreeMap<Channel, &str> = BTreeMap::new();
    let mut device = None;
    for event in events {
        let side = if device == Some(event.channel) { Side::Device } else { Side::Host };
        let state = states.entry(event.channel).or_insert("at the opening");
        let payload = event.payload().map(|it| text(&expand_runs(it).unwrap_or_default()));
        match (event.side, &event.act, payload) {
            (_, Act::Opened, _) if all.iter().any(|it| it.reply.contains("connect_url")) => {
                device.get_or_insert(event.channel);
            }
            (End::Client, Act::Sent(Frame::Interrupt), _) => {
                let (request, reply) = (INTERRUPT.to_owned(), String::new());
                all.push(Exchange { side, request, reply, state });
            }
            (End::Client, _, Some(request)) => {
                latest.insert(event.channel, all.len());
                all.push(Exchange { side, request, reply: String::new(), state });
            }
            (End::Server, _, Some(reply)) => {
                let Some(&index) = latest.get(&event.channel) else { continue };
                *state = state_after(&all[index].request, &reply).unwrap_or(state);
                all[index].reply = reply;
            }
            _ => {}
        }
    }
    all
}

fn state_after(request: &str, reply: &str) -> Option<&'static str> {
    let reports_stop = starts(request, r"\?|vCont;|[cCsSk]|b[cs]|vRun|vAttach");
    if reports_stop && starts(reply, "T05(.*;)?v?fork:") {
        Some("at a fork")
    } else if reports_stop && starts(reply, "[ST]") {
        Some("while stopped")
    } else if (reports_stop && starts(reply, "[WXE]"))
        || (starts(request, "vKill") && reply == "OK")
    {
        Some("with no process")
    } else {
        None
    }
}

/// The packet's name, with no arguments.
pub(crate) fn name(request: &str) -> String {
    let names = r"^(qXfer:[^:]*|vFile:[a-z]*|qThreadStopInfo|qRegisterInfo|MultiMemRead|[qQjv][A-Za-z]*\??|[Zz]\d|H[cg]|_[Mm]|b[cs]|\(.*|.)";
    find(request, names).unwrap_or_default()
}

/// A request with each number as `N`, its data left out, and repeated actions once.
/// The thread ids 0 and -1, and a length of 0, stay: they mean something else.
pub(crate) fn form(request: &str) -> String {
    let name = name(request);
    let mut rest = request[name.len()..].to_owned();
    let data = match name.as_str() {
        "M" | "X" => r"(:)[^;]*(;thread.*)?.*",
        "P" => r"(=)\w*",
        "G" => r"^()\w*",
        "qXfer:features" => r"^(:read:)[^:]*",
        _ if starts(&name, "qSupported|j|QEnvironment|QSet|QLaunchArch|vRun|vFile|qRcmd|qEcho") => {
            "^(.).*"
        }
        "QPassSignals" | "QProgramSignals" => "^(:).+",
        "MultiMemRead" => "^(:ranges:).+",
        _ => "^()",
    };
    rest = regex(data).replace(&rest, "$1$2").into_owned();
    let keeps_zero = starts(&name, "H|vCont|T$");
    let number = |found: &regex::Captures| {
        let is_empty_range = found[1].ends_with(',') && starts(&name, "[mxMX]$");
        let stays = (keeps_zero || is_empty_range) && found[2].chars().all(|it| it == '0');
        format!("{}{}", &found[1], if stays { "0" } else { "N" })
    };
    let numbers = if name == "vCont" {
        r"(:p|[:.,CSr])([0-9a-f]+)\b"
    } else {
        r"(^p|:p|^|[:;,.])([0-9a-f]+)\b"
    };
    rest = regex(numbers).replace_all(&rest, number).into_owned();
    let mut actions: Vec<_> = rest.split(';').collect();
    actions.dedup();
    name + &actions.join(";")
}
