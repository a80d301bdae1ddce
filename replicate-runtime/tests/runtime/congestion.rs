//! Links that drop what they cannot carry, and links that only lose.

use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{Classes, ConnectionStats, Limits, ServerConfig};

use crate::support::*;

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Sign {
    #[replicated]
    tick: u32,
    #[replicated]
    text: String,
}

#[actor]
impl Sign {
    #[rpc(server, unreliable)]
    fn upload(&mut self, _: &mut Context<Self>, _text: &str) {}
}

/// Signs that want some 130,000 bytes a second between them.
struct Scene {
    sim: Sim,
    ann: ConnectionId,
    signs: Vec<ActorRef<Sign>>,
    tick: u32,
}

impl Scene {
    fn new(link: Link, count: usize) -> Self {
        let config = ServerConfig::default().limits(Limits::default().call_bytes_per_second(1 << 20));
        let mut sim = sim_with(Classes::new().with::<Player>().with::<Sign>(), config);
        let (ann, controller) = join(&mut sim, link);
        let params = || SpawnParams::default().owner(controller);
        let signs = (0..count).map(|_| sim.server().spawn(Sign::default(), params())).collect();
        sim.run(secs(2));
        Self { sim, ann, signs, tick: 0 }
    }

    fn step(&mut self) {
        self.tick += 1;
        let text = format!("{:01$}", self.tick, 4000 / self.signs.len());
        for &sign in &self.signs {
            change(&mut self.sim, sign, |sign, _| *sign = Sign { tick: self.tick, text: text.clone() });
        }
        self.sim.step();
    }

    fn stats(&mut self) -> ConnectionStats {
        self.sim.server_endpoint().stats(self.ann).unwrap()
    }

    /// Returns the bytes a second that were sent and that arrived, and the longest that a sign was out of date.
    fn run(&mut self, seconds: u64) -> (u64, u64, Duration) {
        let received = |scene: &mut Self| scene.sim.client_endpoint(scene.ann).stats().unwrap().bytes_received;
        let (before, mut oldest) = ((self.stats().bytes_sent, received(self)), 0);
        for _ in 0..seconds * 3 {
            (0..10).for_each(|_| self.step());
            let client = self.sim.client(self.ann);
            oldest = self.signs.iter().map(|&sign| self.tick - client.get(sign).unwrap().tick).fold(oldest, u32::max);
        }
        ((self.stats().bytes_sent - before.0) / seconds, (received(self) - before.1) / seconds, self.sim.dt() * oldest)
    }
}

fn assert_settles_and_recovers(count: usize, rate: u64, queue: u64, latency: u64, loss: f64) {
    let wide = Link::perfect().latency(ms(latency)).loss(loss);
    let mut scene = Scene::new(wide, count);
    scene.sim.set_link(scene.ann, wide.bandwidth(rate).queue(ms(queue)));
    scene.run(4);
    let (sent, arrived, oldest) = scene.run(10);
    let (sent, arrived) = (sent * 100 / rate, (arrived as f64 * 100.0 / rate as f64 / (1.0 - loss)) as u64);
    println!(
        "{rate} B/s, {queue} ms queue, {latency} ms, {loss} loss: {sent}% sent, {arrived}% used, {oldest:.1?} old"
    );
    assert!(sent <= 135 && arrived >= 70);
    assert!(oldest < secs(1) + Duration::from_secs_f64(40_000.0 / rate as f64));
    scene.sim.set_link(scene.ann, wide);
    scene.run(5);
    assert_eq!(scene.stats().budget, 100_000);
}

#[test]
fn four_hundred_changing_actors_share_a_narrow_link_with_a_short_queue() {
    assert_settles_and_recovers(400, 30_000, 20, 50, 0.0);
}

#[test]
fn the_rate_settles_near_a_links_whatever_its_queue_latency_and_loss() {
    for (rate, queue, latency, loss) in [
        (10_000, 20, 20, 0.0),
        (10_000, 50, 50, 0.0),
        (15_000, 20, 100, 0.0),
        (20_000, 1, 50, 0.0),
        (30_000, 20, 50, 0.05),
        (30_000, 50, 150, 0.0),
        (60_000, 20, 10, 0.0),
        (30_000, 2000, 50, 0.0),
    ] {
        assert_settles_and_recovers(40, rate, queue, latency, loss);
    }
}

#[test]
fn a_client_settles_on_a_narrow_uplink_too() {
    let wide = Link::perfect().latency(ms(30));
    let Scene { mut sim, ann, signs, .. } = Scene::new(wide, 1);
    sim.set_link_toward(ann, Toward::Server, wide.bandwidth(30_000).queue(ms(20)));
    let mut upload = |seconds: u64| {
        let before = sim.bytes_from(ann);
        for _ in 0..seconds * 30 {
            let text = "x".repeat(100);
            sim.client(ann).update(signs[0], |sign, cx| (0..30).for_each(|_| sign.upload(cx, &text))).unwrap();
            sim.step();
        }
        (sim.bytes_from(ann) - before) / seconds
    };
    upload(4);
    let sent = upload(10);
    assert!((24_000..37_000).contains(&sent), "{sent}");
}

#[test]
fn heavy_loss_bursts_and_brief_outages_on_a_wide_link_do_not_shrink_the_budget() {
    let wide = Link::perfect().latency(ms(50));
    for link in [wide.loss(0.3), wide.loss(0.7), wide.burst_loss(0.02, 5.0), wide.burst_loss(0.01, 20.0), wide] {
        let mut scene = Scene::new(link, 10);
        for tick in 0..600 {
            scene.sim.set_link(scene.ann, if link == wide && tick % 20 < 4 { wide.loss(1.0) } else { link });
            scene.step();
            assert_eq!(scene.stats().budget, 100_000, "{link:?} in tick {tick}");
        }
    }
}
