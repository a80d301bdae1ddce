//! The plugin, and the ticks that it runs.

use std::time::Duration;

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use replicate_runtime::demo::DemoError;
use replicate_runtime::{Classes, ClientEvent, Problem, ServerEvent};

use crate::axes::Axes;
use crate::messages::{NetMessage, PlayerJoined};
use crate::net::{Net, NetState};
use crate::schedule::{Batch, Follow, Following, NetSystems};
use crate::{driving, entities, markers, messages, placement};

/// Adds [`Net`], [`NetState`] and the [`NetSystems`]. It goes after `DefaultPlugins` or `MinimalPlugins`.
///
/// # Panics
/// If two classes have the same name, or one has a field or argument that cannot be sent.
#[derive(Debug)]
pub struct ReplicatePlugin {
    classes: Classes,
    axes: Axes,
}

impl ReplicatePlugin {
    /// For a game of these classes.
    pub fn new(classes: Classes) -> Self {
        Self { classes, axes: Axes::default() }
    }

    /// Says how actors' coordinates become Bevy's, if they are not the same.
    #[must_use]
    pub fn axes(self, axes: Axes) -> Self {
        Self { axes, ..self }
    }
}

impl Plugin for ReplicatePlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<StatesPlugin>() {
            app.add_plugins(StatesPlugin);
        }
        app.insert_resource(Net::new(self.classes.clone(), self.axes).unwrap_or_else(|error| panic!("{error}")))
            .init_resource::<Batch>()
            .init_state::<NetState>()
            .add_message::<PlayerJoined>()
            .add_message::<NetMessage<ServerEvent>>()
            .add_message::<NetMessage<ClientEvent>>()
            .add_message::<NetMessage<Problem>>()
            .add_message::<NetMessage<DemoError>>()
            .add_observer(entities::destroy_actor);

        let entities = (entities::collect, placement::place_new, placement::follow_actors, driving::draw_between_steps);
        app.add_systems(Follow, entities.chain_ignore_deferred().in_set(Following::Entities))
            .add_systems(
                Follow,
                (markers::mark_standings, markers::mark_classes).chain_ignore_deferred().in_set(Following::Markers),
            )
            .add_systems(Follow, (messages::follow_state, messages::write_events).chain().in_set(Following::Messages))
            .configure_sets(
                Follow,
                (Following::Entities, Following::Mirrors, Following::Markers, Following::Messages)
                    .chain_ignore_deferred(),
            )
            .edit_schedule(Follow, |schedule| _ = schedule.set_executor(SingleThreadedExecutor::new()));

        let is_server = |net: Res<Net>| net.server().is_some();
        app.add_systems(PreUpdate, begin_frame.in_set(NetSystems::Receive))
            .add_systems(FixedFirst, begin_server_tick.run_if(is_server).in_set(NetSystems::Receive))
            .add_systems(FixedLast, (placement::follow_transforms, end_server_tick).chain().in_set(NetSystems::Send))
            .add_systems(
                RunFixedMainLoop,
                driving::draw_between_steps.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop),
            )
            .add_systems(
                PostUpdate,
                (placement::follow_transforms, end_frame)
                    .chain()
                    .in_set(NetSystems::Send)
                    .before(TransformSystems::Propagate),
            );
    }
}

fn begin_frame(world: &mut World) {
    // Real time, because pausing or slowing the game's clock does not stop anyone else's.
    let (dt, is_paused) =
        (world.resource::<Time<Real>>().delta(), world.resource::<Time<Virtual>>().effective_speed() == 0.0);
    let mut net = world.resource_mut::<Net>();
    net.tick_parting(dt);
    if let Some(client) = net.client_mut() {
        client.begin_tick(dt);
    } else if let Some(server) = net.server_mut().filter(|_| is_paused) {
        // No fixed step runs, and its clients must not time out.
        server.tick(Duration::ZERO);
    } else if let Some(Err(error)) = net.playback_mut().map(|playback| playback.tick(dt)) {
        net.leave();
        world.write_message(NetMessage(error));
    }
    follow(world);
}

fn begin_server_tick(world: &mut World) {
    let dt = world.resource::<Time<Fixed>>().delta();
    world.resource_mut::<Net>().server_mut().into_iter().for_each(|server| server.begin_tick(dt));
    follow(world);
}

fn end_server_tick(world: &mut World) {
    if world.resource_mut::<Net>().server_mut().map(|server| server.end_tick()).is_some() {
        follow(world);
    }
}

fn end_frame(world: &mut World) {
    world.resource_mut::<Net>().client_mut().into_iter().for_each(|client| client.end_tick());
    follow(world);
}

fn follow(world: &mut World) {
    world.run_schedule(Follow);
    // Only now, so that its last events and emitted values have been passed on.
    if world.resource::<Net>().client().is_some_and(|client| client.disconnect_reason().is_some()) {
        world.resource_mut::<Net>().leave();
        world.run_schedule(Follow);
    }
}
