//! Every copy's `life_span` is the time that its original has left.

use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ProblemKind, ServerConfig, World};

use crate::support::*;

#[derive(Actor, Default)]
#[actor(life_span = 10.0, cull_distance = 100.0)]
struct Candle;

#[derive(Actor, Default)]
#[actor(net_temporary, always_relevant, life_span = 10.0)]
struct Flare;

#[derive(Actor, Default)]
struct Stone;

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Candle>().with::<Flare>().with::<Stone>()
}

fn left(world: &World, actor: ActorRef<impl ?Sized>) -> Option<f32> {
    world.info(actor).unwrap().life_span()
}

#[track_caller]
fn assert_near(copy: Option<f32>, original: Option<f32>, margin: f32) {
    let is_near = copy.zip(original).map_or(copy == original, |(copy, original)| (copy - original).abs() <= margin);
    assert!(is_near, "{copy:?} for {original:?}");
}

/// A copy is behind by the link's delay.
fn each_link(test: impl Fn(Sim, Link, f32)) {
    for (link, margin) in [(Link::perfect(), 0.035), (bad_link(), 0.2)] {
        test(sim_with(classes(), ServerConfig::default().relevancy_timeout(ms(0))), link, margin);
    }
}

#[test]
fn a_late_joiner_reads_what_is_left() {
    each_link(|mut sim, link, margin| {
        let params = SpawnParams::default();
        let [candle, lifted] = [(); 2].map(|()| sim.server().spawn(Candle, params));
        let (flare, stone) = (sim.server().spawn(Flare, params), sim.server().spawn(Stone, params));
        sim.run(secs(4));
        change(&mut sim, lifted, |_, cx| cx.set_life_span(None));
        change(&mut sim, stone, |_, cx| cx.set_life_span(20.0));
        let (client, _) = join(&mut sim, link);
        sim.run(secs(2));
        for actor in
            [candle.upcast(), lifted.upcast(), flare.upcast(), stone.upcast::<dyn replicate_runtime::AnyActor>()]
        {
            assert_near(left(sim.client(client), actor), left(sim.server(), actor), margin);
        }
        sim.run(secs(5));
        assert_eq!((sim.client(client).contains(flare), sim.client(client).contains(lifted)), (false, true));
    });
}

#[test]
fn a_copy_follows_changes_reopenings_and_its_tearing_off() {
    each_link(|mut sim, link, margin| {
        let (client, player) = join(&mut sim, link);
        let candle = sim.server().spawn(Candle, SpawnParams::default());
        for span in [Some(30.0), None, Some(15.0)] {
            sim.run(secs(1));
            change(&mut sim, candle, |_, cx| cx.set_life_span(span));
            sim.run(secs(1));
            assert_near(left(sim.client(client), candle), left(sim.server(), candle), margin);
        }
        for place in [x(500.0), x(0.0)] {
            change(&mut sim, player, |_, cx| cx.set_location(place));
            sim.run(secs(2));
            assert_eq!(sim.client(client).contains(candle), place == x(0.0));
        }
        sim.client(client).update(candle, |_, cx| cx.set_life_span(99.0)).unwrap();
        assert_near(left(sim.client(client), candle), left(sim.server(), candle), margin);

        change(&mut sim, candle, |_, cx| (cx.set_life_span(3.0), cx.tear_off().unwrap()));
        sim.run(secs(2));
        assert!(sim.client(client).info(candle).unwrap().is_torn_off());
        assert_near(left(sim.client(client), candle), left(sim.server(), candle), margin);
        sim.run(ms(1300));
        assert!(!sim.client(client).contains(candle));
    });
}

#[test]
fn a_life_span_that_only_a_client_gives_its_proxy_is_reported() {
    each_link(|mut sim, link, _| {
        let (client, _) = join(&mut sim, link);
        let stone = sim.server().spawn(Stone, SpawnParams::default());
        sim.run(secs(2));
        sim.client(client).update(stone, |_, cx| cx.set_life_span(0.2)).unwrap();
        sim.run(secs(2));
        let problems = sim.client(client).take_problems();
        let reported = Vec::from_iter(problems.iter().map(|problem| (problem.kind, problem.member)));
        assert_eq!(reported, [(ProblemKind::ProxyWrite, "expires_at")]);
    });
}

#[test]
fn a_demo_has_what_was_left_whenever_it_began_and_wherever_it_is_entered() {
    each_link(|mut sim, link, margin| {
        sim.run(secs(3));
        let (client, _) = join(&mut sim, link);
        let candle = sim.server().spawn(Candle, SpawnParams::default());
        sim.run(secs(2));
        let [(on_server, servers), (on_client, clients)] = [(); 2].map(|()| Recording::manual(Vec::new()));
        sim.server_endpoint().start_recording(on_server);
        sim.client_endpoint(client).start_recording(on_client);
        sim.run(secs(4));
        change(&mut sim, candle, |_, cx| cx.set_life_span(20.0));
        sim.run(secs(3));
        sim.server_endpoint().stop_recording();
        sim.client_endpoint(client).stop_recording();
        for writer in [servers, clients] {
            let demo = Demo::from_reader(std::io::Cursor::new(writer.finish().unwrap())).unwrap();
            let mut playback = Playback::new(classes(), PlaybackConfig::default(), demo).unwrap();
            playback.tick(secs(1)).unwrap();
            assert_near(left(playback.world(), candle), Some(7.0), margin + 0.04);
            for (position, span) in [(6, 18.0), (3, 5.0)] {
                playback.seek(secs(position)).unwrap();
                assert_near(left(playback.world(), candle), Some(span), margin + 0.04);
            }
        }
    });
}
