//! Which server `record` and `replay` talk to.

use std::path::{Path, PathBuf};
use std::time::Duration;

use lanewise_conformance::launch::Launcher;
use miette::{Context, IntoDiagnostic};

use crate::commands::certify;

#[derive(clap::Args)]
pub(super) struct Target {
    /// Start the server of this manifest [default: the reference server]
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Use a server that is already running, at HOST:PORT or at a URL such as unix-connect:///path
    #[arg(long, value_name = "ADDRESS", conflicts_with = "manifest")]
    connect: Option<String>,
    /// What the server debugs: a path with a slash in it, or a fixture's name
    #[arg(long, value_name = "FILE")]
    program: Option<String>,
}

impl Target {
    /// The fixture that the options name, if they name one.
    pub(super) fn fixture(&self) -> Option<&str> {
        self.program.as_deref().filter(|name| !name.contains('/') && !Path::new(name).is_file())
    }

    /// The files that the options and the manifest name.
    pub(super) fn files(&self, launcher: &Launcher) -> Vec<PathBuf> {
        let manifest = launcher.manifest();
        let words = manifest.server.iter().chain(manifest.env.values());
        let named = words.map(|word| manifest.folder.join(word));
        let programs = manifest.program.as_deref().into_iter().chain(launcher.executable());
        programs.chain(self.manifest.as_deref()).map(Path::to_owned).chain(named).collect()
    }

    /// A launcher, and the fixture to ask it for. `usual` is the one to use if the options name no program.
    pub(super) fn launcher<'a>(
        &'a self,
        usual: &'a str,
        timeout: Duration,
    ) -> miette::Result<(Launcher, &'a str)> {
        let mut manifest = certify::manifest(self.manifest.as_deref())?;
        if let Some(address) = &self.connect {
            (manifest.server, manifest.connect) = (Vec::new(), Some(address.clone()));
        }
        let mut fixture = self.fixture().unwrap_or(usual);
        if let (Some(path), None) = (&self.program, self.fixture()) {
            let program = Path::new(path).canonicalize().into_diagnostic();
            manifest.program =
                Some(program.wrap_err_with(|| format!("cannot use the program {path}"))?);
            fixture = "plugin";
        }
        let launcher = certify::launcher(&manifest, timeout)?;
        miette::ensure!(
            launcher.fixture(fixture).is_file(),
            "`{}` is neither a file nor a fixture",
            fixture.escape_debug()
        );
        Ok((launcher, fixture))
    }
}
