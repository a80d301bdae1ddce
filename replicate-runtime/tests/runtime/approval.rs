//! Deciding who may join: races, slow decisions and typed logins.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{
    Approval, Classes, ClientConfig, ClientEvent, DisconnectReason, Limits, Map, ServerConfig, ServerEvent,
};

use crate::support::*;

fn seating(config: ServerConfig) -> Sim {
    let config = config.on_event(|world, event| {
        if let ServerEvent::Joined { connection, .. } = event {
            world.spawn(Player::default(), SpawnParams::player(connection));
        }
    });
    sim_with(Classes::new().with::<Player>(), config)
}

#[test]
fn of_three_clients_that_race_for_two_seats_one_is_refused() {
    let mut sim = seating(ServerConfig::default().approve(|world, _| match world.iter::<Player>().count() {
        2.. => Approval::Refuse("no seat".into()),
        _ => Approval::Admit,
    }));
    let [ann, bob, cat] = sim.join_together([(); 3].map(|()| (Link::perfect(), ClientConfig::default())));
    assert_eq!(cat, Err(DisconnectReason::Refused("no seat".into())));
    for id in [ann.unwrap(), bob.unwrap()] {
        sim.run_until(secs(1), |sim| sim.client(id).local_player::<Player>().is_some());
        let own = sim.server().controllers(id).next().unwrap();
        assert!(sim.client(id).local_player::<Player>().is(own) && sim.client(id).first::<Player>().is(own));
    }
    assert_eq!(sim.server().local_player::<Player>(), ActorRef::NONE);
    let host = sim.server().spawn(Player::default(), SpawnParams::local_player());
    assert_eq!(sim.server().local_player(), host);
    let others = change(&mut sim, host, |_, cx| cx.iter_others::<Player>().map(|(other, _)| other).collect::<Vec<_>>());
    assert!(others.len() == 2 && !others.contains(&host));
}

/// Decides after being asked 400 times, which is longer than a silence may last.
fn slow(decision: Approval) -> ServerConfig {
    let mut asked = 0;
    ServerConfig::default().approve(move |world, login| {
        assert_eq!((login.text(), world.connections().count()), (Some("token"), 0));
        asked += 1;
        if asked < 400 { Approval::Undecided } else { decision.clone() }
    })
}

#[test]
fn a_client_waits_for_a_slow_decision() {
    let refused = DisconnectReason::Refused("expired".into());
    for (decision, refusal) in [(Approval::Admit, None), (Approval::Refuse("expired".into()), Some(refused))] {
        let mut sim = seating(slow(decision));
        assert_eq!(sim.join_with(bad_link(), ClientConfig::default().login("token")).err(), refusal);
        assert!((secs(13)..secs(16)).contains(&sim.elapsed()), "{:?}", sim.elapsed());
    }
}

#[test]
fn a_client_that_is_never_decided_on_times_out_and_the_hook_is_left_alone() {
    let asked = Arc::new(AtomicU32::new(0));
    let counter = Arc::clone(&asked);
    let mut sim = seating(ServerConfig::default().limits(Limits::default().handshake(secs(2))).approve(move |_, _| {
        counter.fetch_add(1, Ordering::Relaxed);
        Approval::Undecided
    }));
    assert_eq!(sim.join_with(Link::perfect(), ClientConfig::default()), Err(DisconnectReason::TimedOut));
    sim.run(secs(5));
    assert!((55..=61).contains(&asked.load(Ordering::Relaxed)), "{asked:?}");
}

#[test]
fn a_client_follows_a_travel_that_happened_while_it_waited() {
    let config = ServerConfig::default().map(Map::new("lobby"));
    let config = config
        .approve(|world, login| match (login.text(), world.map().name()) {
            (Some("patient"), "lobby") => Approval::Undecided,
            _ => Approval::Admit,
        })
        .on_event(|world, _| {
            if world.connections().count() == 1 {
                world.travel(Map::new("arena")).unwrap();
            }
        });
    let mut sim = sim_with(Classes::new().with::<Player>(), config);
    let client = |login| ClientConfig::default().map(Map::new("lobby")).map(Map::new("arena")).login(login);
    let clients = [(Link::perfect(), client("patient")), (Link::perfect().latency(ms(200)), client("host"))];
    let [patient, _] = sim.join_together(clients).map(Result::unwrap);
    sim.run(secs(1));
    let events = [ClientEvent::Connected(patient), ClientEvent::Travelled("arena".into())];
    assert_eq!(sim.client_endpoint(patient).take_events(), events);
}

#[derive(NetValue, Clone, Debug, PartialEq)]
enum Ticket {
    Guest { name: String, volume: f32 },
    Forwarded(Box<Ticket>),
    Seats(Vec<()>),
}

#[test]
fn a_typed_login_arrives_and_is_checked_like_an_argument() {
    let guest = |volume| Ticket::Guest { name: "Zoë".into(), volume };
    let mut sim = seating(ServerConfig::default().approve(move |_, login| match login.value::<Ticket>() {
        Some(ticket) if ticket == guest(0.25) => Approval::Admit,
        other => Approval::Refuse(format!("{other:?}")),
    }));
    let mut join = |config| sim.join_with(Link::perfect(), config);
    let with = |ticket| ClientConfig::default().login_value(&ticket);
    assert!(join(with(guest(0.25))).is_ok());
    let deep = (0..100).fold(guest(0.25), |ticket, _| Ticket::Forwarded(Box::new(ticket)));
    let longer = ClientConfig::default().login_value(&(guest(0.25), 1.0_f32));
    let vast = with(Ticket::Seats(vec![(); 2_000_000]));
    for config in [with(guest(f32::NAN)), with(deep), vast, longer, ClientConfig::default()] {
        assert_eq!(join(config), Err(DisconnectReason::Refused("None".into())));
    }
}
