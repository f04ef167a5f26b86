//! Gives each shared or global array a section of its own, so that [`layout`](super::layout) can put gaps round it.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::annotations::Annotations;
use super::layout::Group;
use crate::cuda::ir::{self, pattern, size_of, until_unnested};

pub(super) struct Arrays {
    /// Keeps this module's sections apart from those of the modules that it is linked with.
    identity: u64,
    element_sizes: Vec<String>,
}

/// What an array of any number of dimensions holds.
pub(super) fn element_of(kind: &str) -> Option<&str> {
    // An array whose first values end in zeros is a packed struct of its two parts.
    let inner = match kind.strip_prefix("<{ ") {
        Some(parts) => until_unnested(parts.strip_suffix(" }>")?, ',').0,
        None => kind.strip_prefix('[')?.strip_suffix(']')?.split_once(" x ")?.1,
    };
    Some(element_of(inner).unwrap_or(inner))
}

impl Arrays {
    pub(super) fn new(module: &str) -> Self {
        let mut identity = DefaultHasher::new();
        module.lines().filter(|line| line.starts_with('@')).for_each(|it| it.hash(&mut identity));
        Self { identity: identity.finish(), element_sizes: Vec::new() }
    }

    /// A variable's new definition, if it belongs in another section.
    pub(super) fn place(&mut self, line: &str, annotations: &Annotations) -> Option<String> {
        let head = pattern!(r#"^(@"[^"]*"|@[^ ]+) = ([a-z_ ]*?)(global|constant) "#);
        let (start, [name, linkage, mutability]) = head.captures(line)?.extract();
        let is_ours = ["llvm.", "__lw_", "_ZT"].iter().any(|it| ir::bare(name).starts_with(it));
        if is_ours || linkage.starts_with("private") || linkage.starts_with("external ") {
            return None;
        }
        let (body, tail) = until_unnested(&line[start.len()..], ',');
        let (section, tail) = match tail.strip_prefix(" section ") {
            Some(rest) => until_unnested(rest, ','),
            None => ("", tail),
        };
        let (kind, value) = until_unnested(body, ' ');
        let (element, is_writable) = (element_of(kind), mutability == "global");
        let is_struct =
            kind.starts_with(['%', '{']) && !kind.ends_with('*') && !value.starts_with('(');
        let group = match section {
            "\".lw.shared\"" => Group::Shared,
            "\".lw.constant\"" => Group::Constant,
            "" if !is_writable => Group::ReadOnly,
            "" if annotations.constants.contains(name) => Group::Constant,
            "" if value == "zeroinitializer" => Group::Zeroed,
            "" => Group::Data,
            _ => return None,
        };
        let section = if element.is_some() || (is_struct && is_writable) {
            let (name, size) = (ir::bare(name), element.map_or("i32 0".into(), size_of));
            self.element_sizes.push(format!(
                "@\"__lw_element.{name}\" = internal constant {size}, section \".lw.elements\", align 4\n"
            ));
            format!("{}{:x}.{}", group.prefix(), self.identity, self.element_sizes.len())
        } else if group == Group::Constant {
            ".lw.constant".into()
        } else {
            return None;
        };
        let comma = if tail.is_empty() { "" } else { "," };
        Some(format!("{start}{body}, section \"{section}\"{comma}{tail}"))
    }

    /// Definitions from which a fault's report learns the size of each array's elements.
    pub(super) fn element_sizes(&self) -> String {
        self.element_sizes.concat()
    }
}
