//! The contract: numbered clauses, kept once as data in the crate's `contract/` folder.

use std::fmt::{self, Write};
use std::str::FromStr;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::yaml::{Source, did_you_mean};

const FILES: [&str; 9] = [
    include_str!("../contract/always.yaml"),
    include_str!("../contract/wire.yaml"),
    include_str!("../contract/process.yaml"),
    include_str!("../contract/plugin.yaml"),
    include_str!("../contract/device.yaml"),
    include_str!("../contract/lanes.yaml"),
    include_str!("../contract/loader.yaml"),
    include_str!("../contract/spaces.yaml"),
    include_str!("../contract/golden.yaml"),
];

/// A part of the contract that a server can claim.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Profile {
    /// Framing, acknowledgements, escaping, negotiation and bad packets.
    Wire,
    /// The host's threads, registers, memory, breakpoints, run control and exit.
    Process,
    /// Initialising, hooks, actions, the connection, and a stopped device with a thread.
    Plugin,
    /// Device breakpoints, steps, interrupts and faults, and host and device together.
    Device,
    /// Lane identity, lockstep, divergence and barriers.
    Lanes,
    /// Code objects loading and unloading.
    Loader,
    /// Address spaces.
    Spaces,
}

impl Profile {
    /// Every profile, in the order that they run.
    pub const ALL: [Self; 7] = [
        Self::Wire,
        Self::Process,
        Self::Plugin,
        Self::Device,
        Self::Lanes,
        Self::Loader,
        Self::Spaces,
    ];

    /// The profile's name in manifests and case ids.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wire => "wire",
            Self::Process => "process",
            Self::Plugin => "plugin",
            Self::Device => "device",
            Self::Lanes => "lanes",
            Self::Loader => "loader",
            Self::Spaces => "spaces",
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Profile {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|it| it.name() == name)
            .ok_or_else(|| format!("the profiles are {}", Self::ALL.map(Self::name).join(", ")))
    }
}

/// How binding a clause is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "UPPERCASE")]
pub enum Level {
    /// A document requires it, or its breach breaks a real client.
    Must,
    /// Good servers differ, and clients cope. A breach is a warning.
    Should,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Must => "MUST",
            Self::Should => "SHOULD",
        })
    }
}

/// One requirement.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Clause {
    /// The section and a number, such as `WIRE-03`. An id is never reused.
    pub id: String,
    /// How binding it is.
    pub level: Level,
    /// A few words that name it.
    pub title: String,
    /// What the server has to do.
    pub text: String,
    /// The document or the client behaviour that it rests on.
    pub source: String,
    /// What a user sees when it is broken.
    pub symptom: String,
}

/// The clauses of one profile, or those that hold always.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Section {
    /// The profile's name, or `always`.
    pub name: String,
    /// What the section covers.
    pub about: String,
    /// Its clauses, in order.
    pub clauses: Vec<Clause>,
}

/// A clause id that the contract lacks.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("the contract has no clause `{id}`")]
pub struct UnknownClause {
    id: String,
    #[help]
    help: Option<String>,
}

/// The contract's sections, in order.
pub fn sections() -> &'static [Section] {
    static SECTIONS: LazyLock<[Section; FILES.len()]> = LazyLock::new(|| {
        FILES.map(|text| Source::new("contract", text).parse().expect("the contract is valid"))
    });
    &*SECTIONS
}

/// Every clause, in order.
pub fn clauses() -> impl Iterator<Item = &'static Clause> {
    sections().iter().flat_map(|section| &section.clauses)
}

/// Looks a clause up by its id, in either case.
pub fn clause(id: &str) -> Result<&'static Clause, UnknownClause> {
    clauses().find(|it| it.id.eq_ignore_ascii_case(id)).ok_or_else(|| UnknownClause {
        id: id.to_owned(),
        help: did_you_mean(&id.to_uppercase(), clauses().map(|it| it.id.as_str())),
    })
}

/// The contract as a Markdown page.
pub fn markdown() -> String {
    let mut page = String::from(
        "# The contract\n\n\
         Generated from `conformance/contract/` by `lanewise explain --markdown`.\n\n\
         A **MUST** is something that a document requires, or whose breach breaks a real client. \
         A **SHOULD** is something on which good servers differ: its breach is a warning. \
         A clause about an optional packet binds only the servers that implement it.\n",
    );
    for Section { name, about, clauses } in sections() {
        write!(page, "\n## `{name}`\n\n{about}\n").expect("a string takes any text");
        for Clause { id, level, title, text, source, symptom } in clauses {
            write!(
                page,
                "\n### {id}: {title}\n\n**{level}.** {text}\n\n- When broken: {symptom}\n- Source: {source}\n"
            )
            .expect("a string takes any text");
        }
    }
    page
}
