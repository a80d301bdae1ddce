//! A client's estimate of the server's time.

use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};

use super::game::*;

/// The greatest error in seconds, and the greatest share by which the estimate ran fast or slow in a frame.
fn watch(sim: &mut Sim, player: Player, seconds: f32) -> (f64, f64) {
    let (mut error, mut wobble, mut last) = (0.0_f64, 0.0_f64, None);
    for _ in 0..ticks(seconds) {
        sim.step_with(|_, world, dt| {
            drive(world, player.runner, Keys::default(), dt);
            if let Some(last) = last.replace(world.server_time()) {
                wobble = wobble.max(((world.server_time() - last) / f64::from(dt) - 1.0).abs());
            }
        });
        error = error.max((sim.client(player.id).server_time() - sim.server().time()).abs());
    }
    (error, wobble)
}

#[test]
fn the_estimate_is_close_and_steady_under_jitter() {
    for (name, link) in links() {
        let mut sim = Sim::builder(classes()).uptime(Duration::from_secs(30 * 86_400)).build().unwrap();
        let player = join(&mut sim, link, 144);
        watch(&mut sim, player, 5.0);
        let (error, wobble) = watch(&mut sim, player, 30.0);
        println!("clock, {name}: off by {:.1} ms at most, pace by {:.1}%", error * 1e3, wobble * 1e2);
        assert!(error < 0.025 && wobble < 0.03, "{name}: {error} {wobble}");
    }
}

#[test]
fn the_estimate_runs_on_through_an_outage_and_a_change_of_route() {
    let mut sim = Sim::new(classes(), 1);
    let player = join(&mut sim, lossy(), 144);
    for link in [lossy().loss(1.0), lossy().latency(millis(250)), lossy().latency(millis(20))] {
        sim.set_link(player.id, link);
        let (error, wobble) = watch(&mut sim, player, 5.0);
        assert!(error < 0.25 && wobble < 0.11, "{error} {wobble}");
    }
    watch(&mut sim, player, 8.0);
    assert!(watch(&mut sim, player, 2.0).0 < 0.025);
}

#[test]
fn the_estimate_follows_a_server_whose_time_jumps_or_stands_still() {
    let mut sim = Sim::new(classes(), 2);
    let player = join(&mut sim, slow(), 144);
    sim.server_endpoint().tick(millis(3000));
    watch(&mut sim, player, 4.0);
    assert!(watch(&mut sim, player, 1.0).0 < 0.05);
    sim.client_endpoint(player.id).tick(millis(3000));
    watch(&mut sim, player, 4.0);
    assert!(watch(&mut sim, player, 1.0).0 < 0.05);
}

#[test]
fn the_delay_grows_with_jitter_and_shrinks_after() {
    let mut sim = Sim::new(classes(), 3);
    let player = join(&mut sim, Link::perfect(), 60);
    let ball = sim.server().spawn(Ball, SpawnParams::default());
    let mut delay_on = |link: Link, seconds: f32| {
        sim.set_link(player.id, link);
        for _ in 0..ticks(seconds) {
            glide(&mut sim, ball, EAST * SPEED);
            sim.step();
        }
        sim.client(player.id).interpolation_delay()
    };
    let delays = [(Link::perfect(), 5.0), (Link::perfect().jitter(millis(120)), 10.0), (Link::perfect(), 40.0)];
    let [calm, rough, calm_again] = delays.map(|(link, seconds)| delay_on(link, seconds));
    println!("delay: {calm} calm, {rough} with 120 ms of jitter, {calm_again} after");
    assert!(calm < 0.085 && calm_again < 0.085 && rough > 0.13, "{calm} {rough} {calm_again}");
    assert_eq!(sim.server().interpolation_delay(), 0.0);
}
