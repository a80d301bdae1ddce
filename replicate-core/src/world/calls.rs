//! Queues a call for the other side, and runs one that has arrived.

use super::World;
use super::outbox::{Caller, Outbox, OutgoingCall, Target};
use super::run::Arrival;
use super::slots::{Slot, SlotIndex};
use crate::arguments::{ArgumentWriter, Arguments};
use crate::class::{Call, Flags};
use crate::error::NotRun;
use crate::problem::ProblemKind;
use crate::role::ConnectionId;
use crate::schema::Delivery;
use crate::wire::{BitBuf, BitReader, DecodeError, ValueLimits};

impl World {
    /// The client whose call is about to run. Only the first stub to ask is told, and not those that its body calls.
    pub(crate) fn take_caller(&mut self) -> Option<Caller> {
        self.caller.take()
    }

    /// Whether `demo` calls have a recorder to go to.
    pub(crate) fn is_recording(&self) -> bool {
        self.is_recording
    }

    /// Queues one of an actor's calls, or else reports a problem and says why it could not.
    pub(crate) fn send_call(
        &mut self,
        index: SlotIndex,
        call_index: usize,
        target: Target,
        write: &dyn Fn(&mut ArgumentWriter<'_>),
    ) -> Result<(), NotRun> {
        let slot = &self.slots[index];
        let call = &slot.class.calls[call_index];
        let (id, class, member, connection) = (slot.id, slot.class_id, (call.class, call.spec.name), slot.connection);
        if let Some(cause) = self.obstacle(slot, call, target) {
            self.problems.report(ProblemKind::CallDropped, member, connection, cause);
            return Err(NotRun::Dropped);
        }

        let Outbox { arguments, scratch, calls, .. } = &mut self.outbox;
        let (start, mut flaws) = (arguments.len(), self.limits.flaws());
        write(&mut ArgumentWriter::new(arguments, scratch, &mut flaws, self.limits.depth));
        let size = (arguments.len() - start).div_ceil(8);
        let limit = self.limits.call_bytes(call.spec.direction, call.spec.max_size);
        let refusal = match flaws.error.take() {
            Some(error) => Some((ProblemKind::Unsendable, error.to_string())),
            None if size > limit => {
                Some((ProblemKind::Unsendable, format!("its arguments take {size} bytes, and the limit is {limit}")))
            }
            None if flaws.not_finite && target == Target::Server => {
                Some((ProblemKind::CallRejected, DecodeError::NotFinite.to_string()))
            }
            None => None,
        };
        if let Some((kind, cause)) = refusal {
            arguments.truncate(start);
            self.problems.report(kind, member, connection, cause);
            return Err(NotRun::Rejected);
        }
        calls.push(OutgoingCall {
            id,
            slot: index,
            class,
            call: call_index,
            target,
            arguments: start..arguments.len(),
            ticket: None,
        });
        if flaws.clamped {
            self.problems.report(ProblemKind::Clamped, member, connection, "an argument is outside what can be sent");
        }
        Ok(())
    }

    /// Runs a call that has arrived: from `caller` on a server, else from the server. Failures are reported as problems.
    ///
    /// Returns the least size on the wire that is allowed as much memory as its arguments took.
    pub(super) fn run_call(
        &mut self,
        index: SlotIndex,
        call: usize,
        arguments: BitReader<'_>,
        caller: Option<Caller>,
    ) -> usize {
        if let Some(observer) = &mut self.observer {
            observer.call(self.slots[index].id, call, arguments);
        }
        if self.is_holding() {
            let mut kept = BitBuf::default();
            kept.append(arguments);
            self.once_released((index, Arrival::Call), kept.byte_len(), move |world, index| {
                _ = world.run_now(index, call, kept.reader(), caller)
            });
            return 0;
        }
        self.run_now(index, call, arguments, caller)
    }

    fn run_now(&mut self, index: SlotIndex, call: usize, arguments: BitReader<'_>, caller: Option<Caller>) -> usize {
        self.note_write(index);
        let (call, from) = (&self.slots[index].class.calls[call], caller.map(|caller| caller.connection));
        let connection = from.map(ConnectionId::get);
        let _span = tracing::debug_span!("call", class = call.class, function = call.spec.name, connection).entered();
        let size_limit = self.limits.call_bytes(call.spec.direction, call.spec.max_size);
        let mut guard = if caller.is_some() { self.limits.client_guard(size_limit) } else { self.limits.guard() };
        let memory = guard.memory;
        let outcome = self.lend(index, call.receive.part, |part, mut cx| {
            cx.world_mut().caller = caller;
            let mut arguments = Arguments::new(arguments, &mut guard);
            (call.receive.run)(part, cx, &mut arguments)
        });
        self.caller = None;
        if let Some(Err(error)) = outcome {
            let kind =
                if error == DecodeError::NotFinite { ProblemKind::CallRejected } else { ProblemKind::Undecodable };
            self.problems.report(kind, (call.class, call.spec.name), from, error);
            self.outbox.replies.extend(caller.and_then(|caller| caller.reply(None, Err(NotRun::Rejected.into()))));
        }
        ValueLimits::size_for_memory(memory - guard.memory)
    }

    /// Why a call has no way to go just now.
    fn obstacle(&self, slot: &Slot, call: &Call, target: Target) -> Option<&'static str> {
        let (link, is_closed) = match target {
            Target::Server => (self.players.server(), slot.flags.has(Flags::NET_TEMPORARY)),
            Target::Client(owner) => (self.players.link(owner), slot.flags.has(Flags::SPENT_FOR_OWNER)),
            Target::Everyone | Target::Recorder => return None,
        };
        if is_closed {
            Some("the actor is `net_temporary`, and its channel has closed")
        } else if !link.is_up {
            Some("the connection has ended, or is being made again")
        } else if matches!(target, Target::Client(owner) if self.players.is_away(owner)) {
            Some("the player is away")
        } else {
            (link.is_saturated && call.spec.delivery != Delivery::Reliable).then_some("the connection is saturated")
        }
    }
}
