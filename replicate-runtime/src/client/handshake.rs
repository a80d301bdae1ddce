//! The client's side of the control messages: the handshake, travel, and what only relays and spectators exchange.

use std::fmt::Display;
use std::mem;
use std::time::Duration;

use replicate_core::__private::engine::{Difference, Engine, Mirror, Replica, Snapshot, serde_bridge};
use replicate_core::{Classes, Map, World};

use super::config::ClientConfig;
use super::event::{ClientEvent, Events};
use crate::disconnect::{Ending, Side};
use crate::link::LinkTime;
use crate::protocol::control::{
    Catalogue, ClientControl, KEPT_PASSES, MAX_CHAT_BYTES, MapStamp, Offer, Pass, ToClient, ToServer,
};

/// What the client waits for.
enum Step {
    Offer,
    Catalogue(Offer),
    /// The game, to provide a map.
    Map(MapStamp),
    Welcome(Map, u32),
    Nothing,
}

pub struct Handshake {
    config: ClientConfig,
    step: Step,
    /// By class: the server's default state, which every new copy starts from.
    defaults: Vec<Snapshot>,
    /// The server's milliseconds when the connection began.
    origin: u64,
    /// Whether the server has welcomed it on this link.
    is_admitted: bool,
    /// What it can come back with, newest first, and for how long.
    passes: Option<([Pass; KEPT_PASSES], Duration)>,
    unsent: Vec<ToServer>,
    events: Events,
    /// The classes and version that a relay learns from the server, in place of comparing them with its own.
    foreign_game: Option<(Classes, String)>,
    /// What a relay has been told to kick its primary spectator with.
    primary_kick: Option<Option<String>>,
}

fn mismatch(subject: impl Display, here: impl Display, there: impl Display) -> Ending {
    Ending::mismatch(&Difference::new(subject, here, there), Side::Client)
}

impl Handshake {
    pub fn new(config: ClientConfig, world: &World) -> Self {
        Self {
            config,
            step: Step::Offer,
            defaults: world.classes().map(|(_, default)| default.clone()).collect(),
            origin: 0,
            is_admitted: false,
            passes: None,
            unsent: Vec::new(),
            events: Events::default(),
            foreign_game: None,
            primary_kick: None,
        }
    }

    pub fn config(&self) -> &ClientConfig {
        &self.config
    }

    pub fn is_admitted(&self) -> bool {
        self.is_admitted
    }

    /// For how long the server holds its place. A relay's spectators could not follow a rejoin.
    pub fn rejoins_within(&self) -> Option<Duration> {
        self.passes.filter(|_| !self.config.is_relay).map(|(_, within)| within)
    }

    /// Readies it for a new link.
    pub fn start_over(&mut self, world: &World) {
        (self.step, self.is_admitted, self.unsent) = (Step::Offer, false, Vec::new());
        self.defaults = world.classes().map(|(_, default)| default.clone()).collect();
    }

    pub fn defaults(&self) -> &[Snapshot] {
        &self.defaults
    }

    pub fn events(&mut self) -> &mut Events {
        &mut self.events
    }

    /// The server's own milliseconds at a time of the link.
    pub fn server_time(&self, time: LinkTime) -> u64 {
        self.origin.saturating_add(time.0)
    }

    /// The name of the map that the game has been asked for.
    pub fn needed_map(&self) -> Option<&str> {
        if let Step::Map(stamp) = &self.step { Some(&stamp.name) } else { None }
    }

    pub fn send(&mut self, control: ClientControl) {
        self.unsent.push(ToServer::Control(control));
    }

    pub fn take_unsent(&mut self) -> Vec<ToServer> {
        mem::take(&mut self.unsent)
    }

    pub fn take_foreign_game(&mut self) -> Option<(Classes, String)> {
        self.foreign_game.take()
    }

    pub fn take_primary_kick(&mut self) -> Option<Option<String>> {
        self.primary_kick.take().inspect(|_| self.send(ClientControl::Relaying))
    }

    pub fn receive(&mut self, message: ToClient, world: &mut World) -> Result<(), Ending> {
        match (mem::replace(&mut self.step, Step::Nothing), message) {
            (Step::Offer, ToClient::Offer(offer)) => return self.check_offer(offer, world),
            (Step::Catalogue(offer), ToClient::Catalogue(catalogue)) => {
                self.adopt(catalogue, offer.version, world)?;
                return self.find_map(offer.map, world);
            }
            (step @ Step::Welcome(..), ToClient::Pass(pass, millis)) => {
                let mut passes = self.passes.map_or([pass; KEPT_PASSES], |(passes, _)| passes);
                passes.rotate_right(1);
                passes[0] = pass;
                (self.step, self.passes) = (step, Some((passes, Duration::from_millis(millis))));
            }
            (Step::Welcome(map, epoch), ToClient::Welcome { id, origin, is_relay })
                if world.players().own_id().is_none_or(|own| own == id) =>
            {
                let (is_back, name) = (world.players().own_id().is_some(), map.name().to_owned());
                self.is_admitted = true;
                world.replica().admit(id);
                if !is_relay {
                    world.replica().predict_spawns();
                }
                self.origin = origin;
                if self.config.is_relay {
                    self.send(ClientControl::Relaying);
                }
                // A server that has loaded no map leaves what the game has put in the world alone.
                let travels = epoch != world.map_epoch() || is_back && name != world.map().name();
                if travels {
                    world.load_map(map, epoch);
                }
                self.events.push(if is_back { ClientEvent::Rejoined } else { ClientEvent::Connected(id) });
                if is_back && travels {
                    self.events.push(ClientEvent::Travelled(name));
                }
            }
            (step @ (Step::Nothing | Step::Map(_)), ToClient::CaughtUp) if self.is_admitted => {
                self.step = step;
                world.replica().close_stale();
                self.events.push(ClientEvent::CaughtUp);
            }
            (Step::Nothing, ToClient::Travel(stamp)) => return self.find_map(stamp, world),
            (Step::Nothing, ToClient::KickPrimary(reason)) if self.config.is_relay => self.primary_kick = Some(reason),
            (step @ (Step::Nothing | Step::Map(_)), ToClient::Chat(from, text)) if text.len() <= MAX_CHAT_BYTES => {
                self.step = step;
                self.events.push(ClientEvent::SpectatorChat { from, text });
            }
            (step @ (Step::Nothing | Step::Map(_)), ToClient::TimeShift(millis)) => {
                self.step = step;
                world.set_time_shift(millis);
            }
            _ => return Err(Ending::violation("the server's message is out of turn")),
        }
        Ok(())
    }

    fn check_offer(&mut self, offer: Offer, world: &mut World) -> Result<(), Ending> {
        if offer.serde_format != serde_bridge::FORMAT {
            return Err(mismatch("the format of serde values", serde_bridge::FORMAT, offer.serde_format));
        }
        let (here, there) = (&self.config.version, &offer.version);
        if !self.config.is_relay && here != there {
            return Err(mismatch("the game's version", format!("\"{here}\""), format!("\"{there}\"")));
        }
        if !self.config.is_relay && offer.catalogue_digest == Catalogue::of(world).digest() {
            return self.find_map(offer.map, world);
        }
        self.unsent.push(ToServer::WantCatalogue);
        self.step = Step::Catalogue(offer);
        Ok(())
    }

    /// Takes the server's defaults, if they are all that differs. A relay takes its classes too, in a new world.
    fn adopt(&mut self, catalogue: Catalogue, version: String, world: &mut World) -> Result<(), Ending> {
        let limits = &self.config.limits;
        if self.config.is_relay {
            catalogue.schema.check_foreign().map_err(Ending::violation)?;
            if !catalogue.schema.0.is_sorted_by(|a, b| a.name < b.name) {
                return Err(Ending::violation("the server's classes are out of order"));
            }
        } else if let Some(difference) = world.schema().difference(&catalogue.schema) {
            return Err(Ending::mismatch(&difference, Side::Client));
        }
        let defaults = catalogue.read_defaults(limits.values.value_bytes);
        self.defaults = defaults.ok_or_else(|| Ending::violation("a class's default does not decode"))?;
        if self.config.is_relay {
            let classes = Mirror::classes(catalogue.schema, self.defaults.clone());
            *world = Replica::new_world(classes.clone(), limits.values, limits.world_bytes)
                .map_err(|error| Ending::violation(&error.to_string()))?;
            self.foreign_game = Some((classes, version));
        }
        Ok(())
    }

    fn find_map(&mut self, stamp: MapStamp, world: &mut World) -> Result<(), Ending> {
        let map = match self.config.maps.iter().rfind(|map| map.name() == stamp.name) {
            Some(map) => map.clone(),
            None if self.config.is_relay => Mirror::map(&stamp.name, stamp.digest),
            None if stamp.name.is_empty() => Map::default(),
            None if !self.is_admitted && world.map().name() == stamp.name => world.map().clone(),
            None if self.config.asks_for_maps => {
                self.events.push(ClientEvent::MapNeeded(stamp.name.clone()));
                self.step = Step::Map(stamp);
                return Ok(());
            }
            None => return Err(mismatch(format!("the map \"{}\"", stamp.name), "missing", "loaded")),
        };
        self.use_map(map, stamp, world)
    }

    /// Goes on with the map that the game was asked for, unless it is not that one.
    pub fn provide_map(&mut self, map: Map, world: &mut World) -> Option<Result<(), Ending>> {
        let Step::Map(stamp) = &self.step else { return None };
        let stamp = stamp.clone();
        (stamp.name == map.name()).then(|| self.use_map(map, stamp, world))
    }

    fn use_map(&mut self, map: Map, stamp: MapStamp, world: &mut World) -> Result<(), Ending> {
        let digest = MapStamp::of(&map, stamp.epoch).digest;
        if digest != stamp.digest {
            let subject = format!("the digest of the actors placed in the map \"{}\"", stamp.name);
            return Err(mismatch(subject, format!("{digest:016x}"), format!("{:016x}", stamp.digest)));
        }
        if !self.is_admitted {
            self.unsent.push(match world.players().own_id().zip(self.passes) {
                Some((id, (passes, _))) => ToServer::Rejoin(id, passes),
                None => ToServer::Hello { login: self.config.login.clone() },
            });
            self.step = Step::Welcome(map, stamp.epoch);
        } else {
            self.unsent.push(ToServer::Loaded);
            self.step = Step::Nothing;
            world.load_map(map, stamp.epoch);
            self.events.push(ClientEvent::Travelled(stamp.name));
        }
        Ok(())
    }
}
