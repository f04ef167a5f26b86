//! Reading the parts of LLVM's textual IR that matter here: its globals, its functions and their lines in the source.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

/// Compiles a pattern once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("the pattern is valid"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// A global's name, with its `@`; or a string, which is matched so that nothing inside it is taken for a name.
pub(super) const NAME_OR_STRING: &str = r#"@?"[^"]*"|@[-$.0-9A-Z_a-z]+"#;

/// CUDA's memory spaces, by their numbers in NVIDIA's target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Global,
    Shared,
    Constant,
}

/// `NAME = LINKAGE addrspace(N) [externally_initialized] global|constant BODY[, section "…"]TAIL`
pub(super) struct Variable<'a> {
    pub(super) name: &'a str,
    pub(super) linkage: &'a str,
    pub(super) space: Space,
    /// The host can read and write it, through `cudaMemcpyToSymbol` and its kin.
    pub(super) is_registered: bool,
    pub(super) is_managed: bool,
    /// Its type, and its first value unless it is only declared.
    pub(super) body: &'a str,
    pub(super) tail: &'a str,
}

impl<'a> Variable<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let head = pattern!(r#"^(@"[^"]*"|@[^ ]+) = ([a-z_ ]*)addrspace\(([134])\) (externally_initialized )?(?:global|constant) "#)
            .captures(line)?;
        let rest = &line[head.get_match().end()..];
        // A large table's line has megabytes, so the end is sought from the right.
        let mut end = rest.rfind(", align ")?;
        end = rest[..end]
            .rfind(", comdat")
            .filter(|&at| !rest[at..end].contains(['"', ']']))
            .unwrap_or(end);
        let managed = rest[..end].strip_suffix(r#", section "lw_managed""#);
        Some(Self {
            name: head.get(1)?.as_str(),
            linkage: head.get(2)?.as_str(),
            space: match &head[3] {
                "3" => Space::Shared,
                "4" => Space::Constant,
                _ => Space::Global,
            },
            is_registered: head.get(4).is_some(),
            is_managed: managed.is_some(),
            body: managed.unwrap_or(&rest[..end]),
            tail: &rest[end..],
        })
    }

    pub(super) fn is_defined(&self) -> bool {
        !self.linkage.starts_with("external ")
    }

    /// Whether it is an `extern __shared__` array, whose size the launch gives.
    pub(super) fn is_dynamic_shared(&self) -> bool {
        self.space == Space::Shared && !self.is_defined() && self.body.starts_with("[0 x ")
    }

    /// The type of a shared variable, which has no first value.
    pub(super) fn shared_type(&self) -> &'a str {
        self.body.trim_end_matches(" undef").trim_end_matches(" poison")
    }
}

/// `define HEAD NAME(PARAMETERS) TAIL`
pub(super) struct Function<'a> {
    pub(super) head: &'a str,
    pub(super) name: &'a str,
    pub(super) parameters: &'a str,
    pub(super) tail: &'a str,
}

impl<'a> Function<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let rest = line.strip_prefix("define ")?;
        let name = names(rest).next()?;
        let (head, after) = rest.split_once(name)?;
        let (parameters, tail) = until_unnested(after.strip_prefix('(')?, ')');
        Some(Self { head, name, parameters, tail })
    }
}

/// The globals that a line mentions.
pub(crate) fn names(line: &str) -> impl Iterator<Item = &str> {
    static NAMES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(NAME_OR_STRING).expect("the pattern is valid"));
    NAMES.find_iter(line).map(|found| found.as_str()).filter(|found| found.starts_with('@'))
}

/// A name without its `@` and quotes.
pub(crate) fn bare(name: &str) -> &str {
    name[1..].trim_matches('"')
}

/// A symbol as the source has it.
pub(super) fn demangle(symbol: &str) -> String {
    let mangled = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    mangled.and_then(|it| it.demangle().ok()).unwrap_or(symbol.into())
}

/// Splits at the first `end` that is outside brackets and strings.
pub(crate) fn until_unnested(text: &str, end: char) -> (&str, &str) {
    let (mut depth, mut is_quoted) = (0, false);
    for (at, character) in text.char_indices() {
        match character {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            _ if character == end && depth == 0 => return (&text[..at], &text[at + 1..]),
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' => depth -= 1,
            _ => {}
        }
    }
    (text, "")
}

/// The numbered metadata, which holds the debug info.
pub(crate) struct Metadata<'a>(HashMap<&'a str, &'a str>);

impl<'a> Metadata<'a> {
    pub(crate) fn of(module: &'a str) -> Self {
        Self(
            module
                .lines()
                .filter(|line| line.starts_with('!'))
                .filter_map(|line| line.split_once(" = "))
                .collect(),
        )
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = &'a str> {
        self.0.values().copied()
    }

    pub(crate) fn field(&self, node: &str, name: &str) -> Option<&'a str> {
        let mut fields = self.0.get(node)?.split_once('(')?.1.strip_suffix(')')?;
        while !fields.is_empty() {
            let field;
            (field, fields) = until_unnested(fields, ',');
            if let Some(value) =
                field.trim_start().strip_prefix(name).and_then(|it| it.strip_prefix(": "))
            {
                return Some(value);
            }
        }
        None
    }

    /// `FILE:LINE` of an instruction or a function's definition.
    pub(super) fn place(&self, line: &str) -> Option<String> {
        let node = pattern!(r"!dbg (![0-9]+)").captures(line)?.get(1)?.as_str();
        let file =
            self.field(node, "file").or_else(|| self.field(self.field(node, "scope")?, "file"))?;
        let escaped = self.field(file, "filename")?.trim_matches('"').as_bytes();
        let name = regex::bytes::Regex::new(r"\\([0-9A-F]{2}|\\)").ok()?.replace_all(
            escaped,
            |found: &regex::bytes::Captures| {
                [u8::from_str_radix(&String::from_utf8_lossy(&found[1]), 16).unwrap_or(b'\\')]
            },
        );
        Some(format!("{}:{}", String::from_utf8_lossy(&name), self.field(node, "line")?))
    }
}

/// A type's size, as a constant for LLVM to work out.
pub(crate) fn size_of(kind: &str) -> String {
    format!(
        "i32 ptrtoint ([1 x {kind}]* getelementptr ([1 x {kind}], [1 x {kind}]* null, i32 1) to i32)"
    )
}
