//! The arena's client.

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let Err(error) = arena_client::run(&arena_client::Options::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
