//! From a payload to a [`Request`].

use serde::Deserialize;

use super::fields::{
    Parsed, after, bare, binary, bytes, decimal, expected, flag, items, json, number, range, split,
    suffixed, thread, thread_suffix, value_of,
};
use super::{
    Accelerator, Action, Control, Handshake, Launch, Malformed, Memory, Place, Registers, Request,
    ThreadRef, Threads, Transfer, TrapChange, TrapKind, Traps,
};
use crate::Dialect;

/// About as many real entries as fill a packet. Shorter ones are junk, and each would cost an error.
const MAX_BATCH: usize = 1 << 16;

impl Request {
    /// Parses the bytes between `$` and `#`.
    pub fn parse(payload: &[u8]) -> Result<Self, Malformed> {
        if let Some(arguments) = payload.strip_prefix(b"X") {
            return binary_write(arguments).map(Self::Memory);
        }
        if let Some(assignment) = payload.strip_prefix(b"QEnvironment:") {
            return variable(assignment).map(Self::Launch);
        }
        let text = String::from_utf8_lossy(payload);
        let (name, rest) = text.split_at(name_length(&text));
        let families =
            [handshake, launch, threads, registers, memory, traps, control, others, accelerator];
        let request = families.iter().find_map(|family| family(name, rest).transpose());
        request.unwrap_or(Ok(Self::Unknown))
    }
}

/// A name is one character, a word, or one of the few that run into their arguments.
fn name_length(text: &str) -> usize {
    const IRREGULAR: [&str; 7] =
        ["qThreadStopInfo", "MultiMemRead", "vCont?", "_M", "_m", "Hg", "Hc"];
    if let Some(name) = IRREGULAR.iter().find(|name| text.starts_with(**name)) {
        return name.len();
    }
    match text.chars().next() {
        Some('q' | 'Q' | 'v' | 'j' | 'b') => text.find([':', ';', ',']).unwrap_or(text.len()),
        first => first.map_or(0, char::len_utf8),
    }
}

fn handshake(name: &str, rest: &str) -> Parsed<Option<Request>> {
    Ok(Some(Request::Handshake(match name {
        "qSupported" => {
            Handshake::Supported(items(rest.trim_start_matches(':')).map(Into::into).collect())
        }
        "QStartNoAckMode" => bare(Handshake::NoAcks, rest)?,
        "QThreadSuffixSupported" => bare(Handshake::ThreadSuffix, rest)?,
        "QListThreadsInStopReply" => bare(Handshake::ThreadsInStopReply, rest)?,
        "QEnableErrorStrings" => bare(Handshake::ErrorStrings, rest)?,
        "!" => bare(Handshake::Extended, rest)?,
        "qEcho" => Handshake::Echo(format!("{name}{rest}")),
        "vCont?" => bare(Handshake::ResumeActions, rest)?,
        "qHostInfo" => bare(Handshake::HostInfo, rest)?,
        "qProcessInfo" => bare(Handshake::ProcessInfo, rest)?,
        "qGDBServerVersion" => bare(Handshake::Version, rest)?,
        "qAttached" => Handshake::Attached,
        "qWatchpointSupportInfo" => Handshake::WatchpointCapacity,
        _ => return Ok(None),
    })))
}

fn launch(name: &str, rest: &str) -> Parsed<Option<Request>> {
    let argument = || after(":", rest);
    Ok(Some(Request::Launch(match name {
        "QEnvironmentHexEncoded" => variable(&bytes(argument()?)?)?,
        "QEnvironmentUnset" => Launch::UnsetVariable(bytes(argument()?)?),
        "QEnvironmentReset" => bare(Launch::ResetVariables, rest)?,
        "QSetWorkingDir" => Launch::SetFolder(bytes(argument()?)?),
        "qGetWorkingDir" => bare(Launch::Folder, rest)?,
        "QSetSTDIN" => Launch::Redirect(0, bytes(argument()?)?),
        "QSetSTDOUT" => Launch::Redirect(1, bytes(argument()?)?),
        "QSetSTDERR" => Launch::Redirect(2, bytes(argument()?)?),
        "QSetSTDIOWindowSize" => {
            let (columns, rows) = split(argument()?.trim_end_matches(';'), ';')?;
            Launch::WindowSize(decimal(after("cols=", columns)?)?, decimal(after("rows=", rows)?)?)
        }
        "QSetDisableASLR" | "QDisableRandomization" => Launch::DisableAslr(flag(argument()?)?),
        "QLaunchArch" | "QSetDetachOnError" => Launch::Hint,
        "vRun" => Launch::Run(after(";", rest)?.split(';').map(bytes).collect::<Parsed<_>>()?),
        "A" => Launch::Arguments(numbered_arguments(rest)?),
        "qLaunchSuccess" => bare(Launch::Succeeded, rest)?,
        "vAttach" => Launch::Attach(number(after(";", rest)?)?),
        "I" => Launch::Input(bytes(rest)?),
        _ => return Ok(None),
    })))
}

fn variable(assignment: &[u8]) -> Parsed<Launch> {
    match memchr::memchr(b'=', assignment) {
        Some(at) if at > 0 && !assignment.contains(&0) => {
            Ok(Launch::SetVariable(assignment[..at].into(), assignment[at + 1..].into()))
        }
        _ => Err(expected("NAME=VALUE", &String::from_utf8_lossy(assignment))),
    }
}

/// `LENGTH,INDEX,HEX,…`. Clients disagree on the base of the two numbers, which say nothing new.
fn numbered_arguments(text: &str) -> Parsed<Vec<Vec<u8>>> {
    let fields: Vec<_> = text.split(',').collect();
    let argument = |fields: &[&str]| match fields {
        [length, index, hex] => number::<u64>(length).and(number::<u64>(index)).and(bytes(hex)),
        _ => Err(expected("LENGTH,INDEX,ARGUMENT", text)),
    };
    fields.chunks(3).map(argument).collect()
}

fn threads(name: &str, rest: &str) -> Parsed<Option<Request>> {
    Ok(Some(Request::Threads(match name {
        "?" => bare(Threads::LastStop, rest)?,
        "qThreadStopInfo" => Threads::StopOf(thread(rest)?),
        "jThreadsInfo" => bare(Threads::Info, rest)?,
        "qfThreadInfo" => bare(Threads::First, rest)?,
        "qsThreadInfo" => bare(Threads::Next, rest)?,
        "qC" => bare(Threads::Current, rest)?,
        "Hg" => Threads::Select(thread(rest)?),
        "Hc" => Threads::SelectForResume(thread(rest)?),
        "H" => return Err(expected("`g` or `c`", rest)),
        "T" => Threads::IsAlive(thread(rest)?),
        _ => return Ok(None),
    })))
}

fn registers(name: &str, rest: &str) -> Parsed<Option<Request>> {
    let (arguments, suffix) = suffixed(rest);
    let request = match name {
        "p" => Registers::Read(number(arguments)?),
        "P" => {
            let (register, value) = split(arguments, '=')?;
            Registers::Write(number(register)?, bytes(value)?)
        }
        "g" => bare(Registers::ReadAll, arguments)?,
        "G" => Registers::WriteAll(bytes(arguments)?),
        "QSaveRegisterState" => bare(Registers::Save, arguments)?,
        "QRestoreRegisterState" => Registers::Restore(decimal(after(":", arguments)?)?),
        _ => return Ok(None),
    };
    Ok(Some(Request::Registers(request, thread_suffix(suffix)?)))
}

fn memory(name: &str, rest: &str) -> Parsed<Option<Request>> {
    let (arguments, suffix) = suffixed(rest);
    Ok(Some(Request::Memory(match name {
        "m" => range(arguments, suffix).map(|(place, length)| Memory::ReadHex(place, length))?,
        "x" => range(arguments, suffix).map(|(place, length)| Memory::ReadBinary(place, length))?,
        "M" => {
            let (target, data) = split(arguments, ':')?;
            write(range(target, suffix)?, bytes(data)?)?
        }
        "qMemRead" => keyed_read(after(":", rest)?)?,
        "MultiMemRead" => Memory::ReadRanges(ranges(after(":", rest)?)?),
        "jAddressSpacesInfo" => bare(Memory::Spaces, rest)?,
        "qMemoryRegionInfo" if rest.is_empty() => Memory::Region(None),
        "qMemoryRegionInfo" => Memory::Region(Some(number(after(":", rest)?)?)),
        "_M" => match split(rest, ',')? {
            (size, letters) if letters.chars().all(|letter| "rwx".contains(letter)) => {
                Memory::Allocate(number(size)?, letters.into())
            }
            (_, letters) => return Err(expected("some of `rwx`", letters)),
        },
        "_m" => Memory::Free(number(rest)?),
        _ => return Ok(None),
    })))
}

fn binary_write(arguments: &[u8]) -> Parsed<Memory> {
    let colon = memchr::memchr(b':', arguments).ok_or_else(|| expected("a `:`", ""))?;
    let target = range(&String::from_utf8_lossy(&arguments[..colon]), "")?;
    write(target, binary(&arguments[colon + 1..])?)
}

fn write((place, length): (Place, usize), data: Vec<u8>) -> Parsed<Memory> {
    if data.len() != length {
        return Err(expected(&format!("{length} bytes"), &data.len().to_string()));
    }
    Ok(Memory::Write(place, data))
}

fn keyed_read(pairs: &str) -> Parsed<Memory> {
    let field = |key| value_of(key, pairs).ok_or_else(|| expected(key, pairs));
    let place = Place {
        address: number(field("addr")?)?,
        space: number(field("space")?)?,
        thread: value_of("tid", pairs).map(number).transpose()?,
    };
    Ok(Memory::ReadHex(place, number(field("length")?)?))
}

fn ranges(pairs: &str) -> Parsed<Vec<(u64, usize)>> {
    let list = value_of("ranges", pairs).filter(|_| pairs.ends_with(';'));
    let list = list.ok_or_else(|| expected("`ranges:…;`", pairs))?;
    let numbers: Vec<_> = list.split(',').collect();
    let range = |numbers: &[&str]| match numbers {
        [address, length] => Ok((number(address)?, number(length)?)),
        _ => Err(expected("a length for each address", list)),
    };
    numbers.chunks(2).map(range).collect()
}

fn traps(name: &str, rest: &str) -> Parsed<Option<Request>> {
    #[derive(Deserialize)]
    struct Batch {
        breakpoint_requests: Vec<String>,
    }
    let entry = |text: &String| {
        let (name, rest) = text.split_at(name_length(text));
        trap_change(name, rest)?.ok_or_else(|| expected("a `Z` or `z` packet", text))
    };
    let request = match name {
        "jMultiBreakpoint" => {
            let batch: Batch = json(after(":", rest)?)?;
            if batch.breakpoint_requests.len() > MAX_BATCH {
                let count = batch.breakpoint_requests.len().to_string();
                return Err(expected(&format!("at most {MAX_BATCH} requests"), &count));
            }
            Some(Traps::Many(batch.breakpoint_requests.iter().map(entry).collect()))
        }
        _ => trap_change(name, rest)?.map(Traps::One),
    };
    Ok(request.map(Request::Traps))
}

fn trap_change(name: &str, rest: &str) -> Parsed<Option<TrapChange>> {
    if !matches!(name, "Z" | "z") {
        return Ok(None);
    }
    let (kind, rest) = split(rest, ',')?;
    let kind = match number::<u64>(kind)? {
        0 => TrapKind::Software,
        1 => TrapKind::Hardware,
        2 => TrapKind::Write,
        3 => TrapKind::Read,
        4 => TrapKind::Access,
        _ => return Ok(None),
    };
    let (address, size) = split(rest, ',')?;
    Ok(Some(TrapChange {
        insert: name == "Z",
        kind,
        address: number(address)?,
        size: number(size)?,
    }))
}

fn control(name: &str, rest: &str) -> Parsed<Option<Request>> {
    Ok(Some(Request::Control(match name {
        "vCont" => {
            let actions =
                items(after(";", rest)?).map(thread_action).collect::<Parsed<Vec<_>>>()?;
            if actions.is_empty() {
                return Err(expected("an action", rest));
            }
            Control::Resume(actions)
        }
        "c" | "C" | "s" | "S" => Control::ResumeSelected(action(name, rest)?),
        "bs" => bare(Control::StepBack, rest)?,
        "bc" => bare(Control::ContinueBack, rest)?,
        "QPassSignals" => {
            Control::PassSignals(items(after(":", rest)?).map(number).collect::<Parsed<_>>()?)
        }
        "k" => bare(Control::Kill, rest)?,
        "vKill" => Control::KillProcess(number(after(";", rest)?)?),
        "D" if rest.is_empty() => Control::Detach(None),
        "D" => Control::Detach(Some(number(after(";", rest)?)?)),
        _ => return Ok(None),
    })))
}

fn thread_action(text: &str) -> Parsed<(Action, ThreadRef)> {
    let (verb, target) = text.split_once(':').unwrap_or((text, "-1"));
    let (letter, signal) = verb.split_at_checked(1).unwrap_or((verb, ""));
    Ok((action(letter, signal)?, thread(target)?))
}

fn action(letter: &str, signal: &str) -> Parsed<Action> {
    let signal = match letter {
        "c" | "s" => bare(None, signal)?,
        "C" | "S" => Some(number(signal)?).filter(|&signal| signal != 0),
        _ => return Err(expected("one of `cCsS`", letter)),
    };
    Ok(Action { step: letter.eq_ignore_ascii_case("s"), signal })
}

fn others(name: &str, rest: &str) -> Parsed<Option<Request>> {
    Ok(Some(match name {
        "qRcmd" => Request::Monitor(String::from_utf8_lossy(&bytes(after(",", rest)?)?).into()),
        "qXfer" => {
            let (object, rest) = split(after(":", rest)?, ':')?;
            let ("read", rest) = split(rest, ':')? else { return Ok(None) };
            let (annex, slice) = split(rest, ':')?;
            let (offset, length) = split(slice, ',')?;
            let (offset, length) = (number(offset)?, number(length)?);
            Request::Transfer(Transfer {
                object: object.into(),
                annex: annex.into(),
                offset,
                length,
            })
        }
        "jLLDBSettings" => Request::Accelerator(bare(Accelerator::Settings, rest)?),
        _ => return Ok(None),
    }))
}

fn accelerator(name: &str, rest: &str) -> Parsed<Option<Request>> {
    let verb_in = |dialect: Dialect| Some((dialect, name.strip_prefix(dialect.packet_prefix())?));
    Ok(Some(Request::Accelerator(match Dialect::ALL.into_iter().find_map(verb_in) {
        // A branch of the fork sends arguments, which change nothing here.
        Some((dialect, "Initialize")) => Accelerator::Initialize(dialect),
        Some((dialect, "BreakpointHit")) => Accelerator::Hit(dialect, json(after(":", rest)?)?),
        Some((dialect, "GetDynamicLoaderLibraryInfo")) => {
            Accelerator::Libraries(dialect, json(after(":", rest)?)?)
        }
        _ => return Ok(None),
    })))
}
