//! The command line, and the settings that it stands for.

use std::error::Error;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Parser, value_parser};
use replicate_runtime::Limits;
use replicate_runtime::quic::{QuicServer, QuicServerConfig};
use replicate_runtime::relay::{RelayConfig, SpectatorApproval};

/// Joins a game's server, or another relay, and serves the game to spectators after a delay. It needs no game code.
#[derive(Parser)]
#[command(
    name = "replicate-relay",
    version,
    after_help = "RUST_LOG sets what is logged to stderr, such as warn,replicate_runtime=debug."
)]
pub struct Options {
    /// The join string of the server or relay, as address#fingerprint
    pub upstream: String,
    /// How late spectators see the game, such as 90, 1.5s or 2m
    #[arg(long, value_name = "SECONDS", value_parser = parse_time, allow_hyphen_values = true)]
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
    /// The most that each spectator is sent in a second
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = value_parser!(u32).range(1000..))]
    bytes_per_second: u32,
    /// Ticks a second; use the game's
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u32).range(1..=1000))]
    pub tick_rate: u32,
    /// Serves Prometheus metrics here, such as 127.0.0.1:9090. It has no encryption or password
    #[arg(long, value_name = "ADDRESS")]
    pub metrics: Option<SocketAddr>,
    /// The bytes that may be held back [default: 1 GiB]
    #[arg(long, value_name = "N")]
    memory: Option<usize>,
    #[command(flatten)]
    limits: LimitOptions,
}

/// Declares an option for each of these setters of `Limits`.
macro_rules! limit_options {
    ($($(#[$attribute:meta])* $name:ident: $type:ty,)*) => {
        #[derive(Args)]
        #[command(next_help_heading = "Limits (give those that the game has changed)")]
        struct LimitOptions {
            $(#[arg(long, value_name = "N")] $(#[$attribute])* $name: Option<$type>,)*
        }

        impl LimitOptions {
            fn apply(&self, limits: Limits) -> Limits {
                $(let limits = self.$name.into_iter().fold(limits, Limits::$name);)*
                limits
            }
        }
    };
}

limit_options! {
    /// The spectators from one address
    connections_per_address: usize,
    /// The size of a field, or of a call to a client
    value_bytes: usize,
    /// The size of a call to the server
    server_call_bytes: usize,
    /// The levels of nesting in a value
    nesting: u32,
    /// The size of a login
    login_bytes: usize,
    /// The calls and lines of chat that are read from one spectator in a second
    calls_per_second: u32,
    /// Likewise for their bytes
    call_bytes_per_second: u32,
    /// One spectator's reliable calls that may wait for their turn
    waiting_call_bytes: usize,
    /// The reliable data that may wait for one connection's acknowledgement
    reliable_bytes: usize,
    /// The actors that one connection may have
    channels: u32,
    /// The memory of the game's actors as they arrive
    world_bytes: usize,
    /// The seconds of silence that end a connection
    #[arg(value_parser = parse_time)]
    silence: Duration,
    /// The seconds that a spectator has to be admitted
    #[arg(value_parser = parse_time)]
    handshake: Duration,
    /// The seconds that a spectator has to load a map after travel
    #[arg(value_parser = parse_time)]
    loading: Duration,
}

fn parse_time(text: &str) -> Result<Duration, &'static str> {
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

pub fn relay_config(options: &Options) -> Result<RelayConfig, String> {
    let read = |path: &Option<PathBuf>| path.as_deref().map(read_login).transpose();
    let (primary, spectator) = (read(&options.primary_login_file)?, read(&options.spectator_login_file)?);
    if primary.is_some() && primary == spectator {
        return Err("the primary spectator's login must differ from the other spectators'".into());
    }
    let config = RelayConfig::new(options.delay).login(read(&options.login_file)?.unwrap_or_default());
    let config = options.memory.into_iter().fold(config, RelayConfig::memory);
    let config = if options.metrics.is_some() { config.metrics("relay") } else { config };
    let limits = options.limits.apply(Limits::default().connections(options.max_spectators.into()));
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

pub fn listen(options: &Options) -> Result<QuicServer, Box<dyn Error>> {
    let mut config = QuicServerConfig::default();
    if let Some(path) = &options.identity_file {
        config = config.identity_file(path);
    }
    if let Some(address) = &options.public_address {
        config = config.public_address(address);
    }
    Ok(QuicServer::bind_with(&options.listen, config)?)
}
