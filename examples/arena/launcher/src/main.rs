//! A whole match of the arena on one machine. Every player is a real client, over QUIC on loopback.

mod audit;
mod broadcast;
mod local_match;
mod web;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, TryRecvError};
use std::thread;
use std::time::Duration;

use anyhow::{bail, ensure};
use arena_client::{Faults, window};
use clap::Parser;
use local_match::LocalMatch;

/// Plays a match of the arena between you and bots, all on this machine.
#[derive(Clone, Debug, Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Options {
    #[command(subcommand)]
    program: Option<Program>,
    /// Leaves the match to the bots: prints it, and ends by comparing every client's state with the server's
    #[arg(long)]
    headless: bool,
    /// Builds the game for the browser, and prints a link to play at
    #[arg(long, conflicts_with_all = ["headless", "name", "spectate", "play", "loss", "latency", "jitter"])]
    web: bool,
    /// Where that listens. `[::]:7777` serves other machines too
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7777", requires = "web")]
    bind: String,
    /// The length of the match. Without it: until you end it, or 20 if it is headless
    #[arg(long)]
    seconds: Option<u32>,
    /// Your name
    #[arg(long, default_value = "you")]
    name: String,
    /// How many bots play
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(..=64))]
    bots: u8,
    /// Watches the bots through a relay, two seconds late
    #[arg(long)]
    spectate: bool,
    /// Records the match, as the server sees it, to this new file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Prints a link to a page that shows the server's actors and traffic, to this machine only
    #[arg(long)]
    inspect: bool,
    /// Plays a recording in place of a match
    #[arg(long, value_name = "FILE", conflicts_with_all = ["record", "spectate", "bots", "tamper", "inspect"])]
    play: Option<PathBuf>,
    /// Falsifies a value on one client, to show the comparison failing
    #[arg(long, requires = "headless")]
    tamper: bool,
    #[command(flatten)]
    faults: Faults,
}

#[derive(Clone, Debug, clap::Subcommand)]
enum Program {
    /// The same as `arena-server`
    Server(arena_server::Options),
    /// The same as `arena-client`
    Client(arena_client::Options),
}

impl Options {
    fn length(&self) -> Duration {
        self.seconds.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()))
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Options::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(options: Options) -> anyhow::Result<()> {
    match &options.program {
        Some(Program::Server(options)) => arena_server::run(options),
        Some(Program::Client(options)) => arena_client::run(options),
        None if let Some(path) = &options.play => arena_client::play_demo(path, options.headless, options.length()),
        None if options.web => web::run(&options),
        None if options.headless => run_headless(&options),
        None => window::open(run_in_window(options.clone())).unwrap_or_else(|| run_headless(&options)),
    }
}

async fn run_in_window(options: Options) -> anyhow::Result<()> {
    // The faults are for the person to feel, so the bots are spared.
    let mut game = LocalMatch::start(&options, Faults::default(), None)?;
    let session = game.join(&options.name, options.faults)?;
    // The server has a thread of its own, so that its ticks do not wait for frames.
    let (window_is_open, closing) = mpsc::channel::<()>();
    let server = thread::spawn(move || {
        while closing.try_recv() == Err(TryRecvError::Empty) {
            game.tick();
        }
        game.finish()
    });
    let outcome = window::play(session, options.length()).await.leave();
    drop(window_is_open);
    server.join().unwrap_or_else(|cause| std::panic::resume_unwind(cause)).and(outcome)
}

fn run_headless(options: &Options) -> anyhow::Result<()> {
    ensure!(options.bots > 0 || options.spectate, "without a window, a match needs at least one bot");
    let mut game = LocalMatch::start(options, options.faults, None)?;
    if options.spectate {
        game.seat_spectator(game.join(&options.name, options.faults)?);
    }
    game.admit_all()?;
    let mut elapsed = Duration::ZERO;
    while elapsed.as_secs() < options.seconds.unwrap_or(20).into() {
        elapsed += game.tick_aloud(elapsed);
    }
    if options.tamper {
        game.tamper();
    }
    let audit = game.settle();
    println!("\n{}\n", game.summary());
    let clients = game.clients();
    game.finish()?;
    for difference in &audit.differences {
        eprintln!("{difference}");
    }
    if !audit.differences.is_empty() {
        bail!("{} of {} values differ from the server's", audit.differences.len(), audit.compared);
    }
    println!("all {clients} clients agree with the server on {} values", audit.compared);
    Ok(())
}
