//! Finds out what registers a target has, and reads and writes them by whichever packets it knows.

use std::collections::BTreeMap;

use super::queries::{MAX_PAGES, endless, parse_xml, select, xfer};
use crate::engine::connections::{Connections, fields, is_error};
use crate::engine::ending::{Ending, Outcome};
use crate::scenario::Value;

/// How many files a target description may have.
const MAX_INCLUDES: usize = 64;
/// The size of the largest register, in bytes.
pub(super) const MAX_SIZE: usize = 1 << 16;

/// The attributes of a `<reg>`, or the keys of a `qRegisterInfo` reply.
type Attributes = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub(crate) struct Register {
    pub(super) name: String,
    pub(crate) number: usize,
    pub(crate) size: usize,
    /// Where it lies in `g`.
    offset: usize,
    pub(crate) generic: Option<String>,
    /// Whether it is only a view of other registers.
    derived: bool,
}

impl Register {
    pub(crate) fn to_value(&self) -> Value {
        Value::map([
            ("name", self.name.as_str().into()),
            ("number", self.number.into()),
            ("size", self.size.into()),
            ("offset", self.offset.into()),
            ("generic", self.generic.as_deref().into()),
            ("derived", self.derived.into()),
        ])
    }

    /// Its bytes, or `None` if the server says that they are unavailable.
    pub(in crate::engine) fn read(
        &self,
        connections: &mut Connections,
        thread: Option<u64>,
    ) -> Outcome<Option<Vec<u8>>> {
        let suffix = select(connections, thread)?;
        let mut request = format!("p{:x}{suffix}", self.number);
        let mut reply = connections.ask(&request)?;
        if reply.is_empty() {
            request = format!("g{suffix}");
            let all = connections.ask(&request)?;
            let start = self.offset.saturating_mul(2);
            let Some(part) = all.get(start..).and_then(|it| it.get(..self.size * 2)) else {
                return Ok(None);
            };
            reply = part.to_vec();
        }
        match hex::decode(&reply) {
            Ok(bytes) if bytes.len() == self.size => Ok(Some(bytes)),
            _ if is_error(&reply) || reply.contains(&b'x') => Ok(None),
            _ => Err(Ending::wrong_reply(request, &format!("{} bytes in hex", self.size), &reply)),
        }
    }

    pub(super) fn write(
        &self,
        connections: &mut Connections,
        bytes: &[u8],
        thread: Option<u64>,
    ) -> Outcome<()> {
        let (digits, suffix) = (hex::encode(bytes), select(connections, thread)?);
        let request = format!("P{:x}={digits}{suffix}", self.number);
        match &connections.ask(&request)?[..] {
            b"OK" => Ok(()),
            b"" => {
                let mut all = connections.ask(format!("g{suffix}"))?;
                let rest = all.get_mut(self.offset.saturating_mul(2)..);
                let part = rest.and_then(|it| it.get_mut(..digits.len()));
                part.ok_or("neither `P` nor `g` reaches the register")?
                    .copy_from_slice(digits.as_bytes());
                connections.ask_ok([b"G", &all[..], suffix.as_bytes()].concat())
            }
            reply => Err(Ending::wrong_reply(request, "OK", reply)),
        }
    }
}

fn attributes(node: roxmltree::Node) -> Attributes {
    node.attributes().map(|it| (it.name().to_owned(), it.value().to_owned())).collect()
}

fn lay_out(described: &[Attributes]) -> Outcome<Vec<Register>> {
    let mut registers: Vec<Register> = Vec::new();
    for attributes in described {
        let number = |key: &str| {
            attributes.get(key).and_then(|it| it.parse::<u32>().ok()).map(|it| it as usize)
        };
        let (Some(name), Some(size @ 1..=MAX_SIZE)) =
            (attributes.get("name"), number("bitsize").map(|it| it.div_ceil(8)))
        else {
            return Err("a register is described without a name or a size".into());
        };
        registers.push(Register {
            name: name.clone(),
            number: number("regnum").unwrap_or(registers.last().map_or(0, |it| it.number + 1)),
            size,
            offset: number("offset").unwrap_or(usize::MAX),
            generic: attributes.get("generic").cloned(),
            derived: attributes.contains_key("value_regnums")
                || attributes.contains_key("container-regs"),
        });
    }
    registers.sort_by_key(|it| it.number);
    let mut end = 0;
    for register in registers.iter_mut().filter(|it| !it.derived) {
        if register.offset == usize::MAX {
            register.offset = end;
        }
        end = register.offset + register.size;
    }
    Ok(registers)
}

/// `fallback` is the manifest's description, for a target that gives none.
pub(super) fn describe(
    connections: &mut Connections,
    fallback: Option<&str>,
) -> Outcome<Vec<Register>> {
    let mut described = Vec::new();
    if connections.current().supports("qXfer:features:read") {
        read_description(connections, "target.xml", &mut described, &mut 0)?;
    }
    if described.is_empty() {
        loop {
            let reply = connections.ask(format!("qRegisterInfo{:x}", described.len()))?;
            if reply.is_empty() || is_error(&reply) {
                break;
            } else if described.len() == MAX_PAGES {
                return Err(endless("qRegisterInfo"));
            }
            described.push(fields(&reply).collect());
        }
    }
    if let Some(xml) = fallback.filter(|_| described.is_empty()) {
        described.extend(
            parse_xml(xml)?.descendants().filter(|it| it.has_tag_name("reg")).map(attributes),
        );
    }
    lay_out(&described)
}

fn read_description(
    connections: &mut Connections,
    file: &str,
    described: &mut Vec<Attributes>,
    files: &mut usize,
) -> Outcome<()> {
    *files += 1;
    if *files > MAX_INCLUDES {
        return Err(endless("the target description"));
    }
    // GDB's DTD declares the `xi` prefix, so descriptions leave it out.
    let text = String::from_utf8_lossy(&xfer(connections, "features", file, None)?)
        .replace("xi:include", "include");
    for node in parse_xml(text.trim_end_matches('\0'))?.descendants() {
        match (node.tag_name().name(), node.attribute("href")) {
            ("include", Some(file)) => read_description(connections, file, described, files)?,
            ("reg", _) => described.push(attributes(node)),
            _ => {}
        }
    }
    Ok(())
}

/// Finds a register by its generic role, or by its name.
pub(super) fn find<'a>(registers: &'a [Register], wanted: &str) -> Option<&'a Register> {
    let usual: &[&str] = match wanted {
        "pc" => &["pc", "rip", "eip"],
        "sp" => &["rsp", "esp", "sp"],
        _ => &[wanted],
    };
    let is_named = |it: &&Register| usual.iter().any(|name| name.eq_ignore_ascii_case(&it.name));
    let by_role = registers.iter().find(|it| it.generic.as_deref() == Some(wanted));
    by_role.or_else(|| registers.iter().find(is_named))
}
