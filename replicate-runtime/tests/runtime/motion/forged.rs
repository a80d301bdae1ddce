//! Moves and corrections that no honest peer would send.

use replicate_runtime::__private::engine::{ActorId, BitBuf, Engine, Target};
use replicate_runtime::ProblemKind;
use replicate_runtime::sim::{Link, Sim};

use super::game::*;

fn next(seed: &mut u64) -> u64 {
    *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    *seed >> 32
}

#[test]
fn damaged_moves_win_no_time_and_do_not_disturb_another_player() {
    let mut undecodable = 0;
    for mut seed in 0..12 {
        let mut sim = Sim::new(classes(), seed);
        let (honest, suspect) = (join(&mut sim, slow(), 30), join(&mut sim, Link::perfect(), 30));
        for player in [honest, suspect] {
            let (target, runner) = (honest.runner.upcast(), player.runner);
            sim.server().update(runner, |runner, _| (runner.target, runner.steps) = (target, Vec::new())).unwrap();
        }
        play(&mut sim, honest, 1.0, |_| Keys::default());
        let before = sim.client(honest.id).info(honest.runner).unwrap().corrections();
        for _ in 0..ticks(10.0) {
            sim.step_with(|id, world, dt| {
                let runner = if id == honest.id { honest.runner } else { suspect.runner };
                drive(world, runner, Keys::wandering(world.time()), dt);
                if id == suspect.id {
                    world.replica().send_moves();
                    let (arguments, mut bytes) = (&mut world.outbox().arguments, Vec::new());
                    arguments.copy_bytes_to(&mut bytes);
                    let bit = next(&mut seed) as usize % (bytes.len() * 8);
                    bytes[bit / 8] ^= 1 << (bit % 8);
                    arguments.set_bytes(&bytes);
                }
            });
        }
        let stepped: f32 = sim.server().get(suspect.runner).unwrap().steps.iter().map(|step| step.1).sum();
        assert!(stepped < 11.0 + 1.1, "{stepped} s in 11, of which half a second was banked and half unused");
        assert_eq!(sim.client(honest.id).info(honest.runner).unwrap().corrections(), before);
        undecodable += sim.server().problem_count(ProblemKind::Undecodable);
    }
    assert!(undecodable > 0);
}

#[test]
fn a_client_outlives_corrections_of_random_bits() {
    let (mut sim, mut seed) = (Sim::new(classes(), 1), 1);
    let player = join(&mut sim, slow(), 60);
    for _ in 0..ticks(20.0) {
        let slots = sim.server().slots();
        let slot = slots.find(ActorId::of(player.runner)).unwrap();
        let call = slots[slot].class.calls.iter().position(|call| call.spec.name == "(correction)").unwrap();
        let mut bits = BitBuf::default();
        (0..16).for_each(|_| bits.write(next(&mut seed), 32));
        sim.server().mirror().send_call(slot, call, Target::Client(player.id), bits.reader());
        sim.step_with(|_, world, dt| {
            drive(world, player.runner, Keys::default(), dt);
            drawn(world, player.runner);
        });
    }
    assert!(sim.is_connected(player.id));
    assert!(sim.client(player.id).info(player.runner).unwrap().corrections() > 50);
}
