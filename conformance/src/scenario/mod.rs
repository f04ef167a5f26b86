//! The scenario language, which `docs/scenarios.md` describes.

mod case;
mod expr;
mod names;
mod pattern;
mod step;
mod suite;
mod value;

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::contract::{Clause, Profile};
use crate::yaml::Version;
pub use case::Case;
pub(crate) use expr::Expr;
pub(crate) use pattern::{Form, Pattern, check_shape};
pub(crate) use step::{Action, Answer, Parsed, Step};
pub(crate) use suite::OwnFile;
pub use suite::Suite;
pub(crate) use value::Value;

/// A file of scenarios.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ScenarioFile {
    /// The format's version.
    #[serde(rename = "version")]
    #[schemars(with = "u32")]
    _version: Version,
    /// The profile of its scenarios.
    profile: Option<Profile>,
    /// Clauses of your own, beside the contract's.
    #[serde(default)]
    clauses: Vec<Clause>,
    /// Shared steps, which any of your files can call by name.
    #[serde(default)]
    verbs: Verbs,
    #[serde(default)]
    scenarios: Vec<Scenario>,
}

pub(crate) type Verbs = BTreeMap<String, Verb>;

/// The verbs that some files define, and those that they can call besides.
#[derive(Debug)]
pub(crate) struct Scope {
    pub(super) verbs: Verbs,
    pub(super) outer: Option<Arc<Self>>,
}

impl Scope {
    /// A verb, with the scope that its own steps run in. An outer verb never hides a function,
    /// so that no later release changes what a vendor's file means.
    pub(crate) fn find(&self, name: &str, is_function: bool) -> Option<(&Verb, &Self)> {
        let outer = || self.outer.as_ref().filter(|_| !is_function)?.find(name, false);
        self.verbs.get(name).map(|verb| (verb, self)).or_else(outer)
    }
}

/// A function made of steps.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Verb {
    /// The names of its arguments.
    #[serde(default)]
    pub(crate) takes: Vec<String>,
    #[serde(default)]
    pub(crate) steps: Vec<Step>,
    /// Its value.
    pub(crate) gives: Option<Parsed<Expr>>,
}

/// A conversation with a fresh server.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Scenario {
    /// Its name. The case's id is `PROFILE/own/NAME`.
    pub(crate) id: String,
    /// What it checks.
    pub(crate) title: String,
    /// The clauses that it tests. A failure breaks the first, unless its step names another.
    pub(crate) clauses: Vec<String>,
    /// The host fixture. The default depends on the profile.
    pub(crate) program: Option<String>,
    /// `NAME BLOCKS LANES`: the steps start on the device, with this kernel loaded and about to run.
    pub(crate) kernel: Option<Parsed<Kernel>>,
    /// Commands for the host shim: the steps start on the device, just after it connects.
    pub(crate) plan: Option<String>,
    /// How much is said before the first step.
    #[serde(default)]
    pub(crate) start: Start,
    /// Runs it again on the device's connection, as a case of this profile.
    pub(crate) also: Option<Profile>,
    /// Makes one case of each entry, with the entry's value as `it`.
    #[serde(default)]
    pub(crate) each: serde_json::Map<String, serde_json::Value>,
    pub(crate) steps: Vec<Step>,
}

/// How much is said before a scenario's first step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Start {
    /// Nothing, to a server that was started with no program.
    Empty,
    /// Nothing.
    Connected,
    /// `qSupported` and `?`, with acknowledgements left on.
    Acked,
    /// LLDB's handshake, and `?`.
    #[default]
    Stopped,
}

/// A launch of one of the fixture kit's kernels.
#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    pub(crate) name: String,
    pub(crate) blocks: u32,
    pub(crate) lanes: u32,
}

impl Default for Kernel {
    fn default() -> Self {
        Self { name: "walk".to_owned(), blocks: 1, lanes: 32 }
    }
}

impl FromStr for Kernel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let [name, blocks, lanes] = text.split_whitespace().collect::<Vec<_>>()[..]
            && let (Ok(blocks), Ok(lanes)) = (blocks.parse(), lanes.parse())
        {
            return Ok(Self { name: name.to_owned(), blocks, lanes });
        }
        Err("write a kernel as NAME BLOCKS LANES, such as `walk 1 32`".to_owned())
    }
}

/// The JSON Schema of a scenario file.
pub fn schema() -> serde_json::Value {
    schemars::schema_for!(ScenarioFile).to_value()
}
