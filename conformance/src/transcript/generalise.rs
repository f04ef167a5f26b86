//! Turns the values that change from run to run into placeholders.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::pattern::{ANY, Pattern, Piece, Slot, Spelling, Value};
use crate::traffic::{Channel, Side, pattern};

/// Linux puts stacks, thread storage and shared libraries above this. They hold canaries and ids.
const MAPPING_AREA: u64 = 0x7f00_0000_0000;

/// What a span of a packet holds.
#[derive(Clone, Copy, PartialEq)]
enum Volatile {
    /// Process and thread ids, with separators between them.
    Ids(Spelling),
    /// Anything, when the connection's thread ids come from the system.
    HiddenIds,
    /// A text that must stay the same through a session. The name is the placeholder's.
    Named(&'static str),
    /// Anything.
    Noise,
    /// Anything, when the target is a process of an operating system.
    NativeNoise,
    /// Anything, when the host's program will be built elsewhere.
    HostBuild,
    /// The address of one of the host program's symbols.
    Address(Spelling),
}
use Spelling::{Decimal, Hex};
use Volatile::{Address, HiddenIds, HostBuild, Ids, Named, NativeNoise, Noise};

/// The side, the start of the request, the spans (group 1), and what they hold. Earlier rows win.
const SPANS: &[(Side, &str, &str, Volatile)] = {
    use Side::{Client, Server};
    const STOPS: &str = r"[?cCsS]|b[cs]|v(Cont;|Run|Attach)|qThreadStopInfo|k";
    &[
        (Client, "", r"^(?:H[cg]|T|qThreadStopInfo|D;|vKill;)([p0-9a-f.]+)", Ids(Hex)),
        (Client, "[^X]", r";(?:thread|[cs]|[CS]\w\w):([p0-9a-f.]+)", Ids(Hex)),
        (Client, "j", r#""thread" ?: ?(\d+)"#, Ids(Decimal)),
        (Client, "[Zzj]", r"[Zz][01],([0-9a-f]+)", Address(Hex)),
        (Client, "M", r"^M([0-9a-f]+)", Address(Hex)),
        (Client, "j", r#""(?:value|load_address)":(\d+)"#, Address(Decimal)),
        (Server, STOPS, r"^T\w\wthread:[^;]*;(.+?;)reason:", HostBuild),
        (Server, STOPS, r";reason:[^;]*;(.+)", HostBuild),
        (Server, STOPS, r"^T\w\wthread:[^;]*;(.+)", HostBuild),
        (Server, STOPS, r"(?:^T\w\w|;)(?:threads?|process|v?fork):([p0-9a-f.,]+)", Ids(Hex)),
        (Server, STOPS, r"(?:^T\w\w|;)((?:[0-9a-f]{2}:[^;]*;)+)", NativeNoise),
        (Server, STOPS, r"(?:jstopinfo|core|-actions):(\w+)", NativeNoise),
        (Server, STOPS, r"jstopinfo:(\w+)", HiddenIds),
        (Server, "qC$|q[fs]ThreadInfo", r"^(?:QC|m)(.+)", Ids(Hex)),
        (Server, "qProcessInfo", r"(?:^|;)pid:(\w+)", Ids(Hex)),
        (Server, "qProcessInfo", r"-[pug]id:(\w+)", Noise),
        (Server, "qMemoryRegionInfo", r"name:(\w+)", Noise),
        (Server, "qHostInfo", r"(?:os_\w+|hostname|distribution_id):([^;]+)", Noise),
        (Server, "jThreadsInfo", r#""tid":(\d+)"#, Ids(Decimal)),
        (Server, "jThreadsInfo", r#""registers":\{([^}]+)"#, NativeNoise),
        (Server, "jThreadsInfo", r#""bytes":"(\w+)"#, NativeNoise),
        (Server, "qXfer:threads", r#" id="([^"]+)"#, Ids(Hex)),
        (Server, "qXfer:threads", r#" (?:core|handle)="(\w+)"#, NativeNoise),
        (Server, "[gp]|MultiMemRead|qXfer:(auxv|siginfo)", r"^([^E].*)", NativeNoise),
        (Server, "j", r#""connect_url" ?: ?"([^"]+)"#, Named("url")),
        (Server, "j", r#""load_address":(\d+)"#, Address(Decimal)),
        (Server, "j", r#""(?:pathname|exe_path)":"(/[^"]*)/"#, Named("folder")),
        (Server, "qXfer:libraries:", r#" name="(/[^"]*)/"#, Named("folder")),
    ]
};

static RULES: LazyLock<Vec<(Side, Regex, Regex, Volatile)>> = LazyLock::new(|| {
    let rule = |&(side, request, span, holds): &(Side, &str, &str, Volatile)| {
        (side, pattern(&format!("^(?:{request})")), pattern(span), holds)
    };
    SPANS.iter().map(rule).collect()
});

/// The placeholders of one packet, by where they start, each with its end.
type Slots = BTreeMap<usize, (usize, Slot)>;

/// Finds the volatile values of one session, packet by packet.
#[derive(Default)]
pub(super) struct Generaliser {
    /// The host program's symbols by address, for a transcript that is to outlive its build.
    portable: Option<BTreeMap<u64, String>>,
    native: bool,
    /// For each device that has shown a thread, whether its ids come from the system, as an emulator's do.
    has_system_ids: BTreeMap<Channel, bool>,
    requests: BTreeMap<Channel, Vec<u8>>,
    names: BTreeMap<(Channel, Value), String>,
    /// How many names there are of each stem.
    taken: BTreeMap<&'static str, usize>,
}

impl Generaliser {
    pub(super) fn new(portable: Option<BTreeMap<u64, String>>) -> Self {
        Self { portable, ..Self::default() }
    }

    pub(super) fn pattern(&mut self, channel: Channel, side: Side, data: &[u8]) -> Pattern {
        if side == Side::Client {
            self.requests.insert(channel, data.to_vec());
        }
        let request = self.requests.get(&channel).cloned().unwrap_or_default();
        if request.starts_with(b"qSupported") && (channel, side) == (Channel::HOST, Side::Server) {
            self.native = memchr::memmem::find(data, b"qXfer:auxv:read+").is_some();
        }
        let mut slots = Slots::new();
        if side == Side::Server && reads_mapping_area(&request) {
            slots.extend(self.slots(channel, side, data, 0..data.len(), NativeNoise));
        }
        let rules = RULES.iter().filter(|rule| rule.0 == side && rule.1.is_match(&request));
        for (_, _, spans, holds) in rules {
            for span in spans.captures_iter(data).filter_map(|it| Some(it.get(1)?.range())) {
                let nearest = slots.range(..span.end).next_back();
                if nearest.is_none_or(|(_, (end, _))| *end <= span.start) {
                    slots.extend(self.slots(channel, side, data, span, *holds));
                }
            }
        }
        let mut pattern = Pattern::default();
        let mut at = 0;
        for (start, (end, slot)) in slots {
            pattern.push_literal(&data[at..start]);
            pattern.0.push(Piece::Slot(slot));
            at = end;
        }
        pattern.push_literal(&data[at..]);
        pattern
    }

    fn slots(
        &mut self,
        channel: Channel,
        side: Side,
        data: &[u8],
        span: Range<usize>,
        holds: Volatile,
    ) -> Slots {
        let (bytes, on_host) = (&data[span.clone()], channel == Channel::HOST);
        let slot = match holds {
            Ids(spelling) => return self.ids(channel, side, data, span, spelling),
            Named(stem) => self.named(Channel::HOST, stem, Spelling::Text, bytes, true),
            Address(spelling) if on_host => self.symbol(spelling, bytes),
            Noise => Some(self.slot(ANY, Spelling::Text, Some(bytes))),
            NativeNoise if on_host && self.native => {
                Some(self.slot(ANY, Spelling::Text, Some(bytes)))
            }
            HiddenIds if self.has_system_ids.get(&channel) == Some(&true) => {
                Some(self.slot(ANY, Spelling::Text, Some(bytes)))
            }
            HostBuild if on_host && self.portable.is_some() => {
                Some(self.slot(ANY, Spelling::Text, None))
            }
            _ => None,
        };
        slot.map(|slot| (span.start, (span.end, slot))).into_iter().collect()
    }

    fn ids(
        &mut self,
        channel: Channel,
        side: Side,
        data: &[u8],
        span: Range<usize>,
        spelling: Spelling,
    ) -> Slots {
        let mut slots = Slots::new();
        let mut start = span.start;
        for digits in data[span].split(|byte| !byte.is_ascii_hexdigit()) {
            let is_pid = data[..start].ends_with(b"p") || data[..start].ends_with(b"pid:");
            let volatile =
                side == Side::Server && self.is_from_system(channel, spelling.read(digits), is_pid);
            let is_id =
                |(on, value): &(_, Value)| *on == channel && matches!(value, Value::Number(_));
            let stem = if self.names.keys().any(is_id) { "tid" } else { "pid" };
            let slot = self.named(channel, stem, spelling, digits, volatile);
            slots.extend(slot.map(|slot| (start, (start + digits.len(), slot))));
            start += digits.len() + 1;
        }
        slots
    }

    /// A device that numbers its own threads starts low. One that is a process of this machine started after the host.
    fn is_from_system(&mut self, channel: Channel, id: Option<Value>, is_pid: bool) -> bool {
        /// A first id up to a warp's size is the device's own, and one above 255 is not.
        const UNSURE: (u64, u64) = (32, 255);
        let Some(Value::Number(id @ 1..)) = id.filter(|_| channel != Channel::HOST) else {
            return channel == Channel::HOST;
        };
        let host =
            if let Some(Value::Number(pid)) = self.value_of("pid") { *pid } else { u64::MAX };
        let is_high = id > host.clamp(UNSURE.0, UNSURE.1);
        if is_pid { is_high } else { *self.has_system_ids.entry(channel).or_insert(is_high) }
    }

    /// The slot for a value that has a name already, or that `may_name` now.
    fn named(
        &mut self,
        channel: Channel,
        stem: &'static str,
        spelling: Spelling,
        bytes: &[u8],
        may_name: bool,
    ) -> Option<Slot> {
        let key = (channel, spelling.read(bytes).filter(|value| *value != Value::Number(0))?);
        if let Some(name) = self.names.get(&key) {
            return Some(self.slot(name, spelling, None));
        }
        if !may_name {
            return None;
        }
        let taken = self.taken.entry(stem).and_modify(|taken| *taken += 1).or_insert(1);
        let name = if *taken == 1 { stem.to_owned() } else { format!("{stem}{taken}") };
        self.names.insert(key, name.clone());
        Some(self.slot(&name, spelling, Some(bytes)))
    }

    fn symbol(&self, spelling: Spelling, bytes: &[u8]) -> Option<Slot> {
        let Value::Number(address) = spelling.read(bytes)? else { return None };
        Some(self.slot(&format!("&{}", self.portable.as_ref()?.get(&address)?), spelling, None))
    }

    /// A portable transcript keeps no samples: they describe one machine, and change with each recording.
    fn slot(&self, name: &str, spelling: Spelling, sample: Option<&[u8]>) -> Slot {
        let sample = sample.filter(|_| self.portable.is_none()).map(<[u8]>::to_vec);
        Slot { name: name.to_owned(), spelling, sample }
    }

    /// The value that this gave a name to.
    pub(super) fn value_of(&self, name: &str) -> Option<&Value> {
        self.names.iter().find(|it| it.1 == name).map(|it| &it.0.1)
    }
}

fn reads_mapping_area(request: &[u8]) -> bool {
    let request = String::from_utf8_lossy(request);
    let arguments = request.strip_prefix(['m', 'x']).or(request.strip_prefix("qMemoryRegionInfo:"));
    let address = arguments.and_then(|it| u64::from_str_radix(it.split(',').next()?, 16).ok());
    address.is_some_and(|address| address >= MAPPING_AREA)
}
