//! The arena's dedicated server. It needs no graphics.

mod agones;
mod countdown;
mod host;
mod log;
mod prometheus;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use agones::{Agones, Sidecar, Stage};
use anyhow::Context;
use arena_game::{RelayKey, TICK_RATE};
use countdown::Countdown;
pub use host::Host;
use replicate_runtime::quic::Ticker;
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
    /// Shuts down after this long. Under Agones, that counts from its allocation
    #[arg(long)]
    pub seconds: Option<u32>,
    /// Shuts down once it has had no player for this long. Under Agones, that counts from its allocation, and is 60
    /// unless given
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub empty_seconds: Option<u32>,
    /// Serves metrics for Prometheus over HTTP at this IP address and port, such as `127.0.0.1:9090`
    #[arg(long, value_name = "ADDRESS")]
    pub metrics: Option<SocketAddr>,
    /// Prints a link to a page that shows the server's actors and traffic, to this machine only
    #[arg(long)]
    pub inspect: bool,
    /// Runs as an Agones game server, whose sidecar is at the port in AGONES_SDK_HTTP_PORT
    #[arg(long)]
    pub agones: bool,
}

/// Serves until the match ends, or until Ctrl-C or SIGTERM.
///
/// # Errors
/// If the server, its log or its metrics cannot start, it cannot get ready under Agones or tell Agones of its end, or
/// its recording cannot be written.
pub fn run(options: &Options) -> anyhow::Result<()> {
    log::start()?;
    let sidecar = options.agones.then(Sidecar::from_environment).transpose()?;
    let is_stopped = watch_for_signals()?;
    let metrics_address = options.metrics.map(prometheus::serve).transpose()?;
    let mut host = Host::start(options, options.relay_key.as_deref().map(read_relay_key).transpose()?)?;
    let agones = sidecar.map(|sidecar| Agones::start(sidecar, host.fingerprint())).transpose()?;
    if let Some(address) = metrics_address {
        println!("metrics at http://{address}/metrics");
    }
    println!("join with {}", host.join_string());
    let reason = play(&mut host, Countdown::new(options), agones.as_ref(), &is_stopped);
    tracing::info!("shutting down: {reason}");
    println!("{}", arena_game::scoreboard(host.server.world()));
    let saved = host.shut_down(reason);
    // Last, because Agones deletes the pod when it hears.
    let reported = agones.map_or(Ok(()), Agones::finish);
    saved.and(reported)
}

/// Ticks until the server should go, and says why.
fn play(host: &mut Host, mut countdown: Countdown, agones: Option<&Agones>, is_stopped: &AtomicBool) -> &'static str {
    let tick_duration = prometheus::tick_duration();
    let mut ticker = Ticker::new(TICK_RATE);
    while !is_stopped.load(Ordering::Relaxed) {
        let dt = ticker.tick_blocking();
        let start = Instant::now();
        host.server.tick(dt);
        log::print_feed(host.server.world_mut());
        tick_duration.record(start.elapsed());
        match agones.map_or(Stage::Allocated, Agones::report_tick) {
            Stage::Waiting => {}
            Stage::Allocated => {
                if let Some(reason) = countdown.advance(dt, host.server.world()) {
                    return reason;
                }
            }
            Stage::Failed => return "it could not get ready",
        }
    }
    "its operator stopped it"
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

fn read_relay_key(path: &Path) -> anyhow::Result<RelayKey> {
    let key = || RelayKey::new(&std::fs::read_to_string(path)?).map_err(anyhow::Error::msg);
    key().with_context(|| format!("cannot use the relay's key in {}", path.display()))
}
