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

/// The abilities that the reference does not declare. Whether the first four work depends on the machine.
const REFERENCE_LACKS: [&str; 7] = [
    "attach",
    "hardware-breakpoints",
    "watchpoints",
    "read-watchpoints",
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
    /// The command of the stock server that the plugin is built into, written as `server` is.
    /// What fails there in the same way is inherited, and does not count against the plugin.
    #[serde(default)]
    pub baseline: Vec<String>,
    /// A command that is started just before each server, for one that attaches to it.
    #[serde(default)]
    pub companion: Vec<String>,
    /// The TCP port on loopback, for a server that cannot be told one. Cases then run one at a time.
    pub port: Option<u16>,
    /// How many seconds the server may take to give its first reply.
    pub startup_timeout: Option<f64>,
    /// What you call this build of the server. Reports show it.
    pub server_version: Option<String>,
    /// In place of `server`: the address of one that gives each connection a fresh session.
    pub connect: Option<String>,
    /// A host program that activates the plugin. The default is the fixture kit's shim.
    pub program: Option<PathBuf>,
    /// The file name to run the host fixtures under, for a plugin whose hooks name the program.
    pub program_name: Option<String>,
    /// The profiles to certify.
    pub profiles: Vec<Profile>,
    /// Optional abilities that the server has. A run fails if one is missing.
    #[serde(default)]
    pub abilities: Vec<String>,
    /// The server is a device stub with no host: its first connection is the device. To run the
    /// kit, it starts stopped with `{kernel}` of `kernels.elf` queued, as `{blocks}` of `{lanes}`.
    #[serde(default)]
    pub bare: bool,
    /// A GDB target description, for a device that gives none.
    pub target_xml: Option<PathBuf>,
    /// That description's text.
    #[serde(skip)]
    pub(crate) description: Option<String>,
    /// The `kind` of the device's breakpoints, if it is not 4.
    pub breakpoint_kind: Option<u8>,
    /// The target is big-endian, for one that does not say so and runs no fixture.
    #[serde(default)]
    pub big_endian: bool,
    /// For the profile `stub`: the address of 8 bytes that may be overwritten.
    pub ram: Option<u64>,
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
        manifest.check_values(&source)?;
        manifest.anchor_paths(&source)?;
        manifest.description = manifest.target_xml.as_deref().map(read_description).transpose()?;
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
        self.words(&self.server).any(|word| word.contains(&placeholder))
    }

    /// The words in which placeholders count, when `command` starts the server.
    pub(crate) fn words<'a>(&'a self, command: &'a [String]) -> impl Iterator<Item = &'a String> {
        command.iter().chain(&self.companion).chain(self.env.values())
    }

    /// The command that starts the server with no program, if there is one to try.
    pub(crate) fn empty_server(&self) -> Option<&[String]> {
        let given = Some(&self.server_without_program[..]).filter(|it| !it.is_empty());
        given.or(without_program(&self.server)).filter(|_| !self.server.is_empty())
    }

    fn check_values(&self, source: &Source) -> Result<(), LoadError> {
        let has_connect = self.connect.is_some();
        let is_plain =
            |name: &String| Path::new(name).file_name().is_some_and(|it| it == name.as_str());
        let has_transport = ["port", "fd", "socket"].into_iter().any(|it| self.mentions(it));
        let mistakes = [
            (
                "baseline",
                has_connect && !self.baseline.is_empty(),
                "goes with `server`, not `connect`",
            ),
            (
                "companion",
                has_connect && !self.companion.is_empty(),
                "goes with `server`, not `connect`",
            ),
            (
                "server_without_program",
                has_connect && !self.server_without_program.is_empty(),
                "goes with `server`, not `connect`",
            ),
            (
                "port",
                self.port.is_some() && (has_connect || has_transport),
                "is for a `server` with no {port}, {fd} or {socket}",
            ),
            ("port", self.port == Some(0), "is from 1 to 65535"),
            ("breakpoint_kind", self.breakpoint_kind == Some(0), "is from 1 to 255"),
            (
                "startup_timeout",
                self.startup_timeout.is_some_and(|it| !(0.001..=86_400.0).contains(&it)),
                "is from 0.001 to 86400 seconds",
            ),
            (
                "program_name",
                self.program_name.as_ref().is_some_and(|it| !is_plain(it)),
                "is a file's name, with no folder",
            ),
        ];
        let mistake = mistakes.into_iter().find(|(_, is_wrong, _)| *is_wrong);
        mistake.map_or(Ok(()), |(key, _, why)| {
            Err(source.mistake(&format!("{key}:"), format!("`{key}` {why}"), None))
        })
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
        let commands =
            [&self.server, &self.server_without_program, &self.baseline, &self.companion];
        let braced = commands.into_iter().flatten().flat_map(|word| word.split('{').skip(1));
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
        let paths = self.program.iter_mut().chain(&mut self.fixtures).chain(&mut self.target_xml);
        for path in paths.chain(&mut self.scenarios).chain(&mut self.goldens) {
            let written = path.display().to_string();
            *path = self.folder.join(&*path).canonicalize().map_err(|cause| {
                source.mistake(&written, format!("cannot use {written}: {cause}"), None)
            })?;
        }
        Ok(())
    }
}

/// A command without its last word `{program}`, and without the `--` before that.
pub(crate) fn without_program(command: &[String]) -> Option<&[String]> {
    let (_, start) = command.split_last().filter(|it| it.0 == "{program}")?;
    Some(start.strip_suffix(&["--".to_owned()]).unwrap_or(start)).filter(|it| !it.is_empty())
}

fn read_description(path: &Path) -> Result<String, LoadError> {
    let source = Source::read(path)?;
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let has_registers = roxmltree::Document::parse_with_options(&source.text, options)
        .map(|it| it.descendants().any(|it| it.has_tag_name("reg")));
    match has_registers {
        Ok(true) => Ok(source.text),
        Ok(false) => Err(source.mistake("<", "the description has no `reg` element", None)),
        Err(error) => {
            Err(source.mistake("<", format!("the description is not XML: {error}"), None))
        }
    }
}
