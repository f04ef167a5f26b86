//! What programs for the Lanewise GPU are built against, and the driver that builds them.
//!
//! ```no_run
//! use lanewise_runtime::{Options, compile_kernel};
//!
//! let warnings = compile_kernel("saxpy.cu".as_ref(), "saxpy.elf".as_ref(), &Options::default())?;
//! # Ok::<(), lanewise_runtime::Error>(())
//! ```

mod checks;
mod cuda;
mod device;
mod error;
mod files;
mod host;
mod kernel;
mod missing;
mod tools;

use std::ffi::OsString;
use std::path::PathBuf;

pub use cuda::{CUDA_HELP, build_cuda, build_shared_runtime, describe_cuda, install_cuda};
pub use error::Error;
pub use files::{FILES, unpack};
pub use host::compile_host;
pub use kernel::compile_kernel;
pub use tools::newest_tool;

/// How to compile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The compiler. For kernels the default is `$LANEWISE_CLANG`, else the clang on `PATH`; for host programs, `$CC`, else `cc`.
    pub compiler: Option<PathBuf>,
    /// Flags for the compiler, such as `-O2` or `-DN=4`. They follow the driver's own, and so override them.
    pub flags: Vec<OsString>,
    /// Builds for the 64-bit device, which is the one that CUDA programs use, and not for the 32-bit one.
    pub is_64_bit: bool,
}

impl Options {
    /// The default compiler, with these flags.
    pub fn with_flags(flags: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { flags: flags.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}
