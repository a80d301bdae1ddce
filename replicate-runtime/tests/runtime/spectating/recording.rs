//! What goes into a demo.

use std::io::{self, Write};
use std::sync::mpsc;

use replicate_runtime::demo::{Demo, DemoError, Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{ClientConfig, ProblemKind};

use super::game::*;

#[test]
fn a_server_records_all_but_what_is_kept_to_an_owner() {
    let mut sim = sim();
    let id = sim.join(Link::perfect());
    let (controller, pawn) = seat(sim.server(), id);
    let backpack = sim.server().spawn(Backpack, SpawnParams::default().owner(controller));
    let ghost = sim.server().spawn(Ghost { is_hiding: true }, SpawnParams::default());
    let far = sim.server().spawn(Pawn::default(), SpawnParams::at(Vector::new(1e6, 0.0, 0.0)));
    sim.server().update(pawn, |pawn, _| (pawn.health, pawn.for_demo) = (50, 7)).unwrap();
    sim.run(seconds(1.0));
    let writer = record_server(&mut sim);
    sim.run(seconds(1.0));
    sim.server().update(ghost, |ghost, _| ghost.is_hiding = false).unwrap();
    sim.run(seconds(1.0));

    let mut playback = play(&stop_server(&mut sim, writer));
    let world = playback.world();
    assert!(world.contains(far) && !sim.client(id).contains(far));
    assert!(!world.contains(controller) && !world.contains(backpack) && !world.contains(ghost));
    assert_eq!(*world.get(pawn).unwrap(), Pawn { health: 50, for_demo: 7, ..Pawn::default() });
    assert_eq!(sim.client(id).get(pawn).unwrap().for_demo, 0);
    playback.tick(seconds(1.5)).unwrap();
    assert!(playback.world().contains(ghost));
}

#[test]
fn a_standalone_game_records_calls_in_order_and_ahead_of_their_ticks_fields() {
    let mut sim = Sim::builder(classes()).standalone().build().unwrap();
    let writer = record_server(&mut sim);
    let pawn = sim.server().spawn(Pawn { health: 5, ..Pawn::default() }, SpawnParams::default());
    sim.step();
    let script = |pawn: &mut Pawn, cx: &mut Context<Pawn>| {
        pawn.health = 6;
        pawn.shout(cx, 1);
        pawn.mark(cx, "goal");
    };
    sim.server().update(pawn, script).unwrap();
    assert_eq!(heard(sim.server()), ["shout 1 at 6"]);
    sim.step();
    let brief = sim.server().spawn(Pawn { health: 1, ..Pawn::default() }, SpawnParams::default());
    sim.server().update(brief, |pawn, cx| pawn.shout(cx, 2)).unwrap();
    sim.server().destroy(brief).unwrap();
    sim.server().update(pawn, |pawn, cx| (pawn.health = 0, cx.tear_off().unwrap())).unwrap();
    sim.step();

    let mut playback = play(&stop_server(&mut sim, writer));
    playback.tick(seconds(1.0)).unwrap();
    assert_eq!(playback.demo().recorded_on(), NetMode::Standalone);
    assert_eq!(heard(playback.world_mut()), ["shout 1 at 5", "mark goal", "shout 2 at 1", "torn off at 0"]);
    assert!(!playback.world().contains(brief) && playback.world().info(pawn).unwrap().has_authority());
}

#[test]
fn a_demo_call_runs_here_unless_something_records() {
    let mut sim = sim();
    let pawn = sim.server().spawn(Pawn::default(), SpawnParams::default());
    let mark = |sim: &mut Sim, text| sim.server().update(pawn, |pawn, cx| pawn.mark(cx, text)).unwrap();
    mark(&mut sim, "before");
    let writer = record_server(&mut sim);
    mark(&mut sim, "during");
    sim.step();
    let demo = stop_server(&mut sim, writer);
    mark(&mut sim, "after");
    assert_eq!(heard(sim.server()), ["mark before", "mark after"]);
    assert_eq!(heard(play(&demo).world_mut()), ["mark during"]);
    assert_eq!(sim.server().problem_count(ProblemKind::CallDropped), 0);
}

#[test]
fn a_client_on_a_bad_link_records_just_what_it_had_in_each_tick() {
    let (mut sim, mut dice) = (sim(), Dice(3));
    let id = sim.join(bad_link());
    let controller = sim.server().spawn(Controller::default(), SpawnParams::player(id));
    (0..50).for_each(|_| meddle(sim.server(), &mut dice));
    sim.run(seconds(2.0));
    let (recording, writer) = Recording::manual(Vec::new());
    sim.client_endpoint(id).start_recording(recording);
    let mut seen = vec![(pawns(sim.client(id)), Vec::new())];
    for tick in 0..200 {
        (0..5).for_each(|_| meddle(sim.server(), &mut dice));
        sim.server().update(controller, |controller, cx| controller.whisper(cx, tick.to_string())).unwrap();
        sim.step();
        seen.push((pawns(sim.client(id)), heard(sim.client(id))));
    }
    sim.client_endpoint(id).stop_recording();

    let mut playback = play(&writer.finish().unwrap());
    assert!(seen.iter().map(|(_, calls)| calls.len()).sum::<usize>() > 180);
    for (tick, (state, calls)) in seen.iter().enumerate() {
        assert_eq!((&pawns(playback.world()), &heard(playback.world_mut())), (state, calls), "tick {tick}");
        playback.tick(DT).unwrap();
    }
}

#[test]
fn a_client_records_its_own_movement_writes_and_demo_calls() {
    let mut sim = sim();
    let id = sim.join(bad_link());
    let (controller, pawn) = seat(sim.server(), id);
    sim.run(seconds(2.0));
    let (recording, writer) = Recording::manual(Vec::new());
    sim.client_endpoint(id).start_recording(recording);
    let here = Vector::new(30.0, 40.0, 0.0);
    let script = |pawn: &mut Pawn, cx: &mut Context<Pawn>| {
        (pawn.zoom, pawn.health) = (4, 999);
        cx.set_location(here);
        pawn.mark(cx, "mine");
    };
    sim.client(id).update(pawn, script).unwrap();
    sim.run(seconds(1.0));
    assert!(heard(sim.client(id)).is_empty());
    sim.client_endpoint(id).stop_recording();

    let mut playback = play(&writer.finish().unwrap());
    playback.tick(seconds(1.0)).unwrap();
    assert_eq!(*playback.world().get(pawn).unwrap(), Pawn { zoom: 4, ammo: 9, ..Pawn::default() });
    assert_eq!(heard(playback.world_mut()), ["mark mine"]);
    assert!(playback.view_target().is(pawn) && playback.world().info(pawn).unwrap().location() == here);
    assert!(playback.world().info(pawn).unwrap().is_locally_owned());
    assert_eq!(playback.world().info(controller).unwrap().role(), Role::AutonomousProxy);

    assert_eq!(playback.world_mut().update(pawn, |pawn, cx| pawn.fire(cx)).unwrap(), Ok(()));
    playback.seek(seconds(0.5)).unwrap();
    playback.tick(seconds(1.0)).unwrap();
    assert!(heard(playback.world_mut()).is_empty());
}

#[test]
fn an_owner_gets_the_fields_for_its_demo_only_while_it_records() {
    let mut sim = sim();
    let (owner, other) = (sim.join(bad_link()), sim.join(bad_link()));
    let (_, pawn) = seat(sim.server(), owner);
    seat(sim.server(), other);
    let values = |sim: &mut Sim| {
        sim.run(seconds(3.0));
        [owner, other].map(|id| sim.client(id).get(pawn).unwrap().for_recording_owner)
    };
    sim.server().update(pawn, |pawn, _| pawn.for_recording_owner = 1).unwrap();
    assert_eq!(values(&mut sim), [0, 0]);
    let _writers = [owner, other].map(|id| {
        let (recording, writer) = Recording::manual(io::sink());
        sim.client_endpoint(id).start_recording(recording);
        writer
    });
    assert_eq!(values(&mut sim), [1, 0]);
    sim.client_endpoint(owner).stop_recording();
    values(&mut sim);
    sim.server().update(pawn, |pawn, _| pawn.for_recording_owner = 2).unwrap();
    assert_eq!(values(&mut sim), [1, 0]);
}

#[test]
fn recording_changes_no_packet() {
    let packets = |records: bool| {
        let (mut sim, mut dice) = (sim(), Dice(9));
        let id = sim.join(bad_link());
        sim.server().spawn(Controller::default(), SpawnParams::player(id));
        sim.take_packets(id, Toward::Client);
        let _writer = records.then(|| record_server(&mut sim));
        for _ in 0..100 {
            (0..5).for_each(|_| meddle(sim.server(), &mut dice));
            sim.step();
        }
        sim.take_packets(id, Toward::Client)
    };
    assert!(packets(true) == packets(false));
}

#[test]
fn no_login_reaches_a_demo() {
    let demo = |login: &str| {
        let mut sim = sim();
        let writer = record_server(&mut sim);
        let id = sim.join_with(Link::perfect(), ClientConfig::default().login(login)).unwrap();
        let (recording, clients) = Recording::manual(Vec::new());
        sim.client_endpoint(id).start_recording(recording);
        seat(sim.server(), id);
        sim.run(seconds(1.0));
        sim.client_endpoint(id).stop_recording();
        (stop_server(&mut sim, writer), clients.finish().unwrap())
    };
    assert!(demo("one password") == demo("another one!"));
}

#[test]
fn a_clients_demo_follows_it_from_map_to_map() {
    let ((first, door), (second, _)) = (map("first"), map("second"));
    let mut sim = Sim::builder(classes()).tick_rate(20).map(first.clone()).map(second.clone()).build().unwrap();
    let id = sim.join(bad_link());
    let (recording, writer) = Recording::manual(Vec::new());
    sim.client_endpoint(id).start_recording(recording);
    let old_door = sim.server().placed(door);
    sim.server().update(old_door, |door, _| door.is_open = false).unwrap();
    sim.run(seconds(3.0));
    sim.server().travel(second.clone()).unwrap();
    sim.run(seconds(3.0));
    sim.client_endpoint(id).stop_recording();

    let config = PlaybackConfig::default().map(first).map(second);
    let mut playback = Playback::new(classes(), config, open(&writer.finish().unwrap())).unwrap();
    playback.tick(seconds(2.9)).unwrap();
    assert!(!playback.world().get(old_door).unwrap().is_open);
    playback.tick(seconds(3.0)).unwrap();
    let world = playback.world();
    assert!(
        world.map().name() == "second" && world.get(world.placed(door)).unwrap().is_open && !world.contains(old_door)
    );
    assert_eq!(playback.unmatched(), []);
}

/// Takes nothing until it is let go.
struct Stuck(mpsc::Receiver<()>);

impl Write for Stuck {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.recv().ok();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_stuck_disk_ends_the_recording_and_not_the_game() {
    let (mut sim, (release, stuck)) = (sim(), mpsc::channel());
    let pawn = sim.server().spawn(Pawn::default(), SpawnParams::default());
    sim.server_endpoint().start_recording(Recording::to(Stuck(stuck)).unwrap());
    let long = "x".repeat(1_000_000);
    let ticks = (0..200).take_while(|_| {
        sim.server().update(pawn, |pawn, cx| pawn.mark(cx, &long)).unwrap();
        sim.step();
        sim.server_endpoint().is_recording()
    });
    assert!((30..80).contains(&ticks.count()));
    sim.server().update(pawn, |pawn, cx| pawn.mark(cx, "here again")).unwrap();
    assert_eq!(heard(sim.server()), ["mark here again"]);
    let saving = sim.server_endpoint().stop_recording().unwrap();
    assert!(saving.outcome().is_none());
    drop(release);
}

#[test]
fn a_file_is_not_overwritten_unasked_and_is_whole_once_its_server_is_dropped() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("kept-{}.demo", std::process::id()));
    std::fs::write(&path, "precious").unwrap();
    assert!(matches!(Recording::create(&path), Err(DemoError::Exists(_))));
    assert_eq!(std::fs::read(&path).unwrap(), b"precious");

    let mut sim = sim();
    sim.server_endpoint().start_recording(Recording::overwrite(&path).unwrap());
    (0..11).for_each(|_| sim.step());
    drop(sim);
    let demo = Demo::open(&path).unwrap();
    assert_eq!((demo.length(), demo.is_cut_off()), (seconds(0.5), false));
    drop(demo);
    std::fs::remove_file(&path).unwrap();
    assert!(Demo::open(&path).unwrap_err().to_string().contains("kept-"));
}
