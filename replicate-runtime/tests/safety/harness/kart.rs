//! The game's predicted, smoothed and rewound class.

use replicate_runtime::World;
use replicate_runtime::prelude::*;

use super::game::Pawn;
use super::tape::Tape;

#[derive(Default, NetValue)]
pub struct Pedals {
    push: Vector,
    grip: f32,
    fires: bool,
}

#[derive(Actor, Default)]
#[actor(kind = vehicle, predicted, smoothing = interpolate, lag_compensation = 0.5)]
pub struct Kart {
    #[replicated(interpolate, if = !net_owner)]
    fuel: f32,
    /// The seconds that its authority has stepped it for.
    driven: f64,
}

impl Predict for Kart {
    type Input = Pedals;
    type State = f32;

    fn step(&mut self, cx: &mut Context<Self>, pedals: &Pedals, dt: f32) {
        cx.set_velocity(pedals.push.normalize_or_zero() * 300.0);
        cx.set_location(cx.location() + cx.velocity() * dt);
        self.fuel -= dt;
        if cx.net_mode() != NetMode::Client {
            self.driven += f64::from(dt);
            assert!(
                pedals.grip.is_finite() && self.driven < cx.time() * 1.01 + 0.1,
                "{} s by {}",
                self.driven,
                cx.time()
            );
            if pedals.fires {
                cx.emit(cx.rewind(cx.view_time()).within::<Kart>(cx.location(), 100.0).count());
            }
        }
    }

    fn save(&self) -> f32 {
        self.fuel
    }

    fn restore(&mut self, fuel: f32) {
        self.fuel = fuel;
    }
}

pub fn spawn_kart(world: &mut World, driver: ActorRef<Pawn>) {
    world.spawn(Kart::default(), SpawnParams::default().owner(driver).autonomous());
}

/// Changes a kart behind its driver's back, which calls for a correction.
pub fn interfere(world: &mut World, carrier: ActorRef<Pawn>, tape: &mut Tape<'_>) {
    let kart = tape.pick(&world.actors::<Kart>().collect::<Vec<_>>()).unwrap_or_default();
    let act = |kart: &mut Kart, cx: &mut Context<Kart>| match tape.below(4) {
        0 => cx.teleport(Vector::new(tape.byte().into(), 0.0, 0.0)),
        1 => drop(cx.attach_to(carrier)),
        2 => drop(cx.detach()),
        _ => kart.fuel = tape.byte().into(),
    };
    world.update(kart, act).ok();
}

/// Drives a client's karts for a frame.
pub fn drive(world: &mut World, tape: &mut Tape<'_>) {
    let (choice, dt) = (tape.byte(), f32::from(tape.byte()) / 1000.0);
    for kart in world.actors::<Kart>() {
        let pedals = Pedals { push: Vector::new((choice % 4).into(), 1.0, 0.0), grip: 1.5, fires: choice > 200 };
        world.update(kart, |kart, cx| kart.drive(cx, pedals, dt).ok()).unwrap();
    }
}

/// Asks for all that a client would draw.
pub fn draw(world: &World) {
    for kart in world.actors::<Kart>() {
        let info = world.info(kart).unwrap();
        std::hint::black_box((info.drawn_location(), info.drawn_rotation(), world.drawn(kart, |kart| &kart.fuel).ok()));
    }
    for pawn in world.actors::<Pawn>() {
        std::hint::black_box(world.info(pawn).unwrap().drawn_location());
    }
}
