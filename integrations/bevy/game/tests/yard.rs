//! The yard with no window, on a lossy link.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use replicate_bevy::prelude::*;
use replicate_runtime::sim::{Link, Network};
use yard::{Coin, Coins, Crate, Hero};

const FRAME: Duration = Duration::from_millis(16);

#[derive(Resource, Default)]
struct IsWalking(bool);

fn to_nearest_coin(
    heroes: Query<&Transform, (With<Coins>, With<LocallyOwned>)>,
    coins: Query<&Transform, With<Is<Coin>>>,
    is_walking: Res<IsWalking>,
) -> Vec2 {
    let Some(hero) = heroes.iter().next().filter(|_| is_walking.0) else { return Vec2::ZERO };
    let ways = coins.iter().map(|coin| (coin.translation - hero.translation).truncate());
    ways.min_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default()
}

fn app() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, yard::plugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .init_resource::<IsWalking>()
        .drive::<Hero, _>(to_nearest_coin);
    app.finish();
    app.cleanup();
    app
}

fn net(app: &mut App) -> Mut<'_, Net> {
    app.world_mut().resource_mut()
}

fn scores(app: &mut App) -> Vec<u32> {
    let mut scores: Vec<_> = app.world_mut().query::<&Coins>().iter(app.world()).map(|coins| coins.0).collect();
    scores.sort_unstable();
    scores
}

fn crates(app: &mut App) -> Vec<Transform> {
    let mut crates: Vec<_> = net(app).actors::<Crate>().collect();
    crates.sort();
    let entities: Vec<_> = crates.into_iter().map(|actor| net(app).entity(actor).unwrap()).collect();
    entities.into_iter().map(|entity| *app.world().get::<Transform>(entity).unwrap()).collect()
}

#[test]
fn a_guest_joins_shoves_crates_clears_the_yard_travels_leaves_and_rejoins() {
    let ((network, transport), mut apps) = (Network::new(1), [app(), app()]);
    let join = |app: &mut App| {
        let link = Link::perfect().latency(Duration::from_millis(60)).jitter(Duration::from_millis(20)).loss(0.1);
        net(app).join(yard::client_config(), network.connect(link)).unwrap();
    };
    let run_until = |apps: &mut [App; 2], is_done: &dyn Fn(&mut App) -> bool| {
        let frame = |apps: &mut [App; 2]| (network.advance(FRAME), apps.iter_mut().for_each(App::update));
        assert!((0..2000).any(|_| (frame(apps), is_done(&mut apps[0])).1));
        apps[1].insert_resource(IsWalking(false));
        (0..150).for_each(|_| _ = frame(apps));
    };
    net(&mut apps[0]).host(yard::server_config(), transport).unwrap();
    join(&mut apps[1]);
    run_until(&mut apps, &|host| scores(host) == [0, 0]);
    let before = crates(&mut apps[0]);

    apps[1].insert_resource(IsWalking(true));
    run_until(&mut apps, &|host| scores(host) == [0, 3]);
    let guest = net(&mut apps[1]);
    let corrections: u64 = guest.actors::<Hero>().map(|hero| guest.info(hero).unwrap().corrections()).sum();
    assert!(corrections <= 1, "physics has moved the hero {corrections} times");
    let [truth, shown] = apps.each_mut().map(crates);
    assert!(truth.iter().zip(&before).any(|(now, before)| now.translation.distance(before.translation) > 5.0));
    for (truth, shown) in truth.iter().zip(&shown) {
        assert!(
            truth.translation.distance(shown.translation) < 0.1 && truth.rotation.angle_between(shown.rotation) < 0.01
        );
    }

    apps[1].insert_resource(IsWalking(true));
    run_until(&mut apps, &|host| net(host).map().name() == "east");
    assert_eq!(
        apps.each_mut().map(|app| (net(app).map().name() == "east", scores(app), crates(app).len())),
        [(true, vec![0, 8], 4), (true, vec![0, 8], 4)]
    );

    net(&mut apps[1]).leave();
    run_until(&mut apps, &|host| scores(host) == [0]);
    assert_eq!(scores(&mut apps[1]), [0_u32; 0]);
    join(&mut apps[1]);
    run_until(&mut apps, &|host| scores(host) == [0, 0]);
    assert_eq!((scores(&mut apps[1]), crates(&mut apps[1]).len()), (vec![0, 0], 4));

    net(&mut apps[0]).leave();
    run_until(&mut apps, &|_| true);
    assert_eq!(net(&mut apps[1]).state(), NetState::Offline);
}
