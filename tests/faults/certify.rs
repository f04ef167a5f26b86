//! Runs `lanewise certify` on the proxy.

use std::process::Command;
use std::{env, fmt, fs};

use lanewise_conformance::contract::Profile;
use lanewise_conformance::outcome::{Finding, Run};
use lanewise_testkit::{Finished, Lldb, run, tool};
use serde_json::json;
use tempfile::TempDir;

use crate::LANEWISE;
use crate::fault::Fault;
use crate::tap::APPLIED;

/// The harness gets this much memory, whatever a server sends.
const MEMORY_LIMIT: usize = 768 << 20;

/// A folder with a manifest for the proxy, and room for scenarios.
pub(crate) struct Setup {
    pub(crate) folder: TempDir,
}

impl Setup {
    pub(crate) fn new(fault: &Fault) -> Self {
        let folder = TempDir::new().unwrap();
        let mut manifest = json!({
            "name": "proxy",
            "server": [env::current_exe().unwrap(), "proxy", fault.name, "{socket}", "{program}"],
            "profiles": Profile::ALL,
            "scenarios": ["scenarios"],
        });
        manifest.as_object_mut().unwrap().extend(fault.manifest.clone());
        fs::create_dir(folder.path().join("scenarios")).unwrap();
        fs::write(folder.path().join("manifest.yaml"), manifest.to_string()).unwrap();
        Self { folder }
    }

    pub(crate) fn run(&self, options: &[&str]) -> Finished {
        let mut command = Command::new(tool("prlimit"));
        command.arg(format!("--data={MEMORY_LIMIT}")).args([LANEWISE, "certify", "manifest.yaml"]);
        command.env("LANEWISE_LLDB", Lldb::V24.client());
        run(command.args(options).current_dir(&self.folder))
    }

    pub(crate) fn certify(&self, options: &[&str]) -> Outcome {
        let finished = self.run(&[options, &["--format=json"]].concat());
        let run = serde_json::from_str(&finished.stdout);
        Outcome { code: finished.code, run: run.unwrap_or_else(|_| panic!("{}", finished.stderr)) }
    }
}

pub(crate) struct Outcome {
    pub(crate) code: Option<i32>,
    pub(crate) run: Run,
}

impl Outcome {
    /// What was found in the cases that got as far as the fault.
    pub(crate) fn findings_under_fault(&self) -> impl Iterator<Item = &Finding> {
        let cases = self.run.cases.iter();
        // A missing ability is found after the server has gone, so that case has none of its output.
        let reached = cases.filter(|it| match &it.server_output {
            Some(output) => output.contains(APPLIED),
            None => it.clauses.iter().any(|it| it == "CLAIM-01"),
        });
        reached.flat_map(|it| &it.findings)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "exit status {:?} after {} cases", self.code, self.run.cases.len())?;
        for case in &self.run.cases {
            for Finding { clause, message, actual, .. } in &case.findings {
                writeln!(f, "{}: {clause}: {message} {actual:?}", case.id)?;
            }
            if let Some(output) = case.server_output.as_ref().filter(|it| *it != APPLIED) {
                writeln!(f, "{output}")?;
            }
        }
        Ok(())
    }
}

/// Makes an attempt, with the options that set its timeout, and panics if it fails.
///
/// A fault of silence is tried with a short timeout first. On a loaded machine that can expire on
/// an honest reply, so only the attempt with the long one can fail the test.
pub(crate) fn until_sure(is_silent: bool, attempt: impl Fn(&[&str]) -> Result<(), String>) {
    if !(is_silent && attempt(&["--timeout=0.4"]).is_ok()) {
        let timeout = if is_silent { "--timeout=10" } else { "--timeout=60" };
        attempt(&[timeout]).unwrap_or_else(|why| panic!("{why}"));
    }
}
