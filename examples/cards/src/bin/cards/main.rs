//! The program: `cards serve` and `cards join`.

mod join;
mod serve;

use clap::Parser;
use std::process::ExitCode;

/// Crazy Eights, for two to six players in their own terminals.
#[derive(Parser)]
enum Program {
    /// Runs a table, until Ctrl-C.
    Serve(serve::Options),
    /// Sits down at a table.
    Join(join::Options),
}

const TICKS_PER_SECOND: u32 = 30;

fn main() -> ExitCode {
    let outcome = match Program::parse() {
        Program::Serve(options) => serve::run(options),
        Program::Join(options) => join::run(options),
    };
    outcome.inspect_err(|error| eprintln!("error: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
