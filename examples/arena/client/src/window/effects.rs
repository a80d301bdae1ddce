//! Tracers, blasts and the like, which actors emit and the window fades out.

use arena_game::level::point;
use arena_game::{Effect, Rocket};
use macroquad::prelude::*;
use replicate_runtime::World;

use super::canvas::{Canvas, GOLD, INK, MINT};

#[derive(Default)]
pub struct Effects {
    /// Each with the share of its life that has passed.
    running: Vec<(Effect, f32)>,
}

impl Effects {
    pub fn update(&mut self, world: &mut World, dt: f32) {
        self.running.retain_mut(|(effect, age)| {
            *age += dt / if matches!(effect, Effect::Tracer(..)) { 0.16 } else { 0.55 };
            *age < 1.0
        });
        self.running.extend(world.take_emitted::<Effect>().into_iter().map(|effect| (effect, 0.0)));
    }

    pub fn draw(&self, canvas: Canvas) {
        for &(effect, age) in &self.running {
            let left = 1.0 - age;
            match effect {
                Effect::Tracer(from, to) => {
                    let muzzle = from + (to - from).normalize_or_zero() * from.distance(to).min(32.0);
                    canvas.line(muzzle.lerp(to, age * age), to, 2.2, GOLD.with_alpha(left));
                    canvas.disc(to, 6.0 * left, INK.with_alpha(left));
                }
                Effect::Explosion(at) => {
                    let radius = Rocket::BLAST_RADIUS * (1.0 - left.powi(3));
                    canvas.disc(at, radius, ORANGE.with_alpha(0.4 * left));
                    canvas.disc(at, radius * 0.6 * left, GOLD.with_alpha(left));
                    canvas.ring(at, radius, 3.0, 1.0, GOLD.with_alpha(left));
                }
                Effect::Hurt(at, damage) => {
                    canvas.label(&format!("-{damage}"), at + point(40.0, -40.0 * age), GOLD.with_alpha(left));
                }
                Effect::Taken(at) => canvas.ring(at, 20.0 + 30.0 * age, 3.0, 1.0, MINT.with_alpha(left)),
            }
        }
    }
}
