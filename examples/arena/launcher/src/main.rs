//! A whole match of the arena on one machine. Every player is a real client, over QUIC on loopback.

mod audit;
mod local_match;

use std::time::Duration;

use anyhow::bail;
use clap::Parser;
use local_match::LocalMatch;

/// Plays a match of the arena between a server and bots, all on this machine.
#[derive(Debug, Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Options {
    #[command(subcommand)]
    program: Option<Program>,
    /// Prints the match, and ends by comparing every client's state with the server's
    #[arg(long)]
    headless: bool,
    /// The length of the match
    #[arg(long, default_value_t = 20)]
    seconds: u32,
    /// How many bots play
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(..=64))]
    bots: u8,
    /// Falsifies a value on one client, to show the comparison failing
    #[arg(long)]
    tamper: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Program {
    /// The same as `arena-server`
    Server(arena_server::Options),
    /// The same as `arena-client`
    Client(arena_client::Options),
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    match &options.program {
        Some(Program::Server(options)) => arena_server::run(options),
        Some(Program::Client(options)) => arena_client::run(options),
        None => run_headless(&options),
    }
}

fn run_headless(options: &Options) -> anyhow::Result<()> {
    let mut game = LocalMatch::start(options.bots)?;
    game.admit_bots()?;
    let mut elapsed = Duration::ZERO;
    while elapsed.as_secs() < options.seconds.into() {
        elapsed += game.tick();
        for notice in game.take_notices() {
            println!("{:5.1} s  {notice}", elapsed.as_secs_f32());
        }
    }
    if options.tamper {
        game.tamper();
    }
    let audit = game.settle();
    println!("\n{}\n", game.summary());
    for difference in &audit.differences {
        eprintln!("{difference}");
    }
    if !audit.differences.is_empty() {
        bail!("{} of {} values differ from the server's", audit.differences.len(), audit.compared);
    }
    println!("all {} clients agree with the server on {} values", options.bots, audit.compared);
    Ok(())
}
