//! The arena's dedicated server. It needs no graphics.

mod host;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Context;
use arena_game::{Notice, RelayKey, TICK_RATE};
pub use host::Host;
use replicate_runtime::quic::Ticker;
use replicate_runtime::{DisconnectReason, ServerEvent, World};
use signal_hook::consts::{SIGINT, SIGTERM};

/// Serves the arena, and prints the string that clients join with.
#[derive(Clone, Debug, Default, clap::Parser)]
#[command(name = "arena-server", version)]
pub struct Options {
    /// Where to listen. `[::]:7777` serves other machines too
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7777")]
    pub bind: String,
    /// Keeps the server's key in this file, so that its join string outlasts a restart
    #[arg(long, value_name = "FILE")]
    pub identity: Option<PathBuf>,
    /// Admits a relay that logs in with the key in this file, and shows it everything
    #[arg(long, value_name = "FILE")]
    pub relay_key: Option<PathBuf>,
    /// Records the match to this new file
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Shuts down after this long
    #[arg(long)]
    pub seconds: Option<u32>,
}

/// Serves until the time is up, or until Ctrl-C or SIGTERM.
///
/// # Errors
/// If the server cannot start, or its recording cannot be written.
pub fn run(options: &Options) -> anyhow::Result<()> {
    let mut host = Host::start(options, options.relay_key.as_deref().map(read_relay_key).transpose()?)?;
    let is_stopped = watch_for_signals()?;
    println!("join with {}", host.join_string());
    let mut left = options.seconds.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()));
    let mut ticker = Ticker::new(TICK_RATE);
    while !left.is_zero() && !is_stopped.load(Ordering::Relaxed) {
        let dt = ticker.tick_blocking();
        left = left.saturating_sub(dt);
        host.server.tick(dt);
        log(host.server.world_mut());
    }
    println!("{}", arena_game::scoreboard(host.server.world()));
    host.shut_down(if left.is_zero() { "the match is over" } else { "its operator stopped it" })
}

fn watch_for_signals() -> std::io::Result<Arc<AtomicBool>> {
    let is_stopped = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // A second signal ends the process at once.
        signal_hook::flag::register_conditional_shutdown(signal, 1, is_stopped.clone())?;
        signal_hook::flag::register(signal, is_stopped.clone())?;
    }
    Ok(is_stopped)
}

/// Prints the feed, and the connections that ended badly. Both display a client's text escaped.
fn log(world: &mut World) {
    for notice in world.take_emitted::<Notice>() {
        println!("{notice}");
    }
    for event in world.take_emitted::<ServerEvent>() {
        match event {
            ServerEvent::Left { reason: DisconnectReason::Left, .. } => {}
            ServerEvent::Left { connection, reason, .. } => println!("{connection} ended: {reason}"),
            ServerEvent::NotAdmitted { address: Some(address), reason, .. } => {
                println!("{address} did not join: {reason}")
            }
            _ => {}
        }
    }
}

fn read_relay_key(path: &Path) -> anyhow::Result<RelayKey> {
    let key = || RelayKey::new(&std::fs::read_to_string(path)?).map_err(anyhow::Error::msg);
    key().with_context(|| format!("cannot use the relay's key in {}", path.display()))
}
