//! The client as a program with a command line.

mod demo;
mod headless;

use std::path::PathBuf;
use std::time::Duration;

pub use demo::play_demo;
use replicate_runtime::demo::Recording;

use crate::{Faults, Part, Session, window};

/// Joins an arena server.
#[derive(Clone, Debug, clap::Parser)]
#[command(name = "arena-client", version)]
pub struct Options {
    /// What the server printed. Without it, joins this machine's server on port 7777
    join_string: Option<String>,
    /// Your name
    #[arg(long, default_value = "player")]
    name: String,
    /// Opens no window: a bot plays, and the feed is printed
    #[arg(long)]
    headless: bool,
    /// Runs this console command on joining. May be repeated
    #[arg(long, value_name = "COMMAND")]
    exec: Vec<String>,
    /// Watches, and chats with other spectators. The join string is a relay's
    #[arg(long, requires = "join_string", conflicts_with = "name")]
    spectate: bool,
    /// Records what this client sees to this new file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Plays a recording, and joins no server
    #[arg(long, value_name = "FILE", conflicts_with_all = ["join_string", "record", "spectate", "exec"])]
    play: Option<PathBuf>,
    /// Leaves after this long
    #[arg(long)]
    seconds: Option<u32>,
    #[command(flatten)]
    faults: Faults,
}

/// Plays until the window is closed, the time is up or the server shuts down.
///
/// # Errors
/// If the client cannot join, or its connection breaks.
pub fn run(options: &Options) -> anyhow::Result<()> {
    let length = options.seconds.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()));
    if let Some(path) = &options.play {
        return play_demo(path, options.headless, length);
    }
    let own = options.clone();
    let in_window = async move { window::play(join(&own)?, length).await.leave() };
    let outcome = if options.headless { None } else { window::open(in_window) };
    outcome.unwrap_or_else(|| headless::play(join(options)?, length))
}

fn join(options: &Options) -> anyhow::Result<Session> {
    let part = if options.spectate { Part::Spectator } else { Part::Player(&options.name) };
    let mut session = Session::start(options.join_string.as_deref(), part, options.faults)?;
    if let Some(path) = &options.record {
        session.client.start_recording(Recording::create(path)?);
    }
    for command in &options.exec {
        session.type_line(&format!("/{}", command.trim().trim_start_matches('/')));
    }
    Ok(session)
}
