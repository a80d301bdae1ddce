//! The client's systems.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::common_conditions::on_timer;
use replicate_runtime::transport::Transport;
use replicate_runtime::{ClassError, Client, ClientConfig, Rotator};

use crate::actors::{Drone, Pilot, classes};
use crate::plugin::{ActorUpdated, Net, client_plugin};

/// How many drones the client launches, each a quarter turn on from the last.
pub const DRONES: i32 = 4;

/// A drone's seconds of flight, as a gauge would show them.
#[derive(Component, Debug)]
pub struct Fuel(pub f32);

/// An app that joins the server at the other end of `transport`.
pub fn app(transport: impl Transport) -> Result<App, ClassError> {
    let mut app = App::new();
    app.insert_resource(Net(Client::new(classes(), ClientConfig::default(), transport)?))
        .add_plugins(client_plugin)
        .add_systems(Update, launch.run_if(on_timer(Duration::from_millis(300))))
        .add_observer(show_fuel);
    Ok(app)
}

fn launch(mut client: ResMut<Net<Client>>, mut launched: Local<i32>) {
    let (world, heading) = (client.world_mut(), Rotator::new(0, *launched * Rotator::TURN / 4, 0));
    let pilot = world.local_player::<Pilot>();
    if *launched < DRONES && world.update(pilot, |pilot, cx| pilot.server_launch(cx, heading)).is_ok() {
        *launched += 1;
    }
}

fn show_fuel(updated: On<ActorUpdated>, client: Res<Net<Client>>, mut commands: Commands) {
    if let Ok(drone) = client.world().get_as::<Drone>(updated.actor) {
        commands.entity(updated.entity).insert(Fuel(drone.fuel));
    }
}
