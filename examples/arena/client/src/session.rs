//! A client on a real socket.

use std::time::Duration;

use anyhow::bail;
use arena_game::{Controls, Player, TICK_RATE};
use replicate_runtime::quic::{Farewells, QuicClient, QuicClientConfig, Ticker};
use replicate_runtime::{Client, DisconnectReason, World};

/// A connection to a server.
#[derive(Debug)]
pub struct Session {
    /// The connection and its world.
    pub client: Client,
    farewells: Farewells,
}

impl Session {
    /// Starts to join, and returns at once.
    ///
    /// # Errors
    /// If the join string is malformed.
    pub fn start(join_string: Option<&str>, name: &str) -> anyhow::Result<Self> {
        let socket = match join_string {
            Some(join_string) => QuicClient::start(join_string)?,
            // Nobody stands between two programs on one machine, so only here may the fingerprint be left out.
            None => QuicClient::start_with("127.0.0.1:7777", QuicClientConfig::default().unsafe_skip_verification())?,
        };
        let farewells = socket.farewells();
        let client = Client::new(arena_game::classes(), arena_game::client_config(name), socket)?;
        Ok(Self { client, farewells })
    }

    /// One frame: takes in what has arrived, asks for the controls, and sends what they led to.
    pub fn frame(&mut self, dt: Duration, controls: impl FnOnce(&World) -> Controls) {
        self.client.begin_tick(dt);
        let controls = controls(self.client.world());
        Player::control(self.client.world_mut(), controls);
        self.client.end_tick();
    }

    /// Says goodbye, and waits until that has gone out.
    ///
    /// # Errors
    /// If the connection had ended for any reason but the server's shutdown.
    pub fn leave(mut self) -> anyhow::Result<()> {
        self.client.disconnect();
        let mut ticker = Ticker::new(TICK_RATE);
        let reason = loop {
            match self.client.disconnect_reason() {
                Some(reason) => break reason.clone(),
                None => self.client.tick(ticker.tick_blocking()),
            }
        };
        let was_admitted = self.client.connection().is_some();
        drop(self.client);
        self.farewells.wait_blocking();
        match reason {
            DisconnectReason::Left if was_admitted => {}
            DisconnectReason::Left => bail!("left before the server had answered"),
            DisconnectReason::Shutdown(_) => println!("{reason}"),
            _ => bail!(reason),
        }
        Ok(())
    }
}
