//! The arena's rules, on the simulated network. This is how a game built on the library can test itself.

mod chat;
mod combat;
mod feel;
mod secrets;
mod tank;

use std::time::Duration;

use arena_game::{Controls, Notice, Pawn, Player, PlayerInfo};
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{ActorRef, ConnectionId, Vector};

/// Ann and Cat are red, and Bob is blue. Each has a round trip of 200 ms, and loses one packet in twenty. Ann
/// has 60 frames a second.
struct Arena {
    sim: Sim,
    ann: ConnectionId,
    bob: ConnectionId,
    cat: ConnectionId,
}

impl Arena {
    fn new() -> Self {
        let mut sim =
            Sim::builder(arena_game::classes()).server(arena_game::server_config(None)).seed(3).build().unwrap();
        let link = Link::perfect().latency(Duration::from_millis(100)).loss(0.05);
        let [ann, bob, cat] =
            ["Ann", "Bob", "Cat"].map(|name| sim.join_with(link, arena_game::client_config(name)).unwrap());
        sim.set_frame_rate(ann, 60);
        let mut arena = Self { sim, ann, bob, cat };
        arena.wait(1.0);
        arena
    }

    /// Plays for a while, in which only these players touch their controls.
    fn play(&mut self, seconds: f32, active: &[(ConnectionId, Controls)]) {
        for _ in 0..(seconds * 30.0).round() as u32 {
            self.sim.step_with(|id, world, dt| {
                let controls = active.iter().find(|(active, _)| *active == id).map(|&(_, controls)| controls);
                Player::control(world, controls.unwrap_or_default(), dt);
            });
        }
    }

    fn wait(&mut self, seconds: f32) {
        self.play(seconds, &[]);
    }

    fn player(&mut self, id: ConnectionId) -> &Player {
        let world = self.sim.server();
        world.get_as(world.controllers(id).next().unwrap()).unwrap()
    }

    fn pawn(&mut self, id: ConnectionId) -> ActorRef<Pawn> {
        self.player(id).pawn
    }

    /// A player's row of the scoreboard, as a client has it.
    fn row(&mut self, of: ConnectionId, on: ConnectionId) -> &PlayerInfo {
        let info = self.player(of).info;
        self.sim.client(on).get(info).unwrap()
    }

    /// Moves pawns on the server, and waits until the clients have heard.
    fn place(&mut self, places: &[(ConnectionId, Vector)]) {
        for &(id, place) in places {
            let pawn = self.pawn(id);
            self.sim.server().update(pawn, |_, cx| cx.teleport(place)).unwrap();
        }
        self.wait(1.5);
    }

    fn exec(&mut self, id: ConnectionId, line: &str) -> Option<String> {
        let world = self.sim.client(id);
        world.exec(Player::local(world).unwrap().0, line).unwrap()
    }

    fn feed(&mut self, id: ConnectionId) -> Vec<String> {
        self.sim.client(id).take_emitted::<Notice>().iter().map(Notice::to_string).collect()
    }
}
