//! Shares the bytes of one flush among calls, large values, openings and updates.
//!
//! Each leaves room for the next, so that neither a download nor a join stops the game that is under way.

use crate::link::{Link, StreamId};
use crate::protocol::calls::{CallShares, UnreliableCalls};
use crate::transport::MAX_PACKET_BYTES;

/// No flush writes more openings than this for one connection, which bounds the memory that a large join takes.
const MAX_OPENING_BYTES: usize = 16 << 10;
/// Nothing more is put in a stream while it has this much to send. It would take memory until a stalled client answers.
const MAX_BACKLOG: usize = 64 << 10;

/// The bulk stream with the least to send, if it has room.
pub fn free_bulk_stream(link: &Link) -> Option<StreamId> {
    let unsent = |&stream: &StreamId| link.stream(stream).unsent();
    StreamId::BULK.into_iter().min_by_key(unsent).filter(|stream| unsent(stream) < MAX_BACKLOG)
}

/// What a flush sends of each stream.
#[derive(Debug)]
pub struct Shares {
    pub calls: CallShares,
    pub bulk: [(StreamId, usize); StreamId::BULK.len()],
    pub has_more_bulk: bool,
}

#[derive(Debug, Default)]
pub struct FlushBudget {
    /// The bytes by which state has overrun its share. This alone outlasts a flush.
    debt: usize,
    total: usize,
    /// What the calls' two streams had to send at the start.
    reliable: usize,
    large_calls: usize,
    repaid: usize,
    for_state: usize,
    /// State takes no more openings once it has used this much.
    for_openings: usize,
    /// What state has used.
    main: usize,
    bulk: usize,
    updates: usize,
}

impl FlushBudget {
    #[inline]
    pub fn start(&mut self, total: usize, link: &Link, unreliable: usize, has_updates: bool) {
        let (reliable, large_calls) =
            (link.stream(StreamId::MAIN).sendable(), link.stream(StreamId::LARGE_CALLS).sendable());
        let share = total - (reliable + large_calls + unreliable).min(total - Self::sure_share(total));
        let repaid = share.min(self.debt);
        let (debt, for_state) = (self.debt - repaid, share - repaid);
        let bulk = link.sendable_bulk().min(for_state / 2);
        let for_openings = if has_updates { bulk + (for_state - bulk).div_ceil(2) } else { for_state };
        *self = Self { debt, total, reliable, large_calls, repaid, for_state, for_openings, main: 0, bulk, updates: 0 };
    }

    /// State and reliable calls are each sure of three eighths, which is over a quarter after headers.
    #[inline]
    fn sure_share(total: usize) -> usize {
        total * 3 / 8
    }

    #[inline]
    fn used(&self) -> usize {
        self.main + self.bulk + self.updates
    }

    /// What is left for state. The last item may overrun it.
    #[inline]
    pub fn room(&self) -> usize {
        self.for_state.saturating_sub(self.used())
    }

    /// Whether an opening in the main stream would wait behind calls.
    pub fn is_main_backed_up(&self) -> bool {
        self.reliable > self.total
    }

    pub fn has_room_for_opening(&self, link: &Link) -> bool {
        self.used() < self.for_openings
            && self.main < MAX_OPENING_BYTES
            && free_bulk_stream(link).is_some()
            && (self.is_main_backed_up() || link.stream(StreamId::MAIN).unsent() <= self.main + MAX_BACKLOG)
    }

    /// Counts a message of state. The rest of a large one is paid for as its stream is sent.
    pub fn spend(&mut self, stream: StreamId, bytes: usize) {
        *(if stream == StreamId::MAIN { &mut self.main } else { &mut self.bulk }) += bytes.min(MAX_PACKET_BYTES);
    }

    /// Gives what updates have left to large values and calls, and drops the unreliable calls that do not fit.
    #[inline]
    pub fn finish(&mut self, updates: usize, link: &mut Link, unreliable: &mut UnreliableCalls) -> Shares {
        self.updates = updates;
        let backlog = link.sendable_bulk();
        self.bulk = backlog.min(self.bulk + self.room());
        let overrun = self.used().saturating_sub(self.for_state);
        self.debt += overrun;
        link.charge(self.repaid as isize - overrun as isize);
        let for_calls = self.total - self.repaid - (self.used() - overrun);
        let mut calls = unreliable.share(for_calls, self.reliable, Self::sure_share(self.total), self.large_calls);
        calls.reliable += self.main;
        Shares { calls, bulk: share_evenly(self.bulk, link), has_more_bulk: self.bulk < backlog }
    }
}

/// Shares bytes among the bulk streams, so that a small value is not kept waiting by a large one.
#[inline]
fn share_evenly(mut bytes: usize, link: &Link) -> [(StreamId, usize); StreamId::BULK.len()] {
    let mut shares = StreamId::BULK.map(|stream| (stream, 0));
    if bytes > 0 {
        shares = shares.map(|(stream, _)| (stream, link.stream(stream).sendable()));
        shares.sort_unstable_by_key(|&(_, wanted)| wanted);
        for (served, (_, share)) in shares.iter_mut().enumerate() {
            *share = bytes.div_ceil(StreamId::BULK.len() - served).min(*share);
            bytes -= *share;
        }
    }
    shares
}
