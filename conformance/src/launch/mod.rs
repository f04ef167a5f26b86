//! Starts a manifest's server afresh for each case, and leaves nothing behind.

mod janitor;
mod link;
mod live;
mod port;
mod server;

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use nix::sys::prctl;
use tempfile::TempDir;

use crate::manifest::Manifest;
use janitor::Janitor;
pub use link::dial;
pub use live::LiveWire;

/// A file of the built-in fixture kit: its name and content.
pub type KitFile<'a> = (&'a str, &'a [u8]);

/// A server that cannot be started at all.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[non_exhaustive]
pub enum LaunchError {
    /// The first word of `server` names no program.
    #[error("cannot start the server: `{0}` is not an executable file")]
    #[diagnostic(help(
        "a name with a slash starts at the manifest's folder; others come from PATH"
    ))]
    NoExecutable(String),
    /// The fixtures could not be unpacked.
    #[error("cannot write the fixtures to a temporary folder: {0}")]
    Scratch(#[from] io::Error),
}

/// Starts the server of one manifest, any number of times.
#[derive(Debug)]
pub struct Launcher {
    manifest: Manifest,
    executable: Option<PathBuf>,
    lanewise: PathBuf,
    scratch: TempDir,
    janitor: Arc<Janitor>,
    timeout: Duration,
    cancelled: Arc<AtomicBool>,
}

impl Launcher {
    /// Finds the server and unpacks `kit`. `timeout` bounds the wait for each reply.
    ///
    /// This process becomes a child subreaper, since a container's first process may reap nothing.
    pub fn new(
        manifest: &Manifest,
        kit: &[KitFile],
        timeout: Duration,
    ) -> Result<Self, LaunchError> {
        let lanewise = std::env::current_exe()?;
        let find = |name: &String| {
            which::which_in(
                name.replace("{lanewise}", &lanewise.to_string_lossy()),
                std::env::var_os("PATH"),
                &manifest.folder,
            )
            .map_err(|_| LaunchError::NoExecutable(name.clone()))
        };
        let executable = manifest.server.first().map(find).transpose()?;
        let scratch = TempDir::with_prefix("lanewise-")?;
        let janitor = Arc::new(Janitor::start(scratch.path())?);
        prctl::set_child_subreaper(true).map_err(io::Error::from)?;
        for (name, content) in kit {
            let path = scratch.path().join(name);
            // The built-in shim loads the code objects beside it, so the manifest's go there too.
            let own = manifest.fixtures.as_ref().and_then(|it| fs::read(it.join(name)).ok());
            fs::write(&path, own.as_deref().unwrap_or(content))?;
            fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
        }
        let cancelled = Arc::default();
        Ok(Self {
            manifest: manifest.clone(),
            executable,
            lanewise,
            scratch,
            janitor,
            timeout,
            cancelled,
        })
    }

    /// The manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The server's executable, unless it is already running.
    pub fn executable(&self) -> Option<&Path> {
        self.executable.as_deref()
    }

    /// How long a reply may take.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// A flag that ends every wait once it is set, as a signal handler may do.
    pub fn cancelled(&self) -> &Arc<AtomicBool> {
        &self.cancelled
    }

    /// Where a fixture is. `plugin` is the manifest's program, or else the kit's shim, `device`.
    pub fn fixture(&self, name: &str) -> PathBuf {
        if name == "plugin" {
            return self.manifest.program.clone().unwrap_or_else(|| self.fixture("device"));
        }
        let own = self.manifest.fixtures.as_ref().map(|folder| folder.join(name));
        own.filter(|path| path.exists()).unwrap_or_else(|| self.scratch.path().join(name))
    }

    /// The connections of one case, whose server will debug the given fixture.
    pub fn wire(&self, fixture: &str) -> LiveWire<'_> {
        LiveWire::new(self, self.fixture(fixture))
    }
}
