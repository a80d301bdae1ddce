//! Queues a call for the other side.

use super::World;
use super::outbox::{Outbox, OutgoingCall, Target};
use super::slots::{Slot, SlotIndex};
use crate::arguments::ArgumentWriter;
use crate::class::{Call, Flags};
use crate::error::NotRun;
use crate::problem::ProblemKind;
use crate::schema::Delivery;
use crate::wire::DecodeError;

impl World {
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
        });
        if flaws.clamped {
            self.problems.report(ProblemKind::Clamped, member, connection, "an argument is outside what can be sent");
        }
        Ok(())
    }

    /// Why a call has no way to go just now.
    fn obstacle(&self, slot: &Slot, call: &Call, target: Target) -> Option<&'static str> {
        let (link, is_closed) = match target {
            Target::Server => (self.players.server, slot.flags.has(Flags::NET_TEMPORARY)),
            Target::Client(owner) => (self.players.link(owner), slot.flags.has(Flags::SPENT_FOR_OWNER)),
            Target::Everyone | Target::Recorder => return None,
        };
        if is_closed {
            Some("the actor is `net_temporary`, and its channel has closed")
        } else if !link.is_up {
            Some("the connection has ended")
        } else {
            (link.is_saturated && call.spec.delivery != Delivery::Reliable).then_some("the connection is saturated")
        }
    }
}
