//! The server's side of prediction: runs a client's moves once each, in order, and no faster than time passes.

use std::any::TypeId;
use std::time::Duration;

use super::moves::{self, Move, Moves, SECOND};
use super::predict::{self, CORRECTION, MOVES, Predict, Step};
use super::predicting_connection;
use crate::arguments::{Arguments, Value};
use crate::context::Context;
use crate::math::Vector;
use crate::problem::ProblemKind;
use crate::role::ConnectionId;
use crate::stub::{self, Target};
use crate::wire::{DecodeError, Quantising};
use crate::world::World;

/// The seconds that a client may fall behind by, and then catch up on.
const MOST_BANKED: f64 = 0.5;
/// How much faster than ours an honest client's clock may run.
const DRIFT: f64 = 0.001;
/// Moves may wait this long, which evens out jitter and loss for those who watch. A longer queue is hurried.
const MOST_BUFFERED: f64 = 0.1;
/// The share by which moves are run faster than they were made, so that a queue does not outlast its cause.
const HASTE: f64 = 0.02;
/// The seconds beyond its bank that a client may leave unused, before the server steps for it.
const MOST_UNUSED: f64 = 0.5;
/// The least seconds between corrections, and the most for a client that sends no moves.
const CORRECTION_INTERVAL: f64 = 0.09;
const IDLE_CORRECTION_INTERVAL: f64 = 1.0;

/// Times are in seconds.
#[derive(Debug)]
pub struct Follower {
    connection: ConnectionId,
    queue: Moves,
    /// The sum of the queued moves' durations.
    backlog: u32,
    /// The end of the last move that was queued, and of the last that was run or dropped.
    queued_end: u64,
    done_end: u64,
    /// Time that has passed and that no move has used. No move runs without some.
    bank: f64,
    /// Time that has overflowed the bank.
    unused: f64,
    /// How much more is to be run in this tick, to keep an even pace. Below zero, the last move has run past the tick.
    credit: f64,
    /// The last move's displacement for each second of it.
    stride: Vector,
    /// The state's digest and the teleport count after the last step. The game may have changed them since.
    digest: Option<u32>,
    teleports: u8,
    is_client_wrong: bool,
    corrected_at: f64,
}

impl Follower {
    fn backlog(&self) -> f64 {
        f64::from(self.backlog) / f64::from(SECOND)
    }

    fn pop(&mut self) -> Option<Move> {
        let first = self.queue.list.pop_front()?;
        (self.backlog, self.done_end) = (self.backlog - first.duration, first.end);
        Some(first)
    }

    fn drop_beyond(&mut self, seconds: f64) {
        while self.backlog() > seconds && self.pop().is_some() {}
    }

    fn begin_tick(&mut self, dt: f64) {
        self.bank += dt * (1.0 + DRIFT);
        self.credit += dt * (1.0 + HASTE + 5.0 * (self.backlog() - dt - MOST_BUFFERED).max(0.0));
    }

    fn next_due(&mut self) -> Option<Move> {
        let duration = f64::from(self.queue.list.front()?.duration) / f64::from(SECOND);
        if self.bank <= 0.0 || self.credit <= 0.0 {
            return None;
        }
        self.bank -= duration;
        self.credit -= duration;
        self.unused = (self.unused - duration / 3.0).max(0.0);
        self.pop()
    }

    /// Returns the time for which the server is to step without input, so that nobody can hang in the air.
    fn end_tick(&mut self) -> f64 {
        if self.backlog == 0 || self.bank <= 0.0 {
            self.credit = self.credit.min(0.0);
        }
        self.unused += (self.bank - MOST_BANKED).max(0.0);
        self.bank = self.bank.min(MOST_BANKED);
        self.drop_beyond(self.bank.max(0.0) + MOST_BUFFERED);
        let idle = (self.unused - MOST_UNUSED).max(0.0);
        self.unused -= idle;
        idle.min(MOST_UNUSED)
    }
}

impl World {
    /// Starts or ends the following of an actor whose owner or role may have changed.
    pub(super) fn assign_follower(&mut self, index: u32) {
        let slot = &self.slots[index];
        let connection = predicting_connection(slot).filter(|_| self.is_replicated(slot));
        let Some(connection) = connection else {
            if self.motion.followers.remove(&index).is_some() {
                self.slots[index].extra_mut().lead = Vector::ZERO;
            }
            return;
        };
        if self.motion.followers.get(&index).is_none_or(|follower| follower.connection != connection) {
            let end = self.motion.timings.get(&connection).map_or(0, |timing| timing.moves_end);
            let follower = Follower {
                connection,
                queue: Moves::default(),
                backlog: 0,
                // Repeats of moves from an earlier time in control may still be on their way.
                queued_end: end,
                done_end: end,
                bank: 0.0,
                unused: 0.0,
                credit: 0.0,
                stride: Vector::ZERO,
                digest: None,
                teleports: slot.extra().teleports,
                is_client_wrong: false,
                corrected_at: f64::NEG_INFINITY,
            };
            self.motion.followers.insert(index, follower);
        }
    }

    /// An actor's follower, unless the game has just taken the actor from that client.
    fn follower(&mut self, index: u32) -> Option<&mut Follower> {
        let connection = predicting_connection(&self.slots[index]);
        self.motion.followers.get_mut(&index).filter(|follower| Some(follower.connection) == connection)
    }
}

/// Queues the moves of a message that are later than all before.
pub(crate) fn receive_moves<T: Predict>(
    _: &mut T,
    cx: &mut Context<'_, T>,
    arguments: &mut Arguments<'_>,
) -> Result<(), DecodeError> {
    let (arrived_at, is_ours) = (cx.time(), predict::is_predicted_as(cx));
    let Some(follower) = cx.world.follower(cx.index).filter(|_| is_ours) else { return Ok(()) };
    moves::read(arguments.bits(), |new, input| {
        if new.start() >= follower.queued_end {
            (follower.queued_end, follower.backlog) = (new.end, follower.backlog + new.duration);
            follower.queue.push(Move { arrived_at, ..new }, input);
            follower.drop_beyond(2.0 * MOST_BANKED);
        }
    });
    let (connection, end) = (follower.connection, follower.queued_end);
    let timing = cx.world.motion.timings.entry(connection).or_default();
    timing.moves_end = timing.moves_end.max(end);
    arguments.finish()
}

/// One tick of one actor. Each step is a call of its own, so that what it defers has happened before the next.
pub fn follow<T: Predict>(world: &mut World, index: u32, dt: Duration) {
    let (handle, limits, now) = (world.slots[index].id.typed::<T>(), world.limits, world.time());
    let Ok((digest, teleports)) = world.update(handle, |actor, cx| (predict::settle(actor, cx), teleports_of(cx)))
    else {
        return;
    };
    let Some(follower) = world.follower(index) else { return };
    let is_teleport = follower.teleports != teleports;
    follower.is_client_wrong |= follower.digest.replace(digest) != Some(digest);
    if is_teleport {
        follower.stride = Vector::ZERO;
    }
    follower.begin_tick(dt.as_secs_f64());

    while let Some(follower) = world.follower(index)
        && let Some(due) = follower.next_due()
    {
        let connection = follower.connection;
        let input = predict::read_input::<T>(follower.queue.input(&due), &limits).unwrap_or_else(|error| {
            world.problems.report(ProblemKind::CallRejected, (T::__NAME, MOVES), Some(connection), error);
            T::Input::default()
        });
        let step = Step { view: Some(due.view), waited: now - due.arrived_at, is_replay: false };
        let dt = due.duration as f32 / SECOND as f32;
        let outcome = world.update(handle, |actor, cx| {
            let (from, teleports) = (cx.location(), teleports_of(cx));
            let digest = predict::run(actor, cx, &input, dt, step);
            (digest, if teleports_of(cx) == teleports { (cx.location() - from) / dt } else { Vector::ZERO })
        });
        if let Some(follower) = world.follower(index) {
            let (digest, stride) = outcome.ok().unzip();
            follower.stride = stride.unwrap_or_default();
            follower.digest = digest;
            follower.is_client_wrong = due.digest.map_or(follower.is_client_wrong, |theirs| Some(theirs) != digest);
        }
    }
    if let Some(idle) = world.follower(index).map(Follower::end_tick) {
        world.update(handle, |actor, cx| finish(actor, cx, idle, is_teleport)).ok();
    }
}

fn teleports_of<T>(cx: &Context<'_, T>) -> u8 {
    cx.slot().extra().teleports
}

/// Steps for a silent client, and corrects one that is wrong.
fn finish<T: Predict>(actor: &mut T, cx: &mut Context<'_, T>, idle: f64, is_teleport: bool) {
    predict::run_for(actor, cx, &T::Input::default(), idle as f32);
    let (digest, teleports, now) = (predict::settle(actor, cx), teleports_of(cx), cx.time());
    let Some(follower) = cx.world.follower(cx.index) else { return };
    follower.teleports = teleports;
    follower.is_client_wrong |= follower.digest.replace(digest) != Some(digest);
    // A client's frames do not end with the server's ticks. Showing all of its last move would make its speed waver.
    let lead = follower.stride * -follower.credit.min(0.0) as f32;
    cx.world.slots[cx.index].extra_mut().lead = lead;
    let Some(follower) = cx.world.follower(cx.index) else { return };
    let interval = match follower.is_client_wrong {
        _ if is_teleport => 0.0,
        true => CORRECTION_INTERVAL,
        // A correction that overtook the news of the client's role was ignored.
        false if idle > 0.0 => IDLE_CORRECTION_INTERVAL,
        false => return,
    };
    if now - follower.corrected_at < interval {
        return;
    }
    (follower.corrected_at, follower.is_client_wrong) = (now, false);
    let (connection, after, state) = (follower.connection, follower.done_end, predict::save(actor, cx));
    if let Some(call) = cx.slot().class.call_index(TypeId::of::<T>(), CORRECTION)
        && cx.world.players.link(connection).is_up
    {
        stub::send(cx.world, cx.index, call, Target::Client(connection), &|arguments| {
            arguments.write(Value::PACKED, Quantising::EXACT, &after);
            arguments.write(Value::PACKED, Quantising::EXACT, &is_teleport);
            arguments.write(Value::PACKED, Quantising::EXACT, &state);
        });
    }
}
