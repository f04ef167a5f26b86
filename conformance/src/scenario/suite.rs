//! Scenario files, loaded and turned into cases.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::case::Origin;
use super::names::Names;
use super::{Case, ScenarioFile, Verbs};
use crate::contract::{self, Clause};
use crate::outcome::CaseResult;
use crate::runner::Job;
use crate::transcript::{FileError, Golden};
use crate::yaml::{LoadError, Source};

/// Every scenario and golden transcript of a run.
#[derive(Debug, Default)]
pub struct Suite {
    cases: Vec<Case>,
    goldens: Vec<Golden>,
    own_clauses: Vec<Clause>,
    digest: Sha256,
}

impl Suite {
    /// Loads the built-in scenario files and a vendor's own. Each group has its own verbs and its
    /// own range of ids, so nothing that a later release adds can clash with a vendor's files.
    pub fn load(built_in: Vec<Source>, own: Vec<Source>) -> Result<Self, LoadError> {
        let mut suite = Self::default();
        suite.add_group(built_in, "")?;
        suite.add_group(own, "own/")?;
        suite.check_cases()?;
        suite.cases.sort_by_key(|case| case.profile);
        Ok(suite)
    }

    /// Reads the `.yaml` and `.yml` files of a folder, in order of name.
    pub fn read_folder(folder: &Path) -> Result<Vec<Source>, LoadError> {
        let unreadable = |cause| LoadError::Unreadable { path: folder.to_owned(), cause };
        let entries =
            fs::read_dir(folder).and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
        let paths: BTreeSet<_> = entries.map_err(unreadable)?;
        let is_yaml = |path: &&std::path::PathBuf| {
            path.extension().is_some_and(|it| it == "yaml" || it == "yml")
        };
        paths.iter().filter(is_yaml).map(|path| Source::read(path)).collect()
    }

    /// The cases, by profile.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// Adds a golden transcript. `file` is what messages call it, and its stem names the case.
    pub fn add_golden(&mut self, file: &str, text: &str) -> Result<(), FileError> {
        let golden = Golden::parse(file, text)?;
        let id = golden.header().id;
        if self.goldens.iter().any(|other| other.header().id == id) {
            return Err(FileError::Duplicate(file.into(), id));
        }
        self.goldens.push(golden);
        self.absorb(text);
        Ok(())
    }

    /// The golden transcripts, in the order they were added.
    pub fn goldens(&self) -> &[Golden] {
        &self.goldens
    }

    /// Every scenario and golden by profile, as results with no findings.
    pub fn headers(&self) -> Vec<CaseResult> {
        Job::all(self).into_iter().map(Job::header).collect()
    }

    /// The SHA-256 of every file's text, in hex. Line endings do not count.
    pub fn digest(&self) -> String {
        hex::encode(self.digest.clone().finalize())
    }

    /// The contract's clauses, and those that the files add.
    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        contract::clauses().map(|it| it as &Clause).chain(&self.own_clauses)
    }

    /// Looks up one of [`Suite::clauses`].
    pub fn clause(&self, id: &str) -> Option<&Clause> {
        self.clauses().find(|it| it.id == id)
    }

    fn absorb(&mut self, text: &str) {
        text.lines().for_each(|line| self.digest.update([line, "\n"].concat()));
    }

    fn add_group(&mut self, sources: Vec<Source>, prefix: &str) -> Result<(), LoadError> {
        let (mut files, mut verbs, mut homes) = (Vec::new(), Verbs::new(), Vec::new());
        for source in sources.into_iter().map(Arc::new) {
            let file: ScenarioFile = source.parse()?;
            self.absorb(&source.text);
            self.own_clauses.extend(file.clauses);
            for (name, verb) in file.verbs {
                if verbs.insert(name.clone(), verb).is_some() {
                    return Err(source.mistake(
                        &name,
                        format!("`{name}` is already defined"),
                        None,
                    ));
                }
                homes.push((name, source.clone()));
            }
            files.push((source, file.profile, file.scenarios));
        }
        for (name, source) in homes {
            Names::of_verb(&name, &verbs[&name]).check(self, &verbs, &source)?;
        }
        let verbs = Arc::new(verbs);
        for (source, profile, scenarios) in files {
            for (position, scenario) in scenarios.into_iter().enumerate() {
                let missing = || source.mistake("scenarios", "scenarios need a `profile`", None);
                Names::of_scenario(&scenario).check(self, &verbs, &source)?;
                let origin = Origin { source: source.clone(), position, verbs: verbs.clone() };
                self.cases.extend(Case::all_of(
                    scenario,
                    profile.ok_or_else(missing)?,
                    prefix,
                    &origin,
                ));
            }
        }
        Ok(())
    }

    fn check_cases(&self) -> Result<(), LoadError> {
        let mut ids = BTreeSet::new();
        for case in &self.cases {
            let id = case.id();
            if !ids.insert(id) {
                return Err(case.mistake(format!("two cases have the id {id}")));
            }
            if case.scenario.clauses.is_empty() || case.scenario.steps.is_empty() {
                return Err(case.mistake(format!("{id} needs at least one clause and one step")));
            }
        }
        Ok(())
    }
}
