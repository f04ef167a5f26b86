//! `lanewise init` and `lanewise schema`: the files that a vendor starts from.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use lanewise_conformance::manifest::Manifest;
use lanewise_conformance::scenario;
use miette::{Context, IntoDiagnostic};

use super::{Outcome, suite};
use crate::commands::say;

const STARTER: &str = include_str!("starter.yaml");

/// Write a starter manifest
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lanewise init
  lanewise init acme.yaml --kit fixtures")]
pub(crate) struct Args {
    /// The manifest to create, or the folder to create lanewise.yaml in
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Also export the fixture kit to this folder, to build with your own compiler
    #[arg(long, value_name = "DIR")]
    kit: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        let is_folder = self.path.is_dir() || self.path.extension().is_none();
        let manifest = if is_folder { self.path.join("lanewise.yaml") } else { self.path };
        let mut files = Vec::new();
        if self.kit.is_none() || !manifest.exists() {
            files.push((manifest, STARTER.as_bytes()));
        }
        if let Some(folder) = &self.kit {
            let sources = suite::kit().filter(|(name, _)| !name.ends_with(".elf"));
            files.extend(sources.map(|(name, content)| (folder.join(name), content)));
        }
        if let Some((path, _)) = files.iter().find(|(path, _)| path.exists()) {
            miette::bail!("{} already exists, so nothing was written", path.display());
        }
        for (path, content) in files {
            let written = create(&path, content).into_diagnostic();
            written.wrap_err_with(|| format!("cannot write {}", path.display()))?;
            say(format!("wrote {}", path.display()));
        }
        Ok(Outcome::Success)
    }
}

fn create(path: &Path, content: &[u8]) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(content)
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
