//! One step of a pawn under its player's input. The owning client runs it at once, and the server runs it again.

use replicate_runtime::prelude::*;

use crate::{Ferry, Game, Pawn, Weapon, level};

/// What a player is doing with a pawn.
#[derive(NetValue, Clone, Copy, Debug, Default)]
pub struct Input {
    /// The direction to go in.
    #[net(precision = 0.125, range = -1..=1)]
    pub walk: Vector,
    /// The direction to face, or zero to leave it.
    #[net(precision = 0.002, range = -1..=1)]
    pub aim: Vector,
    /// The trigger that is held.
    pub fire: Option<Weapon>,
}

impl Predict for Pawn {
    type Input = Input;
    /// The seconds until it can fire again.
    type State = f32;

    fn step(&mut self, cx: &mut Context<Self>, input: &Input, dt: f32) {
        if !self.is_in_play() || Game::is_paused(cx.world()) {
            return cx.set_velocity(Vector::ZERO);
        }
        // The input is the client's word, so only its directions count.
        let [walk, aim] = [input.walk, input.aim].map(|way| level::point(way.x, way.y).normalize_or_zero());
        let from = cx.location();
        let to = level::make_room(cx.world(), from + walk * self.build.speed() * dt, self.build.radius());
        cx.set_location(to);
        cx.set_velocity((to - from) / dt);
        let ferry = cx.within::<Ferry>(to, Ferry::RADIUS).next().filter(|_| cx.attached_to().is_none());
        cx.set_base(ferry.unwrap_or_default()).expect("a ferry is a platform");

        self.seconds_to_reload = (self.seconds_to_reload - dt).max(0.0);
        if aim != Vector::ZERO {
            cx.set_rotation(Rotator::facing(aim));
            if let Some(weapon) = input.fire.filter(|_| self.seconds_to_reload == 0.0) {
                self.fire(cx, weapon, aim);
            }
        }
    }

    fn save(&self) -> f32 {
        self.seconds_to_reload
    }

    fn restore(&mut self, seconds_to_reload: f32) {
        self.seconds_to_reload = seconds_to_reload;
    }
}
