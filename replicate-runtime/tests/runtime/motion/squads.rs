//! One client that drives several actors.

use replicate_runtime::__private::engine::Engine;
use replicate_runtime::ProblemKind;
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};

use super::game::{Controller, lossy, millis, slow, ticks};
use super::mage::*;

fn squad(link: Link, frame_rate: u32, size: usize) -> (Sim, ConnectionId, Vec<ActorRef<Mage>>) {
    let mut sim = Sim::new(classes(), 1);
    let id = sim.join(slow());
    sim.set_frame_rate(id, frame_rate);
    let params = SpawnParams::default().owner(sim.server().spawn(Controller, SpawnParams::player(id))).autonomous();
    let mages = (0..size).map(|_| sim.server().spawn(Mage::default(), params)).collect();
    sim.run(millis(300));
    sim.set_link(id, link);
    (sim, id, mages)
}

#[test]
fn an_honest_client_meets_no_limit_and_is_not_corrected() {
    for (link, frame_rate, size) in [(lossy(), 144, 4), (lossy(), 240, 8), (lossy(), 1000, 2), (slow(), 1000, 8)] {
        let (mut sim, id, mages) = squad(link, frame_rate, size);
        let before = sim.bytes_from(id);
        for _ in 0..ticks(3.0) {
            sim.step_with(|_, world, dt| {
                for (place, &mage) in mages.iter().enumerate() {
                    drive(world, mage, Gesture::restless(world.time() + place as f64), dt);
                }
            });
        }
        println!("{size} actors at {frame_rate} fps: {} B/s up", (sim.bytes_from(id) - before) / 3);
        assert_eq!((sim.server().take_problems(), sim.client(id).take_problems()), (vec![], vec![]));
        let corrections: u64 = mages.iter().map(|&mage| sim.client(id).info(mage).unwrap().corrections()).sum();
        assert_eq!(corrections, 0, "{size} at {frame_rate}");
    }
}

#[test]
fn a_flood_of_moves_is_cut_off_and_reported() {
    let (mut sim, _, mages) = squad(slow(), 60, 1);
    for _ in 0..ticks(4.0) {
        sim.step_with(|_, world, dt| {
            drive(world, mages[0], Gesture::walking(), dt);
            world.replica().send_moves();
            let calls = &mut world.outbox().calls;
            calls.extend(vec![calls[0].clone(); 19]);
        });
    }
    let read = 4 * 60 * 20 - sim.server().problem_count(ProblemKind::CallOverRate);
    assert!((1500..2600).contains(&read), "{read}");
}
