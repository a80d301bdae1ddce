//! Asking the server why.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{ChannelState, Classes, Freshness, Limits, Refused, ServerConfig};

use crate::support::*;

#[derive(Actor, Default)]
#[actor(cull_distance = 1000.0, net_update_frequency = 1.0)]
struct Turret {
    #[replicated]
    health: i32,
    #[replicated(if = "bNetOwner")]
    ammo: u8,
    #[replicated]
    log: String,
}

#[derive(Actor, Default)]
#[actor(net_temporary)]
struct Shell;

fn scene(config: ServerConfig) -> (Sim, ConnectionId, ActorRef<Turret>) {
    let mut sim = sim_with(Classes::new().with::<Player>().with::<Turret>().with::<Shell>(), config);
    let (ann, _) = join(&mut sim, Link::perfect().latency(ms(50)));
    let turret = sim.server().spawn(Turret::default(), SpawnParams::default());
    (sim, ann, turret)
}

#[test]
fn an_explanation_reads_as_an_answer() {
    let (mut sim, ann, turret) = scene(ServerConfig::default());
    sim.run(ms(500));
    change(&mut sim, turret, |turret, _| (turret.health, turret.ammo) = (5, 5));
    sim.step();
    let text = sim.server_endpoint().explain(turret, ann).unwrap().to_string();
    let expected = "Turret: it is relevant, because it is in line of sight
  channel: open
  movement: up to date
  health: changed since the last check
  ammo: withheld, because `bNetOwner` is false
  log: up to date";
    assert!(text.starts_with(expected), "{text}");
}

#[test]
fn a_field_goes_from_awaiting_a_look_through_unacknowledged_to_up_to_date() {
    let (mut sim, ann, turret) = scene(ServerConfig::default());
    sim.run(ms(500));
    change(&mut sim, turret, |turret, _| turret.health = 5);
    let mut seen = Vec::new();
    for _ in 0..30 {
        let freshness = sim.server_endpoint().explain(turret, ann).unwrap().field("health").unwrap().freshness;
        assert!(freshness != Freshness::UpToDate || sim.client(ann).get(turret).unwrap().health == 5);
        seen.push(freshness);
        sim.step();
    }
    seen.dedup();
    assert_eq!(seen, [Freshness::AwaitsLook, Freshness::Unacknowledged, Freshness::UpToDate]);
}

#[test]
fn a_channel_is_explained_at_each_stage_of_its_life() {
    let (mut sim, ann, turret) = scene(ServerConfig::default().bytes_per_second(3000));
    for _ in 0..300 {
        let rival = sim.server().spawn(Turret::default(), SpawnParams::default());
        change(&mut sim, rival, |_, cx| cx.set_net_priority(9.0));
    }
    let mut seen = Vec::new();
    for tick in 0..450 {
        match tick {
            120 => change(&mut sim, turret, |turret, _| turret.log = "x".repeat(2000)),
            240 => change(&mut sim, turret, |_, cx| cx.set_location(x(5000.0))),
            _ => {}
        }
        seen.push(match sim.server_endpoint().explain(turret, ann).unwrap().channel {
            ChannelState::Lingering(left) if left <= secs(5) => ChannelState::Lingering(secs(5)),
            state => state,
        });
        sim.step();
    }
    seen.dedup();
    use ChannelState::*;
    assert_eq!(seen, [Closed, Waiting, Opening, Open, SendingLargeUpdate, Open, Lingering(secs(5)), Closed]);

    let shell = sim.server().spawn(Shell, SpawnParams::default());
    sim.step();
    assert_eq!(sim.server_endpoint().explain(shell, ann).unwrap().channel, Spent);
}

#[test]
fn a_value_that_cannot_be_sent_is_not_said_to_be_waiting() {
    let (mut sim, ann, turret) = scene(ServerConfig::default().limits(Limits::default().value_bytes(100)));
    for (length, expected) in [(200, Freshness::Unsendable), (50, Freshness::UpToDate)] {
        change(&mut sim, turret, |turret, _| turret.log = "x".repeat(length));
        sim.run(secs(3));
        let explanation = sim.server_endpoint().explain(turret, ann).unwrap();
        let freshness = ["health", "log"].map(|name| explanation.field(name).unwrap().freshness);
        assert_eq!(freshness, [Freshness::UpToDate, expected]);
    }
}

#[test]
fn asking_about_what_is_gone_says_which() {
    let (mut sim, ann, turret) = scene(ServerConfig::default());
    assert_eq!(sim.server_endpoint().explain(ActorRef::<Turret>::NONE, ann).err(), Some(Refused::Gone));
    sim.leave(ann);
    sim.run(secs(1));
    assert_eq!(sim.server_endpoint().explain(turret, ann).err(), Some(Refused::NoSuchConnection));
}
