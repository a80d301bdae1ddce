//! Doors, ferries and pickups. The map places them on every machine, so only their changes travel.

use replicate_runtime::prelude::*;

use crate::{Effect, Game, Pawn, level};

const DOOR_SENSES_WITHIN: f32 = 120.0;
const PICKUP_REACH: f32 = 36.0;
const SECONDS_TO_RESTOCK: f32 = 12.0;

/// Opens for a player who comes near. While shut, it stops pawns, shots and sight.
#[derive(Actor, Debug, Default)]
#[actor(is_static, always_relevant, replicate_movement = false)]
pub struct Door {
    /// Whether the way is clear.
    #[replicated]
    pub is_open: bool,
    /// How far it has slid, from 0 to 1. Each machine animates this by itself.
    pub slide: f32,
}

#[actor]
impl Door {
    #[event(simulated)]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        if cx.has_authority() {
            let mut near = cx.within::<Pawn>(cx.location(), DOOR_SENSES_WITHIN);
            self.is_open = near.any(|pawn| cx.get(pawn).is_ok_and(Pawn::is_in_play));
        }
        self.slide = (self.slide + if self.is_open { 8.0 } else { -8.0 } * dt).clamp(0.0, 1.0);
    }
}

/// A turntable that glides to and fro, with whoever stands on it.
#[derive(Actor, Debug, Default)]
#[actor(no_delete, always_relevant, platform = Ferry::RADIUS)]
pub struct Ferry {
    home: Option<Vector>,
    phase: f32,
}

#[actor]
impl Ferry {
    /// It is round.
    pub const RADIUS: f32 = 44.0;

    /// It waits while nobody is in play.
    #[event(authority)]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        let is_moving = !Game::is_paused(cx.world()) && cx.iter_others::<Pawn>().any(|(_, pawn)| pawn.is_in_play());
        let (home, pace) = (*self.home.get_or_insert(cx.location()), if is_moving { 0.6 } else { 0.0 });
        self.phase = (self.phase + pace * dt) % std::f32::consts::TAU;
        cx.set_location(home + level::point(0.0, 200.0 * self.phase.sin()));
        cx.set_velocity(level::point(0.0, 200.0 * self.phase.cos() * pace));
        cx.set_rotation(Rotator::facing(level::point(self.phase.cos(), self.phase.sin())));
    }
}

/// What a pickup gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Supply {
    /// Full health.
    #[default]
    Health,
    /// Full ammo.
    Ammo,
}

/// Supplies the first pawn that needs it, and comes back after a while.
#[derive(Actor, Debug, Default)]
#[actor(kind = pickup, no_delete, replicate_movement = false)]
pub struct Pickup {
    /// Not replicated: a client's own map says which it is.
    pub supply: Supply,
    /// Whether it is gone for now. A client hears of that once it can see the place.
    #[replicated(notify)]
    pub is_taken: bool,
    seconds_to_restock: f32,
}

#[actor]
impl Pickup {
    pub(crate) fn of(supply: Supply) -> Self {
        Self { supply, ..Self::default() }
    }

    #[event(authority)]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        if Game::is_paused(cx.world()) {
            return;
        }
        self.seconds_to_restock -= dt;
        self.is_taken = self.seconds_to_restock > 0.0;
        let mut near = cx.within::<Pawn>(cx.location(), PICKUP_REACH);
        if !self.is_taken && near.any(|pawn| cx.update(pawn, |pawn, _| pawn.take(self.supply)) == Ok(true)) {
            (self.is_taken, self.seconds_to_restock) = (true, SECONDS_TO_RESTOCK);
            // A pickup is looked at only eight times a second.
            cx.force_net_update();
        }
    }

    fn on_rep_is_taken(&mut self, cx: &mut Context<Self>, _old: bool) {
        if self.is_taken {
            cx.emit(Effect::Taken(cx.location()));
        }
    }
}
