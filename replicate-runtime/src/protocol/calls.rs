//! Calls that may be lost: holding them until the flush, and keeping sequenced ones in order on arrival.

use std::collections::BTreeMap;
use std::ops::Range;

use replicate_core::__private::engine::{ActorId, BitBuf, BitReader, Engine};
use replicate_core::{ConnectionId, ProblemKind, World};

use super::message::{Composer, Kind};
use crate::link::{Link, LinkTime, MAX_ITEM_BITS, PacketNumber, PacketWriter, StreamId};

/// A large unreliable call is dropped while this much of earlier ones has yet to be sent.
const MAX_LARGE_BACKLOG: usize = 64 << 10;

#[derive(Debug)]
struct Queued {
    /// The message after its kind.
    bits: Range<usize>,
    is_sequenced: bool,
}

impl Queued {
    fn is_large(&self) -> bool {
        self.bits.len() + 3 > MAX_ITEM_BITS
    }

    fn bytes(&self) -> usize {
        (self.bits.len() + 12).div_ceil(8)
    }
}

/// One connection's unreliable and sequenced calls of this tick. What the flush has no room for is dropped.
#[derive(Debug, Default)]
pub struct UnreliableCalls {
    bits: BitBuf,
    calls: Vec<Queued>,
}

/// What one flush sends of each stream of calls.
#[derive(Clone, Copy, Debug)]
pub struct CallShares {
    pub reliable: usize,
    large: usize,
    /// The unreliable calls that there was no room for.
    pub dropped: usize,
    pub is_saturated: bool,
}

impl CallShares {
    #[inline]
    pub fn send_streams(&self, packets: &mut PacketWriter<'_>) {
        packets.stream(StreamId::MAIN, self.reliable);
        packets.stream(StreamId::LARGE_CALLS, self.large);
    }
}

/// Counts the calls that a flush had no room for.
#[inline]
pub fn report_dropped(world: &mut World, connection: Option<ConnectionId>, count: usize) {
    for _ in 0..count {
        let detail = "an unreliable call did not fit in the connection's budget";
        world.problems().report(ProblemKind::CallDropped, ("", ""), connection, detail);
    }
}

/// Writes a call that may be lost into a stream. `packet` is the link's next, which places it among the unreliable ones.
pub fn compose_late(composer: &mut Composer, packet: PacketNumber) -> &mut BitBuf {
    let out = composer.start(Kind::LateCall);
    out.write_sized(packet.0, 6);
    out
}

impl UnreliableCalls {
    pub fn push(&mut self, is_sequenced: bool, write: impl FnOnce(&mut BitBuf)) {
        let start = self.bits.len();
        write(&mut self.bits);
        self.calls.push(Queued { bits: start..self.bits.len(), is_sequenced });
    }

    /// Moves the calls that no packet can hold to their stream. Returns how many were dropped.
    #[inline]
    pub fn divert_large(&mut self, link: &mut Link, composer: &mut Composer, time: LinkTime) -> usize {
        if !self.calls.iter().any(Queued::is_large) {
            return 0;
        }
        // Sequenced calls of one tick have nothing but their order to go by, so they travel together.
        let all_sequenced = self.calls.iter().any(|call| call.is_sequenced && call.is_large());
        let (packet, mut dropped) = (link.next_packet_number(), 0);
        let stream = link.stream_mut(StreamId::LARGE_CALLS);
        for call in self.calls.extract_if(.., |call| call.is_large() || call.is_sequenced && all_sequenced) {
            if stream.unsent() > MAX_LARGE_BACKLOG {
                dropped += 1;
            } else {
                compose_late(composer, packet).append(self.bits.slice(call.bits));
                composer.push_timed(stream, time);
            }
        }
        dropped
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.calls.iter().map(Queued::bytes).sum()
    }

    /// Shares `allowance` among all kinds of call, dropping the unreliable ones that do not fit.
    #[inline]
    pub fn share(&mut self, allowance: usize, reliable: usize, kept_for_reliable: usize, large: usize) -> CallShares {
        let mut left = allowance.saturating_sub(reliable.min(kept_for_reliable));
        let before = self.calls.len();
        self.calls.retain(|call| left.checked_sub(call.bytes()).map(|rest| left = rest).is_some());
        let (dropped, large_share) = (before - self.calls.len(), large.min(left));
        let reliable_share = reliable.min(allowance - self.bytes() - large_share);
        let is_saturated = dropped > 0 || reliable_share < reliable;
        CallShares { reliable: reliable_share, large: large_share, dropped, is_saturated }
    }

    #[inline]
    pub fn send(&mut self, composer: &mut Composer, packets: &mut PacketWriter<'_>) {
        for call in self.calls.drain(..) {
            composer.start(Kind::Call).append(self.bits.slice(call.bits));
            packets.unreliable(composer.message().reader());
        }
        self.bits.clear();
    }

    pub fn clear(&mut self) {
        self.calls.clear();
        self.bits.clear();
    }
}

/// Where a call that may be lost stands among the others of its connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallOrder(u64);

impl CallOrder {
    pub fn in_packet(packet: PacketNumber) -> Self {
        Self(packet.0 * 2 + 1)
    }

    /// Reads the start of a late call, which comes before the packet that it names.
    pub fn read_late(input: &mut BitReader<'_>) -> Self {
        Self(input.read_sized(6).saturating_mul(2))
    }
}

/// The order of the last sequenced call of each function on each actor.
#[derive(Debug, Default)]
pub struct Sequencer {
    last: BTreeMap<(ActorId, usize), CallOrder>,
    prune_at: usize,
}

impl Sequencer {
    /// Whether a call is no older than the last, which it then becomes.
    pub fn admits(&mut self, actor: ActorId, call: usize, order: CallOrder, exists: impl Fn(ActorId) -> bool) -> bool {
        if self.last.len() >= self.prune_at {
            self.last.retain(|&(actor, _), _| exists(actor));
            self.prune_at = 2 * self.last.len() + 16;
        }
        let last = self.last.entry((actor, call)).or_insert(order);
        *last = order.max(*last);
        *last == order
    }
}
