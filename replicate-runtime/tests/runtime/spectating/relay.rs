//! A server, relays and spectators.

use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::relay::{Relay, RelayConfig, SpectatorApproval};
use replicate_runtime::sim::{Link, Network};
use replicate_runtime::{
    Approval, ChatError, Classes, Client, ClientConfig, ClientEvent, DisconnectReason, Limits, Server, ServerConfig,
    World,
};

use super::game::*;

const DELAY: Duration = Duration::from_secs(3);

/// A server, and a chain of relays. Spectators join the last.
pub struct Stadium {
    server: Option<Server>,
    relays: Vec<Relay>,
    networks: Vec<Network>,
    spectators: Vec<Client>,
}

pub fn relay_config(delay: Duration) -> RelayConfig {
    RelayConfig::new(delay).login("relay").approve(|login| match login.text() {
        Some("primary") => SpectatorApproval::AdmitAsPrimary,
        Some("banned") => SpectatorApproval::Refuse("not you".into()),
        _ => SpectatorApproval::Admit,
    })
}

pub fn spectator_config() -> ClientConfig {
    ClientConfig::default().version("7").map(map("first").0).map(map("second").0)
}

impl Stadium {
    fn new(link: Link, configs: impl IntoIterator<Item = RelayConfig>) -> Self {
        Self::of(classes(), ServerConfig::default(), link, configs)
    }

    pub fn of(
        classes: Classes,
        config: ServerConfig,
        link: Link,
        configs: impl IntoIterator<Item = RelayConfig>,
    ) -> Self {
        let (network, transport) = Network::new(1);
        let config = config.version("7").map(map("first").0).approve(|_, login| match login.text() {
            Some("relay") => Approval::AdmitSeeingAll,
            _ => Approval::Refuse("wrong credential".into()),
        });
        let server = Some(Server::new(classes, config, transport).unwrap());
        let mut stadium = Self { server, relays: Vec::new(), networks: vec![network], spectators: Vec::new() };
        for config in configs {
            let (network, transport) = Network::new(2 + stadium.relays.len() as u64);
            stadium.relays.push(Relay::new(config, stadium.networks.last().unwrap().connect(link), transport));
            stadium.networks.push(network);
        }
        stadium
    }

    pub fn world(&mut self) -> &mut World {
        self.server.as_mut().unwrap().world_mut()
    }

    pub fn join_with(&mut self, link: Link, classes: Classes, config: ClientConfig) -> usize {
        self.spectators.push(Client::new(classes, config, self.networks.last().unwrap().connect(link)).unwrap());
        self.spectators.len() - 1
    }

    fn join(&mut self, link: Link, login: &str) -> usize {
        self.join_with(link, classes(), spectator_config().login(login))
    }

    pub fn seen_by(&mut self, spectator: usize) -> &mut World {
        self.spectators[spectator].world_mut()
    }

    pub fn step(&mut self) {
        self.networks.iter().for_each(|network| network.advance(DT));
        self.server.iter_mut().for_each(|server| server.tick(DT));
        self.relays.iter_mut().for_each(|relay| relay.tick(DT));
        self.spectators.iter_mut().for_each(|spectator| spectator.tick(DT));
    }

    pub fn run(&mut self, time: f64) {
        (0..(time * 20.0) as u32).for_each(|_| self.step());
    }

    fn chat_of(&mut self, spectator: usize) -> Vec<String> {
        let text = |event| if let ClientEvent::SpectatorChat { text, .. } = event { Some(text) } else { None };
        self.spectators[spectator].take_events().into_iter().filter_map(text).collect()
    }
}

#[test]
fn a_late_spectator_reads_the_life_span_that_was_left_a_delay_ago() {
    for (link, margin) in [(Link::perfect(), 0.2), (bad_link(), 0.6)] {
        let mut stadium = Stadium::new(link, [relay_config(DELAY)]);
        stadium.run(2.0);
        let pawn = stadium.world().spawn(Pawn::default(), SpawnParams::default());
        stadium.world().update(pawn, |_, cx| cx.set_life_span(20.0)).unwrap();
        stadium.run(7.0);
        let spectator = stadium.join(link, "");
        stadium.run(4.0);
        let left = stadium.seen_by(spectator).info(pawn).unwrap().life_span().unwrap();
        assert!((left - 12.0).abs() <= margin, "{left}");
    }
}

#[test]
fn nothing_newer_than_the_delay_reaches_early_or_late_spectators() {
    for (link, most_lag) in [(Link::perfect(), 61), (bad_link(), 110)] {
        let mut stadium = Stadium::new(link, [relay_config(DELAY)]);
        let clock = stadium.world().spawn(Pawn::default(), SpawnParams::default());
        let mut shouts = Vec::new();
        for tick in 1..=300 {
            stadium.world().update(clock, |clock, cx| (clock.health = tick, clock.shout(cx, tick as u32))).unwrap();
            stadium.world().spawn(Pawn { health: tick, ..Pawn::default() }, SpawnParams::default());
            if tick % 50 == 1 {
                stadium.join(link, "");
            }
            stadium.step();
            for (index, spectator) in stadium.spectators.iter_mut().enumerate() {
                let calls = heard(spectator.world_mut()).into_iter();
                let calls: Vec<i32> = calls.map(|call| call.split(' ').nth(1).unwrap().parse().unwrap()).collect();
                let healths = pawns(spectator.world()).into_iter().map(|(_, pawn, _)| pawn.health);
                assert!(healths.chain(calls.iter().copied()).all(|seen| seen <= tick - 60), "in tick {tick}");
                shouts.extend(calls.into_iter().filter(|_| index == 0));
            }
        }
        assert!(shouts.len() > 150 && shouts.windows(2).all(|pair| pair[1] == pair[0] + 1));
        assert!((0..5).all(|spectator| stadium.seen_by(spectator).get(clock).unwrap().health >= 300 - most_lag));
    }
}

#[test]
fn spectators_of_a_chain_on_bad_links_end_with_the_servers_state_at_the_cost_of_one_connection() {
    let mut stadium = Stadium::new(bad_link(), [relay_config(DELAY), relay_config(Duration::ZERO)]);
    let mut dice = Dice(8);
    for tick in 0..400 {
        (0..6).for_each(|_| meddle(stadium.world(), &mut dice));
        if tick % 100 == 0 {
            stadium.join(bad_link(), "");
        }
        stadium.step();
    }
    stadium.run(25.0);
    let truth = pawns(stadium.world());
    assert!(truth.len() > 3 && (0..4).all(|spectator| pawns(stadium.seen_by(spectator)) == truth));
    assert_eq!(stadium.world().connections().count(), 1);
    assert_eq!(stadium.relays.iter().map(Relay::spectators).collect::<Vec<_>>(), [1, 4]);
    assert_eq!(stadium.relays[0].delayed_bytes(), 0);
}

#[test]
fn every_kind_of_coming_and_going_reaches_a_spectator() {
    let mut stadium = Stadium::new(Link::perfect(), [relay_config(DELAY)]);
    let spectator = stadium.join(Link::perfect(), "");
    let [torn, blown] = [(); 2].map(|()| stadium.world().spawn(Pawn::default(), SpawnParams::default()));
    let ghost = stadium.world().spawn(Ghost::default(), SpawnParams::default());
    stadium.run(1.0);
    let brief = stadium.world().spawn(Pawn { health: 1, ..Pawn::default() }, SpawnParams::default());
    stadium.world().update(brief, |pawn, cx| (pawn.shout(cx, 2), cx.destroy(cx.this()).unwrap())).unwrap();
    stadium.world().update(torn, |pawn, cx| (pawn.health = -1, cx.tear_off().unwrap())).unwrap();
    stadium.run(0.1);
    stadium.world().update(blown, |pawn, cx| (pawn.explode(cx), cx.destroy(cx.this()).unwrap())).unwrap();
    let rocket = stadium.world().spawn(Rocket, SpawnParams::default());
    stadium.world().update(ghost, |ghost, _| ghost.is_hiding = true).unwrap();
    stadium.run(1.0);
    stadium.world().update(ghost, |ghost, _| ghost.is_hiding = false).unwrap();
    stadium.run(2.8);

    let world = stadium.seen_by(spectator);
    assert_eq!(heard(world), ["shout 2 at 1", "torn off at -1", "explode"]);
    assert!(world.contains(rocket) && world.info(torn).unwrap().has_authority());
    assert!(!world.contains(brief) && !world.contains(blown) && !world.contains(ghost));
    stadium.run(20.0);
    let world = stadium.seen_by(spectator);
    assert!(world.contains(ghost) && world.contains(torn) && !world.contains(rocket));
}

#[test]
fn a_change_of_map_is_delayed_and_placed_actors_follow_the_server() {
    let mut stadium = Stadium::new(bad_link(), [relay_config(DELAY)]);
    let (early, door) = (stadium.join(bad_link(), ""), map("first").1);
    let (old_door, pawn) =
        (stadium.world().placed(door), stadium.world().spawn(Pawn::default(), SpawnParams::default()));
    stadium.world().update(old_door, |door, _| door.is_open = false).unwrap();
    stadium.run(7.0);
    stadium.world().travel(map("second").0).unwrap();
    let late = stadium.join(bad_link(), "");
    stadium.run(2.9);
    for spectator in [early, late] {
        let world = stadium.seen_by(spectator);
        assert!(world.map().name() == "first" && !world.get(old_door).unwrap().is_open && world.contains(pawn));
    }
    stadium.run(4.0);
    for spectator in [early, late] {
        let world = stadium.seen_by(spectator);
        assert!(world.map().name() == "second" && world.get(world.placed(door)).unwrap().is_open);
        assert!(!world.contains(old_door) && !world.contains(pawn));
    }
}

#[test]
fn only_the_primary_spectator_has_the_relays_actors_and_reaches_the_game() {
    let mut stadium = Stadium::new(bad_link(), [relay_config(DELAY)]);
    let (first, other) = (stadium.join(bad_link(), "primary"), stadium.join(bad_link(), ""));
    stadium.run(3.0);
    let relay = stadium.world().connections().next().unwrap();
    let (controller, own_pawn) = seat(stadium.world(), relay);
    let pawn = stadium.world().spawn(Pawn::default(), SpawnParams::default());
    stadium.run(6.0);
    assert_eq!(stadium.seen_by(first).get(own_pawn).unwrap().ammo, 9);
    assert!(!stadium.seen_by(other).contains(controller) && !stadium.seen_by(other).contains(own_pawn));

    stadium.seen_by(first).update(controller, |controller, cx| controller.order(cx, "pause".into())).unwrap();
    for spectator in [first, other] {
        assert_eq!(stadium.seen_by(spectator).update(pawn, |pawn, cx| pawn.fire(cx)).unwrap(), Err(NotRun::Absorbed));
    }
    stadium.run(2.0);
    assert_eq!(heard(stadium.world()), ["order pause"]);
    let second = stadium.join(bad_link(), "");
    stadium.run(5.0);
    assert_eq!([first, other, second].map(|each| heard(stadium.seen_by(each)).len()), [1, 0, 0]);

    // The old primary calls before it has heard that it is one no longer.
    let next = stadium.join(Link::perfect(), "primary");
    while !stadium.spectators[next].is_connected() {
        stadium.step();
    }
    stadium.seen_by(first).update(controller, |controller, cx| controller.order(cx, "stale".into())).unwrap();
    stadium.run(2.0);
    stadium.seen_by(next).update(controller, |controller, cx| controller.order(cx, "fresh".into())).unwrap();
    stadium.run(2.0);
    assert_eq!(heard(stadium.world()), ["order fresh"]);
    assert!(!stadium.seen_by(first).contains(controller) && stadium.spectators[first].is_connected());
}

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Director;

#[actor]
impl Director {
    #[rpc(server, reliable, rate = 1)]
    fn cut(&mut self, cx: &mut Context<Self>, camera: u8, _notes: &str) {
        match camera {
            8 => cx.kick(cx.connection().unwrap(), "no such camera").unwrap(),
            _ => cx.emit(["wide", "close"][usize::from(camera)].to_owned()),
        }
    }
}

#[test]
fn a_primary_spectator_that_earns_a_kick_goes_in_place_of_its_relay() {
    let classes = || Classes::new().with::<Director>();
    let kicked = |text: &str| DisconnectReason::Kicked(text.into());
    let (long, overflow) = ("x".repeat(4000), kicked("too many reliable calls are waiting"));
    let faults =
        [(8, "", 3, kicked("no such camera")), (9, "", 3, DisconnectReason::Panicked), (0, &long, 20, overflow)];
    for (relays, (camera, notes, count, reason)) in [1, 2].into_iter().flat_map(|n| faults.clone().map(|it| (n, it))) {
        let configs = [relay_config(Duration::ZERO), relay_config(Duration::ZERO).login("primary")];
        let config = ServerConfig::default().limits(Limits::default().waiting_call_bytes(20_000));
        let mut stadium = Stadium::of(classes(), config, bad_link(), configs.into_iter().take(relays));
        let join = |stadium: &mut Stadium| {
            let primary = stadium.join_with(bad_link(), classes(), spectator_config().login("primary"));
            stadium.run(6.0);
            primary
        };
        let first = join(&mut stadium);
        let relay = stadium.world().connections().next().unwrap();
        let director = stadium.world().spawn(Director, SpawnParams::player(relay));
        stadium.run(4.0);
        stadium.seen_by(first).update(director, |it, cx| (0..count).for_each(|_| it.cut(cx, camera, notes))).unwrap();
        stadium.run(15.0);
        assert_eq!(stadium.spectators[first].disconnect_reason(), Some(&reason));

        let second = join(&mut stadium);
        heard(stadium.world());
        stadium.seen_by(second).update(director, |it, cx| it.cut(cx, 1, "")).unwrap();
        stadium.run(3.0);
        assert_eq!(heard(stadium.world()), ["close"]);
    }
}

#[test]
fn spectators_chat_without_delay_within_a_pace_and_the_game_hears_none_of_it() {
    let mut stadium = Stadium::new(Link::perfect(), [relay_config(Duration::from_secs(60))]);
    let [talker, flooder, listener] = [(); 3].map(|()| stadium.join(bad_link(), ""));
    assert_eq!(stadium.spectators[talker].chat_with_spectators("too early"), Err(ChatError::NotConnected));
    stadium.run(4.0);
    assert_eq!(stadium.spectators[talker].chat_with_spectators(&"x".repeat(257)), Err(ChatError::TooLong));
    (0..100).for_each(|_| stadium.spectators[flooder].chat_with_spectators("spam").unwrap());
    stadium.spectators[talker].chat_with_spectators("hello").unwrap();
    stadium.run(3.0);
    for spectator in [talker, flooder, listener] {
        let mut lines = stadium.chat_of(spectator);
        lines.sort();
        assert_eq!(lines, ["hello", "spam", "spam", "spam", "spam"]);
    }
    assert!(stadium.spectators[flooder].is_connected() && heard(stadium.world()).is_empty());
}

#[test]
fn spectators_see_the_end_of_the_match_after_the_server_has_gone() {
    for crashes in [false, true] {
        let mut stadium = Stadium::new(Link::perfect(), [relay_config(DELAY), relay_config(seconds(1.0))]);
        let spectator = stadium.join(bad_link(), "");
        let pawn = stadium.world().spawn(Pawn::default(), SpawnParams::default());
        stadium.run(6.0);
        stadium.world().update(pawn, |pawn, cx| (pawn.shout(cx, 1), pawn.health = 77)).unwrap();
        stadium.step();
        let mut server = stadium.server.take().unwrap();
        server.shutdown("red wins");
        let _silent = crashes.then_some(server);
        stadium.run(3.5);
        assert!(stadium.spectators[spectator].is_connected() && heard(stadium.seen_by(spectator)).is_empty());
        stadium.run(25.0);
        assert_eq!(heard(stadium.seen_by(spectator)), ["shout 1 at 0"]);
        assert_eq!(stadium.seen_by(spectator).get(pawn).unwrap().health, 77);
        let text = if crashes { "the relay has lost the game's server" } else { "red wins" };
        assert_eq!(stadium.spectators[spectator].disconnect_reason(), Some(&DisconnectReason::Shutdown(text.into())));
        assert!(stadium.relays.iter().all(Relay::is_finished));
    }
}

#[test]
fn spectators_face_the_games_checks_and_the_relays_limits() {
    let mut stadium = Stadium::new(Link::perfect(), [relay_config(DELAY).limits(Limits::default().connections(1))]);
    stadium.run(4.0);
    stadium.join_with(Link::perfect(), classes(), spectator_config().version("8"));
    stadium.join_with(Link::perfect(), Classes::new().with::<Pawn>(), spectator_config());
    stadium.join_with(Link::perfect(), classes(), spectator_config().map(replicate_runtime::Map::new("first")));
    stadium.join(Link::perfect(), "banned");
    stadium.run(1.0);
    stadium.join(Link::perfect(), "");
    stadium.run(1.0);
    stadium.join(Link::perfect(), "");
    stadium.run(1.0);
    let causes = ["the game's version", "the class `Backpack`", "the map \"first\"", "not you", "admitted", "full"];
    for (spectator, cause) in stadium.spectators.iter().zip(causes) {
        let reason = spectator.disconnect_reason().map_or("admitted".into(), ToString::to_string);
        assert!(reason.contains(cause), "{reason}");
    }
}

#[test]
fn a_slow_spectator_holds_nobody_up() {
    let mut stadium = Stadium::new(Link::perfect(), [relay_config(DELAY)]);
    let (slow, quick) = (stadium.join(Link::perfect().bandwidth(1500), ""), stadium.join(Link::perfect(), ""));
    let crowd: Vec<_> = (0..100).map(|_| stadium.world().spawn(Pawn::default(), SpawnParams::default())).collect();
    for tick in 1..=200 {
        for (index, &pawn) in crowd.iter().enumerate() {
            stadium
                .world()
                .update(pawn, |pawn, _| (pawn.health, pawn.name) = (tick, format!("{index} {tick}")))
                .unwrap();
        }
        stadium.step();
    }
    let oldest = |world: &World| crowd.iter().map(|&pawn| world.get(pawn).map_or(0, |pawn| pawn.health)).min().unwrap();
    assert_eq!(oldest(stadium.seen_by(quick)), 140);
    assert!(oldest(stadium.seen_by(slow)) < 135 && stadium.spectators[slow].is_connected());
}

#[test]
fn a_relay_that_is_refused_or_overfull_says_why_and_finishes() {
    let mut stadium = Stadium::new(Link::perfect(), [RelayConfig::new(Duration::from_secs(60)).login("guess")]);
    stadium.run(1.0);
    assert_eq!(stadium.relays[0].disconnect_reason(), Some(&DisconnectReason::Refused("wrong credential".into())));
    assert!(stadium.relays[0].is_finished() && !format!("{:?}", relay_config(DELAY).login("guess")).contains("guess"));

    let mut stadium = Stadium::new(Link::perfect(), [relay_config(DELAY).memory(5000)]);
    let pawn = stadium.world().spawn(Pawn::default(), SpawnParams::default());
    for tick in 0..100 {
        stadium.world().update(pawn, |pawn, _| pawn.name = format!("{tick:200}")).unwrap();
        stadium.step();
    }
    stadium.run(6.0);
    assert!(stadium.relays[0].disconnect_reason().unwrap().to_string().contains("`RelayConfig::memory` is 5000"));
    assert!(stadium.relays[0].is_finished() && stadium.world().connections().count() == 0);
}

#[test]
fn a_spectator_can_record_what_it_watches() {
    let mut stadium = Stadium::new(Link::perfect(), [relay_config(DELAY)]);
    let spectator = stadium.join(bad_link(), "");
    let (recording, writer) = replicate_runtime::demo::Recording::manual(Vec::new());
    stadium.spectators[spectator].start_recording(recording);
    let pawn = stadium.world().spawn(Pawn { health: 3, ..Pawn::default() }, SpawnParams::default());
    stadium.run(7.0);
    stadium.relays[0].shutdown("good night");
    stadium.run(3.0);
    assert_eq!(
        stadium.spectators[spectator].disconnect_reason(),
        Some(&DisconnectReason::Shutdown("good night".into()))
    );
    stadium.spectators.clear();
    let mut playback = play(&writer.finish().unwrap());
    playback.seek(seconds(7.0)).unwrap();
    assert_eq!(playback.world().get(pawn).unwrap().health, 3);
}

#[test]
fn a_relay_keeps_nothing_of_actors_that_have_gone() {
    let mut stadium = Stadium::new(bad_link(), [relay_config(DELAY)]);
    let spectator = stadium.join(Link::perfect(), "");
    stadium.run(3.0);
    for _ in 0..20 {
        let [torn, doomed] = [(); 2].map(|()| stadium.world().spawn(Pawn::default(), SpawnParams::default()));
        stadium.world().spawn(Rocket, SpawnParams::default());
        stadium.run(0.5);
        stadium.world().update(torn, |_, cx| cx.tear_off().unwrap()).unwrap();
        stadium.world().destroy(doomed).unwrap();
    }
    stadium.run(25.0);
    assert!(heard(stadium.seen_by(spectator)).len() >= 15);
    // Both of its worlds have only the map's door left.
    let about = format!("{:?}", stadium.relays[0]);
    assert_eq!(about.matches("actors: 1 }").count(), 2, "{about}");
}
