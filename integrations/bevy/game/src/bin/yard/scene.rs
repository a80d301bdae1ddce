//! What the actors look like.

use bevy::prelude::*;
use replicate_bevy::prelude::*;
use yard::{Chime, Coin, Crate, HALF_SIZE, Hero};

const GOLD: Color = Color::srgb(1.0, 0.78, 0.34);

#[derive(Component)]
struct Sparkle;

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb(0.04, 0.05, 0.08)))
        .add_systems(Startup, set_stage)
        .add_systems(Update, (sparkle, fade))
        .add_observer(dress_hero)
        .add_observer(dress::<Coin>(GOLD, 16.0))
        .add_observer(dress::<Crate>(Color::srgb(0.55, 0.42, 0.3), Crate::SIZE));
}

pub fn colour_of(hero: &Hero) -> Color {
    Color::hsl(f32::from(hero.number) * 137.0 % 360.0, 0.7, 0.62)
}

fn set_stage(mut commands: Commands) {
    commands.spawn(Camera2d);
    commands.spawn((
        Sprite::from_color(Color::srgb(0.15, 0.19, 0.25), 2.0 * HALF_SIZE),
        Transform::from_xyz(0.0, 0.0, -1.0),
    ));
}

fn dress<T: 'static>(colour: Color, size: f32) -> impl Fn(On<Add, Is<T>>, Commands) {
    move |new, mut commands| _ = commands.entity(new.entity).insert(Sprite::from_color(colour, Vec2::splat(size)))
}

fn dress_hero(new: On<Add, Is<Hero>>, heroes: Query<&Is<Hero>>, net: Res<Net>, mut commands: Commands) -> Result {
    let colour = colour_of(net.get(heroes.get(new.entity)?.handle())?);
    commands.entity(new.entity).insert(Sprite::from_color(colour, Vec2::splat(1.8 * Hero::RADIUS)));
    Ok(())
}

fn sparkle(mut chimes: MessageReader<Chime>, mut commands: Commands) {
    for &Chime(at) in chimes.read() {
        commands.spawn((
            Sparkle,
            Sprite::from_color(GOLD, Vec2::splat(16.0)),
            Transform::from_translation(at + Vec3::Z),
        ));
    }
}

fn fade(
    mut sparkles: Query<(Entity, &mut Sprite, &mut Transform), With<Sparkle>>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (entity, mut sprite, mut transform) in &mut sparkles {
        let alpha = sprite.color.alpha() - 2.0 * time.delta_secs();
        sprite.color.set_alpha(alpha);
        transform.scale = Vec3::splat(5.0 - 4.0 * alpha);
        if alpha <= 0.0 {
            commands.entity(entity).despawn();
        }
    }
}
