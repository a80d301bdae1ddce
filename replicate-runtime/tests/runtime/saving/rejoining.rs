//! Clients whose links drop, or whose server is replaced.

use replicate_runtime::demo::{Demo, Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{
    ActorChange, Classes, ClientConfig, ClientEvent, DisconnectReason, Limits, Map, NoReply, ServerConfig, ServerEvent,
};

use super::seconds;

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Player;

#[derive(Actor, Default)]
#[actor(kind = pawn, predicted, always_relevant)]
#[save(all)]
struct Hero {
    #[replicated(if = net_owner, notify)]
    gold: u32,
    #[replicated(notify(each))]
    bag: Vec<u8>,
    orders: Vec<u32>,
}

impl Predict for Hero {
    type Input = bool;
    type State = ();

    fn step(&mut self, cx: &mut Context<Self>, walks: &bool, dt: f32) {
        cx.set_location(cx.location() + Vector::new(f32::from(*walks) * 100.0 * dt, 0.0, 0.0));
    }

    fn save(&self) {}

    fn restore(&mut self, (): ()) {}
}

#[actor]
impl Hero {
    fn on_rep_gold(&mut self, cx: &mut Context<Self>, old: u32) {
        cx.emit(format!("gold {old} -> {}", self.gold));
    }

    fn on_rep_bag(&mut self, cx: &mut Context<Self>, change: ItemChange<usize, u8>) {
        cx.emit(format!("{change:?}"));
    }

    #[rpc(server, reliable, reply = on_done)]
    fn order(&mut self, _: &mut Context<Self>, number: u32) -> u32 {
        self.orders.push(number);
        number
    }

    fn on_done(&mut self, cx: &mut Context<Self>, reply: Reply<u32>) {
        cx.emit(reply.result);
    }
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Rock(
    #[save]
    #[replicated]
    u8,
);

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Hero>().with::<Rock>()
}

fn limits() -> Limits {
    Limits::default().silence(seconds(3.0))
}

fn map(name: &str) -> Map {
    let mut map = Map::new(name);
    (0..2).for_each(|_| _ = map.place(SpawnParams::default(), Rock::default));
    map
}

fn config() -> ServerConfig {
    ServerConfig::default().map(map("first")).limits(limits().connections(2)).rejoin_within(seconds(10.0)).on_event(
        |world, event| {
            if let ServerEvent::Joined { connection, .. } = event {
                let player = world.spawn(Player, SpawnParams::player(connection));
                world.spawn(
                    Hero { gold: 5, bag: vec![1], orders: Vec::new() },
                    SpawnParams::default().owner(player).autonomous(),
                );
            }
        },
    )
}

fn start(seed: u64, link: Link) -> (Sim, ConnectionId, ActorRef<Hero>) {
    let client = ClientConfig::default().limits(limits());
    let mut sim = Sim::builder(classes())
        .seed(seed)
        .server(config())
        .client(client)
        .map(map("first"))
        .map(map("second"))
        .build()
        .unwrap();
    let ann = sim.join(link);
    sim.run(seconds(1.5));
    sim.server_endpoint().take_events();
    sim.client_endpoint(ann).take_events();
    sim.client(ann).take_emitted::<String>();
    let hero = sim.server().first();
    (sim, ann, hero)
}

fn cut(sim: &mut Sim, id: ConnectionId, time: f64) {
    sim.set_link(id, Link::perfect().loss(1.0));
    sim.run(seconds(time));
}

fn mend(sim: &mut Sim, id: ConnectionId, link: Link) {
    sim.set_link(id, link);
    sim.run_until(seconds(8.0), |sim| sim.is_connected(id));
    sim.run(seconds(1.5));
}

fn comings_and_goings(sim: &mut Sim) -> Vec<String> {
    let word = |event| match event {
        ServerEvent::Joined { .. } => Some("joined".into()),
        ServerEvent::Away { .. } => Some("away".into()),
        ServerEvent::Rejoined { .. } => Some("rejoined".into()),
        ServerEvent::Left { reason, .. } => Some(format!("left: {reason}")),
        _ => None,
    };
    sim.server_endpoint().take_events().into_iter().filter_map(word).collect()
}

fn rocks(world: &replicate_runtime::World) -> Vec<(ActorRef<Rock>, u8)> {
    let mut rocks: Vec<_> = world.iter::<Rock>().map(|(id, rock)| (id, rock.0)).collect();
    rocks.sort_unstable();
    rocks
}

#[test]
fn a_client_comes_back_to_its_own_actors_and_hears_only_of_what_has_changed() {
    let (mut sim, ann, hero) = start(0, Link::perfect());
    let [stays, goes] = [1, 2].map(|mark| sim.server().spawn(Rock(mark), SpawnParams::default()));
    let placed = sim.server().first::<Rock>();
    sim.server().update(stays, |rock, _| rock.0 = 7).unwrap();
    sim.run(seconds(0.5));
    sim.client(ann).take_changes();
    cut(&mut sim, ann, 5.0);
    assert!(sim.server().is_away(ann) && sim.client_endpoint(ann).is_rejoining() && sim.client(ann).contains(goes));

    sim.server().update(hero, |hero, _| (hero.gold, hero.bag) = (8, vec![1, 2])).unwrap();
    sim.server().update(stays, |rock, _| rock.0 = 0).unwrap();
    [goes, placed].into_iter().for_each(|rock| sim.server().destroy(rock).unwrap());
    let new = sim.server().spawn(Rock(3), SpawnParams::default());
    mend(&mut sim, ann, Link::perfect());
    assert_eq!(comings_and_goings(&mut sim), ["away", "rejoined"]);
    let events = [ClientEvent::Rejoining(DisconnectReason::TimedOut), ClientEvent::Rejoined, ClientEvent::CaughtUp];
    assert_eq!(sim.client_endpoint(ann).take_events(), events);
    assert_eq!(rocks(sim.client(ann)), rocks(sim.server()));
    assert_eq!(sim.client(ann).take_emitted::<String>(), ["gold 5 -> 8", "Added { key: 1, new: 2 }"]);
    let appeared =
        sim.client(ann).take_changes().into_iter().filter(|change| matches!(change, ActorChange::Appeared(_)));
    assert!(appeared.eq([ActorChange::Appeared(new.upcast())]));
}

#[test]
fn no_call_runs_twice_and_each_is_answered_once_and_prediction_goes_on() {
    for seed in 0..8 {
        let link = Link::perfect().latency(seconds(0.05)).loss(0.1);
        let ((mut sim, ann, hero), mut made) = (start(seed, link), 0);
        let mut play = |sim: &mut Sim, ticks| {
            for _ in 0..ticks {
                made += 1;
                sim.step_with(|_, world, dt| {
                    world.update(hero, |hero, cx| _ = (hero.order(cx, made), hero.drive(cx, true, dt))).unwrap()
                });
            }
        };
        for toward in [Toward::Client, Toward::Server] {
            play(&mut sim, 30);
            sim.set_link_toward(ann, toward, Link::perfect().loss(1.0));
            play(&mut sim, 140);
            sim.set_link(ann, link);
            play(&mut sim, 150);
        }
        let (from, corrections) =
            (sim.server().info(hero).unwrap().location().x, sim.client(ann).info(hero).unwrap().corrections());
        play(&mut sim, 60);
        sim.run(seconds(1.5));
        let [server, client] =
            [sim.server().info(hero).unwrap().location(), sim.client(ann).info(hero).unwrap().location()];
        assert!(server.x > from + 190.0 && client.is_within(0.1, server), "{from} {server:?} {client:?}");
        assert!(sim.client(ann).info(hero).unwrap().corrections() <= corrections + 1);

        let (ran, answers) =
            (sim.server().get(hero).unwrap().orders.clone(), sim.client(ann).take_emitted::<Result<u32, NoReply>>());
        assert!(ran.is_sorted_by(|a, b| a < b) && ran.last() == Some(&made) && answers.len() == made as usize);
        assert!(
            answers.iter().flatten().all(|number| ran.contains(number))
                && answers.contains(&Err(NoReply::Disconnected))
        );
    }
}

#[test]
fn a_place_counts_as_taken_until_it_is_given_up() {
    let (mut sim, ann, _) = start(0, Link::perfect());
    sim.join(Link::perfect());
    cut(&mut sim, ann, 7.0);
    assert!(matches!(
        sim.join_with(Link::perfect(), ClientConfig::default().map(map("first"))),
        Err(DisconnectReason::Refused(_))
    ));
    sim.run(seconds(7.0));
    assert_eq!(comings_and_goings(&mut sim), ["joined", "away", "left: the connection timed out"]);
    assert_eq!(sim.client_endpoint(ann).disconnect_reason(), Some(&DisconnectReason::TimedOut));
    assert_eq!(sim.server().actors::<Player>().count(), 1);
    sim.join(Link::perfect());
}

#[test]
fn a_player_who_is_kicked_or_shut_out_while_away_does_not_get_back() {
    let endings: [fn(&mut Sim, ConnectionId); 2] =
        [|sim, id| sim.server().kick(id, "bye").unwrap(), |sim, _| sim.server_endpoint().shutdown("bye")];
    for end in endings {
        let (mut sim, ann, _) = start(0, Link::perfect());
        cut(&mut sim, ann, 4.0);
        end(&mut sim, ann);
        sim.set_link(ann, Link::perfect());
        sim.run(seconds(3.0));
        let reason = sim.client_endpoint(ann).disconnect_reason();
        assert!(matches!(reason, Some(DisconnectReason::Refused(_) | DisconnectReason::Shutdown(_))), "{reason:?}");
        assert!(matches!(&comings_and_goings(&mut sim)[..], [_, left] if left.ends_with("bye")));
    }
}

#[test]
fn one_who_leaves_is_not_waited_for() {
    let (mut sim, ann, _) = start(0, Link::perfect());
    sim.leave(ann);
    sim.run(seconds(0.5));
    assert_eq!(comings_and_goings(&mut sim), ["left: the client left"]);
}

#[test]
fn a_client_follows_a_travel_that_it_has_missed() {
    let (mut sim, ann, _) = start(0, Link::perfect());
    cut(&mut sim, ann, 4.0);
    sim.server().travel(map("second")).unwrap();
    mend(&mut sim, ann, Link::perfect());
    assert!(sim.client_endpoint(ann).take_events().contains(&ClientEvent::Travelled("second".into())));
    assert_eq!((rocks(sim.client(ann)), sim.client(ann).actors::<Hero>().count()), (rocks(sim.server()), 0));
    assert!(sim.client(ann).local_player::<Player>().is_some());
}

#[test]
fn after_a_crash_the_players_go_on_from_the_last_save() {
    for seed in 0..6 {
        let link = Link::perfect().latency(seconds(0.05)).loss(0.1);
        let ((mut sim, ann, hero), mut file) = (start(seed, link), Vec::new());
        let [kept, placed] = [sim.server().spawn(Rock(1), SpawnParams::default()), sim.server().first()];
        assert!(sim.server_endpoint().save(&mut file).unwrap().is_whole());

        // None of this is in the save, nor is the pass that it gets here.
        cut(&mut sim, ann, 4.0);
        mend(&mut sim, ann, link);
        [kept, placed].into_iter().for_each(|rock| sim.server().destroy(rock).unwrap());
        let late = sim.join(link);
        let lost: Vec<_> = (0..5).map(|_| sim.server().spawn(Rock(2), SpawnParams::default())).collect();
        sim.server().update(hero, |hero, _| hero.gold = 99).unwrap();
        sim.run(seconds(1.0));

        assert!(sim.replace_server(classes(), config()).load(&file[..]).unwrap().is_whole());
        (0..9).for_each(|_| _ = sim.server().spawn(Rock(3), SpawnParams::default()));
        sim.run(seconds(8.0));
        assert_eq!(comings_and_goings(&mut sim), ["away", "rejoined"]);
        assert_eq!((rocks(sim.client(ann)), sim.client(ann).get(hero).unwrap().gold), (rocks(sim.server()), 5));
        assert!(lost.iter().all(|&rock| !sim.server().contains(rock)));
        assert!((sim.client(ann).server_time() - sim.server().server_time()).abs() < 0.1);
        assert_eq!(
            sim.client_endpoint(late).disconnect_reason(),
            Some(&DisconnectReason::Refused("its place is no longer held".into()))
        );
        assert!(sim.join(link) > late);
    }
}

#[test]
fn a_pass_opens_a_place_once() {
    let (mut sim, ann, _) = start(0, Link::perfect());
    cut(&mut sim, ann, 4.0);
    sim.take_packets(ann, Toward::Server);
    sim.set_link(ann, Link::perfect());
    sim.run_until(seconds(3.0), |sim| sim.is_connected(ann));
    let rejoin = sim.take_packets(ann, Toward::Server);
    sim.run(seconds(1.0));
    sim.server_endpoint().take_events();

    // Another client says all that she said, on a link of its own that is still in its handshake.
    let bob = sim.join(Link::perfect());
    cut(&mut sim, bob, 5.0);
    rejoin.iter().for_each(|packet| sim.inject(bob, Toward::Server, packet));
    sim.run(seconds(0.2));
    let refusal = DisconnectReason::Refused("its place is no longer held".into());
    assert!(
        sim.server_endpoint()
            .take_events()
            .iter()
            .any(|event| matches!(event, ServerEvent::NotAdmitted { reason, .. } if *reason == refusal))
    );
    assert!(sim.is_connected(ann));
}

#[test]
fn players_in_a_world_that_is_loaded_without_their_places_leave() {
    let (mut sim, ann, hero) = start(0, Link::perfect());
    let file = super::saved(sim.server());
    assert!(sim.replace_server(classes(), config()).world_mut().load(&file[..]).unwrap().is_whole());
    sim.run(seconds(5.0));
    assert_eq!(comings_and_goings(&mut sim), ["left: the server is restarting"]);
    assert!(sim.server().contains(hero) && sim.server().actors::<Player>().count() == 0);
    assert!(sim.client_endpoint(ann).disconnect_reason().is_some());
}

#[test]
fn a_player_who_left_just_before_a_save_does_not_leave_again() {
    let ((mut sim, ann, _), mut file) = (start(0, Link::perfect()), Vec::new());
    sim.server().kick(ann, "bye").unwrap();
    sim.step();
    assert_eq!(comings_and_goings(&mut sim), ["left: kicked: bye"]);
    assert!(sim.server_endpoint().save(&mut file).unwrap().is_whole());
    assert!(sim.replace_server(classes(), config()).load(&file[..]).unwrap().is_whole());
    sim.step();
    assert!(comings_and_goings(&mut sim).is_empty() && sim.server().actors::<Player>().count() == 0);
}

#[test]
fn a_clients_demo_goes_on_through_a_crash() {
    let ((mut sim, ann, hero), mut file) = (start(0, Link::perfect()), Vec::new());
    let (recording, writer) = Recording::manual(Vec::new());
    sim.client_endpoint(ann).start_recording(recording);
    let kept = sim.server().spawn(Rock(1), SpawnParams::default());
    assert!(sim.server_endpoint().save(&mut file).unwrap().is_whole());
    sim.server().spawn(Rock(2), SpawnParams::default());
    sim.server().update(kept, |rock, _| rock.0 = 9).unwrap();
    sim.run(seconds(2.0));
    assert!(sim.replace_server(classes(), config()).load(&file[..]).unwrap().is_whole());
    sim.server().update(hero, |hero, _| hero.gold = 6).unwrap();
    sim.run(seconds(6.0));
    sim.client_endpoint(ann).stop_recording();

    let demo = Demo::from_reader(std::io::Cursor::new(writer.finish().unwrap())).unwrap();
    let mut playback = Playback::new(classes(), PlaybackConfig::default().map(map("first")), demo).unwrap();
    (0..300).for_each(|_| playback.tick(sim.dt()).unwrap());
    assert_eq!((rocks(playback.world()), playback.world().get(hero).unwrap().gold), (rocks(sim.server()), 6));
}
