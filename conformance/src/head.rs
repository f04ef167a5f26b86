//! What a run was a run of: the head of its report.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::path::Path;

use lanewise_protocol::Dialect;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::manifest::Role;

/// Everything but the cases that a reader needs to trust a report. Revision 1 of the contract had none of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Head {
    /// The revision of the contract that judged the run.
    pub contract_revision: u32,
    /// The day of the run in UTC, as `YYYY-MM-DD`.
    pub date: String,
    /// The manifest's `server`, or else its `connect`.
    pub command: Vec<String>,
    /// The manifest's `baseline`.
    pub baseline: Vec<String>,
    /// The manifest's `server_version`.
    pub server_version: Option<String>,
    /// The dialect that the server announced, if it has plugins.
    pub dialect: Option<Dialect>,
    /// What the LLDB of the `client` profile calls its version, if one ran.
    pub lldb_version: Option<String>,
    /// The manifest's `abilities`.
    pub abilities: Vec<String>,
    /// The manifest's `spaces`.
    pub spaces: BTreeMap<Role, String>,
    /// Each file that the command or its environment names, and the manifest's `program`.
    pub files: Vec<NamedFile>,
    /// Each file of the fixture kit.
    pub fixtures: Vec<Fixture>,
}

/// A file that a manifest names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NamedFile {
    /// Its path, as the manifest writes it.
    pub path: String,
    /// Its SHA-256, in hex.
    pub sha256: String,
}

/// A file of the fixture kit, as the run used it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fixture {
    /// Its name in the kit.
    pub name: String,
    /// Its SHA-256, in hex.
    pub sha256: String,
    /// How it compares with the built-in kit's.
    pub origin: Origin,
}

/// Where a fixture comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Origin {
    /// It is the built-in one.
    BuiltIn,
    /// It is a program or a code object that the vendor built.
    Rebuilt,
    /// It is a source that differs from the built-in one.
    Edited,
    /// The built-in kit has no such file.
    Added,
}

impl Origin {
    /// The word for it in a report.
    pub fn name(self) -> &'static str {
        match self {
            Self::BuiltIn => "built-in",
            Self::Rebuilt => "rebuilt",
            Self::Edited => "edited",
            Self::Added => "added",
        }
    }
}

impl Head {
    /// A sentence for each way in which the fixtures are not the built-in ones.
    pub fn changes_to_the_kit(&self) -> Vec<String> {
        let sentence = |origin: Origin| {
            let names = self.fixtures.iter().filter(|it| it.origin == origin);
            let names: Vec<_> = names.map(|it| it.name.escape_debug().to_string()).collect();
            (!names.is_empty()).then(|| {
                format!("Fixtures that the vendor {}: {}.", origin.name(), names.join(", "))
            })
        };
        [Origin::Edited, Origin::Rebuilt].into_iter().filter_map(sentence).collect()
    }
}

/// The SHA-256 of a regular file, in hex.
pub(crate) fn digest_of_file(path: &Path) -> Option<String> {
    let (mut file, mut digest) = (path.is_file().then(|| File::open(path))?.ok()?, Sha256::new());
    io::copy(&mut file, &mut digest).ok()?;
    Some(hex::encode(digest.finalize()))
}

/// The files that some words name, whole or within an option, a list or a shell's script.
pub(crate) fn named_files<'a>(
    words: impl Iterator<Item = &'a str>,
    digest: impl Fn(&str) -> Option<String>,
) -> Vec<NamedFile> {
    let is_separator = |it: char| it.is_whitespace() || "=:,;'\"".contains(it);
    let (mut seen, paths) =
        (BTreeSet::new(), words.flat_map(|it| [it].into_iter().chain(it.split(is_separator))));
    let file = |path: &str| Some(NamedFile { path: path.to_owned(), sha256: digest(path)? });
    paths.filter(|it| seen.insert(*it)).filter_map(file).collect()
}
