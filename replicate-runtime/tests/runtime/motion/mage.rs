//! A predicted pawn in a game of metres, whose state is replicated too and whose step can teleport it.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, World};

use super::game::{Controller, EAST, ticks};

pub const PACE: f32 = 1.4;
pub const UP: Vector = Vector::new(0.0, 0.0, 1.0);

#[derive(NetValue, Clone, Copy, Debug, Default)]
pub struct Gesture {
    pub walk: Vector,
    pub yaw: f32,
    pub casts: bool,
    pub tires: bool,
}

impl Gesture {
    pub fn walking() -> Self {
        Self { walk: EAST, ..Self::default() }
    }

    /// A stick and a mouse that move in every frame.
    pub fn restless(time: f64) -> Self {
        let (sin, cos) = (time as f32 * 1.3).sin_cos();
        Self { walk: Vector::new(cos, sin, 0.0), yaw: sin * 3.0, ..Self::default() }
    }
}

#[derive(NetValue, Clone, Copy)]
pub struct Spent {
    casts: u32,
    #[net(precision = 0.5)]
    fatigue: f32,
    drift: Vector,
}

/// The old and new value that a notify saw.
#[derive(Debug, PartialEq)]
pub struct Notified(pub &'static str, pub u32, pub u32);

#[derive(Actor, Default)]
#[actor(kind = pawn, predicted, smoothing = interpolate)]
pub struct Mage {
    #[replicated(notify = on_casts)]
    pub casts: u32,
    #[replicated(interpolate)]
    pub fatigue: f32,
    #[replicated(notify = on_score)]
    pub score: u32,
    pub drift: Vector,
    /// How far up a cast teleports it on this machine.
    pub blink: f32,
    /// How many casts it takes before they do.
    pub practice: u32,
}

#[actor]
impl Mage {
    fn on_casts(&mut self, cx: &mut Context<Self>, old: u32) {
        cx.emit(Notified("casts", old, self.casts));
    }

    fn on_score(&mut self, cx: &mut Context<Self>, old: u32) {
        cx.emit(Notified("score", old, self.score));
    }
}

impl Predict for Mage {
    type Input = Gesture;
    type State = Spent;

    fn step(&mut self, cx: &mut Context<Self>, gesture: &Gesture, dt: f32) {
        cx.set_velocity(gesture.walk * PACE);
        cx.set_location(cx.location() + cx.velocity() * dt);
        cx.set_rotation(Rotator::new(0, (gesture.yaw * 10_000.0) as i32, 0));
        if gesture.tires {
            self.fatigue += dt;
            self.drift += UP * dt * 0.1;
        }
        if gesture.casts {
            self.casts += 1;
            if self.blink != 0.0 && self.casts > self.practice {
                cx.teleport(cx.location() + UP * self.blink);
            }
        }
    }

    fn save(&self) -> Spent {
        Spent { casts: self.casts, fatigue: self.fatigue, drift: self.drift }
    }

    fn restore(&mut self, spent: Spent) {
        (self.casts, self.fatigue, self.drift) = (spent.casts, spent.fatigue, spent.drift);
    }
}

pub fn classes() -> Classes {
    Classes::new().with::<Controller>().with::<Mage>()
}

pub fn drive(world: &mut World, mage: ActorRef<Mage>, gesture: Gesture, dt: f32) {
    world.update(mage, |mage, cx| mage.drive(cx, gesture, dt)).unwrap().unwrap();
}

/// Two players, of whom the first owns the mage.
pub struct Duel {
    pub sim: Sim,
    pub owner: ConnectionId,
    pub other: ConnectionId,
    pub controllers: [ActorRef<Controller>; 2],
    pub mage: ActorRef<Mage>,
}

impl Duel {
    pub fn new(link: Link, frame_rate: u32, seed: u64) -> Self {
        let mut sim = Sim::new(classes(), seed);
        let [owner, other] = [(); 2].map(|()| sim.join(link));
        let controllers = [owner, other].map(|id| {
            sim.set_frame_rate(id, frame_rate);
            sim.server().spawn(Controller, SpawnParams::player(id))
        });
        let mage = sim.server().spawn(Mage::default(), SpawnParams::default().owner(controllers[0]).autonomous());
        while [owner, other].iter().any(|&id| !sim.client(id).contains(mage)) {
            sim.step();
        }
        let mut duel = Self { sim, owner, other, controllers, mage };
        duel.play(1.5, |_| Some(Gesture::default()), |_, _| {});
        duel
    }

    /// Has the owner drive by the number of its frame, and shows `see` each frame with whether it is the owner's.
    pub fn play(
        &mut self,
        seconds: f32,
        mut gesture: impl FnMut(u32) -> Option<Gesture>,
        mut see: impl FnMut(bool, &World),
    ) {
        let mut frames = 0..;
        for _ in 0..ticks(seconds) {
            self.sim.step_with(|id, world, dt| {
                if id == self.owner
                    && let Some(gesture) = gesture(frames.next().unwrap())
                {
                    drive(world, self.mage, gesture, dt);
                }
                see(id == self.owner, world);
            });
        }
    }

    pub fn rest(&mut self) {
        self.play(2.0, |_| Some(Gesture::default()), |_, _| {});
    }

    pub fn on_server(&mut self, change: impl FnOnce(&mut Mage, &mut Context<Mage>)) {
        self.sim.server().update(self.mage, change).unwrap();
    }

    /// A value as the server, the owner and the other player have it.
    pub fn everywhere<T>(&mut self, read: impl Fn(&Mage) -> T) -> [T; 3] {
        [None, Some(self.owner), Some(self.other)].map(|id| match id {
            None => read(self.sim.server().get(self.mage).unwrap()),
            Some(id) => read(self.sim.client(id).get(self.mage).unwrap()),
        })
    }

    pub fn corrections(&mut self) -> u64 {
        self.sim.client(self.owner).info(self.mage).unwrap().corrections()
    }
}
