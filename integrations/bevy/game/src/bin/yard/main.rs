//! The yard in a window. Give it a join string to join that server with J. In a browser, J joins this machine's.

mod interface;
mod menu;
mod scene;

use bevy::prelude::*;
use replicate_bevy::NetDiagnosticsPlugin;
use replicate_bevy::prelude::*;
use yard::Hero;

fn main() -> AppExit {
    App::new()
        .add_plugins((
            DefaultPlugins,
            yard::plugin,
            NetDiagnosticsPlugin,
            menu::plugin,
            scene::plugin,
            interface::plugin,
        ))
        .drive::<Hero, _>(read_keys)
        .run()
}

fn read_keys(keys: Res<ButtonInput<KeyCode>>) -> Vec2 {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    vec2(axis(KeyCode::KeyA, KeyCode::KeyD), axis(KeyCode::KeyS, KeyCode::KeyW))
}
