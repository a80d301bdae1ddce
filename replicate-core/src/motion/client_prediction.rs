//! A client's moves of one actor: which to make of a frame, which to send, and which to run again after a correction.

use std::collections::VecDeque;
use std::time::Duration;

use super::moves::{self, LONGEST, MAX_SPAWNING, MILLISECOND, Move, Moves, SHORTEST};
use super::pose::Movement;
use super::time::{MoveTime, ViewTime};
use crate::reply::{Ticket, ticket_number};
use crate::state::Snapshot;
use crate::wire::{BitBuf, BitReader};

/// Moves are kept for a replay this long, which bounds the round trip that prediction works over.
const KEPT: u32 = 3 * MoveTime::SECOND;
/// How far moves may get ahead of the frames, so that a frame too short for a move does not lose its input.
const MAX_BORROWED: f32 = 2.0 * MILLISECOND as f32;
/// A move is sent again with those that follow it for this long.
const REPEATED_MILLIS: u32 = 250;
/// A message repeats this much, or twice what is new in it if that is more.
const REPEATED_BITS: usize = 96 * 8;
/// Repeats are cut to keep the moves of all of a client's actors within this, and so within its default budget.
const BITS_PER_SECOND: f64 = 64_000.0 * 8.0;
/// What a message takes besides its moves.
const HEADER_BITS: usize = 24 * 8;
/// A message stays within one packet.
const MAX_BITS: usize = 900 * 8;
/// Faster frames than these share a message.
const SEND_INTERVAL: Duration = Duration::from_millis(13);

/// What a client keeps for an actor that it predicts.
#[derive(Debug, Default)]
pub struct ClientPrediction {
    /// With what each adds to a message, in bits.
    moves: Moves<usize>,
    /// The end of the last move, and of the last one that has been sent.
    end: MoveTime,
    sent_end: MoveTime,
    unsent_bits: usize,
    /// The frames' time that no move has had yet, in a move's units.
    owed: f32,
    driven_at: Duration,
    sent_at: Duration,
    corrections: u64,
    /// As the last step or correction left it.
    movement: Option<Movement>,
    /// The last teleport that the server may yet undo, and the distance of the shortest.
    teleport: Option<(MoveTime, f32)>,
    /// How often it has been drawn to jump.
    jumps: u8,
    /// The fields as their notifies last saw them, if any has one.
    notified: Option<Snapshot>,
    /// The ends of the moves whose predicted spawns the server has yet to settle. Every message lists them.
    spawning: VecDeque<(MoveTime, Ticket)>,
}

impl ClientPrediction {
    /// One whose first move starts at `start`.
    pub fn new(start: MoveTime) -> Self {
        Self { end: start, sent_end: start, ..Self::default() }
    }

    pub fn corrections(&self) -> u64 {
        self.corrections
    }

    pub fn jumps(&self) -> u8 {
        self.jumps
    }

    pub fn replace_movement(&mut self, movement: Movement) -> Option<Movement> {
        self.movement.replace(movement)
    }

    pub fn notified(&self) -> Option<&Snapshot> {
        self.notified.as_ref()
    }

    /// Keeps the fields as they are `now`, and returns them as they were the last time.
    pub fn replace_notified(&mut self, now: Snapshot) -> Option<(Snapshot, &Snapshot)> {
        self.notified.replace(now).zip(self.notified.as_ref())
    }

    /// The moves to make of a frame, each to be [recorded](Self::record) once it has run. Short frames with one input
    /// share a move.
    pub fn split_frame(
        &mut self,
        now: Duration,
        dt: f32,
        view: ViewTime,
        input: BitReader<'_>,
    ) -> impl Iterator<Item = Move> + use<> {
        (self.owed, self.driven_at) = (self.owed + dt * MoveTime::SECOND as f32, now);
        let is_new = self.moves.last_input().is_none_or(|last| !last.same_as(input));
        let mut left = match self.owed.round() as u32 {
            units if is_new && dt > 0.0 && self.owed > -MAX_BORROWED => units.max(SHORTEST),
            units if units >= MILLISECOND => units,
            _ => 0,
        };
        self.owed -= left as f32;
        let mut end = self.end;
        (1..=left.div_ceil(LONGEST)).rev().map(move |count| {
            let duration = left / count;
            (left, end) = (left - duration, end + duration);
            Move { end, duration, view, digest: None }
        })
    }

    pub fn record(&mut self, made: Move, digest: u32, input: BitReader<'_>) {
        let cost = moves::cost(self.moves.last_input().unwrap_or_default(), input);
        while self.moves.pop_if(|oldest| oldest.end + KEPT < made.end).is_some() {}
        self.moves.push(Move { digest: Some(digest), ..made }, cost, input);
        (self.end, self.unsent_bits) = (made.end, self.unsent_bits + cost);
    }

    pub fn has_room_for_spawns(&self) -> bool {
        self.spawning.len() < MAX_SPAWNING
    }

    pub fn note_spawns(&mut self, end: MoveTime, ticket: Ticket) {
        self.spawning.push_back((end, ticket));
    }

    pub fn ticket_of(&self, end: MoveTime) -> Option<Ticket> {
        self.spawning.iter().find(|(own, _)| *own == end).map(|&(_, ticket)| ticket)
    }

    pub fn tickets(&self) -> impl Iterator<Item = Ticket> {
        self.spawning.iter().map(|&(_, ticket)| ticket)
    }

    pub fn note_settled(&mut self, ticket: Ticket) {
        self.spawning.retain(|&(_, own)| own != ticket);
    }

    pub fn has_unsent(&self) -> bool {
        self.unsent_bits > 0
    }

    /// Whether it has moves to send: new ones, or for a while the last ones again in case they were lost.
    pub fn is_driven(&self, now: Duration) -> bool {
        self.moves.len() > 0
            && (self.has_unsent()
                || !self.spawning.is_empty()
                || (now - self.driven_at).as_millis() < REPEATED_MILLIS.into())
    }

    /// Whether it is time to send them.
    pub fn is_due(&self, now: Duration) -> bool {
        self.is_driven(now) && (now - self.sent_at >= SEND_INTERVAL || self.unsent_bits > MAX_BITS / 3)
    }

    /// Writes a message, as one of `sharers` actors that are being driven.
    pub fn write_message(&self, now: Duration, sharers: usize, out: &mut BitBuf) {
        let share = (BITS_PER_SECOND * (now - self.sent_at).as_secs_f64()) as usize / sharers;
        let repeated =
            REPEATED_BITS.max(2 * self.unsent_bits).min(share.saturating_sub(HEADER_BITS + self.unsent_bits));
        let (mut first, mut bits) = (self.moves.len(), 0);
        while let Some((earlier, cost, input)) = first.checked_sub(1).and_then(|place| self.moves.get(place)) {
            bits += cost;
            let is_wanted = earlier.end > self.sent_end
                || bits <= self.unsent_bits + repeated && earlier.end + REPEATED_MILLIS * MILLISECOND > self.sent_end;
            if first < self.moves.len() && !(is_wanted && bits + input.remaining() <= MAX_BITS) {
                break;
            }
            first -= 1;
        }
        self.moves.write(first, out);
        moves::write_spawning(self.spawning.iter().map(|&(end, ticket)| (end, ticket_number(ticket))), out);
    }

    pub fn note_sent(&mut self, now: Duration) {
        (self.sent_at, self.sent_end, self.unsent_bits) = (now, self.end, 0);
    }

    /// Notes a teleport that was predicted, or by a distance of zero one whose destination is yet to be told.
    pub fn note_teleport(&mut self, distance: f32, is_replay: bool) {
        let shortest = self.recent_teleport().map_or(distance, |shortest| shortest.min(distance));
        // A replay may end anywhere, however near to where its first run did.
        self.teleport = Some((self.end, if is_replay { 0.0 } else { shortest }));
        self.jumps = self.jumps.wrapping_add((!is_replay).into());
    }

    fn recent_teleport(&self) -> Option<f32> {
        self.teleport.filter(|&(time, _)| time + KEPT >= self.end).map(|(_, distance)| distance)
    }

    /// Forgets the moves that a correction covers. Returns whether they led to the state that it gives.
    pub fn acknowledge(&mut self, after: MoveTime, digest: u32) -> bool {
        let mut had_agreed = false;
        while let Some((done, ..)) = self.moves.pop_if(|oldest| oldest.end <= after) {
            had_agreed = done.end == after && done.digest == Some(digest);
        }
        self.end = self.end.max(after);
        if had_agreed {
            self.teleport.take_if(|(time, _)| *time < after);
        }
        had_agreed
    }

    /// One of the moves that the server has yet to run.
    pub fn pending(&self, place: usize) -> Option<(Move, BitReader<'_>)> {
        self.moves.get(place).map(|(pending, _, input)| (pending, input))
    }

    pub fn note_replay(&mut self, place: usize, digest: u32) {
        self.moves.set_digest(place, digest);
    }

    /// Ends a correction that has moved the actor by `error`, if it changed anything. Returns whether that is to be
    /// drawn as a jump: the server has teleported it, or has undone a teleport that was predicted.
    pub fn finish_correction(&mut self, error: Option<f32>, is_teleport: bool) -> bool {
        let Some(error) = error else { return false };
        let is_jump = is_teleport || self.recent_teleport().is_some_and(|distance| error >= distance / 2.0);
        // The server has yet to confirm one that is still among the moves.
        let oldest = self.moves.get(0).map_or(self.end + 1, |(oldest, ..)| oldest.start());
        self.teleport.take_if(|(time, _)| *time < oldest);
        (self.corrections, self.jumps) = (self.corrections + 1, self.jumps.wrapping_add(is_jump.into()));
        is_jump
    }
}
