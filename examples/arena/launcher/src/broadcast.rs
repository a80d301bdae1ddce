//! A relay on this machine, for spectators of the local match.

use std::time::Duration;

use replicate_runtime::quic::{QuicClient, QuicServer};
use replicate_runtime::relay::{Relay, RelayConfig};

/// How far spectators are behind the match.
pub const DELAY: Duration = Duration::from_secs(2);

pub struct Broadcast {
    pub relay: Relay,
    pub join_string: String,
}

impl Broadcast {
    /// A key for one match, from the system's random numbers.
    pub fn fresh_key() -> anyhow::Result<String> {
        let mut bytes = [0; 16];
        getrandom::getrandom(&mut bytes)?;
        Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
    }

    pub fn start(server: &str, key: &str) -> anyhow::Result<Self> {
        let socket = QuicServer::bind("127.0.0.1:0")?;
        let join_string = socket.join_string();
        Ok(Self {
            relay: Relay::new(RelayConfig::new(DELAY).login(key), QuicClient::start(server)?, socket),
            join_string,
        })
    }
}
