//! The replies to general queries, which each have a little grammar of their own.

use super::findings::{Check, require};
use super::peer::Peer;
use super::request::Request;
use super::text::{Pairs, hex_number, is_hex_bytes, quote, thread_id};

type Grammar = fn(&Request, &str) -> Check;

const GRAMMARS: &[(&str, Grammar)] = &[
    ("qSupported", |_, text| features(text)),
    ("qHostInfo", |_, text| machine(&Pairs::parse(text)?)),
    ("qProcessInfo", |_, text| process(&Pairs::parse(text)?)),
    ("qRegisterInfo", |_, text| register(&Pairs::parse(text)?)),
    ("vCont?", |_, text| {
        let mut words = text.split_terminator(';');
        let valid = words.next() == Some("vCont") && words.all(|action| action.len() == 1);
        form(valid, text, "`vCont` and its actions")
    }),
    ("qC", |_, text| {
        let thread = text.strip_prefix("QC");
        let valid = thread.is_some_and(|id| thread_id(id).or(hex_number(id)).is_some());
        form(valid, text, "`QC` and a thread id")
    }),
    ("qAttached", |_, text| form(matches!(text, "0" | "1"), text, "`0` or `1`")),
    ("qOffsets", |_, text| form(text.starts_with("Text"), text, "`Text=` or `TextSeg=`")),
    ("qEcho", |request, text| form(text == request.text, text, "the request")),
    ("qSymbol", |_, text| {
        let valid = text == "OK" || text.strip_prefix("qSymbol:").is_some_and(is_hex_bytes);
        form(valid, text, "`OK`, or `qSymbol:` and a name in hex")
    }),
    ("qRcmd", |_, text| form(text == "OK" || is_hex_bytes(text), text, "`OK`, or output in hex")),
    ("_M", |_, text| form(hex_number(text).is_some(), text, "an address in hex")),
    ("QSaveRegisterState", |_, text| {
        form(text.parse::<u32>().is_ok_and(|id| id > 0), text, "a decimal number above 0")
    }),
    ("vMustReplyEmpty", |_, text| form(false, text, "the empty reply")),
];

pub(super) fn is_known(name: &str) -> bool {
    name == "jThreadsInfo" || GRAMMARS.iter().any(|grammar| grammar.0 == name)
}

pub(super) fn judge(request: &Request, text: &str, peer: &mut Peer) -> Check {
    match request.name.as_str() {
        "qSupported" => peer.features = Some(text.to_owned()),
        "vCont?" => peer.continue_actions = text.to_owned(),
        _ => {}
    }
    let grammar = GRAMMARS.iter().find(|grammar| grammar.0 == request.name);
    grammar.map_or(Ok(()), |(_, check)| check(request, text))
}

fn form(valid: bool, text: &str, expected: &str) -> Check {
    require!(valid, "{} came in place of {expected}", quote(text));
    Ok(())
}

fn features(text: &str) -> Check {
    for feature in text.split(';').filter(|feature| !feature.is_empty()) {
        match feature.split_once('=') {
            Some(("PacketSize", size)) => {
                form(hex_number(size).is_some_and(|it| it > 0), size, "a size in hex")?;
            }
            Some(_) => {}
            None => form(feature.ends_with(['+', '-', '?']), feature, "`name+` or `name=value`")?,
        }
    }
    Ok(())
}

fn machine(pairs: &Pairs<'_>) -> Check {
    for &(key, value) in &pairs.0 {
        match key {
            "triple" => form(is_hex_bytes(value), value, "a triple in hex")?,
            "endian" => form(matches!(value, "little" | "big" | "pdp"), value, "a byte order")?,
            "ptrsize" => form(matches!(value, "1" | "2" | "4" | "8"), value, "a size in bytes")?,
            _ => {}
        }
    }
    Ok(())
}

fn process(pairs: &Pairs<'_>) -> Check {
    pairs.hex("pid")?;
    machine(pairs)
}

fn register(pairs: &Pairs<'_>) -> Check {
    require!(pairs.get("name").is_some(), "`name` is missing");
    pairs.hex("bitsize").map(drop)
}

pub(super) fn region(text: &str, address: u64) -> Check {
    let pairs = Pairs::parse(text)?;
    // Servers describe an unmapped address in several ways, and LLDB takes each.
    let Some(permissions) = pairs.get("permissions") else { return Ok(()) };
    form(permissions.chars().all(|it| "rwx".contains(it)), permissions, "some of `rwx`")?;
    let (start, size) = (pairs.hex("start")?, pairs.hex("size")?);
    let inside = address.checked_sub(start).is_some_and(|offset| offset < size);
    require!(inside || permissions.is_empty(), "the region does not hold {address:#x}");
    pairs.get("name").map_or(Ok(()), |name| form(is_hex_bytes(name), name, "a name in hex"))
}
