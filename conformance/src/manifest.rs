//! What a vendor tells the harness about their server.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use globset::{Glob, GlobMatcher};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::contract::{self, Profile};
use crate::yaml::{LoadError, Source, Version, did_you_mean, parse_scalar};

/// What may stand between braces in `server` and `env`.
const PLACEHOLDERS: [&str; 9] =
    ["port", "fd", "socket", "program", "fixtures", "lanewise", "kernel", "blocks", "lanes"];

/// The abilities that the reference does not declare. Whether the first three work depends on the machine.
const REFERENCE_LACKS: [&str; 6] = [
    "attach",
    "hardware-breakpoints",
    "watchpoints",
    "device-hardware-breakpoints",
    "device-memory-map",
    "device-memory-regions",
];

/// A server, and the profiles that it claims. Relative paths start at the manifest's folder.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Manifest {
    /// The format's version.
    #[serde(default)]
    #[schemars(with = "u32")]
    pub version: Version,
    /// What reports call the server.
    pub name: String,
    /// The command that starts the server, without a shell. `{port}`, `{fd}` or `{socket}` picks
    /// the transport, and with none of them it is standard I/O. `{program}` is the host program,
    /// `{fixtures}` the kit's folder, and `{lanewise}` the running executable.
    #[serde(default)]
    pub server: Vec<String>,
    /// The command that starts the server with no program, for the cases that launch or attach.
    /// The default is `server` without a last word `{program}`, and without the `--` before it.
    #[serde(default)]
    pub server_without_program: Vec<String>,
    /// What you call this build of the server. Reports show it.
    pub server_version: Option<String>,
    /// In place of `server`: the address of one that gives each connection a fresh session.
    pub connect: Option<String>,
    /// A host program that activates the plugin. The default is the fixture kit's shim.
    pub program: Option<PathBuf>,
    /// The profiles to certify.
    pub profiles: Vec<Profile>,
    /// Optional abilities that the server has. A run fails if one is missing.
    #[serde(default)]
    pub abilities: Vec<String>,
    /// The server is a device stub with no host: its first connection is the device. To run the
    /// kit, it starts stopped with `{kernel}` of `kernels.elf` queued, as `{blocks}` of `{lanes}`.
    #[serde(default)]
    pub bare: bool,
    /// Variables to add to the server's environment.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// A folder with the fixture kit as you built it. What it lacks comes from the built-in kit.
    pub fixtures: Option<PathBuf>,
    /// The names of the device's address spaces, or `none` for one that it lacks. Those left out
    /// are discovered.
    #[serde(default)]
    pub spaces: BTreeMap<Role, String>,
    /// Folders of your own scenarios.
    #[serde(default)]
    pub scenarios: Vec<PathBuf>,
    /// Folders of your own golden transcripts.
    #[serde(default)]
    pub goldens: Vec<PathBuf>,
    /// Also runs the goldens of Lanewise's own reference plugin.
    #[serde(default)]
    pub reference_goldens: bool,
    /// Known failures.
    #[serde(default)]
    pub waivers: Vec<Waiver>,
    /// Where the server runs.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// What an address space is for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// One for the device.
    Global,
    /// One for each block.
    Shared,
    /// One for each lane.
    Private,
}

/// An accepted failure. Its cases still run, and the run fails once none of them needs it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Waiver {
    /// A case id or a glob. Without `clause`, each case that matches is expected to fail.
    #[schemars(with = "Option<String>")]
    pub case: Option<CaseGlob>,
    /// A clause id. Only breaches of this clause are waived.
    pub clause: Option<String>,
    /// Why the failure is accepted.
    pub reason: String,
}

/// A pattern for case ids, such as `wire/bad-*`.
#[derive(Clone, Debug)]
pub struct CaseGlob(GlobMatcher);

impl CaseGlob {
    /// Whether it matches the whole id.
    pub fn matches(&self, id: &str) -> bool {
        self.0.is_match(id)
    }
}

impl FromStr for CaseGlob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Glob::new(text).map(|glob| Self(glob.compile_matcher())).map_err(|error| error.to_string())
    }
}

impl fmt::Display for CaseGlob {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.glob().fmt(f)
    }
}

impl<'de> Deserialize<'de> for CaseGlob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse_scalar(deserializer)
    }
}

impl Manifest {
    /// Reads and checks a manifest.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        let source = Source::read(path)?;
        let mut manifest: Self = source.parse()?;
        let absolute = std::path::absolute(path)
            .map_err(|cause| LoadError::Unreadable { path: path.to_owned(), cause })?;
        manifest.folder = absolute.parent().unwrap_or(&absolute).to_owned();
        manifest.check_server(&source)?;
        manifest.check_abilities(&source)?;
        manifest.check_waivers(&source)?;
        manifest.anchor_paths(&source)?;
        Ok(manifest)
    }

    /// The manifest of the reference plugin.
    pub fn reference() -> Self {
        let server = ["{lanewise}", "gdbserver", "127.0.0.1:{port}", "--", "{program}"];
        let abilities = contract::abilities().iter().map(|it| it.name.clone());
        Self {
            name: "lanewise reference plugin".to_owned(),
            server: server.map(str::to_owned).to_vec(),
            profiles: Profile::ALL.to_vec(),
            server_version: Some(env!("CARGO_PKG_VERSION").to_owned()),
            abilities: abilities.filter(|it| !REFERENCE_LACKS.contains(&it.as_str())).collect(),
            reference_goldens: true,
            folder: PathBuf::from("/"),
            ..Self::default()
        }
    }

    /// The JSON Schema of a manifest.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(Self).to_value()
    }

    /// Whether the server's command or environment holds `{name}`.
    pub(crate) fn mentions(&self, name: &str) -> bool {
        let placeholder = format!("{{{name}}}");
        self.server.iter().chain(self.env.values()).any(|word| word.contains(&placeholder))
    }

    /// The command that starts the server with no program, if there is one to try.
    pub(crate) fn empty_server(&self) -> Option<&[String]> {
        match &self.server[..] {
            _ if !self.server_without_program.is_empty() => Some(&self.server_without_program[..]),
            [start @ .., dashes, last] if last == "{program}" && dashes == "--" => Some(start),
            [start @ .., last] if last == "{program}" => Some(start),
            _ => None,
        }
        .filter(|it| !it.is_empty() && !self.server.is_empty())
    }

    fn check_abilities(&self, source: &Source) -> Result<(), LoadError> {
        for name in &self.abilities {
            let Some(ability) = contract::abilities().iter().find(|it| it.name == *name) else {
                let names = || contract::abilities().iter().map(|it| it.name.as_str());
                let all =
                    || format!("the abilities are {}", names().collect::<Vec<_>>().join(", "));
                let help = did_you_mean(name, names()).unwrap_or_else(all);
                return Err(source.mistake(
                    name,
                    format!("there is no ability `{name}`"),
                    Some(help),
                ));
            };
            let mut profiles = ability.cases.iter().filter_map(|it| it.split('/').next());
            if let Some(profile) =
                profiles.find(|it| self.profiles.iter().all(|own| own.name() != *it))
            {
                let message =
                    format!("`{name}` is shown by the profile `{profile}`, which is not claimed");
                return Err(source.mistake(name, message, None));
            }
        }
        Ok(())
    }

    fn check_server(&self, source: &Source) -> Result<(), LoadError> {
        if self.name.trim().is_empty() {
            return Err(source.mistake("name", "give the server a name, for its reports", None));
        }
        if self.server.is_empty() == self.connect.is_none() {
            return Err(source.mistake("server", "give either `server` or `connect`", None));
        }
        if self.profiles.is_empty() {
            return Err(source.mistake("profiles", "claim at least one profile", None));
        }
        if ["port", "fd", "socket"].into_iter().filter(|it| self.mentions(it)).count() > 1 {
            return Err(source.mistake(
                "server",
                "use only one of {port}, {fd} and {socket}",
                None,
            ));
        }
        // Other braces may belong to a shell script, so only near misses are refused.
        let braced = self.server.iter().flat_map(|word| word.split('{').skip(1));
        for (name, _) in braced.filter_map(|rest| rest.split_once('}')) {
            let near = PLACEHOLDERS.into_iter().filter(|it| strsim::osa_distance(it, name) == 1);
            if let Some(help) = did_you_mean(name, near) {
                let word = format!("{{{name}}}");
                return Err(source.mistake(&word, format!("{word} is no placeholder"), Some(help)));
            }
        }
        Ok(())
    }

    fn check_waivers(&self, source: &Source) -> Result<(), LoadError> {
        for Waiver { case, clause, reason } in &self.waivers {
            if reason.trim().is_empty() || (case.is_none() && clause.is_none()) {
                let message = "a waiver needs a `reason`, and a `case` or a `clause`";
                return Err(source.mistake("waivers", message, None));
            }
        }
        Ok(())
    }

    fn anchor_paths(&mut self, source: &Source) -> Result<(), LoadError> {
        let paths = self.program.iter_mut().chain(&mut self.fixtures);
        for path in paths.chain(&mut self.scenarios).chain(&mut self.goldens) {
            let written = path.display().to_string();
            *path = self.folder.join(&*path).canonicalize().map_err(|cause| {
                source.mistake(&written, format!("cannot use {written}: {cause}"), None)
            })?;
        }
        Ok(())
    }
}
