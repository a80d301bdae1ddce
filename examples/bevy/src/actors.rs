//! What both sides share. None of it knows of Bevy.

use replicate_runtime::Classes;
use replicate_runtime::prelude::*;

#[derive(Actor, Default)]
#[actor(kind = controller)]
pub struct Pilot;

#[actor]
impl Pilot {
    #[rpc(server, reliable, rate = 5)]
    pub fn server_launch(&mut self, cx: &mut Context<Self>, heading: Rotator) {
        cx.spawn(Drone { fuel: 2.0 }, SpawnParams::default().rotation(heading).owner(cx.this()));
    }
}

#[derive(Actor, Default)]
#[actor(smoothing = interpolate)]
pub struct Drone {
    /// In seconds of flight.
    #[replicated(precision = 0.1)]
    pub fuel: f32,
}

pub fn classes() -> Classes {
    Classes::new().with::<Pilot>().with::<Drone>()
}
