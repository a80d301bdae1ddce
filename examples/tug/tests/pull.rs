//! The game on a simulated network.

use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{ServerConfig, prelude::*};
use std::time::Duration;

#[test]
fn every_pull_counts_once_on_a_bad_link() -> anyhow::Result<()> {
    let mut sim = Sim::builder(tug::classes()).server(ServerConfig::default().on_event(tug::on_event)).build()?;
    let rope = sim.server().spawn(tug::Rope::default(), SpawnParams::default());
    let link = Link::perfect().loss(0.3).duplicate(0.3).latency(Duration::from_millis(100));
    let (ann, bob) = (sim.join(link), sim.join(link));
    sim.run(Duration::from_secs(2));

    for (connection, pulls) in [(ann, 3), (bob, 8)] {
        let world = sim.client(connection);
        let me = world.local_player::<tug::Player>();
        for _ in 0..pulls {
            world.update(me, |me, cx| me.server_pull(cx))?;
        }
    }
    sim.run(Duration::from_secs(5));

    assert_eq!(sim.client(ann).get(rope)?.position, 5);
    assert_eq!(sim.client(bob).get(rope)?.position, 5);
    Ok(())
}
