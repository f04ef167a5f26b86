//! The functions that expressions can call.

use std::collections::BTreeSet;

use lanewise_protocol::frame;

use super::operators::{self, MAX_LENGTH};
use crate::dialect::Traits;
use crate::engine::accelerator::{Accelerator, Until, loader, spaces};
use crate::engine::client::{queries, symbols};
use crate::engine::connections::{fields, is_error, parse_json};
use crate::engine::ending::Outcome;
use crate::engine::facts::PROGRAM;
use crate::scenario::Value;
use crate::stop::{StopReply, parse_thread};
use crate::wire::Endpoint;

pub(crate) struct Function {
    /// Its name and arguments. One that ends with `?` may be left out.
    pub(crate) signature: &'static str,
    pub(super) call: fn(&mut Accelerator, &Arguments) -> Outcome<Value>,
}

impl Function {
    pub(crate) fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }

    pub(crate) fn takes(&self, count: usize) -> bool {
        let most =
            if self.signature.ends_with("()") { 0 } else { self.signature.split(',').count() };
        (most - self.signature.matches('?').count()..=most).contains(&count)
    }
}

pub(crate) fn functions() -> impl Iterator<Item = &'static Function> {
    [PURE, CONNECTION, INSPECTION, CONTROL, ACCELERATOR].into_iter().flatten()
}

pub(crate) fn function(name: &str) -> Option<&'static Function> {
    functions().find(|it| it.signature.strip_prefix(name).is_some_and(|rest| rest.starts_with('(')))
}

pub(super) struct Arguments(pub(super) Vec<Value>);

impl Arguments {
    fn get(&self, index: usize) -> &Value {
        self.0.get(index).unwrap_or(&Value::Null)
    }

    fn text(&self, index: usize) -> String {
        self.get(index).string()
    }

    fn bytes(&self, index: usize) -> Vec<u8> {
        self.get(index).spelled()
    }

    fn unhex(&self, index: usize) -> Outcome<Vec<u8>> {
        Ok(hex::decode(self.bytes(index)).map_err(|_| format!("{} is not hex", self.get(index)))?)
    }

    fn list(&self, index: usize) -> Outcome<std::slice::Iter<'_, Value>> {
        Ok(self.get(index).list()?.iter())
    }

    fn number(&self, index: usize) -> Outcome<u64> {
        Ok(self.get(index).int()? as u64)
    }

    fn size(&self, index: usize) -> Outcome<usize> {
        let size = usize::try_from(self.get(index).int()?).ok().filter(|it| *it <= MAX_LENGTH);
        Ok(size.ok_or_else(|| format!("{} is too large a size", self.get(index)))?)
    }

    fn maybe(&self, index: usize) -> Outcome<Option<u64>> {
        (*self.get(index) != Value::Null).then(|| self.number(index)).transpose()
    }
}

/// Makes a table of functions. Each body gives anything that converts to a [`Value`].
macro_rules! table {
    ($session:ident, $a:ident; $($signature:literal => $body:expr,)*) => {
        &[$(Function {
            signature: $signature,
            call: |#[allow(unused_variables)] $session, #[allow(unused_variables)] $a| Ok(Value::from($body)),
        }),*]
    };
}

const PURE: &[Function] = table! { s, a;
    "len(value)" => a.list(0).map_or_else(|_| a.bytes(0).len(), |it| it.len()),
    "range(count)" => (0..a.size(0)?).collect::<Value>(),
    "set(list)" => a.list(0)?.cloned().collect::<BTreeSet<_>>().into_iter().collect::<Value>(),
    "sorted(list)" => { let mut items: Vec<_> = a.list(0)?.cloned().collect(); items.sort(); Value::List(items) },
    "min(list)" => a.list(0)?.min().cloned(),
    "join(list, separator?)" => operators::join(a.get(0).list()?, &a.bytes(1))?,
    "split(text, separator)" => a.text(0).split(&a.text(1)).filter(|it| !it.is_empty()).collect::<Value>(),
    "lower(text)" => a.bytes(0).to_ascii_lowercase(),
    "upper(text)" => a.bytes(0).to_ascii_uppercase(),
    "hex(text)" => hex::encode(a.bytes(0)),
    "unhex(digits)" => a.unhex(0)?,
    "int(digits)" => parse_thread(&a.text(0)),
    "decimal(digits)" => a.text(0).parse::<u64>().ok(),
    "in_decimal(number)" => a.get(0).int()?.to_string(),
    "numbers(text)" => a.text(0).split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse::<u64>().ok()).collect::<Value>(),
    "escape(text)" => frame::escape(&a.bytes(0)),
    "unescape(text)" => frame::unescape(&a.bytes(0)).map_err(|error| error.to_string())?,
    "frame(payload)" => frame::encode(&a.bytes(0)),
    "is_error(reply)" => is_error(&a.bytes(0)),
    "fields(reply)" => Value::map(fields(&a.bytes(0)).map(|(key, it)| (key, it.into()))),
    "parse_stop(reply)" => StopReply::parse(&a.bytes(0)).as_ref(),
    "parse_json(reply)" => parse_json(&a.bytes(0)).as_ref(),
    "object(pairs)" => Value::map(a.list(0)?.filter_map(|it| Some((it.list().ok()?.first()?.string(), it.list().ok()?.get(1)?.clone())))),
    "pairs(object)" => a.get(0).to_json().as_object().into_iter().flatten().map(|(key, it)| Value::List(vec![key.as_str().into(), it.into()])).collect::<Value>(),
    "elements(xml, tag)" => elements(&a.text(0), &a.text(1))?,
};

const CONNECTION: &[Function] = table! { s, a;
    "ask(packet)" => s.client.connections.ask(a.bytes(0))?,
    "handshake()" => s.greet(false)?,
    "supports(feature)" => s.client.connections.current().supports(&a.text(0)),
    "feature(name)" => s.client.connections.current().feature(&a.text(0)),
    "acks()" => !s.client.connections.current().no_ack,
    "withhold_ack()" => s.client.connections.withhold_ack(),
    "has_thread_suffix()" => s.client.connections.current().thread_suffix,
    "manifest()" => &s.client.facts.manifest(),
    "use(name)" => { s.client.connections.switch_to(s.channel_named(&a.text(0))?); },
    "on_device()" => s.is_on_device(),
    "disconnect()" => s.client.connections.close(),
    "new_session()" => s.connect(Endpoint::Server)?,
    "restart()" => s.restart()?,
    "reconnect()" => s.connect(Endpoint::Again).is_ok(),
};

const INSPECTION: &[Function] = table! { s, a;
    "threads()" => queries::threads(&mut s.client.connections)?.into_iter().collect::<Value>(),
    "select(thread?)" => queries::select(&mut s.client.connections, a.maybe(0)?)?,
    "registers()" => s.client.registers()?.iter().map(|it| it.to_value()).collect::<Value>(),
    "register(name)" => s.client.register(&a.text(0))?.map(|it| it.to_value()),
    "read_register(name, thread?)" => hex::encode(s.client.read_register(&a.text(0), a.maybe(1)?)?),
    "write_register(name, value, thread?)" => s.client.write_register(&a.text(0), a.number(1)?, a.maybe(2)?)?,
    "try_register(name, thread?)" => s.client.try_register_value(&a.text(0), a.maybe(1)?)?,
    "pc(thread?)" => s.client.register_value("pc", a.maybe(0)?)?,
    "sp(thread?)" => s.client.register_value("sp", a.maybe(0)?)?,
    "number(digits)" => s.client.number(a.unhex(0)?)?,
    "digits(number, size)" => hex::encode(s.client.bytes_of(a.number(0)?, a.size(1)?)?),
    "read(address, size, suffix?)" => hex::encode(queries::read(&mut s.client.connections, a.number(0)?, a.size(1)?, &a.text(2))?),
    "try_read(address, size, suffix?)" => queries::try_read(&mut s.client.connections, a.number(0)?, a.size(1)?, &a.text(2))?.map(hex::encode),
    "peek(address, suffix?)" => s.client.read_number(a.number(0)?, 4, &a.text(1))?,
    "write(address, digits, suffix?)" => queries::write(&mut s.client.connections, a.number(0)?, &a.unhex(1)?, &a.text(2))?,
    "xfer(object, annex?, page?)" => queries::xfer(&mut s.client.connections, &a.text(0), &a.text(1), a.maybe(2)?)?,
    "executable()" => &s.client.facts.image(PROGRAM),
    "auxv(key)" => symbols::auxv(&mut s.client, a.number(0)?)?,
    "symbol(name)" => s.fixture_address(&format!("symbol {}", a.get(0)), |it, file| it.facts.symbol(file, &a.text(0)))?,
    "has_symbol(name)" => { let file = if s.is_on_device() { "kernels.elf" } else { PROGRAM }; s.client.facts.symbol(file, &a.text(0)).is_some() },
    "line(place)" => s.fixture_address(&format!("line {}", a.get(0)), |it, file| it.facts.line(file, &a.text(0)))?,
    "code(symbol, size)" => fixture_code(s, &a.text(0), a.number(1)?),
    "instruction(address)" => &instruction(s, a.number(0)?)?,
};

const CONTROL: &[Function] = table! { s, a;
    "kind()" => s.client.breakpoint_kind()?,
    "break(address)" => s.client.set_breakpoint(a.number(0)?, true)?,
    "unbreak(address)" => s.client.set_breakpoint(a.number(0)?, false)?,
    "go()" => s.go()?,
    "halt()" => s.client.connections.interrupt()?,
    "resume()" => &s.resume(Until::Stop)?,
    "resume_either()" => resume_either(s)?,
    "step(thread?)" => &s.client.step(a.maybe(0)?)?,
    "let_run()" => s.client.connections.let_run(),
    "program()" => &s.client.facts.program_path(),
    "spawn(task)" => &s.client.facts.spawn(&a.text(0)),
    "notices()" => &s.client.facts.notices(),
    "noticed()" => &s.client.facts.noticed(),
};

const ACCELERATOR: &[Function] = table! { s, a;
    "dialect()" => &serde_json::json!(s.dialect()),
    "traits()" => &serde_json::json!(Traits::of(s.dialect())),
    "prefix()" => s.dialect().unwrap_or_default().packet_prefix(),
    "initialize()" => s.initialize()?,
    "run_to_hook()" => &s.run_to_hook()?,
    "report_hit(json)" => &s.report_hit_as(a.bytes(0))?,
    "await_url()" => s.await_url()?,
    "dial()" => s.dial_device()?,
    "activate()" => s.activate()?,
    "actions()" => s.actions().iter().collect::<Value>(),
    "hits()" => s.hits().iter().collect::<Value>(),
    "hook_address(breakpoint)" => s.hook_address(&a.get(0).to_json())?,
    "settings()" => &s.loader().and_then(|(it, client)| it.settings(client))?,
    "has_loader(mechanism)" => s.loader().and_then(|(it, client)| it.offers(client, &a.text(0)))?,
    "libraries(mechanism)" => s.loader().and_then(|(it, client)| it.list(client, &a.text(0)))?.iter().collect::<Value>(),
    "library_changes()" => s.loader().and_then(|(it, client)| it.library_infos(client, false))?.iter().collect::<Value>(),
    "locate(libraries, object, symbol)" => locate(s, a)?,
    "is_copy(path, object)" => loader::is_copy(&mut s.client.facts, &a.text(0), &a.text(1)),
    "await_module(object)" => s.await_module(&a.text(0))?,
    "resume_to_libraries()" => &s.resume(Until::Libraries)?,
    "lane(thread)" => s.lane(a.number(0)?)?,
    "spaces()" => &spaces::list(&mut s.client)?,
    "has_old_spaces()" => s.client.connections.current().has_old_spaces,
    "find_space(role, pointer, thread)" => spaces::find_space(&mut s.client, &a.text(0), a.number(1)?, a.number(2)?)?,
    "suffix(space, thread)" => spaces::suffix(&a.get(0).to_json(), a.number(1)?),
};

/// The code that the fixture's file has at a symbol, in hex.
fn fixture_code(debugger: &mut Accelerator, name: &str, size: u64) -> Option<String> {
    let files =
        if debugger.is_on_device() { &["kernels.elf", "extra.elf"][..] } else { &[PROGRAM] };
    let facts = &mut debugger.client.facts;
    files.iter().find_map(|file| facts.symbol(file, name).and_then(|it| facts.code(file, it, size)))
}

fn instruction(debugger: &mut Accelerator, address: u64) -> Outcome<serde_json::Value> {
    let (symbols, client) = debugger.symbols();
    let slide = symbols.slide(client)?;
    Ok(client.facts.instruction(address.wrapping_sub(slide)))
}

/// The next stop or exit of either target. A connection that closes instead has the kind `closed`.
fn resume_either(debugger: &mut Accelerator) -> Outcome<Value> {
    let stop = debugger.resume(Until::Either);
    let is_gone = debugger.client.connections.current().gone;
    match stop {
        Ok(stop) if stop.is_exit() || !is_gone => Ok((&stop).into()),
        Err(ending) if !is_gone => Err(ending),
        _ => Ok(Value::map([("kind", "closed".into())])),
    }
}

/// The attributes of each element with this tag.
fn elements(xml: &str, tag: &str) -> Outcome<Value> {
    let xml = xml.replace("xi:include", "include");
    let attributes = |node: roxmltree::Node| {
        Value::map(node.attributes().map(|it| (it.name(), it.value().into())))
    };
    Ok(queries::parse_xml(xml.trim_end_matches('\0'))?
        .descendants()
        .filter(|it| it.has_tag_name(tag))
        .map(attributes)
        .collect())
}

fn locate(debugger: &mut Accelerator, arguments: &Arguments) -> Outcome<Option<u64>> {
    let libraries: Vec<_> = arguments.list(0)?.map(Value::to_json).collect();
    let object = arguments.text(1);
    let Some(address) = debugger.client.facts.symbol(&format!("{object}.elf"), &arguments.text(2))
    else {
        return Ok(None);
    };
    loader::place(&mut debugger.client, &libraries, &object, address)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_reference_has_every_function() {
        let page = std::fs::read_to_string("../docs/scenarios.md").unwrap();
        let signatures = super::functions().map(|it| it.signature);
        let missing: Vec<_> = signatures.filter(|it| !page.contains(&format!("`{it}`"))).collect();
        assert_eq!(missing, [""; 0]);
    }
}
