//! The client's side of the handshake, and of travel.

use std::collections::VecDeque;

use replicate_core::__private::engine::{
    BitBuf, Difference, LinkState, Snapshot, receiving, relaying, sending, serde_bridge,
};
use replicate_core::{Classes, Map, World};

use super::{ClientConfig, ClientEvent, relayed};
use crate::disconnect::{Ending, Side};
use crate::protocol::control::{Catalogue, ClientControl, MOST_CHAT_BYTES, MapStamp, Offer, ToClient, ToServer};
use crate::protocol::update;

/// Events are kept until they are taken, up to this many.
const EVENTS_KEPT: usize = 256;

/// What the client waits for.
#[derive(Debug)]
enum Step {
    Offer,
    Catalogue(MapStamp),
    /// The game, to provide a map.
    Map(MapStamp),
    Welcome(Map, u32),
    Nothing,
}

#[derive(Debug)]
pub struct Handshake {
    step: Step,
    /// By class: the server's default state, which every new copy starts from.
    pub defaults: Vec<Snapshot>,
    /// The server's milliseconds when the connection began.
    pub origin: u64,
    pub replies: Vec<ToServerReply>,
    pub events: VecDeque<ClientEvent>,
    /// What a relay learns from the server, in place of comparing it with its own.
    pub server_version: String,
    pub foreign_classes: Option<Classes>,
    /// What a relay has been told to kick its primary spectator with.
    pub primary_kick: Option<Option<String>>,
}

/// A reply that has yet to be queued.
#[derive(Debug)]
pub enum ToServerReply {
    WantCatalogue,
    Hello,
    Loaded,
    Control(ClientControl),
}

impl ToServerReply {
    pub fn message(self, config: &ClientConfig) -> ToServer {
        match self {
            Self::WantCatalogue => ToServer::WantCatalogue,
            Self::Hello => ToServer::Hello { login: config.login.clone() },
            Self::Loaded => ToServer::Loaded,
            Self::Control(control) => ToServer::Control(control),
        }
    }
}

fn mismatch(subject: impl std::fmt::Display, here: impl std::fmt::Display, there: impl std::fmt::Display) -> Ending {
    Ending::mismatch(&Difference::new(subject, here, there), Side::Client)
}

impl Handshake {
    pub fn new(world: &World) -> Self {
        let defaults = sending::classes(world).map(|(_, default)| default.clone()).collect();
        Self {
            step: Step::Offer,
            defaults,
            origin: 0,
            replies: Vec::new(),
            events: VecDeque::new(),
            server_version: String::new(),
            foreign_classes: None,
            primary_kick: None,
        }
    }

    /// The name of the map that the game has been asked for.
    pub fn needed_map(&self) -> Option<&str> {
        if let Step::Map(stamp) = &self.step { Some(&stamp.name) } else { None }
    }

    pub fn raise(&mut self, event: ClientEvent) {
        // Each happens once, so no server can flood the log.
        match &event {
            ClientEvent::Connected(id) => tracing::info!("admitted as {id}"),
            ClientEvent::Disconnected(reason) => tracing::info!("disconnected: {reason}"),
            _ => {}
        }
        if self.events.len() == EVENTS_KEPT {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    pub fn receive(&mut self, message: ToClient, world: &mut World, config: &ClientConfig) -> Result<(), Ending> {
        match (std::mem::replace(&mut self.step, Step::Nothing), message) {
            (Step::Offer, ToClient::Offer(offer)) => self.consider(offer, world, config),
            (Step::Catalogue(stamp), ToClient::Catalogue(catalogue)) if config.is_relay => {
                let (classes, defaults) = relayed::learn(catalogue, world, config)?;
                (self.foreign_classes, self.defaults) = (Some(classes), defaults);
                self.find_map(stamp, world, config)
            }
            (Step::Catalogue(stamp), ToClient::Catalogue(catalogue)) => {
                self.adopt(&catalogue, world, config)?;
                self.find_map(stamp, world, config)
            }
            (Step::Welcome(map, epoch), ToClient::Welcome(id, origin)) => {
                let players = sending::players(world);
                (players.own_id, players.server) = (Some(id), LinkState { is_up: true, is_saturated: false });
                self.origin = origin;
                // A server that has loaded no map leaves what the game has put in the world alone.
                if epoch != sending::map_epoch(world) {
                    receiving::load_map(world, map, epoch);
                }
                if config.is_relay {
                    self.replies.push(ToServerReply::Control(ClientControl::Relaying));
                }
                self.raise(ClientEvent::Connected(id));
                Ok(())
            }
            (Step::Nothing, ToClient::KickPrimary(reason)) if config.is_relay => {
                self.primary_kick = Some(reason);
                Ok(())
            }
            (Step::Nothing, ToClient::Travel(stamp)) => self.find_map(stamp, world, config),
            (step @ (Step::Nothing | Step::Map(_)), ToClient::Chat(from, text)) if text.len() <= MOST_CHAT_BYTES => {
                self.step = step;
                self.raise(ClientEvent::SpectatorChat { from, text });
                Ok(())
            }
            _ => Err(Ending::violation("the server's message is out of turn")),
        }
    }

    fn consider(&mut self, offer: Offer, world: &mut World, config: &ClientConfig) -> Result<(), Ending> {
        if offer.serde_format != serde_bridge::FORMAT {
            return Err(mismatch("the format of serde values", serde_bridge::FORMAT, offer.serde_format));
        }
        if config.is_relay {
            self.server_version = offer.version;
        } else if offer.version != config.version {
            return Err(mismatch(
                "the game's version",
                format!("\"{}\"", config.version),
                format!("\"{}\"", offer.version),
            ));
        }
        if !config.is_relay && offer.catalogue_digest == Catalogue::of(world).digest() {
            return self.find_map(offer.map, world, config);
        }
        self.replies.push(ToServerReply::WantCatalogue);
        self.step = Step::Catalogue(offer.map);
        Ok(())
    }

    /// Takes the server's defaults, if they are all that differs.
    fn adopt(&mut self, catalogue: &Catalogue, world: &World, config: &ClientConfig) -> Result<(), Ending> {
        if let Some(difference) = sending::schema(world).difference(&catalogue.schema) {
            return Err(Ending::mismatch(&difference, Side::Client));
        }
        let mut bits = BitBuf::default();
        let defaults = sending::classes(world).enumerate().map(|(index, (class, _))| {
            bits.set_bytes(catalogue.defaults.get(index)?);
            update::read_all(&class.layout, &bits, config.limits.values.value_bytes)
        });
        self.defaults =
            defaults.collect::<Option<_>>().ok_or_else(|| Ending::violation("a class's default does not decode"))?;
        Ok(())
    }

    fn find_map(&mut self, stamp: MapStamp, world: &mut World, config: &ClientConfig) -> Result<(), Ending> {
        match config.maps.iter().rfind(|map| map.name() == stamp.name) {
            Some(map) => self.use_map(map.clone(), &stamp, world),
            None if config.is_relay => self.use_map(relaying::map(&stamp.name, stamp.digest), &stamp, world),
            None if stamp.name.is_empty() => self.use_map(Map::default(), &stamp, world),
            None if config.asks_for_maps => {
                self.raise(ClientEvent::MapNeeded(stamp.name.clone()));
                self.step = Step::Map(stamp);
                Ok(())
            }
            None => Err(mismatch(format!("the map \"{}\"", stamp.name), "missing", "loaded")),
        }
    }

    /// Goes on with the map that the game was asked for. Returns false if it is not that one.
    pub fn provide_map(&mut self, map: Map, world: &mut World) -> Result<bool, Ending> {
        match &self.step {
            Step::Map(stamp) if stamp.name == map.name() => self.use_map(map, &stamp.clone(), world).map(|()| true),
            _ => Ok(false),
        }
    }

    fn use_map(&mut self, map: Map, stamp: &MapStamp, world: &mut World) -> Result<(), Ending> {
        let digest = MapStamp::of(&map, stamp.epoch).digest;
        if digest != stamp.digest {
            let subject = format!("the digest of the actors placed in the map \"{}\"", stamp.name);
            return Err(mismatch(subject, format!("{digest:016x}"), format!("{:016x}", stamp.digest)));
        }
        if sending::players(world).own_id.is_none() {
            self.replies.push(ToServerReply::Hello);
            self.step = Step::Welcome(map, stamp.epoch);
        } else {
            self.replies.push(ToServerReply::Loaded);
            self.step = Step::Nothing;
            receiving::load_map(world, map, stamp.epoch);
            self.raise(ClientEvent::Travelled(stamp.name.clone()));
        }
        Ok(())
    }
}
