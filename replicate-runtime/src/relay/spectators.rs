//! The spectators' side of a relay: an ordinary server, with all its checks and limits.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use replicate_core::__private::engine::{Direction, Engine, ForeignCall, OutgoingReply, ValueLimits};
use replicate_core::{ClassError, NotRun, World};

use super::chat::Chat;
use super::delay::over_memory;
use super::mirror::MirroredActors;
use super::{RelayConfig, SpectatorApproval};
use crate::demo::Fault;
use crate::demo::header::Header;
use crate::demo::state::{DemoState, Record, Segment};
use crate::protocol::control::ToClient;
use crate::{Approval, DisconnectReason, Server, ServerConfig, ServerEvent};

pub struct SpectatorServer {
    server: Server,
    /// The game as spectators may see it now.
    state: DemoState,
    actors: MirroredActors,
    chat: Chat,
    limits: ValueLimits,
    /// For each spectator that has been approved and has yet to be seen joining: whether it is the primary one.
    approved: Arc<Mutex<VecDeque<bool>>>,
}

impl SpectatorServer {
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
        let (state, limits) = (DemoState::new(header, config.memory), config.limits.values);
        Ok(Self { server, state, actors: MirroredActors::default(), chat: Chat::default(), limits, approved })
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    pub fn server_mut(&mut self) -> &mut Server {
        &mut self.server
    }

    /// Takes in what spectators have sent. Returns the primary spectator's calls: nobody else owns anything to call.
    pub fn begin_tick(&mut self, dt: Duration, now: Duration) -> Vec<ForeignCall> {
        self.server.begin_tick_with(dt, &mut |from, text| self.chat.hear(from, text, now));
        for event in self.server.take_events() {
            match event {
                ServerEvent::Joined { connection, .. } => {
                    if self.approved.lock().unwrap_or_else(PoisonError::into_inner).pop_front() == Some(true) {
                        self.actors.set_primary(self.server.world_mut(), Some(connection));
                    }
                }
                ServerEvent::Left { connection, .. } => {
                    self.chat.forget(connection);
                    if self.actors.primary() == Some(connection) {
                        self.actors.set_primary(self.server.world_mut(), None);
                    }
                }
                ServerEvent::NotAdmitted { .. } | ServerEvent::Away { .. } | ServerEvent::Rejoined { .. } => {}
            }
        }
        self.chat.broadcast(&mut self.server);
        let world = self.server.world_mut();
        self.actors.tidy(world, now);
        let mut calls = world.take_emitted::<ForeignCall>();
        let too_large: Vec<_> = calls.extract_if(.., |call| !fits_upstream(world, call, &self.limits)).collect();
        too_large.iter().for_each(|call| self.refuse(call, NotRun::Rejected));
        calls
    }

    /// Answers a call that is not passed on, if it has a reply.
    pub fn refuse(&mut self, call: &ForeignCall, why: NotRun) {
        call.caller.reply(None, Err(why.into())).into_iter().for_each(|reply| self.reply(reply));
    }

    pub fn reply(&mut self, reply: OutgoingReply) {
        self.server.world_mut().outbox().replies.push(reply);
    }

    pub fn end_tick(&mut self) {
        self.actors.finish_tick(self.server.world_mut());
        self.server.end_tick();
    }

    /// Kicks the primary spectator for a call that it made, with no reason if that call panicked.
    pub fn kick_primary(&mut self, reason: Option<String>) {
        if let Some(primary) = self.actors.primary() {
            self.server.kick_caller(primary, reason);
        }
    }

    /// Shows a segment that is old enough.
    pub fn show(&mut self, mut segment: Segment, now: Duration) -> Result<(), DisconnectReason> {
        let reason = |fault| match fault {
            Fault::Malformed(cause) => DisconnectReason::Protocol(cause.into()),
            Fault::OverMemory(limit) => over_memory("the game's actors hold too much", limit),
        };
        while let Some(record) = self.state.step(&mut segment, u64::MAX).map_err(reason)? {
            let time = Duration::from_micros(segment.time);
            self.actors.apply(self.server.world_mut(), record, &self.state, time, now);
            if let Record::Clock = record {
                self.follow_clock(time);
            }
        }
        Ok(())
    }

    /// Has the spectators' `server_time` be the game's at `time` of the records, which is what they are shown now.
    fn follow_clock(&mut self, time: Duration) {
        let behind = time.as_millis() as i64 - self.server.world().now().as_millis() as i64;
        let shift = self.state.time_shift().saturating_add(behind);
        self.server.world_mut().set_time_shift(shift);
        self.server.broadcast(&ToClient::TimeShift(shift), usize::MAX);
    }
}

/// Arguments are passed on with the padding that they came with. Where more of that could take them over the limit,
/// the game's server would end the relay's connection, and with it everyone's view.
fn fits_upstream(world: &World, call: &ForeignCall, limits: &ValueLimits) -> bool {
    let function = world.slots().get(call.actor).and_then(|actor| actor.class.calls.get(call.call));
    function.is_some_and(|function| {
        call.arguments.byte_len() <= limits.call_bytes(Direction::Server, function.spec.max_size)
    })
}
