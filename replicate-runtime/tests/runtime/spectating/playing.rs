//! Pause, speed, seeking and the view target.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use replicate_runtime::demo::{Demo, Playback, PlaybackConfig};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::Sim;

use super::game::*;

#[test]
fn playing_and_seeking_either_way_show_what_the_server_had_then() {
    let (mut sim, mut dice) = (sim(), Dice(1));
    let writer = record_server(&mut sim);
    let history: Vec<_> = (0..3000)
        .map(|_| {
            (0..6).for_each(|_| meddle(sim.server(), &mut dice));
            sim.step();
            pawns(sim.server())
        })
        .collect();
    let mut playback = play(&stop_server(&mut sim, writer));
    for state in &history {
        assert_eq!(pawns(playback.world()), *state);
        playback.tick(DT).unwrap();
    }
    assert!(playback.is_finished());
    for tick in (0..40).map(|_| dice.below(2990)).chain([0, 19, 20, 21, 2990]) {
        playback.seek(DT * tick as u32).unwrap();
        assert_eq!(pawns(playback.world()), history[tick], "at tick {tick}");
        playback.tick(DT * 9).unwrap();
        assert_eq!(pawns(playback.world()), history[tick + 9], "after tick {tick}");
    }
}

#[test]
fn pause_and_speed_decide_how_far_a_tick_goes() {
    let (demo, pawn) = counting_demo(101);
    let mut playback = play(&demo);
    let mut health_after = |change: fn(&mut Playback)| {
        change(&mut playback);
        playback.tick(seconds(1.0)).unwrap();
        (playback.world().get(pawn).unwrap().health, playback.world().time())
    };
    assert_eq!(health_after(|playback| playback.set_speed(0.25)), (5, 0.25));
    assert_eq!(health_after(|playback| playback.set_paused(true)), (5, 0.25));
    assert_eq!(health_after(|playback| playback.set_speed(2.0)), (5, 0.25));
    assert_eq!(health_after(|playback| playback.set_paused(false)), (45, 2.25));
    assert_eq!(health_after(|playback| playback.set_speed(-1.0)), (45, 2.25));
    assert_eq!(health_after(|playback| playback.set_speed(f64::NAN)), (45, 2.25));
    assert_eq!(health_after(|playback| playback.set_speed(f64::INFINITY)), (100, 5.0));
    playback.seek(std::time::Duration::MAX).unwrap();
    assert_eq!(playback.position(), seconds(5.0));
}

#[test]
fn a_seek_runs_no_calls_and_finds_a_rocket_in_flight() {
    let mut sim = sim();
    let writer = record_server(&mut sim);
    let pawn = sim.server().spawn(Pawn::default(), SpawnParams::default());
    sim.step();
    let rocket = sim.server().spawn(Rocket, SpawnParams::default().velocity(Vector::new(100.0, 0.0, 0.0)));
    sim.server().update(pawn, |pawn, cx| pawn.shout(cx, 1)).unwrap();
    sim.run(seconds(3.0));
    let mut playback = play(&stop_server(&mut sim, writer));
    playback.seek(seconds(1.0)).unwrap();
    assert_eq!(playback.world().info(rocket).unwrap().location().x, 100.0);
    playback.tick(seconds(0.5)).unwrap();
    assert_eq!(playback.world().info(rocket).unwrap().location().x, 150.0);
    assert!(heard(playback.world_mut()).is_empty());
    playback.seek(seconds(0.0)).unwrap();
    assert!(!playback.world().contains(rocket));
    playback.tick(seconds(3.0)).unwrap();
    assert!(heard(playback.world_mut()) == ["shout 1 at 0"] && !playback.world().contains(rocket));
}

#[test]
fn seeking_across_a_change_of_map_brings_the_old_one_back() {
    let ((first, door), (second, _)) = (map("first"), map("second"));
    let mut sim = Sim::builder(classes()).tick_rate(20).map(first.clone()).build().unwrap();
    let writer = record_server(&mut sim);
    let (old_door, pawn) = (sim.server().placed(door), sim.server().spawn(Pawn::default(), SpawnParams::default()));
    sim.run(seconds(1.0));
    sim.server().update(old_door, |door, _| door.is_open = false).unwrap();
    sim.run(seconds(1.0));
    sim.server().update(pawn, |pawn, cx| pawn.shout(cx, 1)).unwrap();
    sim.server().travel(second.clone()).unwrap();
    sim.run(seconds(1.0));

    let config =
        PlaybackConfig::default().map(first).map_loader(move |name| (name == "second").then(|| second.clone()));
    let mut playback = Playback::new(classes(), config, open(&stop_server(&mut sim, writer))).unwrap();
    playback.tick(seconds(3.0)).unwrap();
    assert!(playback.world().map().name() == "second" && !playback.world().contains(pawn));
    assert_eq!(heard(playback.world_mut()), ["shout 1 at 0"]);
    for (time, is_open) in [(1.5, false), (0.5, true)] {
        playback.seek(seconds(time)).unwrap();
        let world = playback.world();
        assert_eq!((world.map().name(), world.get(old_door).unwrap().is_open), ("first", is_open));
        assert_eq!(world.actors::<Door>().count(), 1);
    }
    assert_eq!(playback.unmatched(), []);
}

#[test]
fn any_actor_can_be_looked_through_whenever_it_is_there() {
    let mut sim = sim();
    let writer = record_server(&mut sim);
    sim.run(seconds(1.0));
    let place = Vector::new(5e5, 0.0, 0.0);
    let pawn = sim.server().spawn(Pawn::default(), SpawnParams::at(place));
    sim.run(seconds(1.0));
    let mut playback = play(&stop_server(&mut sim, writer));
    playback.set_view_target(pawn);
    assert_eq!((playback.view_target(), playback.view_location()), (ActorRef::NONE, None));
    playback.seek(seconds(1.5)).unwrap();
    assert_eq!(
        (playback.view_target(), playback.view_location()),
        (pawn.upcast::<dyn replicate_runtime::AnyActor>(), Some(place))
    );
}

struct Counted(Cursor<Vec<u8>>, Arc<AtomicUsize>);

impl Read for Counted {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.read(bytes)
    }
}

impl Seek for Counted {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[test]
fn a_seek_reads_no_more_at_the_end_of_an_hour_than_near_its_start() {
    let mut sim = Sim::builder(classes()).tick_rate(1).build().unwrap();
    let pawn = sim.server().spawn(Pawn::default(), SpawnParams::default());
    let writer = record_server(&mut sim);
    for second in 0..=3600 {
        sim.server().update(pawn, |pawn, _| pawn.health = second).unwrap();
        sim.step();
    }
    let reads = Arc::<AtomicUsize>::default();
    let demo = Demo::from_reader(Counted(Cursor::new(stop_server(&mut sim, writer)), reads.clone())).unwrap();
    let mut playback = Playback::new(classes(), PlaybackConfig::default(), demo).unwrap();
    for second in [3599, 127, 128, 129, 1800, 3600] {
        reads.store(0, Ordering::Relaxed);
        playback.seek(seconds(second.into())).unwrap();
        assert_eq!(playback.world().get(pawn).unwrap().health, second);
        assert!(reads.load(Ordering::Relaxed) < 400, "{reads:?} reads for second {second}");
    }
}
