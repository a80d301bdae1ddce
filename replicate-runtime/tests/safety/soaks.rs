//! The soak program's scenarios in brief, and the counters that take weeks to wrap.

#[path = "../../examples/soak/scenarios.rs"]
mod scenarios;

use std::time::Duration;

use replicate_runtime::Limits;
use replicate_runtime::prelude::*;
use replicate_runtime::sim::Link;
use scenarios::{Outcome, scenarios, soak};

use crate::capped::{HEAP, capped};
use crate::support::*;

#[test]
fn every_terrible_link_makes_progress_in_flat_memory() {
    capped(4, || {
        for scenario in scenarios() {
            let Outcome { heap, .. } = soak(scenario, 4, 1, || HEAP.allocated());
            println!("{}: heap {heap:?}", scenario.name);
        }
    });
}

#[test]
fn packet_numbers_timestamps_and_stream_offsets_wrap_under_burst_loss() {
    capped(4, || {
        let Outcome { packets, reliable_bytes, .. } = soak(scenarios()[1], 38, 2, || HEAP.allocated());
        assert!(packets > 1 << 16 && reliable_bytes > 1 << 24);
    });
}

#[test]
fn a_connection_outlives_thirty_two_bits_of_milliseconds() {
    let limits = Limits::default().silence(Duration::MAX);
    let mut game = Match::with_limits(limits.clone(), limits);
    let sleeper = game.honest.pawn;
    for day in 1..=120 {
        let leap = Duration::from_secs(86_400 + day as u64);
        // Nothing may be in flight, or it would measure a round trip of a day.
        let ids = [game.suspect.id, game.honest.id];
        ids.into_iter().for_each(|id| game.sim.set_link(id, Link::perfect().loss(1.0)));
        game.run(0.3);
        game.sim.server_endpoint().tick(leap);
        for id in ids {
            game.sim.client_endpoint(id).tick(leap);
            game.sim.set_link(id, Link::perfect().loss(0.2).latency(seconds(0.05)));
        }
        for step in 0..10 {
            game.as_server(|pawn, cx| {
                pawn.health = day * 100 + step;
                cx.set_location(Vector::new((day + step) as f32, 0.0, 0.0));
            });
            game.sim.step();
        }
        // This one goes unwritten for over half of the counter's range, and then for over all of it.
        if [27, 80].contains(&day) {
            game.sim.server().update(sleeper, |pawn, _| pawn.health = day).unwrap();
        }
        game.run(3.0);
        assert_eq!(game.suspects_copy().health, day * 100 + 9);
        let (pawn, truth) = (game.suspect.pawn, game.sim.server().get(sleeper).unwrap().health);
        assert_eq!(game.suspects_world().info(pawn).unwrap().location().x, (day + 9) as f32);
        assert_eq!(game.suspects_world().get(sleeper).unwrap().health, truth);
    }
}

#[test]
fn a_route_that_grows_longer_under_heavy_loss_is_not_taken_for_congestion_for_long() {
    let mut game = Match::new();
    game.sim.set_link(game.suspect.id, Link::perfect().latency(seconds(0.05)).loss(0.9));
    for number in 0..600 {
        game.as_suspect(|pawn, cx| pawn.server_count(cx, number));
        game.as_server(|pawn, cx| pawn.client_show(cx, "text"));
        game.sim.step();
    }
    let budgets =
        [game.sim.server_endpoint().stats(game.suspect.id), game.sim.client_endpoint(game.suspect.id).stats()];
    let budgets = budgets.map(|stats| stats.unwrap().budget);
    assert!(budgets.iter().all(|&budget| budget > 50_000), "{budgets:?}");
}
