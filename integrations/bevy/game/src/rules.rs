//! The game's systems. All but the mirror run only on the authority.

use avian2d::prelude::*;
use bevy::prelude::*;
use replicate_bevy::prelude::*;

use crate::actors::{Chime, Coin, Crate, HALF_SIZE, Hero, Player, classes, yard};

/// A hero's score, on its entity.
#[derive(Component, Debug, PartialEq)]
pub struct Coins(pub u32);

/// Adds the game, apart from its window and its input.
pub fn plugin(app: &mut App) {
    let is_authority = |net: Res<Net>| net.server().is_some();
    app.add_plugins((ReplicatePlugin::new(classes()), PhysicsPlugins::default().with_length_unit(50.0)))
        .insert_resource(Gravity::ZERO)
        .mirror(|hero: &Hero| Coins(hero.coins))
        .add_emitted::<Chime>()
        .add_systems(Startup, build_fence)
        .add_systems(
            FixedUpdate,
            (welcome, give_heroes, give_bodies, collect_coins, move_on).chain().run_if(is_authority),
        );
}

fn build_fence(mut commands: Commands) {
    for side in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
        commands.spawn((
            RigidBody::Static,
            Collider::half_space(-side),
            Transform::from_translation((side * HALF_SIZE).extend(0.0)),
        ));
    }
}

fn welcome(mut joins: MessageReader<PlayerJoined>, mut net: ResMut<Net>) {
    for joined in joins.read() {
        let is_free = |number: &u8| net.iter::<Player>().all(|(_, player)| player.number != *number);
        let number = (1..=u8::MAX).find(is_free).unwrap_or_default();
        net.spawn(Player { number, ..default() }, joined.spawn_params());
    }
}

fn give_heroes(mut net: ResMut<Net>) -> Result {
    for player in net.actors::<Player>() {
        let &Player { number, coins, hero } = net.get(player)?;
        if !net.contains(hero) {
            let hero = net.spawn(Hero { number, coins }, SpawnParams::default().owner(player).autonomous());
            net.update(player, |player, _| player.hero = hero)?;
        }
    }
    Ok(())
}

type Bodiless<'w, 's, T> = Query<'w, 's, Entity, (With<Is<T>>, Without<RigidBody>)>;

fn give_bodies(heroes: Bodiless<Hero>, crates: Bodiless<Crate>, mut commands: Commands) {
    for hero in &heroes {
        commands.entity(hero).insert((RigidBody::Kinematic, Collider::circle(Hero::RADIUS)));
    }
    for entity in &crates {
        let friction = (LinearDamping(4.0), AngularDamping(4.0));
        commands.entity(entity).insert((RigidBody::Dynamic, Collider::rectangle(Crate::SIZE, Crate::SIZE), friction));
    }
}

fn collect_coins(mut net: ResMut<Net>) -> Result {
    for player in net.actors::<Player>() {
        let hero = net.get(player)?.hero;
        for coin in net.within::<Coin>(net.info(hero)?.location(), 2.0 * Hero::RADIUS) {
            let at = net.info(coin)?.location().into();
            net.destroy(coin)?;
            net.update(player, |player, _| player.coins += 1)?;
            net.update(hero, |hero, cx| {
                hero.coins += 1;
                hero.chime(cx, at);
            })?;
        }
    }
    Ok(())
}

fn move_on(mut net: ResMut<Net>) -> Result {
    if net.first::<Coin>().is_none() {
        let next = yard(if net.map().name() == "west" { "east" } else { "west" });
        net.travel(next)?;
    }
    Ok(())
}
