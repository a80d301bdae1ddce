//! A server's moves of one actor: each runs once, in order, and no faster than time passes.

use std::collections::VecDeque;

use super::blend::Blend;
use super::moves::{self, MAX_SPAWNING, Move, MoveReader, Moves};
use super::time::{MoveTime, ServerTime};
use crate::math::Vector;
use crate::reply::{Ticket, nth_ticket};
use crate::role::ConnectionId;
use crate::wire::BitReader;

/// The seconds that a client may fall behind by, and then catch up on.
const MAX_BANKED: f64 = 0.5;
/// How much faster than ours an honest client's clock may run.
const DRIFT: f64 = 0.001;
/// Moves may wait this long, which evens out jitter and loss for those who watch. A longer queue is hurried.
const MAX_BUFFERED: f64 = 0.1;
/// The share by which moves are run faster than they were made, so that a queue does not outlast its cause.
const HASTE: f64 = 0.02;
/// The seconds beyond its bank that a client may leave unused, before the server steps for it.
const MAX_UNUSED: f64 = 0.5;
/// The least seconds between corrections, and the most for a client that sends no moves.
const CORRECTION_INTERVAL: f64 = 0.09;
const IDLE_CORRECTION_INTERVAL: f64 = 1.0;
/// The rate at which messages are read. It is all that a client may send by default, so no honest one gets there.
const BYTES_PER_SECOND: f64 = 100_000.0;
const BURST_BYTES: f64 = 2.0 * BYTES_PER_SECOND;
/// A smaller message counts as this much.
const MIN_MESSAGE_BYTES: usize = 256;

/// The seconds over which others see an actor board or leave a platform.
const BOARDING: f64 = 0.25;

/// What a server keeps for an actor that a client predicts. Spans are in seconds.
#[derive(Debug)]
pub struct ServerMoveQueue {
    connection: ConnectionId,
    reader: MoveReader,
    /// The bytes that may yet be read.
    allowance: f64,
    /// With the time at which each arrived.
    queue: Moves<ServerTime>,
    /// The sum of the queued moves' durations.
    backlog: u32,
    /// The end of the last move that was queued, and of the last that was run or dropped.
    queued_end: MoveTime,
    done_end: MoveTime,
    /// Time that has passed and that no move has used. No move runs without some.
    bank: f64,
    /// Time that has overflowed the bank.
    unused: f64,
    /// How much more is to be run in this tick, to keep an even pace. Below zero, the last move has run past the tick.
    credit: f64,
    /// The last move's displacement for each second of it, unless the actor has been teleported since that began.
    stride: Option<Vector>,
    /// The state's digest when it was last seen. The game may have changed it since.
    digest: Option<u32>,
    client: ClientState,
    corrected_at: ServerTime,
    /// The ends of the moves for which the client has predicted spawns, and the last ticket that was listed.
    spawning: VecDeque<(MoveTime, Ticket)>,
    last_ticket: Option<Ticket>,
    /// How far it is from where others see it, since it boarded or left a platform that its player sees in the past.
    change_of_base: Blend,
}

/// What is known of the client's prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ClientState {
    Right,
    Wrong,
    MissedTeleport,
}

impl ServerMoveQueue {
    /// One that ignores the moves before `start`.
    pub fn new(connection: ConnectionId, start: MoveTime) -> Self {
        Self {
            connection,
            reader: MoveReader::default(),
            allowance: BURST_BYTES,
            queue: Moves::default(),
            backlog: 0,
            queued_end: start,
            done_end: start,
            bank: 0.0,
            unused: 0.0,
            credit: 0.0,
            stride: None,
            digest: None,
            client: ClientState::Right,
            corrected_at: ServerTime(f64::NEG_INFINITY),
            spawning: VecDeque::new(),
            last_ticket: None,
            change_of_base: Blend::default(),
        }
    }

    pub fn connection(&self) -> ConnectionId {
        self.connection
    }

    /// Queues the moves of a message that are later than all before, and returns where they end. A message that is
    /// over the rate is not read.
    pub fn receive(&mut self, message: &mut BitReader<'_>, now: ServerTime) -> Option<MoveTime> {
        if self.allowance <= 0.0 {
            return None;
        }
        self.allowance -= (message.remaining() / 8).max(MIN_MESSAGE_BYTES) as f64;
        self.reader.read(message, |new, input| {
            if new.start() >= self.queued_end {
                (self.queued_end, self.backlog) = (new.end, self.backlog + new.duration);
                self.queue.push(new, now, input);
            }
        });
        moves::read_spawning(message, |end, number| {
            if Some(nth_ticket(number)) > self.last_ticket && self.spawning.len() < MAX_SPAWNING {
                self.spawning.push_back((end, *self.last_ticket.insert(nth_ticket(number))));
            }
        });
        self.drop_beyond(2.0 * MAX_BANKED);
        Some(self.queued_end)
    }

    fn backlog(&self) -> f64 {
        f64::from(self.backlog) / f64::from(MoveTime::SECOND)
    }

    fn pop(&mut self) -> Option<(Move, ServerTime, BitReader<'_>)> {
        let popped = self.queue.pop_if(|_| true)?;
        (self.backlog, self.done_end) = (self.backlog - popped.0.duration, popped.0.end);
        Some(popped)
    }

    fn drop_beyond(&mut self, seconds: f64) {
        while self.backlog() > seconds && self.pop().is_some() {}
    }

    pub fn begin_tick(&mut self, dt: f64) {
        self.allowance = (self.allowance + dt * BYTES_PER_SECOND).min(BURST_BYTES);
        self.bank += dt * (1.0 + DRIFT);
        self.credit += dt * (1.0 + HASTE + 5.0 * (self.backlog() - dt - MAX_BUFFERED).max(0.0));
    }

    /// The next move of this tick, with the time of its arrival and its input.
    pub fn next_due(&mut self) -> Option<(Move, ServerTime, BitReader<'_>)> {
        let (next, ..) = self.queue.get(0).filter(|_| self.bank > 0.0 && self.credit > 0.0)?;
        let duration = f64::from(next.duration) / f64::from(MoveTime::SECOND);
        self.bank -= duration;
        self.credit -= duration;
        self.unused = (self.unused - duration / 3.0).max(0.0);
        self.stride = Some(Vector::ZERO);
        self.pop()
    }

    /// Takes the ticket of a move that has been dropped or lost, or with `is_running` of the one that is about to run.
    pub fn take_ticket(&mut self, is_running: bool) -> Option<Ticket> {
        let done = self.done_end;
        let place = self.spawning.iter().position(|&(end, _)| if is_running { end == done } else { end <= done })?;
        self.spawning.remove(place).map(|(_, ticket)| ticket)
    }

    /// Notes that a move has taken the actor `gap` further than it went by itself.
    pub fn note_change_of_base(&mut self, gap: Vector, ServerTime(now): ServerTime) {
        if self.stride.is_some() {
            self.change_of_base = Blend::new(self.change_of_base.at(now) + gap, now, BOARDING);
        }
    }

    /// Takes the outcome of a move.
    pub fn note_step(&mut self, done: &Move, digest: u32, displacement: Vector) {
        self.stride = self.stride.map(|_| displacement / done.seconds());
        self.digest = Some(digest);
        match done.digest {
            Some(theirs) if theirs == digest => self.client = ClientState::Right,
            Some(_) => self.client = self.client.max(ClientState::Wrong),
            None => {}
        }
    }

    /// Takes the state as it is outside a move. No client can have predicted a change to it.
    pub fn note_state(&mut self, digest: u32) {
        if self.digest.replace(digest) != Some(digest) {
            self.client = self.client.max(ClientState::Wrong);
        }
    }

    pub fn note_teleport(&mut self) {
        (self.client, self.stride, self.change_of_base) = (ClientState::MissedTeleport, None, Blend::default());
    }

    /// Returns the time for which the server is to step without input, so that nobody can hang in the air.
    pub fn end_tick(&mut self) -> f64 {
        if self.backlog == 0 || self.bank <= 0.0 {
            self.credit = self.credit.min(0.0);
        }
        self.unused += (self.bank - MAX_BANKED).max(0.0);
        self.bank = self.bank.min(MAX_BANKED);
        self.drop_beyond(self.bank.max(0.0) + MAX_BUFFERED);
        let idle = (self.unused - MAX_UNUSED).max(0.0);
        self.unused -= idle;
        idle.min(MAX_UNUSED)
    }

    /// The part of the last move that has run past the tick. A client's frames do not end with the server's ticks, so
    /// showing it would make the actor's speed waver.
    pub fn lead(&self, now: ServerTime) -> Vector {
        self.stride.unwrap_or_default() * -self.credit.min(0.0) as f32 + self.change_of_base.at(now.0)
    }

    /// If the client is to be corrected now: the end of the moves that the state covers, and whether it is to jump.
    pub fn take_correction(&mut self, now: ServerTime, is_idle: bool) -> Option<(MoveTime, bool)> {
        let interval = match self.client {
            ClientState::MissedTeleport => 0.0,
            ClientState::Wrong => CORRECTION_INTERVAL,
            // A correction that overtook the news of the client's role was ignored.
            ClientState::Right if is_idle => IDLE_CORRECTION_INTERVAL,
            ClientState::Right => return None,
        };
        (now - self.corrected_at >= interval).then(|| {
            self.corrected_at = now;
            (self.done_end, std::mem::replace(&mut self.client, ClientState::Right) == ClientState::MissedTeleport)
        })
    }
}
