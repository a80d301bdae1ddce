//! The workloads through the Bevy plugin, with a `Transform` and a mirrored health for every actor on every machine.

mod overhead;

use bench_replicate::actors::{Cast, Pawn, Tree, classes, held_in, shots_heard_in};
use bench_replicate::in_memory::{client_end, server_end};
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use harness::game::{Game, State, Workload};
use harness::meters::counting;
use harness::{Library, TICK};
use replicate_bevy::prelude::*;

#[derive(Component, PartialEq)]
struct Health(i32);

/// Each update is one fixed step.
fn app(classes: Classes) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, ReplicatePlugin::new(classes)))
        .insert_resource(TimeUpdateStrategy::ManualDuration(TICK))
        .insert_resource(Time::<Fixed>::from_duration(TICK));
    app.finish();
    app.cleanup();
    app
}

fn net(app: &mut App) -> Mut<'_, Net> {
    app.world_mut().resource_mut()
}

struct Apps {
    server: App,
    cast: Cast,
    clients: Vec<App>,
}

impl Library for Apps {
    fn new(workload: &Workload) -> Self {
        let mirrored = || {
            let mut app = app(classes());
            app.mirror(|pawn: &Pawn| Health(pawn.health)).mirror(|tree: &Tree| Health(tree.health));
            app
        };
        let (mut server, (config, end)) = (counting(true, mirrored), server_end(workload));
        counting(true, || net(&mut server).serve(config, end).unwrap());
        let client = |(config, end)| {
            let mut app = mirrored();
            net(&mut app).join(config, end).unwrap();
            app
        };
        Self { server, cast: Cast::default(), clients: (0..workload.clients).map(client_end).map(client).collect() }
    }

    fn is_connected(&mut self) -> bool {
        let mut events = self.server.world_mut().resource_mut::<Messages<NetMessage<ServerEvent>>>();
        self.cast.welcome(events.drain().map(|event| event.0)) == self.clients.len()
            && self.clients.iter_mut().all(|client| net(client).state() == NetState::Joined)
    }

    fn spawn(&mut self, game: &Game) {
        self.cast.spawn(&mut net(&mut self.server), game);
    }

    fn write(&mut self, game: &Game) {
        self.cast.write(&mut net(&mut self.server), game);
    }

    fn tick_server(&mut self, _: &Game) {
        self.server.update();
    }

    fn tick_client(&mut self, client: usize) {
        self.clients[client].update();
    }

    fn held_by(&mut self, client: usize) -> Vec<State> {
        let client = &mut self.clients[client];
        let held = held_in(&net(client));
        let mirrored: i64 =
            client.world_mut().query::<&Health>().iter(client.world()).map(|health| i64::from(health.0)).sum();
        if mirrored != held.iter().map(|state| i64::from(state.health)).sum() {
            harness::fail("a client's entities are not in step with its actors");
        }
        held
    }

    fn shots_heard(&self, client: usize) -> usize {
        shots_heard_in(self.clients[client].world().resource::<Net>())
    }
}

fn main() {
    match harness::workload().as_str() {
        "overhead" => overhead::measure(),
        _ => harness::measure::<Apps>(),
    }
}
