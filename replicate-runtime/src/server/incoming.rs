//! What arrives from clients: the handshake, and calls, each of which is checked before it runs.

use replicate_core::__private::engine::{
    ActorId, BitBuf, BitReader, Delivery, Direction, Flags, motion, read_handle, sending,
};
use replicate_core::{ConnectionId, ProblemKind};

use super::connection::{Connection, Phase, Seat};
use super::replicator::Replicator;
use crate::disconnect::Ending;
use crate::link::{Incoming, LARGE_CALLS, MAIN, TooLong};
use crate::protocol::calls::Place;
use crate::protocol::control::{self, ToServer};
use crate::protocol::message::Kind;

/// More than a message takes besides its arguments or login.
const MESSAGE_OVERHEAD: usize = 64;

/// Reads what clients send.
#[derive(Debug, Default)]
pub struct Inbox {
    packet: Incoming,
    message: BitBuf,
    /// The greatest `max_size` of any server function.
    largest_call: usize,
}

impl Inbox {
    pub fn new(replicator: &Replicator) -> Self {
        let calls = sending::classes(&replicator.world).flat_map(|(class, _)| &class.calls).map(|call| call.spec);
        let sizes = calls.filter(|spec| spec.direction == Direction::Server).filter_map(|spec| spec.max_size);
        Self { largest_call: sizes.max().unwrap_or(0) as usize, ..Self::default() }
    }

    /// Takes in a packet, and reads what it completes. A handshake message is returned, for the server to act on.
    pub fn receive(
        &mut self,
        replicator: &mut Replicator,
        seat: Seat,
        bytes: &[u8],
    ) -> Result<Option<ToServer>, Ending> {
        let (now, Connection { link, channels, .. }) = (replicator.now, &mut replicator.connections[seat]);
        if !link.parse(bytes, now, &mut self.packet)? {
            return Ok(None);
        }
        if self.packet.bits.slice(self.packet.updates.clone()).read_bit() {
            return Err(Ending::violation("a client sent state"));
        }
        link.accept(&mut self.packet, now, &mut |fate, time, updates| channels.on_fate(fate, time, updates));
        let handshake = self.read_lanes(replicator, seat)?;
        for range in &self.packet.loose {
            let mut input = self.packet.bits.slice(range.clone());
            if Kind::read(&mut input) != Kind::Call {
                return Err(Ending::violation("a client sent a message that only a server may"));
            }
            replicator.receive_call(seat, input, Some(Place::in_packet(self.packet.sequence)))?;
        }
        Ok(handshake)
    }

    /// Reads whole messages, up to a reliable call that has to wait for its rate, or one of the handshake.
    #[inline]
    pub fn read_lanes(&mut self, replicator: &mut Replicator, seat: Seat) -> Result<Option<ToServer>, Ending> {
        for lane in [MAIN, LARGE_CALLS] {
            if replicator.connections[seat].link.incoming[lane].unread() > 0
                && let Some(handshake) = self.read_lane(replicator, seat, lane)?
            {
                return Ok(Some(handshake));
            }
        }
        Ok(None)
    }

    fn read_lane(&mut self, replicator: &mut Replicator, seat: Seat, lane: usize) -> Result<Option<ToServer>, Ending> {
        let limits = &replicator.config.limits;
        let (what, setting, limit) = match replicator.connections[seat].phase {
            Phase::Handshake { .. } => ("the login is too large", "login_bytes", limits.login_bytes),
            _ => ("a call is too large", "server_call_bytes", limits.values.server_call_bytes.max(self.largest_call)),
        };
        let (most, most_waiting) = (limit.saturating_add(MESSAGE_OVERHEAD), limits.waiting_call_bytes);
        loop {
            let incoming = &replicator.connections[seat].link.incoming[lane];
            let size =
                incoming.peek(most, &mut self.message).map_err(|TooLong| Ending::over_limit(what, setting, limit))?;
            let (Some(size), unread) = (size, incoming.unread()) else { return Ok(None) };
            let mut input = self.message.reader();
            let mut handshake = None;
            match (Kind::read(&mut input), lane) {
                (Kind::Call, MAIN) if replicator.receive_call(seat, input, None)? => {}
                (Kind::Control, MAIN) if replicator.admits_control(seat, size) => {
                    handshake = replicator.receive_control(seat, control::read(input)?)?;
                }
                (Kind::Call | Kind::Control, MAIN) if unread - size <= most_waiting => return Ok(None),
                (Kind::Call | Kind::Control, MAIN) => {
                    return Err(Ending::over_limit(
                        "too many reliable calls are waiting",
                        "waiting_call_bytes",
                        most_waiting,
                    ));
                }
                (Kind::LateCall, LARGE_CALLS) => {
                    let place = Place::read_late(&mut input);
                    replicator.receive_call(seat, input, Some(place))?;
                }
                (Kind::Time, LARGE_CALLS) => {}
                _ => return Err(Ending::violation("a client sent a message that only a server may")),
            }
            replicator.connections[seat].link.incoming[lane].skip(size);
            if handshake.is_some() {
                return Ok(handshake);
            }
        }
    }
}

impl Replicator {
    /// After the handshake, which has few messages, each counts as a call.
    fn admits_control(&mut self, seat: Seat, size: usize) -> bool {
        let Connection { phase, rates, .. } = &mut self.connections[seat];
        matches!(phase, Phase::Handshake { .. }) || rates.admit(None, size, &self.config.limits, self.now)
    }

    fn receive_control(&mut self, seat: Seat, message: ToServer) -> Result<Option<ToServer>, Ending> {
        let connection = &mut self.connections[seat];
        match (&connection.phase, message) {
            (Phase::Handshake { .. }, message @ (ToServer::WantCatalogue | ToServer::Hello { .. })) => {
                return Ok(Some(message));
            }
            (Phase::Admitted | Phase::Parting { .. }, ToServer::Loaded) if connection.maps_loading > 0 => {
                connection.maps_loading -= 1;
                connection.link.outgoing[MAIN].release();
            }
            (Phase::Admitted | Phase::Parting { .. }, ToServer::Aside(aside)) => self.receive_aside(seat, aside)?,
            _ => return Err(Ending::violation("a client's message is out of turn")),
        }
        Ok(None)
    }

    /// The slot of an actor that a client may make calls on just now.
    fn callable(&self, id: ActorId, caller: ConnectionId) -> Option<u32> {
        let slots = sending::slots(&self.world);
        slots.find(id).filter(|&slot| {
            let actor = &slots[slot];
            actor.connection == Some(caller)
                && sending::is_replicated(&self.world, actor)
                && !actor.flags.has(Flags::NET_TEMPORARY)
        })
    }

    /// Checks a call, and runs or drops it. A reliable one, which has no place, may have to wait: then this is false.
    fn receive_call(&mut self, seat: Seat, mut input: BitReader<'_>, place: Option<Place>) -> Result<bool, Ending> {
        let caller = match (&self.connections[seat].phase, self.connections[seat].audience.connection) {
            (Phase::Handshake { .. }, _) => {
                return Err(Ending::violation("a client made a call before it was admitted"));
            }
            (_, Some(caller)) if !sending::players(&mut self.world).is_being_kicked(caller) => caller,
            _ => return Ok(true),
        };
        let (id, index) = (read_handle(&mut input), input.read_golomb(2) as usize);
        let (slots, limits, size) = (sending::slots(&self.world), &self.config.limits, input.remaining() / 8);
        // Ownership comes first, so that no answer tells a client anything about another's actor.
        let slot = self.callable(id, caller);
        let call = slot.and_then(|slot| slots[slot].class.calls.get(index));
        if input.has_failed() || slot.is_some() && call.is_none_or(|call| call.spec.direction != Direction::Server) {
            return Err(Ending::violation("a client called what is not a server function"));
        }
        let member = call.map_or(("", ""), |call| (call.class, call.spec.name));
        if let Some(limit) = call.map(|call| limits.values.call_bytes(Direction::Server, call.spec.max_size))
            && size > limit
        {
            let what = format!("a call of `{}.{}` is too large", member.0, member.1);
            return Err(Ending::over_limit(&what, "server_call_bytes", limit));
        }

        let connection = &mut self.connections[seat];
        let (kind, cause) = match slot.zip(call) {
            _ if !connection.rates.admit(call, size, limits, self.now) => match place {
                None => return Ok(false),
                Some(_) => (ProblemKind::CallOverRate, "an unreliable call was over its rate"),
            },
            None => (ProblemKind::CallNotOwned, "a call arrived for an actor that is gone or is not the caller's"),
            Some((slot, call)) => {
                self.meter.call(slots[slot].class, index, input.remaining());
                let place = place.filter(|_| call.spec.delivery == Delivery::Sequenced);
                if place
                    .is_none_or(|place| connection.sequencer.admits(id, index, place, |id| slots.find(id).is_some()))
                {
                    motion::set_round_trip(&mut self.world, caller, || connection.link.round_trip());
                    let weight = sending::run_call(&mut self.world, slot, index, input, Some(caller));
                    connection.rates.surcharge(weight.saturating_sub(size), limits);
                }
                return Ok(true);
            }
        };
        sending::problems(&mut self.world).report(kind, member, Some(caller), cause);
        Ok(true)
    }
}
