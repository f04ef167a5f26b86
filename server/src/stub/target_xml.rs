//! A stub's `target.xml`, read into a [`Description`].

use roxmltree::{Document, Node, ParsingOptions};

use super::config::Config;
use super::file::read_text;
use super::remote::{MAX_DOCUMENT_BYTES, Remote};
use crate::process::{ByteOrder, Description, Encoding, Error, Register, Result, Role};

const MAX_INCLUDE_DEPTH: usize = 4;
const MAX_REGISTER_BITS: usize = 1 << 20;

#[derive(Default)]
struct Found {
    architecture: String,
    /// Each register with the stub's number for it.
    registers: Vec<(usize, Register)>,
}

/// The description, and the stub's number for each of its registers.
pub(super) fn describe(remote: &mut Remote, config: &Config) -> Result<(Description, Vec<usize>)> {
    let text = match &config.target_xml {
        Some(path) => read_text(path, MAX_DOCUMENT_BYTES)
            .map_err(|error| Error::other(format!("{}: {error}", path.display())))?,
        None => download(remote, "target.xml").map_err(|error| {
            Error::other(format!("{error}: describe its registers in `target_xml`"))
        })?,
    };
    let mut found = Found::default();
    found.read(&text, remote, 0)?;
    found.registers.sort_by_key(|(number, _)| *number);
    let (numbers, registers): (_, Vec<_>) = found.registers.into_iter().unzip();
    let pc = registers.iter().find(|register| register.role == Some(Role::Pc));
    let description = Description {
        triple: config.triple.clone(),
        architecture: found.architecture,
        byte_order: if config.big_endian { ByteOrder::Big } else { ByteOrder::Little },
        pointer_size: pc
            .ok_or_else(|| Error::other("the stub describes no register named pc"))?
            .size,
        registers,
    };
    Ok((description, numbers))
}

fn download(remote: &mut Remote, name: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(&remote.download("features", name)?).into())
}

/// Parses any of a stub's XML documents.
pub(super) fn parse<'a>(text: &'a str, what: &str) -> Result<Document<'a>> {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    Document::parse_with_options(text, options)
        .map_err(|error| Error::other(format!("the stub's {what} is bad: {error}")))
}

impl Found {
    fn read(&mut self, text: &str, remote: &mut Remote, depth: usize) -> Result<()> {
        // Stubs leave it to GDB's DTD to declare this prefix.
        let text = text.replace("xi:include", "include");
        for node in parse(&text, "target description")?.descendants() {
            match (node.tag_name().name(), node.attribute("href")) {
                ("architecture", _) => {
                    self.architecture = node.text().unwrap_or_default().trim().into()
                }
                ("include", Some(name)) if depth < MAX_INCLUDE_DEPTH => {
                    self.read(&download(remote, name)?, remote, depth + 1)?
                }
                // A slice of another register has no place in a `g` reply, and the debugger has the whole one.
                ("reg", _) if node.has_attribute("value_regnums") => {}
                ("reg", _) => {
                    let next =
                        self.registers.last().map_or(0, |(number, _)| number.saturating_add(1));
                    let number = node.attribute("regnum").and_then(|it| it.parse().ok());
                    let bad = || Error::other("the stub describes a register with no name or size");
                    self.registers.push((number.unwrap_or(next), register(node).ok_or_else(bad)?));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// LLDB fills in DWARF numbers by name, for each architecture that it knows.
fn register(node: Node) -> Option<Register> {
    let name = node.attribute("name")?;
    let bits = node
        .attribute("bitsize")?
        .parse()
        .ok()
        .filter(|it| (1..=MAX_REGISTER_BITS).contains(it))?;
    let feature = node.parent().and_then(|it| it.attribute("name")).unwrap_or("registers");
    let mut register = Register::new(feature, name, bits.div_ceil(8));
    register.encoding = match node.attribute("encoding").or(node.attribute("type")) {
        Some("ieee754" | "ieee_single" | "ieee_double" | "float") => Encoding::Float,
        _ if bits > 64 => Encoding::Vector,
        _ => Encoding::Unsigned,
    };
    register.role = match node.attribute("generic").unwrap_or(name) {
        "pc" | "rip" | "eip" | "pswa" => Some(Role::Pc),
        "sp" | "rsp" | "esp" => Some(Role::Sp),
        "fp" | "rbp" | "ebp" => Some(Role::Fp),
        "ra" | "lr" => Some(Role::Ra),
        "flags" => Some(Role::Flags),
        other => other.strip_prefix("arg").and_then(|it| it.parse().ok()).map(Role::Argument),
    };
    register.alias = node.attribute("altname").map(Into::into);
    register.group = node.attribute("group").map(Into::into);
    register.dwarf = node.attribute("dwarf_regnum").and_then(|it| it.parse().ok());
    Some(register)
}
