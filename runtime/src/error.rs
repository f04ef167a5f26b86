//! Why a build failed.

use std::io;
use std::path::PathBuf;

/// Why a build failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A compiler or linker is not installed.
    #[error(
        "cannot find {tool}; on Debian or Ubuntu, install it with `sudo apt install {packages}`"
    )]
    MissingTool {
        /// What was looked for.
        tool: String,
        /// The packages that hold it.
        packages: &'static str,
    },
    /// A file could not be read, written or started.
    #[error("cannot {action} {}", path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// The output names the source file.
    #[error("the output would overwrite the source, {}", .0.display())]
    OutputIsSource(PathBuf),
    /// The compiler or linker refused the program.
    #[error("cannot compile {}", path.display())]
    Refused {
        /// The source file.
        path: PathBuf,
        /// What the tool printed.
        diagnostics: String,
    },
    /// The kernel needs something that the device does not have.
    #[error("{advice}")]
    Unsupported {
        /// What is missing, and what to write instead.
        advice: String,
        /// The compiler's pointers to the lines at fault, if it has any.
        diagnostics: String,
    },
    /// The command line makes no sense.
    #[error("{0}")]
    Usage(String),
}

impl Error {
    /// One line of advice for each problem.
    pub(crate) fn unsupported(problems: impl IntoIterator<Item = String>) -> Self {
        Self::Unsupported {
            advice: Vec::from_iter(problems).join("\n"),
            diagnostics: String::new(),
        }
    }

    pub(crate) fn io(
        action: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.into(), source }
    }
}
