//! A computer player. It is an ordinary client, and knows only what the server has sent it.

use std::f32::consts::TAU;

use replicate_runtime::{Vector, World};

use crate::level::{self, point};
use crate::{Build, Controls, Pawn, Pickup, Player, Tank, Weapon, all};

/// Roams, shoots at the nearest enemy in sight, and takes the tank when it can.
#[derive(Debug)]
pub struct Bot {
    random: fastrand::Rng,
    goal: Vector,
    seconds_to_new_goal: f32,
    /// How far its aim is off.
    error: Vector,
}

impl Bot {
    /// A bot whose choices follow from this seed.
    pub fn new(seed: u64) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        Self { random, goal: Vector::ZERO, seconds_to_new_goal: 0.0, error: Vector::ZERO }
    }

    /// What it does in a frame of `dt` seconds.
    pub fn think(&mut self, world: &World, dt: f32) -> Controls {
        let pawn = Player::local(world).map(|(_, player)| player.pawn).unwrap_or_default();
        let (Ok(me), Ok(here)) = (world.get(pawn), world.info(pawn).map(|info| info.location())) else {
            self.seconds_to_new_goal = 0.0;
            return Controls::default();
        };
        self.seconds_to_new_goal -= dt;
        if self.seconds_to_new_goal <= 0.0 || here.is_within(30.0, self.goal) {
            self.choose_goal(world, me, here);
        }

        let walk = (self.goal - here).normalize_or_zero();
        let is_enemy = |other: &Pawn| other.is_in_play() && other.team(world) != me.team(world);
        let enemy = all::<Pawn>(world)
            .filter_map(|(handle, other)| Some(world.info(handle).ok().filter(|_| is_enemy(other))?.drawn_location()))
            .filter(|&there| here.is_within(650.0, there) && level::trace(world, here, there).is_none())
            .min_by(|a, b| here.distance(*a).total_cmp(&here.distance(*b)));
        let weapon = |there: Vector| {
            let wants_rocket = here.distance(there) > 200.0 && (me.ammo.bullets == 0 || self.random.u8(..12) == 0);
            if wants_rocket && me.ammo.rockets > 0 { Weapon::Launcher } else { Weapon::Rifle }
        };
        let fire = enemy.map(weapon);
        let mut tanks = world.within::<Tank>(here, Tank::REACH * 0.7);
        let is_by_empty_tank = tanks.any(|tank| world.get(tank).is_ok_and(|tank| tank.pawn.player.is_none()));
        Controls {
            walk,
            target: enemy.map_or(self.goal, |there| there + self.error),
            fire,
            // Rarely, or a second request would follow the first and take it out again.
            use_tank: me.build == Build::Soldier && is_by_empty_tank && self.random.f32() < dt * 3.0,
        }
    }

    /// Picks a place that it can walk straight to. Of a few, the one nearest to what it wants wins.
    fn choose_goal(&mut self, world: &World, me: &Pawn, here: Vector) {
        let pickups = all::<Pickup>(world).filter(|(_, pickup)| pickup.supply == crate::Supply::Ammo);
        let ammo = pickups.filter_map(|(pickup, _)| Some(world.info(pickup).ok()?.location()));
        let wanted = match ammo.min_by(|a, b| here.distance(*a).total_cmp(&here.distance(*b))) {
            Some(ammo) if me.ammo.bullets < 10 => ammo,
            _ => point(level::SIZE.x - here.x, level::CENTRE.y).lerp(level::CENTRE, 0.5),
        };
        let is_reachable = |&goal: &Vector| {
            let in_the_way = |wall: level::Block| wall.grown(me.build.radius() * 0.6).entry(here, goal).is_some();
            level::contains(goal) && !level::walls().any(in_the_way)
        };
        let around = std::iter::repeat_with(|| {
            let (sin, cos) = (self.random.f32() * TAU).sin_cos();
            here + point(cos, sin) * (120.0 + self.random.f32() * 330.0)
        });
        let goals = around.take(30).filter(is_reachable).take(4).chain([wanted].into_iter().filter(is_reachable));
        let goals = goals.filter(|goal| !here.is_within(40.0, *goal));
        self.goal = goals.min_by(|a, b| wanted.distance(*a).total_cmp(&wanted.distance(*b))).unwrap_or(here);
        self.seconds_to_new_goal = 0.6 + self.random.f32();
        self.error = point(self.random.f32() - 0.5, self.random.f32() - 0.5) * 70.0;
    }
}
