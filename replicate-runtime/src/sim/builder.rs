//! A simulation's settings.

use std::collections::BTreeMap;
use std::time::Duration;

use replicate_core::{ClassError, Classes, Map};

use super::Sim;
use super::network::Network;
use crate::{ClientConfig, Server, ServerConfig};

/// Sets a [`Sim`] up. It starts as a dedicated server at 30 ticks a second, with default settings and seed 0.
#[derive(Debug)]
#[must_use]
pub struct SimBuilder {
    classes: Classes,
    seed: u64,
    dt: Duration,
    start: Duration,
    is_standalone: bool,
    tolerates_panics: bool,
    maps: Vec<Map>,
    server: ServerConfig,
    client: ClientConfig,
}

impl Sim {
    /// A dedicated server at 30 ticks a second, with default settings.
    ///
    /// # Panics
    /// If the classes cannot be replicated. [`builder`](Self::builder) gives that as an error.
    #[track_caller]
    pub fn new(classes: Classes, seed: u64) -> Self {
        Self::builder(classes).seed(seed).build().unwrap_or_else(|error| panic!("{error}"))
    }

    /// A simulation with maps, hooks, another net mode or other settings.
    pub fn builder(classes: Classes) -> SimBuilder {
        SimBuilder {
            classes,
            seed: 0,
            dt: Duration::from_secs(1) / 30,
            start: Duration::ZERO,
            is_standalone: false,
            tolerates_panics: false,
            maps: Vec::new(),
            server: ServerConfig::default(),
            client: ClientConfig::default(),
        }
    }
}

impl SimBuilder {
    /// Decides what the links do. Within one release, a seed repeats a run exactly.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The ticks a second on every machine.
    pub fn tick_rate(self, ticks_per_second: u32) -> Self {
        Self { dt: Duration::from_secs(1) / ticks_per_second.clamp(1, 1_000_000), ..self }
    }

    /// Starts with a server that has been up for this long.
    pub fn uptime(self, start: Duration) -> Self {
        Self { start, ..self }
    }

    /// The server's settings and hooks. [`ServerConfig::listen`] makes it a listen server.
    pub fn server(self, server: ServerConfig) -> Self {
        Self { server, ..self }
    }

    /// The settings of the clients that [`Sim::join`] adds.
    pub fn client(self, client: ClientConfig) -> Self {
        Self { client, ..self }
    }

    /// Gives those clients a map. The server starts on the first one given.
    pub fn map(mut self, map: Map) -> Self {
        self.maps.push(map);
        self
    }

    /// Makes it a standalone game, which nobody can join.
    pub fn standalone(self) -> Self {
        Self { is_standalone: true, ..self }
    }

    /// Goes on after a panic in code that the server ran for one client, as a real server does. Without this, the
    /// step in which that happens ends with the same panic, and so fails the test.
    pub fn tolerate_panics(self) -> Self {
        Self { tolerates_panics: true, ..self }
    }

    /// Starts the simulation.
    ///
    /// # Errors
    /// If two classes have the same name, or one has a field or argument that cannot be sent.
    pub fn build(self) -> Result<Sim, ClassError> {
        let Self { classes, seed, dt, start, is_standalone, tolerates_panics, maps, mut server, client } = self;
        if let Some(first) = maps.first() {
            server = server.map(first.clone());
        }
        let (network, transport) = Network::new(seed);
        let mut server = match is_standalone {
            true => Server::standalone(classes.clone(), server)?,
            false => Server::new(classes.clone(), server, transport)?,
        };
        if !start.is_zero() {
            server.tick(start);
        }
        let client_config = maps.into_iter().fold(client, ClientConfig::map);
        Ok(Sim {
            server,
            clients: BTreeMap::new(),
            ids: BTreeMap::new(),
            frame_clocks: BTreeMap::new(),
            network,
            classes,
            client_config,
            seed,
            dt,
            tolerates_panics,
        })
    }
}
