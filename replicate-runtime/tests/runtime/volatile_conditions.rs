//! A condition means what it says when the value is sent.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{Classes, ProblemKind, ServerConfig};

use crate::support::*;

#[derive(Actor, Default)]
#[actor(net_update_frequency = 1.0, cull_distance = 1000.0)]
struct Vault {
    #[replicated(if = time >= 0.0 && self.is_open())]
    gold: u32,
    switch: Arc<AtomicBool>,
}

impl Vault {
    fn is_open(&self) -> bool {
        self.switch.load(Ordering::Relaxed)
    }
}

#[derive(Actor, Default)]
#[actor(net_update_frequency = 1.0)]
struct Chest {
    #[replicated(if = self.is_open)]
    gold: u32,
    #[replicated(range = 0..=100)]
    percent: u8,
    is_open: bool,
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Vault>().with::<Chest>()
}

/// An open vault that holds 1, and what opens and shuts it unseen.
fn with_vault(link: Link) -> (Sim, ConnectionId, ActorRef<Vault>, impl Fn(bool)) {
    let mut sim = sim_with(classes(), ServerConfig::default().relevancy_timeout(ms(0)));
    let (ann, _) = join(&mut sim, link);
    let switch = Arc::new(AtomicBool::new(true));
    let vault = sim.server().spawn(Vault { gold: 1, switch: switch.clone() }, SpawnParams::default());
    sim.run(secs(2));
    (sim, ann, vault, move |is_open| switch.store(is_open, Ordering::Relaxed))
}

#[test]
fn a_late_joiner_and_a_reopened_channel_get_the_value_only_while_it_holds() {
    let (mut sim, ann, vault, set_open) = with_vault(bad_link());
    set_open(false);
    let (bob, _) = join(&mut sim, bad_link());
    let gold = |sim: &mut Sim| {
        sim.run(secs(3));
        [ann, bob].map(|client| sim.client(client).get(vault).ok().map(|vault| vault.gold))
    };
    assert_eq!(gold(&mut sim), [Some(1), Some(0)]);
    for (at, expected) in [(5000.0, None), (0.0, Some(0))] {
        change(&mut sim, vault, |_, cx| cx.set_location(x(at)));
        assert_eq!(gold(&mut sim), [expected; 2]);
    }
    set_open(true);
    assert_eq!(gold(&mut sim), [Some(1); 2]);
}

#[test]
fn a_lost_value_is_not_sent_again_while_its_condition_is_false() {
    let (mut sim, ann, vault, set_open) = with_vault(Link::perfect());
    let chest = sim.server().spawn(Chest { gold: 1, percent: 0, is_open: true }, SpawnParams::default());
    sim.run(secs(2));
    change(&mut sim, vault, |vault, cx| (vault.gold = 2, cx.force_net_update()));
    change(&mut sim, chest, |chest, cx| (chest.gold = 2, cx.force_net_update()));
    sim.drop_next(ann, Toward::Client, 1);
    sim.step();
    for (is_open, expected) in [(false, 1), (true, 2)] {
        set_open(is_open);
        change(&mut sim, chest, |chest, _| chest.is_open = is_open);
        sim.run(secs(2));
        let world = sim.client(ann);
        assert_eq!([world.get(vault).unwrap().gold, world.get(chest).unwrap().gold], [expected; 2]);
    }
}

#[test]
fn a_value_that_waits_for_the_budget_is_not_sent_once_its_condition_is_false() {
    let (mut sim, ann, vault, set_open) = with_vault(Link::perfect());
    let crowd: Vec<_> = (0..1000).map(|_| sim.server().spawn(Chest::default(), SpawnParams::default())).collect();
    change(&mut sim, vault, |_, cx| cx.set_net_priority(0.01));
    sim.run(secs(2));
    sim.server_endpoint().set_bytes_per_second(ann, 1000).unwrap();
    sim.run(secs(1));
    crowd.iter().for_each(|&chest| change(&mut sim, chest, |chest, _| chest.percent = 100));
    change(&mut sim, vault, |vault, cx| (vault.gold = 2, cx.force_net_update()));
    sim.step();
    assert!(sim.server_endpoint().stats(ann).unwrap().is_saturated);
    set_open(false);
    sim.run(secs(5));
    assert_eq!(sim.client(ann).get(vault).unwrap().gold, 1);
    assert!(crowd.iter().all(|&chest| sim.client(ann).get(chest).unwrap().percent == 100));
}

#[test]
fn a_demo_follows_it_both_ways_for_an_actor_that_nobody_writes_to() {
    let (mut sim, _, vault, set_open) = with_vault(Link::perfect());
    set_open(false);
    let (recording, writer) = Recording::manual(Vec::new());
    sim.server_endpoint().start_recording(recording);
    sim.run(secs(2));
    set_open(true);
    sim.run(secs(2));
    sim.server_endpoint().stop_recording();
    let demo = Demo::from_reader(std::io::Cursor::new(writer.finish().unwrap())).unwrap();
    let mut playback = Playback::new(classes(), PlaybackConfig::default(), demo).unwrap();
    assert_eq!(playback.world().get(vault).unwrap().gold, 0);
    playback.tick(ms(3500)).unwrap();
    assert_eq!(playback.world().get(vault).unwrap().gold, 1);
}

#[test]
fn a_clamped_value_is_counted_once_whoever_is_sent_it() {
    for (has_client, is_recording) in [(true, false), (true, true), (false, true)] {
        let mut sim = Sim::new(classes(), 1);
        let (recording, _writer) = Recording::manual(Vec::new());
        if has_client {
            join(&mut sim, Link::perfect());
        }
        if is_recording {
            sim.server_endpoint().start_recording(recording);
        }
        let chest = sim.server().spawn(Chest { percent: 200, ..Chest::default() }, SpawnParams::default());
        sim.run(secs(2));
        assert_eq!(sim.server().problem_count(ProblemKind::Clamped), 1);
        change(&mut sim, chest, |chest, _| chest.percent = 201);
        sim.run(secs(2));
        join(&mut sim, Link::perfect());
        sim.run(secs(1));
        assert_eq!(sim.server().problem_count(ProblemKind::Clamped), 2);
    }
}
