//! Scenario files, loaded and turned into cases.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::case::Origin;
use super::names::Names;
use super::{Case, ScenarioFile, Scope, Verbs};
use crate::contract::{Clause, Contract};
use crate::folder::files_in;
use crate::transcript::{FileError, Golden};
use crate::yaml::{LoadError, Source};
use crate::{lldb, released};

/// Every scenario and golden transcript of a run.
#[derive(Clone, Debug, Default)]
pub struct Suite {
    cases: Vec<Case>,
    goldens: Vec<Golden>,
    own_clauses: Vec<Clause>,
    own_files: Vec<OwnFile>,
    /// Of the files' texts alone.
    digest: Sha256,
    is_first_revision: bool,
}

/// A file that a manifest adds to the suite, and that its report therefore carries.
#[derive(Clone, Debug)]
pub(crate) struct OwnFile {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) is_golden: bool,
}

impl Suite {
    /// Loads the built-in scenario files and a vendor's own. The vendor's verbs hide the built-in
    /// ones and their ids have a range of their own, so nothing that a later release adds can clash with a vendor's files.
    pub fn load(built_in: Vec<Source>, own: Vec<Source>) -> Result<Self, LoadError> {
        let file = |it: &Source| OwnFile {
            name: it.name.clone(),
            text: it.text.clone(),
            is_golden: false,
        };
        let mut suite = Self { own_files: own.iter().map(file).collect(), ..Self::default() };
        let built_in = suite.add_group(built_in, "", None)?;
        suite.add_group(own, "own/", Some(built_in))?;
        suite.check_cases()?;
        suite.cases.sort_by_key(|case| case.profile);
        Ok(suite)
    }

    /// The suite of the contract's revision 1, with a vendor's own scenarios, to verify a report of that time.
    pub fn of_first_revision(own: Vec<Source>, reference_goldens: bool) -> Result<Self, LoadError> {
        let built_in = released::files("scenarios/").map(|(path, text)| Source::new(path, text));
        let mut suite = Self::load(built_in.collect(), own)?.under_first_revision();
        for (path, text) in
            released::files(if reference_goldens { "golden/" } else { "golden/contract/" })
        {
            suite.add_built_in_golden(path, text).expect("these goldens were released");
        }
        Ok(suite)
    }

    /// The same cases, judged by revision 1 of the contract.
    pub(crate) fn under_first_revision(self) -> Self {
        Self { is_first_revision: true, ..self }
    }

    pub(crate) fn contract(&self) -> &'static Contract {
        if self.is_first_revision { Contract::first() } else { Contract::current() }
    }

    fn clause_ids(&self) -> Vec<&str> {
        self.clauses().map(|it| it.id.as_str()).collect()
    }

    pub(crate) fn own_files(&self) -> &[OwnFile] {
        &self.own_files
    }

    /// Reads the `.yaml` and `.yml` files of a folder, in order of name. Hidden files are passed over.
    pub fn read_folder(folder: &Path) -> Result<Vec<Source>, LoadError> {
        let unreadable = |cause| LoadError::Unreadable { path: folder.to_owned(), cause };
        let paths = files_in(folder, &["yaml", "yml"]).map_err(unreadable)?;
        paths.iter().map(|path| Source::read(path)).collect()
    }

    /// The cases, by profile.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// Adds a golden transcript. `file` is what messages call it, and its stem names the case.
    pub fn add_golden(&mut self, file: &str, text: &str) -> Result<(), FileError> {
        self.add_built_in_golden(file, text)?;
        self.own_files.push(OwnFile {
            name: file.to_owned(),
            text: text.to_owned(),
            is_golden: true,
        });
        Ok(())
    }

    /// Adds a golden that every copy of this Lanewise has, so that a report need not carry it.
    pub fn add_built_in_golden(&mut self, file: &str, text: &str) -> Result<(), FileError> {
        let golden = Golden::parse(file, text)?;
        let id = golden.header().id;
        if self.goldens.iter().any(|other| other.header().id == id) {
            return Err(FileError::Duplicate(file.into(), id));
        }
        self.goldens.push(golden);
        absorb(&mut self.digest, text);
        Ok(())
    }

    /// The golden transcripts, in the order they were added.
    pub fn goldens(&self) -> &[Golden] {
        &self.goldens
    }

    /// The SHA-256 of every file's text and of the contract, in hex. Line endings do not count.
    pub fn digest(&self) -> String {
        let mut digest = self.digest.clone();
        let script = (!self.is_first_revision).then_some(lldb::SCRIPT);
        self.contract().texts.iter().copied().chain(script).for_each(|it| absorb(&mut digest, it));
        hex::encode(digest.finalize())
    }

    /// The contract's clauses, and those that the files add.
    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.contract().clauses().chain(&self.own_clauses)
    }

    /// Looks up one of [`Suite::clauses`].
    pub fn clause(&self, id: &str) -> Option<&Clause> {
        self.clauses().find(|it| it.id == id)
    }

    fn add_group(
        &mut self,
        sources: Vec<Source>,
        prefix: &str,
        outer: Option<Arc<Scope>>,
    ) -> Result<Arc<Scope>, LoadError> {
        let (mut files, mut verbs, mut homes) = (Vec::new(), Verbs::new(), Vec::new());
        for source in sources.into_iter().map(Arc::new) {
            let file: ScenarioFile = source.parse()?;
            absorb(&mut self.digest, &source.text);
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
        let scope = Arc::new(Scope { verbs, outer });
        for (name, source) in homes {
            Names::of_verb(&name, &scope.verbs[&name]).check(
                &self.clause_ids(),
                &scope,
                &source,
            )?;
        }
        for (source, profile, scenarios) in files {
            for (position, scenario) in scenarios.into_iter().enumerate() {
                let missing = || source.mistake("scenarios", "scenarios need a `profile`", None);
                Names::of_scenario(&scenario).check(&self.clause_ids(), &scope, &source)?;
                let origin = Origin { source: source.clone(), position, scope: scope.clone() };
                self.cases.extend(Case::all_of(
                    scenario,
                    profile.ok_or_else(missing)?,
                    prefix,
                    &origin,
                ));
            }
        }
        Ok(scope)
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

fn absorb(digest: &mut Sha256, text: &str) {
    text.lines().for_each(|line| digest.update([line, "\n"].concat()));
}
