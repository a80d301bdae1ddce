//! Runs the server's app on one thread and the client's on another, over QUIC on loopback.

use std::thread;
use std::time::Duration;

use bevy::app::ScheduleRunnerPlugin;
use bevy::prelude::*;
use bevy_drones::client::{DRONES, Fuel};
use bevy_drones::plugin::Net;
use bevy_drones::{client, server};
use replicate_runtime::Client;
use replicate_runtime::quic::{QuicClient, QuicServer};

fn main() -> Result<AppExit> {
    let socket = QuicServer::bind("127.0.0.1:0")?;
    let mut app = client::app(QuicClient::start(socket.join_string())?)?;
    thread::spawn(|| server::app(socket).map(|mut app| app.add_plugins(headless()).run()));
    app.add_plugins(headless()).add_systems(Update, quit_if_cut_off).add_observer(take_off).add_observer(come_down);
    Ok(app.run())
}

fn headless() -> impl PluginGroup {
    MinimalPlugins.set(ScheduleRunnerPlugin::run_loop(Duration::from_secs(1) / 60))
}

fn take_off(added: On<Add, Fuel>) {
    println!("entity {} took off", added.entity);
}

fn come_down(
    gone: On<Despawn, Fuel>,
    places: Query<&Transform>,
    mut down: Local<i32>,
    mut commands: Commands,
) -> Result {
    println!("entity {} came down at {:.1}", gone.entity, places.get(gone.entity)?.translation);
    *down += 1;
    if *down == DRONES {
        commands.write_message(AppExit::Success);
    }
    Ok(())
}

fn quit_if_cut_off(client: Res<Net<Client>>, mut exit: MessageWriter<AppExit>) {
    if let Some(reason) = client.disconnect_reason() {
        eprintln!("{reason}");
        exit.write(AppExit::error());
    }
}
