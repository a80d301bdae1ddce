//! The client's side of prediction: steps at once, sends its moves, and replays them after a correction.

use super::moves::{END_OF_TIME, LONGEST, Move, Moves, SECOND, SHORTEST};
use super::predict::{self, MOVES, Predict, Step, Whole};
use crate::context::Context;
use crate::role::Role;
use crate::stub::{self, Target};
use crate::wire::BitReader;
use crate::world::World;

/// Moves are kept for a replay this long, which bounds the round trip that prediction works over.
const KEPT: u64 = 3 * SECOND as u64;
/// A move is sent again with those that follow it for this long, as far as `MOST_REPEATED_BITS` allow.
const REPEATED: u64 = SECOND as u64 / 4;
const MOST_REPEATED_BITS: usize = 96 * 8;
/// A message stays within one packet. What does not fit is more than a server would catch up on.
const MOST_BITS: usize = 900 * 8;
/// Faster frames than these share a message.
const SEND_INTERVAL: f64 = 0.013;

#[derive(Debug, Default)]
pub struct Driver {
    moves: Moves,
    /// The end of the last move, and of the last one that has been sent.
    end: u64,
    sent_end: u64,
    /// The frames' time that no move has had yet, in a move's units.
    owed: f32,
    driven_at: f64,
    sent_at: f64,
    corrections: u64,
}

impl World {
    fn driver(&mut self, index: u32) -> &mut Driver {
        let end = self.motion.moves_end;
        self.motion.drivers.entry(index).or_insert_with(|| Driver { end, sent_end: end, ..Driver::default() })
    }

    pub(in crate::world) fn corrections(&self, slot: &crate::world::Slot) -> u64 {
        let driver = self.slots.find(slot.id).and_then(|index| self.motion.drivers.get(&index));
        driver.map_or(0, |driver| driver.corrections)
    }
}

pub fn drive<T: Predict>(actor: &mut T, cx: &mut Context<'_, T>, (input, bits): (&T::Input, BitReader<'_>), dt: f32) {
    let (view, now) = (cx.world.view_time(), cx.time());
    let driver = cx.world.driver(cx.index);
    driver.owed += dt * SECOND as f32;
    driver.driven_at = now;
    // A frame that is too short for a move borrows from the next rather than lose a tap.
    let is_new = driver.moves.list.back().is_none_or(|last| !driver.moves.input(last).same_as(bits));
    let borrows = is_new && dt > 0.0 && driver.owed > -(SHORTEST as f32);
    let mut left = match driver.owed.round() as u32 {
        units if units >= SHORTEST => units,
        _ => SHORTEST * u32::from(borrows),
    };
    driver.owed -= left as f32;
    while left > 0 {
        let duration = left / left.div_ceil(LONGEST);
        left -= duration;
        let step = Step { view: Some(view), ..Step::default() };
        let digest = Some(predict::run(actor, cx, input, duration as f32 / SECOND as f32, step));
        let driver = cx.world.driver(cx.index);
        driver.end += u64::from(duration);
        let end = driver.end;
        while driver.moves.list.pop_front_if(|oldest| oldest.end + KEPT < end).is_some() {}
        driver.moves.push(Move { end, duration, view, digest, ..Move::default() }, bits);
        cx.world.motion.moves_end = cx.world.motion.moves_end.max(end);
    }
}

/// Puts a client's new moves among its calls, with recent ones in case those were lost. It is part of each flush.
#[inline]
pub fn send_moves(world: &mut World) {
    if world.motion.drivers.is_empty() || !world.players.server.is_up {
        return;
    }
    let (mut drivers, now) = (std::mem::take(&mut world.motion.drivers), world.time());
    for (&index, driver) in &mut drivers {
        let class = world.slots[index].class;
        let is_recent = driver.end > driver.sent_end || now - driver.driven_at < REPEATED as f64 / f64::from(SECOND);
        if is_recent
            && now - driver.sent_at >= SEND_INTERVAL
            && let Some(first) = driver.first_to_send()
            && let Some(call) =
                class.defaults.motion.predictor.and_then(|predictor| class.call_index(predictor.class, MOVES))
        {
            stub::send(world, index, call, Target::Server, &|arguments| driver.moves.write(first, arguments.out));
            (driver.sent_at, driver.sent_end) = (now, driver.end);
        }
    }
    world.motion.drivers = drivers;
}

impl Driver {
    fn first_to_send(&self) -> Option<usize> {
        let mut first = self.moves.list.len().checked_sub(1)?;
        let (mut bits, mut repeated_bits) = (self.moves.cost(first), 0);
        while let Some(earlier) = first.checked_sub(1) {
            let (end, cost) = (self.moves.list[earlier].end, self.moves.cost(earlier));
            bits += cost;
            repeated_bits += if end <= self.sent_end { cost } else { 0 };
            if bits > MOST_BITS || repeated_bits > MOST_REPEATED_BITS || end + REPEATED <= self.sent_end {
                break;
            }
            first = earlier;
        }
        Some(first)
    }
}

/// Takes the server's state as it was at `after` on this client's timeline, and runs the later moves again.
pub(crate) fn receive_correction<T: Predict>(
    actor: &mut T,
    cx: &mut Context<'_, T>,
    after: u64,
    is_teleport: bool,
    state: Whole<T::State>,
) {
    if cx.role() != Role::AutonomousProxy || !predict::is_predicted_as(cx) {
        return;
    }
    let (index, after) = (cx.index, after.min(END_OF_TIME));
    let drawn = cx.world.pose_to_ease_from(index);
    let (digest_now, predicted) = (predict::settle(actor, cx), predict::save(actor, cx));
    predict::restore(actor, cx, state);
    let mut digest = predict::settle(actor, cx);

    let driver = cx.world.driver(index);
    let mut had_agreed = false;
    while let Some(done) = driver.moves.list.pop_front_if(|oldest| oldest.end <= after) {
        had_agreed = done.end == after && done.digest == Some(digest);
    }
    driver.end = driver.end.max(after);
    // The server goes on correcting until it hears moves that were made after its first correction.
    if had_agreed {
        return predict::restore(actor, cx, predicted);
    }
    let limits = cx.world.limits;
    for place in 0..cx.world.driver(index).moves.list.len() {
        let moves = &cx.world.driver(index).moves;
        let Move { duration, view, .. } = moves.list[place];
        let Ok(input) = predict::read_input::<T>(moves.input(&moves.list[place]), &limits) else { continue };
        let step = Step { view: Some(view), is_replay: true, ..Step::default() };
        digest = predict::run(actor, cx, &input, duration as f32 / SECOND as f32, step);
        cx.world.driver(index).moves.list[place].digest = Some(digest);
    }
    cx.world.driver(index).corrections += u64::from(digest != digest_now);
    cx.world.ease_from(index, drawn.filter(|_| !is_teleport));
}
