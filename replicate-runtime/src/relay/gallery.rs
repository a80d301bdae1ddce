//! The spectators' side of a relay: an ordinary server, with all its checks and limits.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use replicate_core::__private::engine::{Direction, ForeignCall, ValueLimits, sending};
use replicate_core::{ClassError, World};

use super::chat::Chat;
use super::delay::over_memory;
use super::puppets::Puppets;
use super::{RelayConfig, SpectatorApproval};
use crate::demo::Fault;
use crate::demo::header::Header;
use crate::demo::scene::{Passage, Scene};
use crate::{Approval, DisconnectReason, Server, ServerConfig, ServerEvent};

pub struct Gallery {
    pub server: Server,
    /// The game as spectators may see it now.
    scene: Scene,
    puppets: Puppets,
    chat: Chat,
    limits: ValueLimits,
    /// For each spectator that has been approved and has yet to be seen joining: whether it is the primary one.
    approved: Arc<Mutex<VecDeque<bool>>>,
}

impl Gallery {
    pub fn new(
        config: &mut RelayConfig,
        version: String,
        header: Arc<Header>,
        start_server: impl FnOnce(ServerConfig) -> Result<Server, ClassError>,
    ) -> Result<Self, ClassError> {
        let approved = Arc::<Mutex<VecDeque<bool>>>::default();
        let (mut hook, decided) = (config.approve.take(), Arc::clone(&approved));
        let settings = ServerConfig::default().version(version).limits(config.limits.clone());
        #[cfg(feature = "metrics")]
        let settings = config.metrics.iter().fold(settings, ServerConfig::metrics);
        let server = start_server(settings.bytes_per_second(config.budget).approve(move |_, login| {
            match hook.as_mut().map_or(SpectatorApproval::Admit, |hook| hook(login)) {
                SpectatorApproval::Refuse(reason) => Approval::Refuse(reason),
                admitted => {
                    let is_primary = admitted == SpectatorApproval::AdmitAsPrimary;
                    decided.lock().unwrap_or_else(PoisonError::into_inner).push_back(is_primary);
                    Approval::AdmitSeeingAll
                }
            }
        }))?;
        let (scene, limits) = (Scene::new(header, config.memory), config.limits.values);
        Ok(Self { server, scene, puppets: Puppets::default(), chat: Chat::default(), limits, approved })
    }

    /// Takes in what spectators have sent. Returns the primary spectator's calls: nobody else owns anything to call.
    pub fn begin_tick(&mut self, dt: Duration, now: Duration) -> Vec<ForeignCall> {
        self.server.begin_tick_with(dt, &mut |from, text| self.chat.hear(from, text, now));
        for event in self.server.take_events() {
            match event {
                ServerEvent::Joined { connection, .. } => {
                    if self.approved.lock().unwrap_or_else(PoisonError::into_inner).pop_front() == Some(true) {
                        self.puppets.set_primary(self.server.world_mut(), Some(connection));
                    }
                }
                ServerEvent::Left { connection, .. } => {
                    self.chat.forget(connection);
                    if self.puppets.primary == Some(connection) {
                        self.puppets.set_primary(self.server.world_mut(), None);
                    }
                }
                ServerEvent::NotAdmitted { .. } => {}
            }
        }
        self.chat.broadcast(&mut self.server);
        let world = self.server.world_mut();
        self.puppets.tidy(world, now);
        let mut calls = world.take_emitted::<ForeignCall>();
        calls.retain(|call| fits_upstream(world, call, &self.limits));
        calls
    }

    /// Kicks the primary spectator for a call that it made, with no reason if that call panicked.
    pub fn kick_primary(&mut self, reason: Option<String>) {
        if let Some(primary) = self.puppets.primary {
            self.server.kick_caller(primary, reason);
        }
    }

    /// Acts out a passage that is old enough.
    pub fn show(&mut self, mut passage: Passage, now: Duration) -> Result<(), DisconnectReason> {
        let reason = |fault| match fault {
            Fault::Malformed(cause) => DisconnectReason::Protocol(cause.into()),
            Fault::OverMemory(limit) => over_memory("the game's actors hold too much", limit),
        };
        while let Some(record) = self.scene.step(&mut passage, u64::MAX).map_err(reason)? {
            self.puppets.act(self.server.world_mut(), record, &self.scene, Duration::from_micros(passage.time), now);
        }
        Ok(())
    }
}

/// Arguments are passed on with the padding that they came with. Where more of that could take them over the limit,
/// the game's server would end the relay's connection, and with it everyone's view.
fn fits_upstream(world: &World, call: &ForeignCall, limits: &ValueLimits) -> bool {
    let function = sending::slots(world).get(call.actor).and_then(|actor| actor.class.calls.get(call.call));
    function.is_some_and(|function| {
        call.arguments.byte_len() <= limits.call_bytes(Direction::Server, function.spec.max_size)
    })
}
