//! Scenario files, loaded and turned into cases.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::names::Names;
use super::{Kernel, Scenario, ScenarioFile, Step, Value, Verb};
use crate::contract::{self, Clause, Profile};
use crate::outcome::{CaseResult, Place};
use crate::runner::Job;
use crate::transcript::{FileError, Golden};
use crate::yaml::{LoadError, Node, Outline, Source};

/// Every scenario of a run, with the verbs that they share.
#[derive(Debug, Default)]
pub struct Suite {
    cases: Vec<Case>,
    goldens: Vec<Golden>,
    own_clauses: Vec<Clause>,
    pub(crate) verbs: BTreeMap<String, Verb>,
    digest: Sha256,
}

/// One run of a scenario.
#[derive(Clone, Debug)]
pub struct Case {
    id: String,
    title: String,
    pub(crate) profile: Profile,
    pub(crate) scenario: Arc<Scenario>,
    /// Its entry of the scenario's `each`.
    pub(crate) it: Value,
    /// Whether this is the scenario's second run, on the device's connection.
    pub(crate) mirrored: bool,
    source: Arc<Source>,
    /// The scenario's position among those of its file.
    position: usize,
}

impl Suite {
    /// Loads scenario files. Each may use the verbs and clauses of any other.
    pub fn load(sources: Vec<Source>) -> Result<Self, LoadError> {
        let mut suite = Self::default();
        let mut verb_sources = Vec::new();
        for source in sources.into_iter().map(Arc::new) {
            let file: ScenarioFile = source.parse()?;
            suite.absorb(&source.text);
            suite.own_clauses.extend(file.clauses);
            for (name, verb) in file.verbs {
                if crate::engine::function(&name).is_some()
                    || suite.verbs.insert(name.clone(), verb).is_some()
                {
                    return Err(source.mistake(
                        &name,
                        format!("`{name}` is already defined"),
                        None,
                    ));
                }
                verb_sources.push((name, source.clone()));
            }
            for (position, scenario) in file.scenarios.into_iter().enumerate() {
                let missing = || source.mistake("scenarios", "scenarios need a `profile`", None);
                suite.add(file.profile.ok_or_else(missing)?, scenario, &source, position);
            }
        }
        for (name, source) in verb_sources {
            let verb = &suite.verbs[&name];
            let mut names = Names::of(&verb.steps);
            names.defined.extend(verb.takes.iter().map(String::as_str));
            names.used.extend(verb.gives.iter().map(|it| (name.as_str(), &it.value)));
            names.check(&suite, &source)?;
        }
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

    fn add(&mut self, profile: Profile, scenario: Scenario, source: &Arc<Source>, position: usize) {
        let scenario = Arc::new(scenario);
        let Scenario { id, title, each, also, .. } = &*scenario;
        let entry = |(key, it): (&String, _)| {
            (format!("{id}/{key}"), format!("{title} ({key})"), Value::from(it))
        };
        let plain = each.is_empty().then(|| (id.clone(), title.clone(), Value::Null));
        for (name, title, it) in each.iter().map(entry).chain(plain) {
            let (id, scenario, source) =
                (format!("{profile}/{name}"), scenario.clone(), source.clone());
            let case = Case { id, title, profile, scenario, it, mirrored: false, source, position };
            self.cases.extend(also.map(|also| Case {
                id: format!("{also}/{}", case.id),
                title: format!("{}, on the device's connection", case.title),
                profile: also,
                mirrored: true,
                ..case.clone()
            }));
            self.cases.push(case);
        }
    }

    fn check_cases(&self) -> Result<(), LoadError> {
        let mut ids = BTreeSet::new();
        for case @ Case { id, scenario, source, .. } in &self.cases {
            let mistake = |message| source.mistake_at(case.offset(None), message, None);
            if !ids.insert(id) {
                return Err(mistake(format!("two cases have the id {id}")));
            }
            if scenario.clauses.is_empty() || scenario.steps.is_empty() {
                return Err(mistake(format!("{id} needs at least one clause and one step")));
            }
            let mut names = Names::of(&scenario.steps);
            names.clauses.extend(scenario.clauses.iter().map(String::as_str));
            names.check(self, source)?;
        }
        Ok(())
    }
}

impl Case {
    /// Its id, title, profile and clauses, as a result with no findings.
    pub fn header(&self) -> CaseResult {
        CaseResult::new(&self.id, &self.title, self.profile, &self.scenario.clauses)
    }

    /// The profile and a name, such as `wire/bad-checksum`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The host fixture that the server debugs.
    pub(crate) fn program(&self) -> &str {
        match (self.scenario.program.as_deref(), self.profile) {
            (Some(program), _) if !self.mirrored => program,
            (_, Profile::Wire | Profile::Process) => "basic",
            (_, Profile::Plugin) => "plugin",
            _ => "device",
        }
    }

    /// The kernel that is about to run at the first step, if any.
    pub(crate) fn kernel(&self) -> Option<Kernel> {
        let default = (self.mirrored && self.profile != Profile::Plugin).then(Kernel::default);
        self.scenario.kernel.as_ref().map(|it| it.value.clone()).or(default)
    }

    /// Where a step is written, or else the scenario.
    pub(crate) fn place(&self, step: Option<&Step>) -> Place {
        let before = self.source.text.bytes().take(self.offset(step).unwrap_or(0));
        Place {
            file: self.source.name.clone(),
            line: 1 + before.filter(|&byte| byte == b'\n').count(),
            step: step.map_or("start", |it| &it.summary).to_owned(),
        }
    }

    /// Serde keeps no positions, so this walks the file's outline beside the steps.
    fn offset(&self, step: Option<&Step>) -> Option<usize> {
        fn find(steps: &[Step], parent: Node, wanted: &Step) -> Option<usize> {
            steps.iter().zip(parent.get("steps")?.items()).find_map(|(step, node)| {
                std::ptr::eq(step, wanted)
                    .then(|| node.offset())
                    .or_else(|| find(step.body(), node, wanted))
            })
        }
        let outline = Outline::new(&self.source.text).ok()?;
        let scenario = outline.root()?.get("scenarios")?.items().nth(self.position)?;
        step.and_then(|it| find(&self.scenario.steps, scenario, it)).or(Some(scenario.offset()))
    }
}
