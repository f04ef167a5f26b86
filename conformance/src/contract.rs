//! The contract: numbered clauses, kept once as data in the crate's `contract/` folder.

use std::fmt::{self, Write};
use std::str::FromStr;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::released;
use crate::yaml::{Source, did_you_mean};

/// The revision of the contract. It goes up in each release that changes a clause or a case.
pub const REVISION: u32 = 2;

const SECTIONS: [&str; 12] = [
    include_str!("../contract/always.yaml"),
    include_str!("../contract/wire.yaml"),
    include_str!("../contract/process.yaml"),
    include_str!("../contract/plugin.yaml"),
    include_str!("../contract/device.yaml"),
    include_str!("../contract/lanes.yaml"),
    include_str!("../contract/loader.yaml"),
    include_str!("../contract/spaces.yaml"),
    include_str!("../contract/client.yaml"),
    include_str!("../contract/stub.yaml"),
    include_str!("../contract/golden.yaml"),
    include_str!("../contract/claims.yaml"),
];
const BASICS: &str = include_str!("../contract/basics.yaml");
const ABILITIES: &str = include_str!("../contract/abilities.yaml");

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
    /// A session with a real LLDB.
    Client,
    /// Registers, memory, breakpoints and steps of a bare stub with its own firmware.
    Stub,
}

impl Profile {
    /// Every profile, in the order that they run.
    pub const KNOWN: &[Self] = &[
        Self::Wire,
        Self::Process,
        Self::Plugin,
        Self::Device,
        Self::Lanes,
        Self::Loader,
        Self::Spaces,
        Self::Client,
        Self::Stub,
    ];

    /// The profiles of a server with a host that need no debugger on the machine.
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
            Self::Client => "client",
            Self::Stub => "stub",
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
        Self::KNOWN.iter().copied().find(|it| it.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::KNOWN.iter().map(|it| it.name()).collect();
            format!("the profiles are {}", names.join(", "))
        })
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
    /// The clauses that a run must really exercise to earn the profile.
    #[serde(default)]
    pub core: Vec<String>,
    /// Its clauses, in order.
    pub clauses: Vec<Clause>,
}

/// Something optional that a manifest can declare.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Ability {
    /// Its name under `abilities`.
    pub name: String,
    /// What it is.
    pub about: String,
    /// The cases that must then apply.
    pub cases: Vec<String>,
}

/// A clause that other cases rest on. `contract/basics.yaml` explains the fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Basic {
    pub(crate) clause: String,
    pub(crate) case: Option<String>,
    #[serde(default)]
    pub(crate) on: Connection,
    #[serde(default)]
    pub(crate) packets: String,
}

#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Connection {
    #[default]
    Host,
    Device,
}

/// One revision of the contract.
#[derive(Debug)]
pub(crate) struct Contract {
    pub(crate) revision: u32,
    pub(crate) sections: Vec<Section>,
    pub(crate) basics: Vec<Basic>,
    pub(crate) abilities: Vec<Ability>,
    /// The texts that a suite's digest covers.
    pub(crate) texts: Vec<&'static str>,
}

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> T {
    Source::new("contract", text).parse().expect("the contract is valid")
}

impl Contract {
    pub(crate) fn current() -> &'static Self {
        static CURRENT: LazyLock<Contract> = LazyLock::new(|| Contract {
            revision: REVISION,
            sections: SECTIONS.map(parse).into(),
            basics: parse(BASICS),
            abilities: parse(ABILITIES),
            texts: SECTIONS.into_iter().chain([BASICS, ABILITIES]).collect(),
        });
        &CURRENT
    }

    /// Revision 1, which had no floor and no causes, and which its digest did not cover.
    pub(crate) fn first() -> &'static Self {
        static FIRST: LazyLock<Contract> = LazyLock::new(|| {
            let names =
                ["always"].into_iter().chain(Profile::ALL.map(Profile::name)).chain(["golden"]);
            let section =
                |name| parse(released::file(&format!("conformance/contract/{name}.yaml")));
            let (basics, abilities, texts) = Default::default();
            Contract {
                revision: 1,
                sections: names.map(section).collect(),
                basics,
                abilities,
                texts,
            }
        });
        &FIRST
    }

    pub(crate) fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.sections.iter().flat_map(|section| &section.clauses)
    }

    /// How basic a clause is, from 0. The basics come first, and then the rest in the contract's order.
    pub(crate) fn rank(&self, clause: &str) -> usize {
        let mut ids =
            self.basics.iter().map(|it| &it.clause).chain(self.clauses().map(|it| &it.id));
        ids.position(|it| it == clause).unwrap_or(usize::MAX)
    }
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
    &Contract::current().sections
}

/// Every clause, in order.
pub fn clauses() -> impl Iterator<Item = &'static Clause> {
    Contract::current().clauses()
}

/// What a manifest can declare under `abilities`.
pub fn abilities() -> &'static [Ability] {
    &Contract::current().abilities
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
    let mut page = format!(
        "# The contract\n\n\
         Revision {REVISION}. Generated from `conformance/contract/` by `lanewise explain --markdown`.\n\n\
         A **MUST** is something that a document plainly requires, or whose breach breaks a real client. \
         A **SHOULD** is something on which good servers differ: its breach is a warning. \
         A clause about an optional packet binds only the servers that implement it. \
         A profile is earned only by a run that really exercises each of its **core** clauses.\n\n\
         ## Abilities\n\nA manifest can declare these under `abilities`. Their cases must then apply.\n\n\
         | Ability | Is | Cases |\n|---|---|---|\n",
    );
    for Ability { name, about, cases } in abilities() {
        page += &format!("| `{name}` | {about} | `{}` |\n", cases.join("`, `"));
    }
    for Section { name, about, core, clauses } in sections() {
        page += &format!("\n## `{name}`\n\n{about}\n");
        if !core.is_empty() {
            page += &format!("\nCore: {}.\n", core.join(", "));
        }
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
