//! A small game with a secret, a distant actor, a room, and a player's text.

use std::path::{Path, PathBuf};
use std::time::Duration;

use browser_tests::{Pawn, Player};
use replicate_runtime::demo::Recording;
use replicate_runtime::inspector::Inspector;
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, Room, Server, ServerConfig, ServerEvent};

pub const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[derive(ActorComponent, Default)]
pub struct Lock {
    #[replicated(if = net_owner)]
    pub code: u64,
}

#[derive(Actor, Default)]
#[actor(cull_distance = 100.0)]
pub struct Chest {
    #[replicated]
    pub label: String,
    #[replicated]
    pub age: u32,
    #[component]
    pub lock: Lock,
}

#[actor]
impl Chest {
    #[event(authority)]
    fn tick(&mut self, cx: &mut Context<Self>, _: f32) {
        self.age += 1;
        if self.age.is_multiple_of(30) {
            self.creak(cx, self.age);
        }
    }

    #[rpc(multicast, reliable)]
    fn creak(&mut self, _: &mut Context<Self>, _age: u32) {}
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
pub struct Pebble;

fn classes() -> Classes {
    Classes::new().with::<Chest>().with::<Pebble>().with::<Player>().with::<Pawn>()
}

/// Three chests: one near, one far, and one in another room.
fn furnish(world: &mut replicate_runtime::World) -> [ActorRef<Chest>; 3] {
    let chest = |label: &str| Chest { label: label.into(), age: 0, lock: Lock { code: u64::MAX } };
    let at = |x| SpawnParams::at(Vector::new(x, x / 2.0, 0.0));
    [
        world.spawn(chest(MARKUP), at(10.0)),
        world.spawn(chest("far"), at(900.0)),
        world.spawn(chest("cellar"), at(20.0).room(Room(7))),
    ]
}

/// A running server, with two clients.
pub struct Game {
    pub sim: Sim,
    pub chests: [ActorRef<Chest>; 3],
    pub clients: [ConnectionId; 2],
}

impl Game {
    /// Also gives the link.
    pub fn inspected() -> (Self, String) {
        let inspector = Inspector::bind(0).unwrap();
        let link = inspector.link();
        (Self::start(ServerConfig::default().inspector(inspector)), link)
    }

    pub fn start(config: ServerConfig) -> Self {
        let config = config.on_event(|world, event| {
            if let ServerEvent::Joined { connection, .. } = event {
                let player = world.spawn(Player::default(), SpawnParams::player(connection));
                let pawn = world.spawn(Pawn, SpawnParams::default().owner(player).autonomous());
                world.update(player, |player, _| player.pawn = pawn).unwrap();
            }
        });
        let mut sim = Sim::builder(classes()).server(config).build().unwrap();
        sim.server_endpoint().measure_traffic(true);
        let chests = furnish(sim.server());
        let link = |millis| Link::perfect().latency(Duration::from_millis(millis));
        let clients = [sim.join(link(100)), sim.join(link(10).loss(0.1))];
        sim.run(Duration::from_secs(1));
        Self { sim, chests, clients }
    }

    /// Runs until the server has been up for this long.
    pub fn run_to(&mut self, seconds: u32) {
        while self.sim.server().time() < f64::from(seconds) - 0.001 {
            self.sim.step();
        }
    }
}

/// A demo of 20 s at ten ticks a second, in which so many pebbles appear half way through.
pub fn record(name: &str, pebbles: u32) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("inspector-{}-{name}", std::process::id()));
    let mut server = Server::standalone(classes(), ServerConfig::default()).unwrap();
    furnish(server.world_mut());
    server.start_recording(Recording::overwrite(&path).unwrap());
    for tick in 0..=200 {
        for place in (0..pebbles).filter(|_| tick == 100) {
            let at = Vector::new((place % 250) as f32, (place / 250) as f32, 0.0);
            server.world_mut().spawn(Pebble, SpawnParams::at(at));
        }
        server.tick(Duration::from_millis(100));
    }
    server.stop_recording().unwrap().wait().unwrap();
    path
}
