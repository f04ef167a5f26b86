//! The `lanewise` command: arguments and printing. The work is in the library crates.

mod commands;

use std::env;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use miette::MietteHandlerOpts;

use commands::{Outcome, certify, dap, debug, device, gdbserver, say, transcripts};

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
    // Wrapping would split a path or a phrase that the reader wants to copy or search for.
    _ = miette::set_hook(Box::new(|_| {
        Box::new(MietteHandlerOpts::new().wrap_lines(false).build())
    }));
    let mut arguments = Vec::from_iter(env::args_os());
    if arguments.first().is_some_and(|program| Path::new(program).ends_with("nvcc")) {
        arguments.splice(..1, ["lanewise".into(), "cuda".into()]);
    }
    let result = match Cli::parse_from(arguments).command {
        Command::Certify(command) => command.run(),
        Command::Gdbserver(command) => command.run(),
        Command::Debug(command) => command.run(),
        Command::Dap(command) => command.run(),
        Command::Device(command) => command.run(),
        Command::Transcripts(command) => command.run(),
        Command::Completions { shell } => Ok(completions(shell)),
    };
    match result {
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::AtFault) => ExitCode::from(1),
        Ok(Outcome::Status(status)) => ExitCode::from(status),
        Err(error) => {
            eprintln!("{error:?}");
            ExitCode::from(2)
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    // The generator panics if its writer fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "lanewise", &mut script);
    say(String::from_utf8_lossy(&script));
    Outcome::Success
}
