//! The functions that expressions can call.

use std::collections::BTreeSet;

use lanewise_protocol::frame;

use super::control::Until;
use super::halt::Outcome;
use super::operators::{self, MAX_LENGTH};
use super::registers::parse_xml;
use super::session::{Session, fields, is_error, parse_json};
use super::spaces;
use super::stop::{Stop, parse_thread};
use crate::scenario::Value;
use crate::wire::Endpoint;

pub(crate) struct Function {
    /// Its name and arguments. One that ends with `?` may be left out.
    pub(crate) signature: &'static str,
    pub(super) call: fn(&mut Session, &Arguments) -> Outcome<Value>,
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
    "fields(reply)" => Value::map(fields(&a.bytes(0)).into_iter().map(|(key, it)| (key, it.into()))),
    "parse_stop(reply)" => Stop::parse(&a.bytes(0)).map(|it| it.to_value()),
    "parse_json(reply)" => parse_json(&a.bytes(0)).as_ref(),
    "object(pairs)" => Value::map(a.list(0)?.filter_map(|it| Some((it.list().ok()?.first()?.string(), it.list().ok()?.get(1)?.clone())))),
    "pairs(object)" => a.get(0).to_json().as_object().into_iter().flatten().map(|(key, it)| Value::List(vec![key.as_str().into(), it.into()])).collect::<Value>(),
    "elements(xml, tag)" => elements(&a.text(0), &a.text(1))?,
};

const CONNECTION: &[Function] = table! { s, a;
    "ask(packet)" => s.ask(a.bytes(0))?,
    "handshake()" => s.greet(false)?,
    "supports(feature)" => s.supports(&a.text(0)),
    "feature(name)" => s.feature(&a.text(0)),
    "acks()" => !s.peer().no_ack,
    "withhold_ack()" => s.peer().withholds_ack = true,
    "has_thread_suffix()" => s.peer().thread_suffix,
    "manifest()" => &s.facts.manifest(),
    "use(name)" => s.current = s.channel_named(&a.text(0))?,
    "on_device()" => s.device == Some(s.current),
    "disconnect()" => s.close(),
    "new_session()" => s.connect(Endpoint::Server)?,
    "reconnect()" => s.connect(Endpoint::Again).is_ok(),
};

const INSPECTION: &[Function] = table! { s, a;
    "threads()" => s.threads()?.into_iter().collect::<Value>(),
    "select(thread?)" => s.select(a.maybe(0)?)?,
    "registers()" => s.registers()?.iter().map(|it| it.to_value()).collect::<Value>(),
    "register(name)" => s.register(&a.text(0))?.map(|it| it.to_value()),
    "read_register(name, thread?)" => hex::encode(s.read_register(&a.text(0), a.maybe(1)?)?),
    "write_register(name, value, thread?)" => s.write_register(&a.text(0), a.number(1)?, a.maybe(2)?)?,
    "try_register(name, thread?)" => s.try_register_value(&a.text(0), a.maybe(1)?)?,
    "pc(thread?)" => s.register_value("pc", a.maybe(0)?)?,
    "sp(thread?)" => s.register_value("sp", a.maybe(0)?)?,
    "number(digits)" => s.number(a.unhex(0)?)?,
    "digits(number, size)" => hex::encode(s.bytes_of(a.number(0)?, a.size(1)?)?),
    "read(address, size, suffix?)" => hex::encode(s.read(a.number(0)?, a.size(1)?, &a.text(2))?),
    "try_read(address, size, suffix?)" => s.try_read(a.number(0)?, a.size(1)?, &a.text(2))?.map(hex::encode),
    "peek(address, suffix?)" => s.read_number(a.number(0)?, 4, &a.text(1))?,
    "write(address, digits, suffix?)" => s.write(a.number(0)?, &a.unhex(1)?, &a.text(2))?,
    "xfer(object, annex?, page?)" => s.xfer(&a.text(0), &a.text(1), a.maybe(2)?)?,
    "executable()" => &s.facts.image(super::PROGRAM),
    "auxv(key)" => s.auxv(a.number(0)?)?,
    "symbol(name)" => s.fixture_address(&format!("symbol {}", a.get(0)), |s, file| s.facts.symbol(file, &a.text(0)))?,
    "line(place)" => s.fixture_address(&format!("line {}", a.get(0)), |s, file| s.facts.line(file, &a.text(0)))?,
    "code(symbol, size)" => s.fixture_code(&a.text(0), a.number(1)?),
    "instruction(address)" => { let slide = s.host_slide()?; Value::from(&s.facts.instruction(a.number(0)?.wrapping_sub(slide))) },
};

const CONTROL: &[Function] = table! { s, a;
    "kind()" => s.breakpoint_kind()?,
    "break(address)" => s.set_breakpoint(a.number(0)?, true)?,
    "unbreak(address)" => s.set_breakpoint(a.number(0)?, false)?,
    "go()" => s.go()?,
    "halt()" => s.halt()?,
    "resume()" => s.resume(Until::Stop)?.to_value(),
    "resume_either()" => s.resume_either()?,
    "step(thread?)" => s.step(a.maybe(0)?)?.to_value(),
};

const ACCELERATOR: &[Function] = table! { s, a;
    "dialect()" => &serde_json::json!(s.dialect()),
    "prefix()" => s.dialect().unwrap_or_default().packet_prefix(),
    "initialize()" => s.initialize()?,
    "run_to_hook()" => &s.run_to_hook()?,
    "report_hit(json)" => &s.report_hit_as(a.bytes(0))?,
    "await_url()" => s.await_url()?,
    "dial()" => s.dial_device()?,
    "activate()" => s.activate()?,
    "actions()" => s.plugins.actions.iter().flatten().collect::<Value>(),
    "hits()" => s.plugins.hits.iter().collect::<Value>(),
    "hook_address(breakpoint)" => s.hook_address(&a.get(0).to_json())?,
    "settings()" => &s.settings()?,
    "has_loader(mechanism)" => s.has_loader(&a.text(0))?,
    "libraries(mechanism)" => s.list_libraries(&a.text(0))?.iter().collect::<Value>(),
    "library_changes()" => s.library_infos(false)?.iter().collect::<Value>(),
    "locate(libraries, object, symbol)" => locate(s, a)?,
    "is_copy(path, object)" => s.is_copy(&a.text(0), &a.text(1)),
    "await_module(object)" => s.await_module(&a.text(0))?,
    "resume_to_libraries()" => s.resume(Until::Libraries)?.to_value(),
    "lane(thread)" => s.lane(a.number(0)?)?,
    "find_space(role, pointer, thread)" => s.find_space(&a.text(0), a.number(1)?, a.number(2)?)?,
    "suffix(space, thread)" => spaces::suffix(&a.get(0).to_json(), a.number(1)?),
};

/// The attributes of each element with this tag.
fn elements(xml: &str, tag: &str) -> Outcome<Value> {
    let xml = xml.replace("xi:include", "include");
    let attributes = |node: roxmltree::Node| {
        Value::map(node.attributes().map(|it| (it.name(), it.value().into())))
    };
    Ok(parse_xml(xml.trim_end_matches('\0'))?
        .descendants()
        .filter(|it| it.has_tag_name(tag))
        .map(attributes)
        .collect())
}

fn locate(session: &mut Session, arguments: &Arguments) -> Outcome<Option<u64>> {
    let libraries: Vec<_> = arguments.list(0)?.map(Value::to_json).collect();
    let object = arguments.text(1);
    let Some(address) = session.facts.symbol(&format!("{object}.elf"), &arguments.text(2)) else {
        return Ok(None);
    };
    session.place(&libraries, &object, address)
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
