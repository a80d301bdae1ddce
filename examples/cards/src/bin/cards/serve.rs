//! The server's loop.

use cards::{door, screen, table::Settings};
use replicate_runtime::Server;
use replicate_runtime::quic::{QuicServer, Ticker};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::io::{Write, stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Options {
    /// Where to listen. 0.0.0.0:7777 lets other machines in.
    #[arg(long, default_value = "127.0.0.1:7777")]
    bind: String,
    /// How long a player may take before the table moves for them, or deals without them.
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
    turn_seconds: u64,
}

pub fn run(options: Options) -> anyhow::Result<()> {
    let is_stopped = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, is_stopped.clone())?;
    }
    let socket = QuicServer::bind(&options.bind)?;
    writeln!(stdout(), "Join with: cards join '{}' --name NAME", socket.join_string())?;

    let mut server = Server::new(cards::classes(), door::server_config(), socket)?;
    door::open_table(
        server.world_mut(),
        Settings { turn_limit: Duration::from_secs(options.turn_seconds), seed: None },
    );

    let mut ticker = Ticker::new(crate::TICKS_PER_SECOND);
    while !is_stopped.load(Ordering::Relaxed) {
        server.tick(ticker.tick_blocking());
        for news in server.world_mut().take_emitted() {
            writeln!(stdout(), "{}", screen::report(&news))?;
        }
    }
    server.shutdown_blocking("the table is closing");
    Ok(())
}
