//! The arena's dedicated server.

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let Err(error) = arena_server::run(&arena_server::Options::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
