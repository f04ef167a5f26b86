//! `lanewise init` and `lanewise schema`: the files that a vendor starts from.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use lanewise_conformance::manifest::Manifest;
use lanewise_conformance::scenario;
use miette::{Context, IntoDiagnostic};

use super::{Outcome, suite};
use crate::commands::gdbserver::starter::Language;
use crate::commands::{cleanup, say};

const STARTER: &str = include_str!("starter.yaml");

/// Write a starter manifest, or a starter plugin
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lanewise init
  lanewise init acme.yaml --kit fixtures
  lanewise init my-plugin --plugin python")]
pub(crate) struct Args {
    /// The manifest to create, or the folder to create lanewise.yaml in
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Also export the fixture kit to this folder, to build with your own compiler
    #[arg(long, value_name = "DIR")]
    kit: Option<PathBuf>,
    /// Write a working plugin in this language, with its manifest, to the folder PATH
    #[arg(long, value_name = "LANGUAGE")]
    plugin: Option<Language>,
}

impl Args {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        let is_folder = self.path.is_dir() || self.path.extension().is_none();
        let manifest = if is_folder { self.path.join("lanewise.yaml") } else { self.path.clone() };
        let plugin = self.plugin.map(Language::files).unwrap_or_default();
        let mut files: Vec<_> =
            plugin.iter().map(|(name, text)| (self.path.join(name), text.as_bytes())).collect();
        if self.plugin.is_none() && (self.kit.is_none() || !manifest.exists()) {
            files.push((manifest, STARTER.as_bytes()));
        }
        if let Some(folder) = &self.kit {
            let sources = suite::kit().filter(|(name, _)| !name.ends_with(".elf"));
            files.extend(sources.map(|(name, content)| (folder.join(name), content)));
        }
        if let Some((path, _)) = files.iter().find(|(path, _)| path.exists()) {
            miette::bail!("{} already exists, so nothing was written", path.display());
        }
        create_all(&files)?;
        files.iter().for_each(|(path, _)| say(format!("wrote {}", path.display())));
        if let Some(language) = self.plugin {
            say(format!("Next, in that folder: {}", language.next_steps()));
            say("docs/plugins.md shows how to stop at a line of its device in LLDB.");
        }
        Ok(Outcome::Success)
    }
}

/// Writes all of the files or none.
fn create_all(files: &[(PathBuf, &[u8])]) -> miette::Result<()> {
    // Whatever is still listed there when the command ends is removed.
    let mut made = cleanup::hold_signals();
    for (path, content) in files {
        let written = create(path, content, &mut made).into_diagnostic();
        written.wrap_err_with(|| format!("cannot write {}", path.display()))?;
    }
    made.clear();
    Ok(())
}

fn create(path: &Path, content: &[u8], made: &mut Vec<PathBuf>) -> std::io::Result<()> {
    let folders = Vec::from_iter(path.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty()));
    for folder in folders.into_iter().rev().filter(|it| !it.exists()) {
        fs::create_dir(folder)?;
        made.push(folder.to_owned());
    }
    let mut file = File::create_new(path)?;
    made.push(path.to_owned());
    file.write_all(content)
}

/// Print the JSON Schema of a file format, for an editor
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  lanewise schema manifest > manifest.schema.json")]
pub(crate) struct Schema {
    /// The format
    #[arg(value_enum)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Manifest,
    Scenario,
}

impl Schema {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        let schema = match self.format {
            Format::Manifest => Manifest::schema(),
            Format::Scenario => scenario::schema(),
        };
        say(format!("{schema:#}"));
        Ok(Outcome::Success)
    }
}
