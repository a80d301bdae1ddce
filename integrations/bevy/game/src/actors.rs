//! What travels.

use bevy::prelude::{Message, Vec2, Vec3};
use replicate_bevy::prelude::*;

/// From the yard's centre to its corner.
pub const HALF_SIZE: Vec2 = Vec2::new(420.0, 260.0);

/// A player's hand in the game. It outlasts a change of yard, and a hero does not.
#[derive(Actor, Debug, Default)]
#[actor(kind = controller)]
pub struct Player {
    pub(crate) number: u8,
    pub(crate) coins: u32,
    pub(crate) hero: ActorRef<Hero>,
}

#[actor]
impl Player {
    #[event(authority)]
    fn destroyed(&mut self, cx: &mut Context<Self>) {
        _ = cx.destroy(self.hero);
    }
}

/// What a player steers.
#[derive(Actor, Debug, Default)]
#[actor(kind = pawn, predicted, smoothing = interpolate)]
pub struct Hero {
    /// Its player's.
    #[replicated]
    pub number: u8,
    /// How many its player has collected.
    #[replicated]
    pub coins: u32,
}

/// A coin has been collected here.
#[derive(Message, Debug)]
pub struct Chime(pub Vec3);

#[actor]
impl Hero {
    /// Its size.
    pub const RADIUS: f32 = 18.0;
    const SPEED: f32 = 260.0;

    /// Tells every machine that it has found a coin.
    #[rpc(multicast, reliable)]
    pub fn chime(&mut self, cx: &mut Context<Self>, at: Vec3) {
        cx.emit(Chime(at));
    }
}

impl Predict for Hero {
    type Input = Vec2;
    type State = ();

    fn step(&mut self, cx: &mut Context<Self>, walk: &Vec2, dt: f32) {
        let (velocity, reach) = (walk.normalize_or_zero() * Self::SPEED, HALF_SIZE - Self::RADIUS);
        let place = Vec3::from(cx.location()).truncate() + velocity * dt;
        cx.set_location(place.clamp(-reach, reach).extend(0.0).into());
        cx.set_velocity(velocity.extend(0.0).into());
    }

    fn save(&self) {}
    fn restore(&mut self, (): ()) {}
}

/// It goes to the first hero to touch it.
#[derive(Actor, Debug, Default)]
pub struct Coin;

/// The authority's physics moves it, through its entity.
#[derive(Actor, Debug, Default)]
#[actor(smoothing = interpolate)]
pub struct Crate;

impl Crate {
    /// The length of its side.
    pub const SIZE: f32 = 48.0;
}

/// Every class.
pub fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Hero>().with::<Coin>().with::<Crate>()
}

/// A ring of coins round a ring of crates.
pub(crate) fn yard(name: &str) -> Map {
    let (mut map, count) = (Map::new(name), if name == "east" { 4_u8 } else { 8 });
    for turn in (0..count).map(|place| Vec2::from_angle(f32::from(place) / f32::from(count) * std::f32::consts::TAU)) {
        let at = |radius: f32| SpawnParams::at((turn * radius).round().extend(0.0).into());
        map.place(at(210.0), Coin::default);
        map.place(at(110.0), Crate::default);
    }
    map
}

/// For hosting, or playing alone.
pub fn server_config() -> ServerConfig {
    ServerConfig::default().map(yard("west"))
}

/// For joining.
pub fn client_config() -> ClientConfig {
    ClientConfig::default().map(yard("west")).map(yard("east"))
}
