//! Finds out what registers a target has, and reads and writes them by whichever packets it knows.

use std::collections::BTreeMap;

use super::halt::{Blame, Halt, Outcome, clause};
use super::queries::{MAX_PAGES, endless};
use super::session::{Session, fields, is_error};
use crate::scenario::Value;
use crate::traffic::excerpt;

/// How many files a target description may have.
const MAX_INCLUDES: usize = 64;
/// The size of the largest register, in bytes.
const MAX_SIZE: usize = 1 << 16;

/// The attributes of a `<reg>`, or the keys of a `qRegisterInfo` reply.
type Attributes = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub(crate) struct Register {
    name: String,
    pub(super) number: usize,
    pub(super) size: usize,
    /// Where it lies in `g`.
    offset: usize,
    pub(super) generic: Option<String>,
    /// Whether it is only a view of other registers.
    derived: bool,
}

impl Register {
    pub(super) fn to_value(&self) -> Value {
        Value::map([
            ("name", self.name.as_str().into()),
            ("number", self.number.into()),
            ("size", self.size.into()),
            ("offset", self.offset.into()),
            ("generic", self.generic.as_deref().into()),
            ("derived", self.derived.into()),
        ])
    }
}

pub(super) fn parse_xml(text: &str) -> Outcome<roxmltree::Document<'_>> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    roxmltree::Document::parse_with_options(text, options).map_err(|error| {
        format!("the XML is not well formed: {}", excerpt(error.to_string().as_bytes())).into()
    })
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

impl Session<'_> {
    pub(super) fn registers(&mut self) -> Outcome<&[Register]> {
        if self.peer().registers.is_none() {
            let registers = self.describe_registers().blame(clause::REGISTERS_DESCRIBED)?;
            self.peer().registers = Some(registers);
        }
        Ok(self.peer().registers.get_or_insert_default())
    }

    fn describe_registers(&mut self) -> Outcome<Vec<Register>> {
        let mut described = Vec::new();
        if self.supports("qXfer:features:read") {
            self.read_description("target.xml", &mut described, &mut 0)?;
        }
        if described.is_empty() {
            loop {
                let reply = self.ask(format!("qRegisterInfo{:x}", described.len()))?;
                if reply.is_empty() || is_error(&reply) {
                    break;
                } else if described.len() == MAX_PAGES {
                    return Err(endless("qRegisterInfo"));
                }
                described.push(fields(&reply).into_iter().collect());
            }
        }
        lay_out(&described)
    }

    fn read_description(
        &mut self,
        file: &str,
        described: &mut Vec<Attributes>,
        files: &mut usize,
    ) -> Outcome<()> {
        *files += 1;
        if *files > MAX_INCLUDES {
            return Err(endless("the target description"));
        }
        // GDB's DTD declares the `xi` prefix, so descriptions leave it out.
        let text = String::from_utf8_lossy(&self.xfer("features", file, None)?)
            .replace("xi:include", "include");
        for node in parse_xml(text.trim_end_matches('\0'))?.descendants() {
            match (node.tag_name().name(), node.attribute("href")) {
                ("include", Some(file)) => self.read_description(file, described, files)?,
                ("reg", _) => described.push(
                    node.attributes()
                        .map(|it| (it.name().to_owned(), it.value().to_owned()))
                        .collect(),
                ),
                _ => {}
            }
        }
        Ok(())
    }

    /// Finds a register by its generic role, or by its name.
    pub(super) fn register(&mut self, wanted: &str) -> Outcome<Option<Register>> {
        let usual: &[&str] = match wanted {
            "pc" => &["pc", "rip", "eip"],
            "sp" => &["rsp", "esp", "sp"],
            _ => &[wanted],
        };
        let registers = self.registers()?;
        let by_role = registers.iter().find(|it| it.generic.as_deref() == Some(wanted));
        let by_name = || {
            registers.iter().find(|it| usual.iter().any(|name| name.eq_ignore_ascii_case(&it.name)))
        };
        Ok(by_role.or_else(by_name).cloned())
    }

    fn needed_register(&mut self, wanted: &str) -> Outcome<Register> {
        let missing =
            || format!("the target describes no `{}` register", excerpt(wanted.as_bytes())).into();
        self.register(wanted)?.ok_or_else(missing).blame(clause::REGISTERS_DESCRIBED)
    }

    /// Aims the next register packet at a thread, and returns what to append to it.
    pub(super) fn select(&mut self, thread: Option<u64>) -> Outcome<String> {
        self.halt()?;
        let stopped = self.stopped_thread();
        if self.peer().thread_suffix {
            let thread = match thread.or(stopped) {
                Some(thread) => thread,
                None => self.threads()?.first().copied().unwrap_or(1),
            };
            return Ok(format!(";thread:{thread:x};"));
        }
        if let Some(thread) = thread.or(stopped) {
            let request = format!("Hg{thread:x}");
            let reply = self.ask(&request)?;
            if is_error(&reply) {
                return Err(Halt::wrong_reply(request, "OK", &reply));
            }
        }
        Ok(String::new())
    }

    /// A register's bytes, or `None` if the server says that they are unavailable.
    pub(super) fn try_read_register(
        &mut self,
        register: &Register,
        thread: Option<u64>,
    ) -> Outcome<Option<Vec<u8>>> {
        let suffix = self.select(thread)?;
        let mut request = format!("p{:x}{suffix}", register.number);
        let mut reply = self.ask(&request)?;
        if reply.is_empty() {
            request = format!("g{suffix}");
            let all = self.ask(&request)?;
            let start = register.offset.saturating_mul(2);
            let Some(part) = all.get(start..).and_then(|it| it.get(..register.size * 2)) else {
                return Ok(None);
            };
            reply = part.to_vec();
        }
        match hex::decode(&reply) {
            Ok(bytes) if bytes.len() == register.size => Ok(Some(bytes)),
            _ if is_error(&reply) || reply.contains(&b'x') => Ok(None),
            _ => {
                Err(Halt::wrong_reply(request, &format!("{} bytes in hex", register.size), &reply))
            }
        }
    }

    pub(super) fn read_register(&mut self, name: &str, thread: Option<u64>) -> Outcome<Vec<u8>> {
        let register = self.needed_register(name)?;
        let bytes = self.try_read_register(&register, thread)?;
        bytes.ok_or_else(|| {
            format!("the server refuses to read `{}`", excerpt(name.as_bytes())).into()
        })
    }

    pub(super) fn register_value(&mut self, name: &str, thread: Option<u64>) -> Outcome<u64> {
        let bytes = self.read_register(name, thread)?;
        self.number(bytes)
    }

    /// A register's value, or `None` if the server refuses it.
    pub(super) fn try_register_value(
        &mut self,
        name: &str,
        thread: Option<u64>,
    ) -> Outcome<Option<u64>> {
        let register = self.needed_register(name)?;
        self.try_read_register(&register, thread)?.map(|it| self.number(it)).transpose()
    }

    pub(super) fn write_register(
        &mut self,
        name: &str,
        value: u64,
        thread: Option<u64>,
    ) -> Outcome<()> {
        let register = self.needed_register(name)?;
        let digits = hex::encode(self.bytes_of(value, register.size)?);
        let suffix = self.select(thread)?;
        let request = format!("P{:x}={digits}{suffix}", register.number);
        match &self.ask(&request)?[..] {
            b"OK" => Ok(()),
            b"" => {
                let mut all = self.ask(format!("g{suffix}"))?;
                let rest = all.get_mut(register.offset.saturating_mul(2)..);
                let part = rest.and_then(|it| it.get_mut(..digits.len()));
                part.ok_or("neither `P` nor `g` reaches the register")?
                    .copy_from_slice(digits.as_bytes());
                self.ask_ok([b"G", &all[..], suffix.as_bytes()].concat())
            }
            reply => Err(Halt::wrong_reply(request, "OK", reply)),
        }
    }

    /// A number as `size` bytes in the target's order.
    pub(super) fn bytes_of(&mut self, number: u64, size: usize) -> Outcome<Vec<u8>> {
        let mut bytes = number.to_le_bytes().to_vec();
        bytes.resize(size.min(MAX_SIZE), 0);
        bytes.reverse();
        self.reorder(bytes)
    }

    /// The `kind` of a breakpoint packet: the size of a trap.
    pub(super) fn breakpoint_kind(&mut self) -> Outcome<u64> {
        let is_x86 =
            self.register("pc")?.is_some_and(|it| matches!(it.name.as_str(), "rip" | "eip"));
        Ok(if is_x86 { 1 } else { 4 })
    }
}
