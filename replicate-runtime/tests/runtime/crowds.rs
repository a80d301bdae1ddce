//! Many actors that all change, for many clients who all see them.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Toward};
use replicate_runtime::transport::MAX_PACKET_BYTES;
use replicate_runtime::{Classes, ServerConfig};

use crate::support::*;

#[derive(Actor, Default)]
#[actor(kind = pawn)]
struct Fighter {
    #[replicated]
    tick: u32,
    #[replicated(if = "bNetOwner")]
    ammo: u32,
    #[replicated]
    taunt: String,
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Clock {
    #[replicated]
    tick: u32,
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Fighter>().with::<Clock>()
}

/// The mean and the greatest age in ticks of: fighters that are near, far and behind, far and in front, and far and the player's
/// own; and of an actor that is far and `always_relevant`.
fn ages(unit: f32, link: Link, forward: Option<Vector>) -> [(f32, u32); 5] {
    let mut sim = sim_with(classes(), ServerConfig::default().bytes_per_second(1800));
    forward.into_iter().for_each(|forward| sim.server_endpoint().set_forward(forward));
    let (ann, player) = join(&mut sim, link);
    change(&mut sim, player, |_, cx| cx.set_rotation(Rotator::facing(Vector::new(0.0, 1.0, 0.0))));
    let at = |y: f32| SpawnParams::at(Vector::new(0.0, y * unit, 0.0));
    let places = [(at(-1.0), 20), (at(-100.0), 200), (at(100.0), 20), (at(-100.0).owner(player), 5)];
    let groups = places
        .map(|(params, count)| (0..count).map(|_| sim.server().spawn(Fighter::default(), params)).collect::<Vec<_>>());
    let clock = sim.server().spawn(Clock::default(), at(-1000.0));
    groups.iter().flatten().for_each(|&fighter| change(&mut sim, fighter, |_, cx| cx.set_net_priority(1.0)));
    sim.run(secs(5));
    let mut ages = [const { Vec::new() }; 5];
    for tick in 1..400 {
        groups.iter().flatten().for_each(|&fighter| change(&mut sim, fighter, |fighter, _| fighter.tick = tick));
        change(&mut sim, clock, |clock, _| clock.tick = tick);
        sim.step();
        let world = sim.client(ann);
        for (ages, group) in ages.iter_mut().zip(&groups) {
            ages.extend(group.iter().map(|&fighter| tick - world.get(fighter).unwrap().tick));
        }
        ages[4].push(tick - world.get(clock).unwrap().tick);
    }
    ages.map(|ages| (ages.iter().sum::<u32>() as f32 / ages.len() as f32, ages.into_iter().max().unwrap()))
}

#[test]
fn under_a_tight_budget_the_near_and_the_looked_at_are_fresher_and_nobody_starves() {
    for unit in [0.01, 1.0, 1000.0] {
        let [near, far, in_front, own, everywhere] = ages(unit, Link::perfect(), None);
        assert!(
            near.0 < far.0 / 4.0 && own.0 < far.0 / 4.0 && in_front.0 < far.0 * 0.7,
            "{near:?} {far:?} {in_front:?} {own:?}"
        );
        assert!(everywhere.0 < far.0 && far.0 > 1.0 && far.1 < 15, "{everywhere:?} {far:?}");
    }
    let [near, far, ..] = ages(1.0, Link::perfect().loss(0.1).latency(ms(50)), None);
    assert!(near.0 < far.0 * 0.7 && far.1 < 60, "{near:?} {far:?}");
}

#[test]
fn a_game_says_which_way_its_actors_face() {
    let share = |forward| {
        let [_, behind, in_front, ..] = ages(1.0, Link::perfect(), Some(forward));
        in_front.0 / behind.0
    };
    assert!(share(Vector::new(-5.0, 0.0, 0.0)) > 1.4);
    for nowhere in [Vector::ZERO, Vector::new(0.0, 0.0, -1.0), Vector::new(f32::NAN, 0.0, 0.0)] {
        assert!((0.85..1.15).contains(&share(nowhere)), "{nowhere:?}: {}", share(nowhere));
    }
}

/// Plays a fight with enough updates for three threads, and gives what each client was sent.
fn fight(threads: usize) -> Vec<Vec<Vec<u8>>> {
    let mut sim = sim_with(classes(), ServerConfig::default().send_threads(threads));
    let links = [Link::perfect(), Link::perfect().loss(0.1).latency(ms(50))];
    let (players, mut random): (Vec<_>, _) =
        ((0..40).map(|index| join(&mut sim, links[index % 2])).collect(), Random::new(1));
    players.iter().step_by(3).for_each(|&(id, _)| sim.server_endpoint().set_bytes_per_second(id, 30_000).unwrap());
    let params = |index: usize| SpawnParams::at(x(index as f32)).owner(players[index % 40].1);
    let fighters: Vec<_> = (0..700).map(|index| sim.server().spawn(Fighter::default(), params(index))).collect();
    sim.run(secs(2));
    players.iter().for_each(|&(id, _)| drop(sim.take_packets(id, Toward::Client)));
    for tick in 1..=12 {
        for &fighter in &fighters {
            change(&mut sim, fighter, |fighter, _| match random.below(200) {
                0 => fighter.taunt = random.text(100),
                1..10 => fighter.ammo += 1,
                _ => fighter.tick = tick,
            });
        }
        sim.step();
    }
    sim.run(secs(1));
    let state =
        |fighter: &Fighter, is_own: bool| (fighter.tick, fighter.taunt.clone(), if is_own { fighter.ammo } else { 0 });
    for (index, &fighter) in fighters.iter().enumerate() {
        for (place, &(id, _)) in players.iter().enumerate() {
            let expected = state(sim.server().get(fighter).unwrap(), place == index % 40);
            assert_eq!(state(sim.client(id).get(fighter).unwrap(), true), expected);
        }
    }
    players.iter().map(|&(id, _)| sim.take_packets(id, Toward::Client)).collect()
}

#[test]
fn clients_are_sent_the_same_packets_by_any_number_of_threads() {
    let alone = fight(1);
    assert!(alone.iter().all(|packets| packets.len() >= 12));
    assert!(fight(3) == alone);
}

#[test]
fn any_set_of_actors_that_change_together_arrives_in_that_tick_in_packets_that_fit() {
    let mut sim = sim_with(classes(), ServerConfig::default().bytes_per_second(10_000_000));
    let ((ann, _), mut random) = (join(&mut sim, Link::perfect()), Random::new(1));
    let fighters: Vec<_> = (0..4000).map(|_| sim.server().spawn(Fighter::default(), SpawnParams::default())).collect();
    sim.run(secs(2));
    sim.take_packets(ann, Toward::Client);
    for _ in 0..80 {
        // Two runs of any density, with any gap between them.
        for _ in 0..2 {
            let (first, rarity) = (random.below(4000), [1, 1, 2, 5, 40, 700][random.below(6)]);
            let (last, taunts) = (first + random.below(4000 - first), [20, 100_000][random.below(2)]);
            for &fighter in &fighters[first..=last] {
                if random.one_in(rarity) {
                    let length = random.one_in(taunts).then(|| [3, 70][random.below(2)]);
                    change(&mut sim, fighter, |fighter, _| {
                        fighter.tick = fighter.tick.wrapping_add(1 << random.below(32));
                        length.into_iter().for_each(|length| fighter.taunt = random.text(length));
                    });
                }
            }
        }
        sim.step();
        assert!(sim.take_packets(ann, Toward::Client).iter().all(|packet| packet.len() <= MAX_PACKET_BYTES));
        for &fighter in &fighters {
            let expected = sim.server().get(fighter).map(|it| (it.tick, it.taunt.clone()));
            assert_eq!(sim.client(ann).get(fighter).map(|it| (it.tick, it.taunt.clone())), expected);
        }
    }
}
