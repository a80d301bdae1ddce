//! The actors, the score, and a bot's driving.

use replicate_rapier::{Body, Physics};
use replicate_runtime::prelude::*;
use replicate_runtime::{Classes, Rollback, ServerConfig, ServerEvent, Steering, World};

use crate::rules::{BALL_RADIUS, CAR, CRATE, Controls, Football, GOAL_HALF_WIDTH, Kind, PITCH};

const KICK_OFF: Vector = Vector::new(0.0, 0.0, 4.0);

#[derive(Actor, Default)]
#[actor(always_relevant)]
pub struct Pitch {
    #[component]
    pub physics: Rollback<Physics<Football>>,
    #[replicated]
    pub goals: [u32; 2],
}

#[derive(Actor, Default)]
#[actor(kind = vehicle)]
pub struct Car {
    #[component]
    pub steering: Steering<Physics<Football>>,
    /// The first plays toward +X.
    #[replicated]
    pub team: usize,
}

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Player;

#[derive(Actor, Default)]
pub struct Ball;

#[derive(Actor, Default)]
pub struct Crate;

#[actor]
impl Pitch {
    #[event(authority)]
    fn tick(&mut self, cx: &mut Context<Self>, _: f32) {
        let ball = cx.first::<Ball>();
        let is_in = |at: &Vector| at.x.abs() > PITCH.x - BALL_RADIUS - 0.3 && at.y.abs() < GOAL_HALF_WIDTH;
        if let Some(at) = self.physics.body(ball).map(Body::location).filter(is_in) {
            self.goals[usize::from(at.x < 0.0)] += 1;
            self.physics.insert(ball, Body::new(Kind::Ball, KICK_OFF));
        }
    }
}

pub fn classes() -> Classes {
    Classes::new().with::<Pitch>().with::<Player>().with::<Car>().with::<Ball>().with::<Crate>()
}

/// Lays out the ball, and the crates in stacks of three along both sides.
pub fn lay_out(world: &mut World, crates: usize) {
    let mut pitch = Pitch::default();
    pitch.physics.insert(world.spawn(Ball, SpawnParams::default()), Body::new(Kind::Ball, KICK_OFF));
    for number in 0..crates {
        let (stack, level) = (number / 3, number % 3);
        let side = if stack % 2 == 0 { 11.0 } else { -11.0 };
        let at = Vector::new(
            (stack / 2 % 11) as f32 * 5.0 - 25.0,
            side + (stack / 22) as f32 * 2.0,
            CRATE.z * (1 + 2 * level) as f32,
        );
        pitch.physics.insert(world.spawn(Crate, SpawnParams::default()), Body::new(Kind::Crate, at));
    }
    world.spawn(pitch, SpawnParams::default());
}

/// A server that gives a car to everyone who joins.
pub fn server_config() -> ServerConfig {
    ServerConfig::default().on_event(|world, event| {
        if let ServerEvent::Joined { connection, .. } = event {
            let (number, player) =
                (world.actors::<Car>().count(), world.spawn(Player, SpawnParams::player(connection)));
            let (team, lane) = (number % 2, (number / 2 % 4) as f32 * 4.0 - 6.0);
            let car = world.spawn(Car { team, ..Car::default() }, SpawnParams::default().owner(player));
            let back = 20.0 + (number / 8) as f32 * 4.0;
            let body = Body::new(Kind::Car, Vector::new([-back, back][team], lane, CAR.z));
            let facing = Rotator::new(0, team as i32 * Rotator::TURN / 2, 0);
            _ = world.update(world.first::<Pitch>(), |pitch, _| pitch.physics.insert(car, body.turned(facing)));
        }
    })
}

/// The car of the player at this machine.
pub fn own_car(world: &World) -> Option<ActorRef<Car>> {
    world.actors().find(|&car| world.info(car).is_ok_and(|info| info.is_locally_owned()))
}

pub fn drive(world: &mut World, controls: Controls) {
    if let Some(car) = own_car(world) {
        _ = world.update(car, |car, _| car.steering.hold(controls));
    }
}

/// Heads for the side of the ball from which to push it at the goal.
pub fn bot(world: &World) -> Option<Controls> {
    let car = own_car(world)?;
    let (own, ball) = (world.info(car).ok()?, world.info(world.first::<Ball>()).ok()?.location());
    let goal = Vector::new([PITCH.x, -PITCH.x][world.get(car).ok()?.team], 0.0, 0.0);
    let behind = ball + (ball - goal).normalize_or_zero() * (own.location().distance(ball) * 0.4).min(6.0);
    let way = own.rotation().unrotate(behind - own.location()).normalize_or_zero();
    let is_backing = own.velocity().length() < 2.0 && (world.time() + own.local_index() as f64) % 3.0 < 0.7;
    let steer = if way.y.abs() < 0.15 && way.x > 0.0 { 0 } else { way.y.signum() as i8 };
    Some(Controls { throttle: if is_backing { -1 } else { 1 }, steer, jump: false })
}
