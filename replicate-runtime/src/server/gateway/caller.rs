//! One client's calls: each is checked, and then runs, waits or is dropped.

use replicate_core::__private::engine::{
    self, ActorId, BitBuf, BitReader, Delivery, Direction, Engine, Flags, SlotIndex, is_moves, read_handle,
};
use replicate_core::{ConnectionId, NotRun, ProblemKind, Ticket, World};

use super::rates::{Arrival, CallRates, OverRate, RateTime};
use super::scope::Scope;
use crate::disconnect::Ending;
use crate::limits::Limits;
use crate::protocol::calls::{CallOrder, Sequencer};
use crate::protocol::control::ToClient;
use crate::protocol::message::{Composer, Kind};
use crate::protocol::replies::read_ticket;
use crate::server::ids::ConnectionIndex;

/// Whose calls a connection carries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Author {
    #[default]
    Itself,
    /// It is a relay, and passes on its primary spectator's.
    Spectator,
    /// The relay has been told to kick that spectator. Until it answers, its calls are ignored.
    KickedSpectator,
}

/// What a call is checked against.
#[derive(Clone, Copy, Debug)]
pub struct Rules<'a> {
    pub limits: &'a Limits,
    pub time: RateTime,
}

#[derive(Debug)]
pub struct Caller {
    connection_index: ConnectionIndex,
    author: Author,
    rates: CallRates,
    sequencer: Sequencer,
    /// Whether the reliable stream stands at a message that is over the connection's rates.
    is_blocked: bool,
}

impl Caller {
    pub fn new(connection_index: ConnectionIndex) -> Self {
        let (rates, sequencer) = Default::default();
        Self { connection_index, author: Author::Itself, rates, sequencer, is_blocked: false }
    }

    /// Runs the held calls whose turn has come.
    #[inline]
    pub fn run_held(&mut self, scope: &mut Scope<'_>, rules: Rules<'_>, message: &mut BitBuf) -> Result<(), Ending> {
        for function in 0..self.rates.function_count() {
            while let Some(held) = self.rates.oldest_held(function) {
                message.set_bytes(held);
                if self.consider(scope, rules, open(message), Arrival::Held, None)?.is_err() {
                    break;
                }
                self.rates.remove_oldest_held(function);
            }
        }
        Ok(())
    }

    /// Runs, holds or drops a call. Returns false if it has to wait in the stream, with `behind` bytes after it.
    pub fn receive_reliable(
        &mut self,
        scope: &mut Scope<'_>,
        rules: Rules<'_>,
        message: &BitBuf,
        behind: usize,
    ) -> Result<bool, Ending> {
        let outcome = self.consider(scope, rules, open(message), Arrival::Reliable, None)?;
        if let Err(OverRate::Function(function)) = outcome {
            self.rates.hold(function, message);
        }
        self.proceed(scope, rules, outcome, behind)
    }

    /// Likewise for a control message, which counts as a call.
    pub fn admit_control(
        &mut self,
        scope: &mut Scope<'_>,
        rules: Rules<'_>,
        size: usize,
        behind: usize,
    ) -> Result<bool, Ending> {
        let outcome = self.rates.admit((None, size, Arrival::Reliable), rules.limits, rules.time);
        self.proceed(scope, rules, outcome, behind)
    }

    /// Whether the stream goes on past a message. It is an error if too much waits.
    fn proceed(
        &mut self,
        scope: &mut Scope<'_>,
        rules: Rules<'_>,
        outcome: Result<(), OverRate>,
        behind: usize,
    ) -> Result<bool, Ending> {
        self.is_blocked = outcome == Err(OverRate::Connection);
        let waiting = self.rates.held_bytes() + if self.is_blocked { behind } else { 0 };
        let (what, most) = ("too many reliable calls are waiting", rules.limits.waiting_call_bytes);
        if waiting > most && !self.kick_spectator(scope, Some(what.into())) {
            return Err(Ending::over_limit(what, "waiting_call_bytes", most));
        }
        Ok(!self.is_blocked)
    }

    pub fn receive_unreliable(
        &mut self,
        scope: &mut Scope<'_>,
        rules: Rules<'_>,
        input: BitReader<'_>,
        place: CallOrder,
    ) -> Result<(), Ending> {
        self.consider(scope, rules, (input, None), Arrival::Unreliable, Some(place)).map(drop)
    }

    /// Checks a call, and runs or drops it, unless it is a reliable one that is over a rate.
    fn consider(
        &mut self,
        scope: &mut Scope<'_>,
        Rules { limits, time }: Rules<'_>,
        (mut input, ticket): (BitReader<'_>, Option<Ticket>),
        arrival: Arrival,
        place: Option<CallOrder>,
    ) -> Result<Result<(), OverRate>, Ending> {
        let (world, connection) = (&mut *scope.world, &scope.connections[self.connection_index]);
        let is_heard =
            |&caller: &ConnectionId| self.author != Author::KickedSpectator && !world.players().is_being_kicked(caller);
        let Some(caller) = connection.id().filter(is_heard) else { return Ok(Ok(())) };
        let (id, index) = (read_handle(&mut input), input.read_golomb(2) as usize);
        let (slots, size) = (world.slots(), input.remaining() / 8);
        // Ownership comes first, so that no answer tells a client anything about another's actor.
        let slot = callable(world, id, caller, connection.is_loading());
        let call = slot.and_then(|slot| slots[slot].class.calls.get(index));
        if input.has_failed() || slot.is_some() && call.is_none_or(|call| call.spec.direction != Direction::Server) {
            return Err(Ending::violation("a client called what is not a server function"));
        }
        if slot.is_some_and(|slot| slots[slot].class.schema.calls[index].reply.is_some() != ticket.is_some()) {
            return Err(Ending::violation("a call's ticket is missing, or is for no reply"));
        }
        let from = engine::Caller { connection: caller, ticket };
        let member = call.map_or(("", ""), |call| (call.class, call.spec.name));
        if let Some(limit) = call.map(|call| limits.values.call_bytes(Direction::Server, call.spec.max_size))
            && size > limit
        {
            let what = format!("a call of `{}.{}` is too large", member.0, member.1);
            return Err(Ending::over_limit(&what, "server_call_bytes", limit));
        }

        let has_own_rate = arrival == Arrival::Unreliable && slot.is_some_and(|slot| is_moves(&slots[slot], index));
        let admitted = if has_own_rate { Ok(()) } else { self.rates.admit((call, size, arrival), limits, time) };
        let (kind, cause) = match (admitted, slot.zip(call)) {
            (Err(over), _) if arrival != Arrival::Unreliable => return Ok(Err(over)),
            (Err(_), _) => (ProblemKind::CallOverRate, "an unreliable call was over its rate"),
            (_, None) => (ProblemKind::CallNotOwned, "a call arrived for an actor that is gone or is not the caller's"),
            // Moves and aims that were made in the old map mean nothing in the new one.
            (_, Some((slot, call)))
                if connection.is_loading()
                    && call.spec.delivery != Delivery::Reliable
                    && !slots[slot].flags.has(Flags::PLAYER) =>
            {
                (ProblemKind::CallDropped, "an unreliable call arrived from a client that is loading a map")
            }
            (_, Some((slot, call))) => {
                scope.meter.call(slots[slot].class, index, input.remaining());
                let place = place.filter(|_| call.spec.delivery == Delivery::Sequenced);
                if place.is_none_or(|place| self.sequencer.admits(id, index, place, |id| slots.find(id).is_some())) {
                    world.authority().set_round_trip(caller, || connection.link().round_trip());
                    let run = |world: &mut World| world.run_call(slot, index, input, Some(from));
                    let weight = world.authority().isolate(member, Some(caller), run).unwrap_or(size);
                    self.rates.surcharge(weight.saturating_sub(size), arrival, limits);
                    self.pass_kick_on(scope, caller);
                }
                return Ok(Ok(()));
            }
        };
        world.problems().report(kind, member, Some(caller), cause);
        world.outbox().replies.extend(from.reply(None, Err(NotRun::Absorbed.into())));
        Ok(Ok(()))
    }

    /// Takes the connection for a relay whose calls are a spectator's, and a new one's if the last was kicked.
    pub fn start_relaying(&mut self) {
        self.author = Author::Spectator;
    }

    /// If a call that a relay passed on has got its caller kicked, the spectator who made it goes instead.
    #[inline]
    fn pass_kick_on(&mut self, scope: &mut Scope<'_>, caller: ConnectionId) {
        let kicks = scope.world.authority().kicks();
        if self.author == Author::Spectator
            && let Some(index) = kicks.iter().position(|(kicked, _)| *kicked == caller)
        {
            let (_, reason) = kicks.remove(index);
            self.kick_spectator(scope, reason);
        }
    }

    /// Has a relay kick its primary spectator. Returns false if the connection is no relay.
    pub fn kick_spectator(&mut self, scope: &mut Scope<'_>, reason: Option<String>) -> bool {
        if self.author == Author::Spectator {
            self.author = Author::KickedSpectator;
            self.rates.clear_held();
            scope.connections[self.connection_index]
                .send_control(&ToClient::KickPrimary(reason), &mut Composer::default());
        }
        self.author != Author::Itself
    }

    /// Reports the reliable calls that a client which leaves has left waiting.
    pub fn report_waiting(&self, world: &mut World, caller: ConnectionId) {
        if let Some(member) = self.rates.waiting_function().or(self.is_blocked.then_some(("", ""))) {
            let cause = "the connection ended while reliable calls waited for their rate";
            world.problems().report(ProblemKind::CallOverRate, member, Some(caller), cause);
        }
    }
}

/// What follows a reliable call's kind and its ticket, and that ticket if it has one.
fn open(message: &BitBuf) -> (BitReader<'_>, Option<Ticket>) {
    let mut input = message.reader();
    let ticket = (Kind::read(&mut input) == Kind::Request).then(|| read_ticket(&mut input));
    (input, ticket)
}

/// The slot of an actor that a client may make calls on just now. One that is loading a map has only the actors that
/// outlast travel.
fn callable(world: &World, id: ActorId, caller: ConnectionId, is_loading: bool) -> Option<SlotIndex> {
    let slots = world.slots();
    slots.find(id).filter(|&slot| {
        let actor = &slots[slot];
        actor.connection == Some(caller)
            && world.is_replicated(actor)
            && !actor.flags.has(Flags::NET_TEMPORARY)
            && (!is_loading || actor.flags.has(Flags::PLAYER | Flags::PERSISTENT))
    })
}
