//! Pawns, of which some walk and turn in every tick and a few lose health.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::{Classes, World};

pub const RATE: u32 = 30;
pub const DT: Duration = Duration::from_micros(33_334);

#[derive(Actor, Default)]
#[actor(kind = pawn, location_precision = 1.0, rotation_precision = 256)]
pub struct Pawn {
    #[replicated]
    health: i32,
}

pub fn classes() -> Classes {
    Classes::new().with::<Pawn>()
}

pub struct Game {
    pawns: Vec<ActorRef<Pawn>>,
    moving: usize,
    seed: u64,
}

impl Game {
    pub fn new(world: &mut World, pawns: usize, moving: usize) -> Self {
        let mut game = Self { pawns: Vec::new(), moving, seed: 1 };
        for _ in 0..pawns {
            let place = Vector::new(game.below(100_000) as f32, game.below(100_000) as f32, 0.0);
            game.pawns.push(world.spawn(Pawn { health: 100 }, SpawnParams::at(place)));
        }
        game
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) as usize % end
    }

    pub fn play(&mut self, world: &mut World) {
        for index in 0..self.moving {
            let (turn, is_hit) = (self.below(2049) as i32 - 1024, self.below(20) == 0);
            let walk = |pawn: &mut Pawn, cx: &mut Context<Pawn>| {
                let yaw = (cx.rotation().yaw + turn) & 0xffff;
                let (sine, cosine) = (yaw as f32 / 65_536.0 * std::f32::consts::TAU).sin_cos();
                cx.set_rotation(Rotator::new(0, yaw, 0));
                cx.set_velocity(Vector::new(cosine, sine, 0.0) * 400.0);
                cx.set_location(cx.location() + cx.velocity() * DT.as_secs_f32());
                pawn.health = (pawn.health + 100 - i32::from(is_hit)) % 100;
            };
            world.update(self.pawns[index], walk).expect("no pawn is destroyed");
        }
    }

    /// Stands for every pawn's quantised state in a world.
    pub fn digest(&self, world: &World) -> u64 {
        let mut hasher = DefaultHasher::new();
        for &pawn in &self.pawns {
            let state = world.get(pawn).ok().zip(world.info(pawn).ok()).map(|(pawn, info)| {
                let (location, velocity) = (info.location(), info.velocity());
                let lanes = [location.x, location.y, velocity.x, velocity.y].map(|lane| lane.round() as i32);
                (pawn.health, lanes, ((info.rotation().yaw + 128) >> 8) as u8)
            });
            state.hash(&mut hasher);
        }
        hasher.finish()
    }
}
