//! The server's systems.

use bevy::prelude::*;
use replicate_runtime::transport::Transport;
use replicate_runtime::{ClassError, Server, ServerConfig, ServerEvent, SpawnParams};

use crate::actors::{Drone, Pilot, classes};
use crate::plugin::{Net, server_plugin};

/// In centimetres a second.
const SPEED: f32 = 500.0;

/// An app that serves the clients that `transport` brings.
pub fn app(transport: impl Transport) -> Result<App, ClassError> {
    let mut app = App::new();
    app.insert_resource(Net(Server::new(classes(), ServerConfig::default(), transport)?))
        .insert_resource(Time::<Fixed>::from_hz(30.0))
        .add_plugins(server_plugin)
        .add_systems(FixedUpdate, (welcome, fly));
    Ok(app)
}

fn welcome(mut server: ResMut<Net<Server>>) {
    for event in server.take_events() {
        if let ServerEvent::Joined { connection, .. } = event {
            server.world_mut().spawn(Pilot, SpawnParams::player(connection));
        }
    }
}

fn fly(mut server: ResMut<Net<Server>>, time: Res<Time>) -> Result {
    let (world, dt) = (server.world_mut(), time.delta_secs());
    for handle in world.actors::<Drone>() {
        let fuel = world.update(handle, |drone, cx| {
            cx.set_velocity(cx.rotation().forward() * SPEED);
            cx.set_location(cx.location() + cx.velocity() * dt);
            drone.fuel -= dt;
            drone.fuel
        })?;
        if fuel <= 0.0 {
            world.destroy(handle)?;
        }
    }
    Ok(())
}
