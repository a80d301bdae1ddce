//! Entities, their markers and their mirrors.

use bevy::prelude::*;
use replicate_bevy::prelude::*;

use crate::rig::*;

#[derive(Resource, Default)]
struct Seen(Vec<u8>);

fn seen(app: &mut App) -> Vec<u8> {
    app.world().resource::<Seen>().0.clone()
}

#[test]
fn a_mirror_changes_only_when_its_value_does() {
    let mut rig = Rig::with(Axes::SAME, |app| {
        app.init_resource::<Seen>().add_systems(
            Update,
            |changed: Query<&Health, Changed<Health>>, mut seen: ResMut<Seen>| {
                seen.0.extend(changed.iter().map(|health| health.0));
            },
        );
    });
    let barrel = rig.spawn::<Barrel>(SpawnParams::default());
    for (health, glow) in [(0, 1.2), (5, 1.2), (5, 3.4)] {
        rig.update(barrel, |barrel, cx| {
            (barrel.health, barrel.glow.y) = (health, glow);
            cx.set_location(Vector::new(glow, 0.0, 0.0));
            barrel.explode(cx, health);
        });
        rig.run(1.0);
    }
    assert_eq!(rig.apps().map(seen), [[0, 5], [0, 5]]);
    assert_eq!(net(&mut rig.client).get(barrel).unwrap().glow, Vec3::Y * 3.5);
    for app in rig.apps() {
        assert_eq!(app.world().resource::<Heard<Boom>>().0, [Boom(0), Boom(5), Boom(5)]);
    }
}

#[test]
fn an_observer_of_a_class_finds_its_entity_complete() {
    let mut rig = Rig::with(Axes::SAME, |app| {
        let observe = |new: On<Add, Is<Barrel>>,
                       parts: Query<(&Health, &Transform, &NetActor, Has<LocallyOwned>)>,
                       net: Res<Net>,
                       mut seen: ResMut<Seen>| {
            let (health, transform, actor, is_mine) = parts.get(new.entity).unwrap();
            assert_eq!(net.entity(actor.handle()), Some(new.entity));
            seen.0.extend([health.0, transform.translation.x as u8, is_mine.into()]);
        };
        app.init_resource::<Seen>().add_observer(observe);
    });
    let params = rig.for_client().location(Vector::new(4.0, 0.0, 0.0));
    net(&mut rig.host).spawn(Cart(Barrel { health: 3, ..default() }), params);
    rig.run(1.0);
    assert_eq!(rig.apps().map(seen), [[3, 4, 0], [3, 4, 1]]);
}

#[test]
fn markers_need_no_registering_and_follow_the_actor() {
    let mut rig = Rig::new();
    let params = rig.for_client();
    let cart = rig.spawn::<Cart>(params);
    rig.apps().into_iter().for_each(|app| _ = app.world_mut().register_component::<Is<Cart>>());
    rig.frame();
    assert_eq!(rig.apps().map(count::<(With<Is<Cart>>, With<Movable>)>), [1, 1]);
    assert_eq!(rig.apps().map(|app| entity(app, cart).contains::<LocallyOwned>()), [false, true]);

    let hosts = net(&mut rig.host).local_player::<Player>();
    rig.update(cart, |_, cx| {
        cx.set_owner(hosts).unwrap();
        cx.set_hidden(true);
    });
    rig.run(1.0);
    let markers = |app: &mut App| {
        let entity = entity(app, cart);
        #[cfg(feature = "visibility")]
        assert_eq!(entity.get(), Some(&Visibility::Hidden));
        [
            entity.contains::<LocallyOwned>(),
            entity.contains::<Movable>(),
            entity.contains::<Authority>(),
            entity.contains::<Hidden>(),
        ]
    };
    assert_eq!(rig.apps().map(markers), [[true; 4], [false, false, false, true]]);
}

#[test]
fn despawning_destroys_the_actor_only_on_its_authority() {
    let mut rig = Rig::new();
    let [first, second] = [(); 2].map(|()| rig.spawn::<Barrel>(SpawnParams::default()));
    entity(&mut rig.host, first).despawn();
    entity(&mut rig.client, second).despawn();
    rig.update(second, |barrel, cx| {
        barrel.health = 1;
        cx.set_hidden(true);
    });
    rig.run(1.0);
    assert_eq!(rig.apps().map(|app| [first, second].map(|barrel| net(app).contains(barrel))), [[false, true]; 2]);
    assert_eq!(rig.apps().map(count::<With<Health>>), [1, 0]);
    rig.assert_no_problems();
}

#[test]
fn attachment_is_the_hierarchy_and_a_rider_outlives_its_parent() {
    let mut rig = Rig::with(Axes::Z_UP.scale(0.5), |_| {});
    let [ship, rider] = [(); 2].map(|()| rig.spawn::<Barrel>(SpawnParams::at(Vector::new(10.0, 0.0, 0.0))));
    let flags = rig.apps().map(|app| {
        transform(app, ship).scale = Vec3::splat(2.0);
        let ship = entity(app, ship).id();
        app.world_mut().spawn(ChildOf(ship)).id()
    });
    rig.update(rider, |_, cx| cx.attach_at(ship, Vector::new(4.0, 0.0, 2.0)).unwrap());
    rig.run(1.0);
    rig.update(ship, |_, cx| cx.set_rotation(Rotator::new(0, Rotator::TURN / 4, 0)));
    let assert_placed = |app: &mut App| {
        let rider = global(app, rider);
        assert!(
            rider.translation.abs_diff_eq(vec3(-2.0, 1.0, -5.0), 0.01) && rider.rotation.is_near_identity(),
            "{rider:?}"
        );
    };
    rig.run(1.0);
    for app in rig.apps() {
        assert_eq!(entity(app, rider).get::<ChildOf>().map(ChildOf::parent), net(app).entity(ship));
        assert!(global(app, ship).forward().abs_diff_eq(Vec3::NEG_X, 0.001));
        assert_placed(app);
    }

    net(&mut rig.host).destroy(ship).unwrap();
    rig.run(1.0);
    for (app, flag) in rig.apps().into_iter().zip(flags) {
        assert!(app.world().get_entity(flag).is_err() && !entity(app, rider).contains::<ChildOf>());
        assert_placed(app);
    }
}

#[test]
fn a_chain_of_any_length_is_a_shallow_hierarchy() {
    let mut rig = Rig::new();
    let links = [(); 200].map(|()| net(&mut rig.host).spawn(Barrel::default(), SpawnParams::default()));
    rig.run(1.0);
    // It grows at its top, and then at its bottom.
    for place in (0..100).rev().chain(100..199) {
        rig.update(links[place + 1], |_, cx| cx.attach_at(links[place], Vector::ZERO).unwrap());
        rig.run(0.02);
    }
    rig.run(1.0);
    for app in rig.apps() {
        let entities = links.map(|link| entity(app, link).id());
        let depth = |entity| {
            std::iter::successors(Some(entity), |&entity| app.world().get::<ChildOf>(entity).map(ChildOf::parent))
                .count()
        };
        assert!((30..70).contains(&entities.map(depth).into_iter().max().unwrap()));
    }
}

#[test]
fn an_idle_actors_entity_is_never_written() {
    let mut rig = Rig::new();
    let barrel = rig.spawn::<Barrel>(SpawnParams::at(Vector::new(0.123, 0.0, 0.0)));
    let written = |app: &mut App| entity(app, barrel).get_change_ticks::<Transform>().unwrap().changed;
    let before = rig.apps().map(written);
    rig.update(barrel, |barrel, _| barrel.health = 1);
    rig.run(2.0);
    assert_eq!(rig.apps().map(written), before);
}
