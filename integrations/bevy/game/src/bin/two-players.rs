//! Two players who see each other move. Run it once to host, and again with the join string that it prints.

use bevy::prelude::*;
use replicate_bevy::prelude::*;
use replicate_runtime::quic::{QuicClient, QuicServer};

const SPEED: f32 = 300.0;

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Player(ActorRef<Square>);

#[actor]
impl Player {
    #[event(authority)]
    fn destroyed(&mut self, cx: &mut Context<Self>) {
        _ = cx.destroy(self.0);
    }
}

#[derive(Actor, Default)]
#[actor(kind = pawn, client_moved = SPEED, smoothing = interpolate)]
struct Square {
    #[replicated]
    hue: f32,
}

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, ReplicatePlugin::new(Classes::new().with::<Player>().with::<Square>())))
        .add_systems(Startup, start)
        .add_systems(Update, (welcome, walk))
        .add_observer(dress)
        .run()
}

fn start(mut net: ResMut<Net>, mut commands: Commands) -> Result {
    commands.spawn(Camera2d);
    if let Some(join_string) = std::env::args().nth(1) {
        return Ok(net.join(ClientConfig::default(), QuicClient::start(join_string)?)?);
    }
    let socket = QuicServer::bind("127.0.0.1:0")?;
    println!("join with {}", socket.join_string());
    Ok(net.host(ServerConfig::default(), socket)?)
}

/// On the host, for each player: a controller, which owns a square.
fn welcome(mut joins: MessageReader<PlayerJoined>, mut net: ResMut<Net>, mut hue: Local<f32>) -> Result {
    for joined in joins.read() {
        *hue = (*hue + 137.0) % 360.0;
        let player = net.spawn(Player::default(), joined.spawn_params());
        let square = net.spawn(Square { hue: *hue }, SpawnParams::default().owner(player).autonomous());
        net.update(player, |player, _| player.0 = square)?;
    }
    Ok(())
}

/// On every machine, for each square that appears.
fn dress(new: On<Add, Is<Square>>, squares: Query<&Is<Square>>, net: Res<Net>, mut commands: Commands) -> Result {
    let square = net.get(squares.get(new.entity)?.handle())?;
    commands.entity(new.entity).insert(Sprite::from_color(Color::hsl(square.hue, 0.7, 0.6), Vec2::splat(40.0)));
    Ok(())
}

fn walk(
    mut mine: Single<&mut Transform, (With<Is<Square>>, With<LocallyOwned>)>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let way = vec3(axis(KeyCode::KeyA, KeyCode::KeyD), axis(KeyCode::KeyS, KeyCode::KeyW), 0.0);
    mine.translation += way.normalize_or_zero() * SPEED * time.delta_secs();
}
