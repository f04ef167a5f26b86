//! The `lanewise` command: arguments and printing. The work is in the library crates.

mod commands;

use std::env;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use miette::MietteHandlerOpts;

use commands::{
    Outcome, certify, cleanup, dap, debug, device, gdbserver, output, say, transcripts,
};

/// Test GPU debugger plugins without a GPU.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Start with:
  lanewise certify         judge the simulated GPU's plugin
  lanewise debug app.cu    debug a CUDA program and its kernels in LLDB

Exit status: 0 success, 1 the thing under test is at fault, 2 could not run."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Certify(certify::Command),
    #[command(flatten)]
    Gdbserver(gdbserver::Command),
    #[command(flatten)]
    Debug(debug::Command),
    Dap(dap::Dap),
    #[command(flatten)]
    Device(device::Command),
    #[command(flatten)]
    Transcripts(transcripts::Command),
    /// Print a shell's completion script
    #[command(after_help = "\
Example:
  lanewise completions bash > ~/.local/share/bash-completion/completions/lanewise")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    cleanup::start();
    // Wrapping would split a path or a phrase that the reader wants to copy or search for.
    _ = miette::set_hook(Box::new(|_| {
        Box::new(MietteHandlerOpts::new().wrap_lines(false).build())
    }));
    let mut arguments = Vec::from_iter(env::args_os());
    if arguments.first().is_some_and(|program| Path::new(program).ends_with("nvcc")) {
        arguments.splice(..1, ["lanewise".into(), "cuda".into()]);
    }
    let result = Cli::try_parse_from(arguments).map_or_else(|error| Ok(usage(&error)), run);
    cleanup::finish();
    match result.and_then(|outcome| output::check().map(|()| outcome)) {
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::AtFault) => ExitCode::from(1),
        Ok(Outcome::Status(status)) => ExitCode::from(status),
        Err(error) => {
            output::fail(&error);
            ExitCode::from(2)
        }
    }
}

fn run(cli: Cli) -> miette::Result<Outcome> {
    match cli.command {
        Command::Certify(command) => command.run(),
        Command::Gdbserver(command) => command.run(),
        Command::Debug(command) => command.run(),
        Command::Dap(command) => command.run(),
        Command::Device(command) => command.run(),
        Command::Transcripts(command) => command.run(),
        Command::Completions { shell } => Ok(completions(shell)),
    }
}

/// Prints the help or the version that was asked for, or what is wrong with the arguments.
fn usage(message: &clap::Error) -> Outcome {
    let stream = if message.use_stderr() { "standard error" } else { "standard output" };
    _ = output::note(stream, message.print());
    Outcome::Status(message.exit_code() as u8)
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    // The generator panics if its writer fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "lanewise", &mut script);
    say(String::from_utf8_lossy(&script));
    Outcome::Success
}
