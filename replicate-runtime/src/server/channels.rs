//! One connection's channels: for each actor that it has, little more than what it has acknowledged.
//!
//! Lost state is not resent. Every update carries all that changed after the acknowledged version, so it brings the
//! client to one state that the server held, whichever updates before it arrived. Times here are the connection's
//! milliseconds, wrapped to 32 bits.

mod bulk;
mod timers;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::{Index, IndexMut};

use replicate_core::__private::engine::{prefetch, prefetch_item};
use rustc_hash::FxHashMap;

use self::bulk::BulkChain;
pub use self::bulk::{BULK_BITS, BulkUpdate};
use self::timers::Timers;
use super::bit_set::BitSet;
use super::conditions::{Gate, Gates};
use super::waiting::WaitingLine;
use crate::link::{Carried, Fate, SIDE, SendLane};

/// Times are pulled forward to this age once in so long, so that they can always be compared.
const OLDEST: u32 = 1 << 29;
/// Set in the channel number of a [`Carried`] update that needs the one before it in a [`BulkChain`].
pub const CHAINED: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Free,
    /// Its actor is relevant, and the opening has yet to be written.
    Waiting,
    /// The opening is in a lane.
    Opening,
    Open,
    /// An update too large for a packet is in a lane. Later changes wait for it.
    Frozen,
    /// Its number is used again once all that was said about it has been acknowledged.
    Closing,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Channel {
    /// The actor's slot.
    pub actor: u32,
    /// The newest version that the client is sure to get, and when that was sent.
    pub acked_version: u32,
    pub acked_at: u32,
    pub sent_at: u32,
    /// Since when it has wanted to be served, if `has_waited`.
    pub waiting_since: u32,
    pub gates: Gates,
    pub stage: Stage,
    /// The side lane that its opening or frozen update is in; otherwise the main one.
    pub lane: u8,
    /// How many of its messages are in lanes.
    unacked_messages: u8,
    marks: u8,
}

macro_rules! marks {
    ($($(#[$doc:meta])* $get:ident $set:ident $bit:literal;)*) => {
        impl Channel {$(
            $(#[$doc])*
            #[inline]
            pub fn $get(&self) -> bool {
                self.marks & 1 << $bit != 0
            }

            #[inline]
            pub fn $set(&mut self, on: bool) {
                self.marks = self.marks & !(1 << $bit) | u8::from(on) << $bit;
            }
        )*}
    };
}

marks! {
    has_waited set_has_waited 0;
    /// Whether a gate has opened on values that the client may lack.
    is_catching_up set_is_catching_up 1;
    /// Whether it changed while a lane had its last state.
    is_owed set_is_owed 2;
    /// Whether its actor is irrelevant, and the timeout runs.
    is_lingering set_is_lingering 3;
    /// Whether it has a [`BulkChain`].
    has_bulk set_has_bulk 4;
}

impl Channel {
    /// Whether the client has it, or will.
    #[inline]
    pub fn is_opened(&self) -> bool {
        matches!(self.stage, Stage::Opening | Stage::Open | Stage::Frozen)
    }

    /// Whether it is open, and neither waits nor catches up, so that sending on it takes nothing more than noting the time.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.shares_updates() && !self.has_waited() && !self.has_bulk()
    }

    /// Whether more may follow its opening in the main lane.
    pub fn has_room_in_lane(&self) -> bool {
        self.unacked_messages < 8
    }

    /// Whether its updates are the same as those of any other channel with its [`Key`](super::encoder::Key).
    #[inline]
    pub fn shares_updates(&self) -> bool {
        self.stage == Stage::Open && !self.is_catching_up()
    }
}

/// A time in which a gate was shut.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    pub gate: Gate,
    /// The version that the client had when it shut. With none, it has only the class default for certain.
    pub known: Option<u32>,
    pub has_reopened: bool,
}

/// The gaps of one channel.
#[derive(Debug, Default)]
pub struct Gaps {
    pub list: Vec<Gap>,
    /// When an update first carried all that the reopened ones lack.
    pub filled_at: Option<u32>,
}

/// The slots of the actors that are watched through the grid, and have a channel that is not lingering.
#[derive(Debug, Default)]
pub struct InView {
    pub slots: BitSet,
    pub count: usize,
}

impl InView {
    #[inline]
    pub fn set(&mut self, slot: u32, is_in: bool) {
        if self.slots.contains(slot) != is_in {
            self.slots.set(slot, is_in);
            self.count = if is_in { self.count + 1 } else { self.count - 1 };
        }
    }
}

#[derive(Debug, Default)]
pub struct Channels {
    list: Vec<Channel>,
    /// Lowest first, which keeps numbers dense and so cheap to send.
    free: BinaryHeap<Reverse<u32>>,
    /// Those with something to send.
    pub pending: BitSet,
    pub in_view: InView,
    pub waiting: WaitingLine,
    pub gaps: FxHashMap<u32, Gaps>,
    bulk: FxHashMap<u32, BulkChain>,
    /// When each lingering channel closes.
    pub closing: Timers,
    /// When each one that has gone out of sight is paused.
    pub pausing: Timers,
    /// For each lane, the ends of its messages and their channels.
    in_lanes: [VecDeque<(u64, u32)>; SIDE.end],
    messages_in_lanes: usize,
    last_flush: u64,
}

#[inline]
fn is_later(time: u32, other: u32) -> bool {
    time.wrapping_sub(other) as i32 > 0
}

impl Channels {
    pub fn len(&self) -> usize {
        self.list.len() - self.free.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Channel> {
        self.list.iter()
    }

    /// A waiting channel for an actor, unless there are `most` already.
    pub fn allocate(&mut self, actor: u32, time: u32, most: u32) -> Option<u32> {
        let number = self.free.pop().map_or(self.list.len() as u32, |Reverse(number)| number);
        if number as usize == self.list.len() {
            if number >= most {
                return None;
            }
            // Doubling would waste a third of a server's memory on average, and this is most of it.
            if self.list.len() == self.list.capacity() {
                self.list.reserve_exact(self.list.len() / 8 + 16);
            }
            self.list.push(Channel::default());
        }
        self[number] = Channel { actor, waiting_since: time, stage: Stage::Waiting, ..Channel::default() };
        Some(number)
    }

    /// Forgets a channel's actor. Its number is free as soon as nothing about it is in a lane.
    pub fn retire(&mut self, number: u32) {
        self.end_chain(number);
        self.stop_lingering(number);
        self.pending.remove(number);
        // One that is closing has left already, and its actor may have another channel by now.
        if self[number].stage != Stage::Closing {
            self.in_view.set(self[number].actor, false);
        }
        if !self.gaps.is_empty() {
            self.gaps.remove(&number);
        }
        let channel = &mut self[number];
        (channel.stage, channel.marks) = (Stage::Closing, 0);
        if channel.unacked_messages == 0 {
            channel.stage = Stage::Free;
            self.free.push(Reverse(number));
        }
    }

    #[inline]
    pub fn stop_lingering(&mut self, number: u32) {
        if self[number].is_lingering() {
            self[number].set_is_lingering(false);
            self.closing.cancel(number);
            self.pausing.cancel(number);
        }
    }

    /// Whether a channel has state that waits to be sent, or may have to be sent again.
    pub fn is_sending(&self, number: u32) -> bool {
        let channel = &self[number];
        channel.is_opened()
            && (channel.stage != Stage::Open || channel.sent_at != channel.acked_at || self.pending.contains(number))
    }

    /// The newest large update that is on its way in a packet.
    pub fn newest_bulk(&self, number: u32) -> Option<BulkUpdate> {
        self[number].has_bulk().then(|| self.bulk[&number].newest()).flatten()
    }

    /// Notes a large update, which joins the channel's chain or else starts one.
    pub fn push_bulk(&mut self, number: u32, update: BulkUpdate, is_chained: bool) {
        self[number].set_has_bulk(true);
        let chain = self.bulk.entry(number).or_default();
        if !is_chained {
            chain.restart();
        }
        chain.push(update);
    }

    /// Goes back to updates that carry all that is unacknowledged.
    #[inline]
    pub fn end_chain(&mut self, number: u32) {
        if self[number].has_bulk() {
            self[number].set_has_bulk(false);
            self.bulk.remove(&number);
        }
    }

    /// Notes a message about a channel, which ends at `end` in a lane.
    pub fn put_in_lane(&mut self, number: u32, lane: usize, end: u64) {
        self[number].unacked_messages += 1;
        self.in_lanes[lane].push_back((end, number));
        self.messages_in_lanes += 1;
    }

    /// Where a channel's last message in a lane ends, unless it has been acknowledged.
    pub fn end_in_lane(&self, number: u32, lane: usize) -> Option<u64> {
        self.in_lanes[lane].iter().rfind(|(_, channel)| *channel == number).map(|(end, _)| *end)
    }

    /// Moves on the channels whose messages have been acknowledged.
    #[inline]
    pub fn settle(&mut self, lanes: &[SendLane], time: u64) {
        if time / u64::from(OLDEST) != std::mem::replace(&mut self.last_flush, time) / u64::from(OLDEST) {
            self.age(time);
        }
        if self.messages_in_lanes == 0 {
            return;
        }
        for (index, lane) in lanes.iter().enumerate() {
            while let Some((_, number)) = self.in_lanes[index].pop_front_if(|(end, _)| *end <= lane.acked()) {
                self.messages_in_lanes -= 1;
                let channel = &mut self.list[number as usize];
                channel.unacked_messages -= 1;
                match channel.stage {
                    _ if channel.unacked_messages > 0 => {}
                    Stage::Closing => self.retire(number),
                    _ => {
                        (channel.stage, channel.lane) = (Stage::Open, 0);
                        if channel.is_owed() {
                            channel.set_is_owed(false);
                            self.pending.insert(number);
                        }
                    }
                }
            }
            if self.in_lanes[index].is_empty() {
                self.in_lanes[index].shrink_to(64);
            }
        }
    }

    #[cold]
    fn age(&mut self, time: u64) {
        let oldest = (time as u32).wrapping_sub(OLDEST);
        for stamp in self.list.iter_mut().flat_map(|channel| [&mut channel.acked_at, &mut channel.sent_at]) {
            if (time as u32).wrapping_sub(*stamp) > OLDEST {
                *stamp = oldest;
            }
        }
    }

    /// Starts to bring into the cache what is touched first in a tick.
    #[inline]
    pub fn prefetch(&self) {
        self.pending.prefetch();
        self.list.first().into_iter().for_each(prefetch);
    }

    /// Moves the pending channels to `out`, and starts to bring them into the cache.
    #[inline]
    pub fn take_pending(&mut self, out: &mut Vec<u32>) {
        self.pending.drain_into(out);
        out.iter().for_each(|&number| prefetch_item(&self.list, number as usize));
    }

    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [Channel] {
        &mut self.list
    }

    /// Takes in what became of the updates sent at `time`.
    #[inline]
    pub fn on_fate(&mut self, fate: Fate, time: u64, updates: &[Carried]) {
        let time = time as u32;
        updates.iter().for_each(|update| prefetch_item(&self.list, update.channel as usize));
        for &Carried { channel: number, version } in updates {
            let Some(channel) = self.list.get_mut(number as usize) else {
                self.on_bulk_fate(number & !CHAINED, fate, time, version);
                continue;
            };
            // A channel that has been opened again since has later times.
            if channel.stage != Stage::Open || !is_later(time, channel.acked_at) {
                continue;
            }
            if fate == Fate::Acked {
                (channel.acked_version, channel.acked_at) = (version, time);
            } else if channel.sent_at == time {
                // It has waited since the last one that arrived, or a link that drops the same ones would starve it.
                channel.set_has_waited(true);
                channel.waiting_since = channel.acked_at;
                self.pending.insert(number);
            }
            if channel.is_catching_up() | channel.has_bulk() {
                self.on_unusual_fate(number, fate, time, version);
            }
        }
    }

    #[cold]
    fn on_unusual_fate(&mut self, number: u32, fate: Fate, time: u32, version: u32) {
        let filled_at = self.gaps.get(&number).and_then(|gaps| gaps.filled_at);
        if fate == Fate::Acked && filled_at.is_some_and(|filled| !is_later(filled, time)) {
            self.finish_catching_up(number);
        }
        self.on_bulk_fate(number, fate, time, version);
    }

    #[cold]
    fn on_bulk_fate(&mut self, number: u32, fate: Fate, time: u32, version: u32) {
        let Some(chain) = self.bulk.get_mut(&number).filter(|chain| chain.contains(time)) else { return };
        let is_confirmed = fate == Fate::Acked && chain.confirm(time, self.last_flush);
        if !is_confirmed || chain.newest().is_none() {
            self.end_chain(number);
            // Nothing says whether the small updates that needed it were applied.
            self.pending.insert(number);
        }
        if is_confirmed {
            (self[number].acked_version, self[number].acked_at) = (version, time);
        }
    }

    pub fn finish_catching_up(&mut self, number: u32) {
        self[number].set_is_catching_up(false);
        if let Some(gaps) = self.gaps.get_mut(&number) {
            gaps.list.retain(|gap| !gap.has_reopened);
            if gaps.list.is_empty() {
                self.gaps.remove(&number);
            }
        }
    }

    /// Takes the waiting channel whose turn it is.
    pub fn next_to_open(&mut self, time: u32) -> Option<u32> {
        self.waiting.pop(&self.list, time)
    }

    pub fn line_up(&mut self, number: u32, priority: f32) {
        self.waiting.push(number, priority, &self.list);
    }
}

impl Index<u32> for Channels {
    type Output = Channel;
    #[inline]
    fn index(&self, number: u32) -> &Channel {
        &self.list[number as usize]
    }
}

impl IndexMut<u32> for Channels {
    #[inline]
    fn index_mut(&mut self, number: u32) -> &mut Channel {
        &mut self.list[number as usize]
    }
}
