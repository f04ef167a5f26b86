//! The `lanewise` command: arguments and printing. The work is in the library crates.

mod commands;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use commands::{Outcome, certify, debug, device, gdbserver, transcripts};

/// Test GPU debugger plugins without a GPU.
#[derive(Parser)]
#[command(version)]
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
    #[command(flatten)]
    Device(device::Command),
    #[command(flatten)]
    Transcripts(transcripts::Command),
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Certify(command) => command.run(),
        Command::Gdbserver(command) => command.run(),
        Command::Debug(command) => command.run(),
        Command::Device(command) => command.run(),
        Command::Transcripts(command) => command.run(),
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
