//! Serves a game to spectators after a delay, with no game code.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, value_parser};
use replicate_runtime::quic::{QuicClient, QuicClientConfig, QuicServer, QuicServerConfig, Ticker};
use replicate_runtime::relay::{Relay, RelayConfig, SpectatorApproval};
use replicate_runtime::{DisconnectReason, Limits};

/// Joins a game's server, or another relay, and serves the game to spectators after a delay. It needs no game code.
#[derive(Parser)]
#[command(name = "replicate-relay", version)]
struct Options {
    /// The join string of the server or relay, as address#fingerprint
    upstream: String,
    /// How late spectators see the game, such as 90, 1.5s or 2m
    #[arg(long, value_name = "SECONDS", value_parser = parse_delay, allow_hyphen_values = true)]
    delay: Duration,
    /// Holds the credential that the server's approval hook lets see all
    #[arg(long, value_name = "FILE")]
    login_file: Option<PathBuf>,
    /// Where spectators join; [::]:7778 serves other machines
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7778")]
    listen: String,
    /// The host, or host:port, to put in the join string
    #[arg(long, value_name = "HOST")]
    public_address: Option<String>,
    /// Keeps the join string the same across restarts; it is made on first use
    #[arg(long, value_name = "FILE")]
    identity_file: Option<PathBuf>,
    /// Holds the login that spectators need; without it, anyone may watch
    #[arg(long, value_name = "FILE")]
    spectator_login_file: Option<PathBuf>,
    /// Holds the login of the one spectator whose calls reach the game
    #[arg(long, value_name = "FILE")]
    primary_login_file: Option<PathBuf>,
    /// How many may watch at once
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = value_parser!(u16).range(1..=16_384))]
    max_spectators: u16,
    /// The most that each spectator is sent, and that the server is expected to send
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = value_parser!(u32).range(1000..))]
    bytes_per_second: u32,
    /// Ticks a second; use the game's
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u32).range(1..=1000))]
    tick_rate: u32,
}

fn parse_delay(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim().to_lowercase();
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let scale = match unit {
        "ms" => Some(0.001),
        "" | "s" | "sec" | "seconds" => Some(1.0),
        "m" | "min" | "minutes" => Some(60.0),
        _ => None,
    };
    let seconds = number.trim().parse::<f64>().ok().zip(scale).map(|(number, scale)| number * scale);
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("give zero or more seconds, such as 90")
}

fn read_login(path: &Path) -> Result<Vec<u8>, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    match bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes).trim_ascii() {
        [] => Err(format!("{} is empty, and should hold a login", path.display())),
        login => Ok(login.to_vec()),
    }
}

/// Compares hashes, so that the time it takes says nothing of how much of a guess was right.
fn is_same(secret: &[u8], guess: &[u8]) -> bool {
    let hash = |bytes| ring::digest::digest(&ring::digest::SHA256, bytes);
    hash(secret).as_ref() == hash(guess.trim_ascii()).as_ref()
}

fn relay_config(options: &Options) -> Result<RelayConfig, String> {
    let read = |path: &Option<PathBuf>| path.as_deref().map(read_login).transpose();
    let (primary, spectator) = (read(&options.primary_login_file)?, read(&options.spectator_login_file)?);
    if primary.is_some() && primary == spectator {
        return Err("the primary spectator's login must differ from the other spectators'".into());
    }
    let config = RelayConfig::new(options.delay).login(read(&options.login_file)?.unwrap_or_default());
    let limits = Limits::default().connections(options.max_spectators.into());
    Ok(config.limits(limits).bytes_per_second(options.bytes_per_second).approve(move |login| {
        if primary.as_ref().is_some_and(|secret| is_same(secret, login.payload())) {
            SpectatorApproval::AdmitAsPrimary
        } else if spectator.as_ref().is_none_or(|secret| is_same(secret, login.payload())) {
            SpectatorApproval::Admit
        } else {
            SpectatorApproval::Refuse("this relay needs its spectators' login".into())
        }
    }))
}

fn listen(options: &Options) -> Result<QuicServer, Box<dyn Error>> {
    // With room to spare, one spectator too many gets as far as being told that the relay is full.
    let mut config = QuicServerConfig::default()
        .max_connections(usize::from(options.max_spectators) + 64)
        .bytes_per_second(options.bytes_per_second);
    if let Some(path) = &options.identity_file {
        config = config.identity_file(path);
    }
    if let Some(address) = &options.public_address {
        config = config.public_address(address);
    }
    Ok(QuicServer::bind_with(&options.listen, config)?)
}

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

/// What has been said of the relay so far.
#[derive(Default)]
struct Status {
    was_connected: bool,
    has_ended: bool,
    spectators: usize,
    since_count: Duration,
}

impl Status {
    fn report(&mut self, relay: &Relay, dt: Duration) {
        if relay.is_connected() && !std::mem::replace(&mut self.was_connected, true) {
            eprintln!("joined the game");
        }
        if let Some(reason) = relay.disconnect_reason().filter(|_| self.was_connected && !self.has_ended) {
            self.has_ended = true;
            eprintln!("the game is over for the relay ({reason})");
        }
        // At most one line a second, however many come and go.
        self.since_count += dt;
        if self.since_count >= Duration::from_secs(1) && relay.spectators() != self.spectators {
            (self.spectators, self.since_count) = (relay.spectators(), Duration::ZERO);
            eprintln!("{} watching", self.spectators);
        }
    }
}

async fn run(options: Options) -> Result<(), Box<dyn Error>> {
    let (config, spectators) = (relay_config(&options)?, listen(&options)?);
    let transport = QuicClientConfig::default().bytes_per_second(options.bytes_per_second);
    let upstream = QuicClient::start_with(&options.upstream, transport)?;
    println!("spectators join with {}", spectators.join_string());
    let farewells = [upstream.farewells(), spectators.farewells()];
    let mut relay = Relay::new(config, upstream, spectators);

    let (mut ticker, mut status) = (Ticker::new(options.tick_rate), Status::default());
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
        Some(DisconnectReason::Shutdown(_)) if status.was_connected => Ok(()),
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
