//! One player's client.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{anyhow, bail, ensure};
use faults::Faults;
use replicate_runtime::prelude::*;
use replicate_runtime::quic::QuicClient;
use replicate_runtime::sim::Degraded;
use replicate_runtime::{Client, ClientConfig, ClientEvent, World};

use crate::audit::Treasurer;
use crate::game::{self, Hero, Outcome, PARTY, Player};

pub struct Seat {
    name: &'static str,
    client: Client,
    treasurer: Treasurer,
    /// The calls that have not been answered.
    asked: BTreeSet<Ticket>,
    /// From a dropped link until it has caught up.
    is_behind: bool,
    /// How long it was without a server, each time.
    pauses: Vec<Duration>,
}

impl Seat {
    pub fn join(join_string: &str, place: usize, faults: Faults) -> anyhow::Result<Self> {
        let socket = Degraded::new(QuicClient::start(join_string)?, faults.link(), fastrand::u64(..));
        let client = Client::new(game::classes(), ClientConfig::default().login(PARTY[place]), socket)?;
        Ok(Self {
            name: PARTY[place],
            client,
            treasurer: Treasurer::default(),
            asked: BTreeSet::new(),
            is_behind: false,
            pauses: Vec::new(),
        })
    }

    pub fn name(&self) -> &str {
        self.name
    }

    pub fn world(&self) -> &World {
        self.client.world()
    }

    pub fn world_mut(&mut self) -> &mut World {
        self.client.world_mut()
    }

    pub fn hero(&self) -> ActorRef<Hero> {
        let world = self.client.world();
        world.get(world.local_player::<Player>()).map_or(ActorRef::NONE, |player| player.hero)
    }

    pub fn is_ready(&self) -> bool {
        self.asked.is_empty() && self.treasurer.has_room()
    }

    pub fn pauses(&self) -> &[Duration] {
        &self.pauses
    }

    pub fn frames_counted(&self) -> u32 {
        self.treasurer.frames()
    }

    /// Runs a typed line, and returns what it has to say at once.
    pub fn order(&mut self, line: &str) -> Option<String> {
        let world = self.client.world_mut();
        let player = world.local_player::<Player>();
        let said = if line.trim().eq_ignore_ascii_case("help") {
            Some(
                world
                    .commands(player)
                    .iter()
                    .map(|it| format!("{:24} {}", it.usage, it.help))
                    .collect::<Vec<_>>()
                    .join("\n"),
            )
        } else {
            world.exec(player, line).unwrap_or_else(|error| Some(error.to_string()))
        };
        self.asked.extend(world.take_emitted::<Ticket>());
        said
    }

    /// Runs one frame, and returns what the hero has done or could not do.
    pub fn frame(&mut self, dt: Duration) -> anyhow::Result<Vec<Result<String, String>>> {
        self.client.tick(dt);
        if let Some(reason) = self.client.disconnect_reason() {
            bail!("{} is disconnected: {reason}", self.name);
        }
        for event in self.client.take_events() {
            if let ClientEvent::Rejoining(_) = event {
                self.treasurer.start_over();
                self.pauses.push(Duration::ZERO);
                self.is_behind = true;
            }
            self.is_behind &= event != ClientEvent::CaughtUp;
        }
        if let Some(pause) = self.pauses.last_mut().filter(|_| self.client.is_rejoining()) {
            *pause += dt;
        }
        let world = self.client.world_mut();
        if !self.is_behind {
            self.treasurer.count(world).map_err(|fault| anyhow!("for {}, {fault}", self.name))?;
        }
        let mut news: Vec<_> = world.take_emitted::<String>().into_iter().map(Ok).collect();
        for Outcome { ticket, text } in world.take_emitted() {
            ensure!(self.asked.remove(&ticket), "{} was answered twice", self.name);
            news.push(text);
        }
        Ok(news)
    }
}
