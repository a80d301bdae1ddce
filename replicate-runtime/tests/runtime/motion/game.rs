//! A runner that a player steers, and the links to steer it over.

use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, World};

pub const SPEED: f32 = 300.0;
pub const TICK: f32 = 1.0 / 30.0;
pub const EAST: Vector = Vector::new(1.0, 0.0, 0.0);
pub const FRAME_RATES: [u32; 4] = [20, 45, 60, 144];

#[derive(NetValue, Clone, Copy, Debug, Default)]
pub struct Keys {
    #[net(precision = 0.01, range = -1..=1)]
    pub walk: Vector,
    pub sprints: bool,
    /// Names the input, for the log of steps.
    pub serial: u32,
    pub shoots_at: Option<Vector>,
    pub throttle: f32,
}

impl Keys {
    pub fn walking(walk: Vector) -> Self {
        Self { walk, ..Self::default() }
    }

    /// Turns all the time, and sprints and stops now and then.
    pub fn wandering(time: f64) -> Self {
        let (sin, cos) = (time as f32 * 1.3).sin_cos();
        let walk = if time % 5.0 < 4.0 { Vector::new(cos, sin, 0.0) } else { Vector::ZERO };
        Self { walk, sprints: time % 3.0 < 1.0, ..Self::default() }
    }
}

#[derive(NetValue, Clone, Copy, Debug, Default, PartialEq)]
pub struct Breath {
    #[net(precision = 0.0001)]
    pub spent: f32,
}

/// How far from its target's centre a shot went, with lag compensation and without.
pub struct Shot {
    pub miss: f32,
    pub miss_of_present: f32,
}

#[derive(Actor, Default)]
#[actor(kind = controller)]
pub struct Controller;

#[derive(Actor, Default)]
#[actor(kind = pawn, predicted, smoothing = interpolate, lag_compensation = 1.0)]
pub struct Runner {
    pub breath: Breath,
    pub target: ActorRef,
    /// The serial and duration of each step that was not a replay.
    pub steps: Vec<(u32, f32)>,
    pub replays: u32,
}

impl Predict for Runner {
    type Input = Keys;
    type State = Breath;

    fn step(&mut self, cx: &mut Context<Self>, keys: &Keys, dt: f32) {
        let sprints = keys.sprints && self.breath.spent < 0.7;
        self.breath.spent = (self.breath.spent + if keys.sprints { dt } else { -dt }).max(0.0);
        let velocity = keys.walk * SPEED * if sprints { 1.5 } else { 1.0 };
        cx.set_velocity(velocity);
        cx.set_location(cx.location() + velocity * dt);
        if velocity != Vector::ZERO {
            cx.set_rotation(Rotator::facing(velocity));
        }
        if cx.is_replaying() {
            self.replays += 1;
            return;
        }
        self.steps.push((keys.serial, dt));
        if let Some(aim) = keys.shoots_at.filter(|_| cx.has_authority()) {
            self.server_shoot(cx, aim, cx.view_time());
        }
    }

    fn save(&self) -> Breath {
        self.breath
    }

    fn restore(&mut self, breath: Breath) {
        self.breath = breath;
    }
}

#[actor]
impl Runner {
    #[rpc(server, reliable)]
    pub fn server_shoot(&mut self, cx: &mut Context<Self>, aim: Vector, view: ViewTime) {
        let miss = cx.rewind(view).location(self.target).unwrap().distance(aim);
        assert!(cx.rewind(view).within::<dyn replicate_runtime::AnyActor>(aim, miss + 0.1).any(|at| at == self.target));
        cx.emit(Shot { miss, miss_of_present: cx.info(self.target).unwrap().location().distance(aim) });
    }
}

#[derive(Actor, Default)]
pub struct Rider {
    #[actor(base)]
    pub runner: Runner,
}

#[derive(Actor, Default)]
pub struct Plain;

#[derive(Actor, Default)]
#[actor(smoothing = extrapolate, lag_compensation = 0.3)]
pub struct Ball;

#[derive(Actor, Default)]
#[actor(smoothing = interpolate, net_update_frequency = 10.0, lag_compensation = 1.0)]
pub struct Barge;

#[derive(Actor, Default)]
#[actor(net_temporary)]
pub struct Spark;

#[derive(Actor, Default)]
pub struct Door {
    #[replicated]
    pub width: f32,
    #[replicated(interpolate)]
    pub angle: f32,
}

#[derive(Actor, Default)]
pub struct Gate {
    #[replicated(interpolate)]
    pub glow: [f32; 2],
    #[actor(base)]
    pub door: Door,
}

pub fn classes() -> Classes {
    let classes = Classes::new().with::<Controller>().with::<Rider>().with::<Plain>().with::<Ball>();
    classes.with::<Barge>().with::<Spark>().with::<Gate>()
}

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// A round trip of 200 ms.
pub fn slow() -> Link {
    Link::perfect().latency(millis(100))
}

pub fn lossy() -> Link {
    slow().loss(0.05)
}

pub fn jittery() -> Link {
    lossy().latency(millis(75)).jitter(millis(50)).duplicate(0.05)
}

pub fn links() -> [(&'static str, Link); 2] {
    [("lossy", lossy()), ("jittery", jittery())]
}

#[derive(Clone, Copy)]
pub struct Player {
    pub id: ConnectionId,
    pub controller: ActorRef<Controller>,
    pub runner: ActorRef<Runner>,
}

/// Joins, and stands still until the runner has arrived and the clock has settled.
pub fn join(sim: &mut Sim, link: Link, frame_rate: u32) -> Player {
    let id = sim.join(link);
    sim.set_frame_rate(id, frame_rate);
    let controller = sim.server().spawn(Controller, SpawnParams::player(id));
    let runner = sim.server().spawn(Runner::default(), SpawnParams::default().owner(controller).autonomous());
    let player = Player { id, controller, runner };
    for _ in 0..60 {
        sim.step_with(|at, world, dt| {
            if at == id && world.contains(runner) {
                drive(world, runner, Keys::default(), dt);
            }
        });
    }
    player
}

pub fn drive(world: &mut World, runner: ActorRef<Runner>, keys: Keys, dt: f32) {
    world.update(runner, |runner, cx| runner.drive(cx, keys, dt)).unwrap().unwrap();
}

/// Steers by the client's time for so many seconds.
pub fn play(sim: &mut Sim, player: Player, seconds: f32, mut keys: impl FnMut(f64) -> Keys) {
    for _ in 0..ticks(seconds) {
        sim.step_with(|id, world, dt| {
            if id == player.id {
                drive(world, player.runner, keys(world.time()), dt);
            }
        });
    }
}

pub fn ticks(seconds: f32) -> u32 {
    (seconds / TICK).round() as u32
}

pub fn location(world: &World, actor: ActorRef<impl ?Sized>) -> Vector {
    world.info(actor).unwrap().location()
}

pub fn drawn(world: &World, actor: ActorRef<impl ?Sized>) -> Vector {
    world.info(actor).unwrap().drawn_location()
}

/// Moves an actor on the server for one tick.
pub fn glide<T: 'static>(sim: &mut Sim, actor: ActorRef<T>, velocity: Vector) {
    let change = |_: &mut T, cx: &mut Context<T>| {
        cx.set_velocity(velocity);
        cx.set_location(cx.location() + velocity * TICK);
    };
    sim.server().update(actor, change).unwrap();
}

/// The speeds at which something is drawn, frame by frame.
#[derive(Default)]
pub struct Speeds {
    last: Option<Vector>,
    pub all: Vec<f32>,
}

impl Speeds {
    pub fn see(&mut self, drawn: Vector, dt: f32) {
        self.all.extend(self.last.replace(drawn).map(|last| last.distance(drawn) / dt));
    }

    pub fn greatest(&self) -> f32 {
        self.all.iter().copied().fold(0.0, f32::max)
    }

    /// The share of frames that are more than a quarter off `speed`.
    pub fn uneven(&self, speed: f32) -> f32 {
        self.all.iter().filter(|&&seen| (seen - speed).abs() > speed / 4.0).count() as f32 / self.all.len() as f32
    }
}
