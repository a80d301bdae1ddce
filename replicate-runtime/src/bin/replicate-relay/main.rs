//! Serves a game to spectators after a delay, with no game code.

mod options;
mod status;

use std::error::Error;
use std::process::ExitCode;

use clap::Parser;
use options::{Options, listen, relay_config};
use replicate_runtime::DisconnectReason;
use replicate_runtime::quic::{QuicClient, Ticker};
use replicate_runtime::relay::Relay;
use status::Status;

/// Ends on Ctrl-C or SIGTERM.
async fn stop_signal() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        return tokio::select! {
            _ = terminate.recv() => {}
            Ok(()) = tokio::signal::ctrl_c() => {}
        };
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

async fn run(options: Options) -> Result<(), Box<dyn Error>> {
    let mut status = Status::start(options.metrics)?;
    let (config, spectators) = (relay_config(&options)?, listen(&options)?);
    let upstream = QuicClient::start(&options.upstream)?;
    println!("spectators join with {}", spectators.join_string());
    let farewells = [upstream.farewells(), spectators.farewells()];
    let mut relay = Relay::new(config, upstream, spectators);

    let mut ticker = Ticker::new(options.tick_rate);
    let (mut stop, mut is_stopping) = (std::pin::pin!(stop_signal()), false);
    while !relay.is_finished() {
        tokio::select! {
            dt = ticker.tick() => {
                relay.tick(dt);
                status.report(&relay, dt);
            }
            () = &mut stop, if !is_stopping => {
                is_stopping = true;
                relay.shutdown("the relay was stopped");
            }
        }
    }
    let reason = relay.disconnect_reason().cloned();
    drop(relay);
    for farewells in farewells {
        farewells.wait().await;
    }
    match reason {
        None | Some(DisconnectReason::Left) => Ok(()),
        Some(DisconnectReason::Shutdown(_)) if status.was_connected() => Ok(()),
        Some(reason) => Err(reason.into()),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    run(Options::parse()).await.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
