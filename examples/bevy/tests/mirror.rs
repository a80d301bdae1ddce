//! Both apps on a bad simulated link, in virtual time.

use std::collections::BTreeMap;
use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_drones::actors::Drone;
use bevy_drones::client::{DRONES, Fuel};
use bevy_drones::plugin::{ActorEntities, Mirrors, Net};
use bevy_drones::{client, server};
use replicate_runtime::sim::{Link, Network};
use replicate_runtime::{ActorRef, AnyActor, Client, Server, Vector};

const FRAME: Duration = Duration::from_millis(10);

fn y_up(vector: Vector) -> Vec3 {
    Vec3::new(vector.x, vector.z, -vector.y)
}

fn assert_mirrors(app: &App, actors: &replicate_runtime::World) {
    let world = app.world();
    let count = world.try_query::<&Mirrors>().map_or(0, |mut query| query.iter(world).count());
    assert_eq!(count, actors.actors::<dyn AnyActor>().count());
    for actor in actors.actors::<dyn AnyActor>() {
        let (entity, info) = (world.entity(world.resource::<ActorEntities>()[&actor]), actors.info(actor).unwrap());
        let transform = entity.get::<Transform>().unwrap();
        assert_eq!(entity.get::<Mirrors>().unwrap().0, actor);
        assert_eq!(transform.translation, y_up(info.drawn_location() / 100.0));
        assert!((transform.rotation * Vec3::X).abs_diff_eq(y_up(info.drawn_rotation().forward()), 1e-4));
    }
}

#[test]
fn entities_follow_spawns_movement_fields_and_destruction_on_both_sides() {
    let (network, transport) = Network::new(7);
    let link = Link::perfect().loss(0.1).latency(Duration::from_millis(50)).jitter(Duration::from_millis(30));
    let mut apps = [server::app(transport).unwrap(), client::app(network.connect(link)).unwrap()];
    for app in &mut apps {
        app.add_plugins(MinimalPlugins).insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    }
    let [server, client] = &mut apps;
    let mut flown = BTreeMap::<ActorRef<Drone>, f32>::new();
    for _ in 0..600 {
        network.advance(FRAME);
        server.update();
        client.update();
        assert_mirrors(server, server.world().resource::<Net<Server>>().world());
        let copies = client.world().resource::<Net<Client>>().world();
        assert_mirrors(client, copies);
        for (handle, drone) in copies.iter::<Drone>() {
            let entity = client.world().entity(client.world().resource::<ActorEntities>()[&handle.upcast()]);
            assert_eq!(entity.get::<Fuel>().unwrap().0, drone.fuel);
            flown.insert(handle, entity.get::<Transform>().unwrap().translation.length());
        }
    }
    assert!(flown.len() == DRONES as usize && flown.values().all(|&metres| metres > 8.0), "{flown:?}");
    assert_eq!(client.world().resource::<ActorEntities>().len(), 1);
}
