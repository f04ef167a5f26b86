//! `lanewise cc`.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use lanewise_runtime::{Error, Options, compile_host, compile_kernel};
use miette::IntoDiagnostic;

use crate::commands::{Outcome, cleanup, output};

/// Compile a kernel, or a host program that launches kernels.
///
/// Kernels are compiled by $LANEWISE_CLANG, else the clang on PATH; host programs by $CC, else cc.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanewise cc saxpy.cu -o saxpy.elf -O2 -g
  lanewise cc --host app.c -o app -g")]
pub(crate) struct Cc {
    /// The source: kernels in CUDA's spelling, or C with --host
    source: PathBuf,
    /// Build a host program against <lanewise.h>
    #[arg(long)]
    host: bool,
    /// The device's width, as in -m64. A host program and its kernels must agree
    #[arg(short = 'm', value_name = "BITS", value_parser = ["32", "64"], default_value = "32")]
    width: String,
    /// The file to write [default: the source's name with .elf, or with no extension for --host]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How much to optimise
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "1", "2", "3"], default_value = "0", overrides_with = "optimise")]
    optimise: String,
    /// Emit debug info. Kernels always have it, unless `-- -g0` follows
    #[arg(short = 'g', overrides_with = "debug")]
    debug: bool,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<OsString>,
    /// Search a folder for headers
    #[arg(short = 'I', value_name = "FOLDER")]
    includes: Vec<OsString>,
    /// More flags for the compiler
    #[arg(last = true)]
    flags: Vec<OsString>,
}

impl Cc {
    pub(super) fn run(self) -> miette::Result<Outcome> {
        cleanup::gather_temporary_folders();
        let mut flags = vec![OsString::from(format!("-O{}", self.optimise))];
        flags.extend(self.debug.then(|| "-g".into()));
        flags.extend(self.defines.into_iter().flat_map(|define| ["-D".into(), define]));
        flags.extend(self.includes.into_iter().flat_map(|folder| ["-I".into(), folder]));
        flags.extend(self.flags);
        let mut options = Options::with_flags(flags);
        options.is_64_bit = self.width == "64";
        let extension = if self.host { "" } else { "elf" };
        let output = self.output.unwrap_or_else(|| self.source.with_extension(extension));
        report(if self.host {
            compile_host(&self.source, &output, &env::current_exe().into_diagnostic()?, &options)
        } else {
            compile_kernel(&self.source, &output, &options)
        })?;
        Ok(Outcome::Success)
    }
}

/// Passes on what the compiler printed, untouched, so that its carets line up.
pub(crate) fn report(build: Result<String, Error>) -> miette::Result<()> {
    if let Ok(diagnostics)
    | Err(Error::Refused { diagnostics, .. } | Error::Unsupported { diagnostics, .. }) = &build
    {
        output::write_stderr(diagnostics.as_bytes());
    }
    build.map(drop).into_diagnostic()
}
