//! The macro language, over a bad network.
//!
//! These tests declare some sixty classes, and are a binary of their own so that the other tests stay quick to build.

mod calls;
mod conditions;
mod precision;
mod roles;
mod saved_handles;
mod separate_builds;
mod serde_layouts;
mod types;
mod wide_class;

use std::time::Duration;

use replicate_runtime::{
    Classes,
    prelude::*,
    sim::{Link, Sim},
};

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Controller {
    team: u8,
}

/// A server with two players.
struct Game {
    sim: Sim,
    ann: ConnectionId,
    bob: ConnectionId,
    anns_controller: ActorRef<Controller>,
    bobs_controller: ActorRef<Controller>,
}

fn bad_link() -> Link {
    Link::perfect().loss(0.15).duplicate(0.1).latency(Duration::from_millis(30)).jitter(Duration::from_millis(40))
}

impl Game {
    fn with<T: Actor>() -> Self {
        let mut sim = Sim::new(Classes::new().with::<Controller>().with::<T>(), 11);
        let [ann, bob] = [(); 2].map(|()| sim.join(bad_link()));
        let anns_controller = sim.server().spawn(Controller { team: 1 }, SpawnParams::player(ann));
        let bobs_controller = sim.server().spawn(Controller { team: 2 }, SpawnParams::player(bob));
        Self { sim, ann, bob, anns_controller, bobs_controller }
    }

    /// Spawns an actor that Ann owns and controls, and waits until both players have it.
    fn spawn_for_ann<T: Actor>(&mut self, actor: T) -> ActorRef<T> {
        let actor = self.sim.server().spawn(actor, SpawnParams::default().owner(self.anns_controller).autonomous());
        self.settle();
        actor
    }

    /// Changes an actor on the server, and waits for that to arrive.
    fn write<T: Actor>(&mut self, actor: ActorRef<T>, change: impl FnOnce(&mut T, &mut Context<T>)) {
        self.sim.server().update(actor, change).unwrap();
        self.settle();
    }

    /// Reads Ann's copy and Bob's.
    fn seen<T: Actor, R>(&mut self, actor: ActorRef<T>, read: impl Fn(&T) -> R) -> [R; 2] {
        [self.ann, self.bob].map(|client| read(self.sim.client(client).get(actor).unwrap()))
    }

    fn settle(&mut self) {
        self.sim.run(Duration::from_secs(2));
    }
}
