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
    /// What the connection's earlier packets said of the client and of the process.
    pub(crate) state: String,
}

const INTERRUPT: &str = "(interrupt)";
/// The requests that may go wrong only when there are several threads.
const ABOUT_THREADS: &str =
    r"vCont;|[cCsSHTpPgG(]|qThreadStopInfo|jThreadsInfo|Q[A-Za-z]*RegisterState";

#[derive(Default)]
struct State {
    is_gdb: bool,
    process: Option<&'static str>,
    has_threads: bool,
}

impl State {
    fn describe(&self, request: &str) -> String {
        let client = if self.is_gdb { "GDB" } else { "LLDB" };
        let threads = if self.has_threads && starts(request, ABOUT_THREADS) {
            " with several threads"
        } else {
            ""
        };
        format!("{client} {}{threads}", self.process.unwrap_or("at the opening"))
    }

    fn learn(&mut self, request: &str, reply: &str) {
        self.is_gdb |= starts(request, "qSupported:.*(qRelocInsn|vContSupported)");
        let reports_stop = starts(request, r"\?|vCont;|[cCsSk]|b[cs]|vRun|vAttach");
        if reports_stop && starts(reply, "T05(.*;)?v?fork:") {
            self.process = Some("at a fork");
        } else if reports_stop && starts(reply, "[ST]") {
            self.process = Some("at a stop");
        } else if reports_stop && starts(reply, "[WXE]") || starts(request, "vKill") {
            self.process = Some("with no process");
        }
        let list = find(reply, ";threads:([^;]*)").filter(|_| reports_stop);
        if let Some(list) = list.or_else(|| (request == "qfThreadInfo").then(|| reply.to_owned())) {
            self.has_threads = list.contains(',');
        } else if starts(request, "qXfer:threads:read::0,") {
            self.has_threads = reply.matches("<thread ").count() > 1;
        }
    }
}

pub(crate) fn exchanges(events: &[Event]) -> Vec<Exchange> {
    let mut all: Vec<Exchange> = Vec::new();
    let mut latest = BTreeMap::new();
    let mut states: BTreeMap<Channel, State> = BTreeMap::new();
    let mut device = None;
    for event in events {
        let side = if device == Some(event.channel) { Side::Device } else { Side::Host };
        let state = states.entry(event.channel).or_default();
        let payload = event.payload().map(|it| text(&expand_runs(it).unwrap_or_default()));
        let unanswered = |request: String| Exchange {
            side,
            state: state.describe(&request),
            request,
            reply: String::new(),
        };
        match (event.side, &event.act, payload) {
            (_, Act::Opened, _) if all.iter().any(|it| it.reply.contains("connect_url")) => {
                device.get_or_insert(event.channel);
            }
            (End::Client, Act::Sent(Frame::Interrupt), _) => all.push(unanswered(INTERRUPT.into())),
            (End::Client, _, Some(request)) => {
                latest.insert(event.channel, all.len());
                all.push(unanswered(request));
            }
            (End::Server, _, Some(reply)) => {
                let Some(&index) = latest.get(&event.channel) else { continue };
                state.learn(&all[index].request, &reply);
                all[index].reply = reply;
            }
            _ => {}
        }
    }
    all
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
