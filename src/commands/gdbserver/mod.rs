//! `lanewise gdbserver`.

pub(crate) mod starter;

use lanewise_server::cli::Options;
use lanewise_server::reference::Simulator;
use miette::IntoDiagnostic;

use super::Outcome;

const EXAMPLES: &str = "Examples:
  lanewise gdbserver :1234 -- ./app       then, in LLDB: gdb-remote 1234
  LLDB_DEBUGSERVER_PATH=$(which lanewise) lldb ./app";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Serve a debugger, in place of `lldb-server gdbserver`, with accelerator plugins
    #[command(alias = "g", after_help = EXAMPLES)]
    Gdbserver {
        #[command(flatten)]
        options: Options,
        /// Leave out the simulated GPU's plugin
        #[arg(long, env = "LANEWISE_NO_SIMULATOR", value_parser = clap::builder::FalseyValueParser::new())]
        no_simulator: bool,
    },
}

impl Command {
    pub(crate) fn run(self) -> miette::Result<Outcome> {
        let Self::Gdbserver { options, no_simulator } = self;
        let simulator = Simulator::from_env().into_diagnostic()?;
        options
            .serve(if no_simulator { Vec::new() } else { vec![Box::new(simulator)] })
            .into_diagnostic()?;
        Ok(Outcome::Success)
    }
}
