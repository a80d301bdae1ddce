//! Placed actors, and travel.

use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ClientConfig, ClientEvent, DisconnectReason, Map, Placed, Refused, ServerConfig};

use crate::support::*;

#[derive(Actor, Default)]
struct Loot {
    #[replicated(notify)]
    value: u32,
    #[replicated]
    text: String,
    designers_note: u32,
}

#[actor]
impl Loot {
    #[event(simulated)]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        note(cx, format!("{} began as {:?}", cx.class_name(), cx.role()));
    }

    fn on_rep_value(&mut self, cx: &mut Context<Self>, old: u32) {
        note(cx, format!("{} went from {old} to {}", cx.class_name(), self.value));
    }

    #[rpc(client, reliable)]
    fn greet(&mut self, cx: &mut Context<Self>, _padding: &str) {
        note(cx, format!("greeted on {}", cx.world().map().name()));
    }
}

macro_rules! variants_of_loot {
    ($($Class:ident($($default:tt)*);)*) => {$(
        #[derive(Actor, Default)]
        #[actor($($default)*)]
        struct $Class {
            #[actor(base)]
            loot: Loot,
        }
    )*};
}

variants_of_loot! {
    Door(no_delete, cull_distance = 1000.0);
    Rock(is_static);
    Clock(is_static, always_relevant);
    Leaf(no_delete, client_authoritative);
    Trophy(persistent);
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Door>().with::<Rock>().with::<Clock>().with::<Leaf>().with::<Trophy>()
}

struct Keep {
    map: Map,
    door: Placed<Door>,
    rock: Placed<Rock>,
    clock: Placed<Clock>,
    leaf: Placed<Leaf>,
    loot: Placed<Loot>,
}

fn keep() -> Keep {
    let (mut map, here) = (Map::new("keep"), SpawnParams::default());
    let placed = || Loot { value: 5, designers_note: 1, ..Loot::default() };
    let door = map.place(here, move || Door { loot: placed() });
    let (rock, clock, leaf) =
        (map.place(here, Rock::default), map.place(here, Clock::default), map.place(here, Leaf::default));
    let loot = map.place(SpawnParams::at(x(7.0)), placed);
    Keep { map, door, rock, clock, leaf, loot }
}

fn moor() -> Map {
    let mut map = Map::new("moor");
    map.place(SpawnParams::at(x(3.0)), Door::default);
    map
}

fn scene(link: Link) -> (Sim, Keep, ConnectionId, ActorRef<Player>) {
    let (keep, config) = (keep(), ServerConfig::default().relevancy_timeout(Duration::ZERO));
    let mut sim = Sim::builder(classes()).server(config).map(keep.map.clone()).map(moor()).build().unwrap();
    let (ann, controller) = join(&mut sim, link);
    (sim, keep, ann, controller)
}

#[test]
fn a_client_keeps_static_and_no_delete_actors_with_their_roles_exchanged_and_is_sent_the_rest() {
    let (mut sim, keep, ann, _) = scene(Link::perfect());
    let kept = [
        "Door began as SimulatedProxy",
        "Rock began as SimulatedProxy",
        "Clock began as SimulatedProxy",
        "Leaf began as Authority",
    ];
    assert_eq!(notes(sim.client(ann)), kept);
    sim.run(ms(200));
    assert_eq!(notes(sim.client(ann)), ["Loot began as SimulatedProxy", "Loot went from 0 to 5"]);
    let world = sim.client(ann);
    let (door, loot) = (world.placed(keep.door), world.placed(keep.loot));
    assert_eq!((world.get(door).unwrap().loot.designers_note, world.get(loot).unwrap().designers_note), (1, 0));
    assert_eq!(world.info(loot).unwrap().location(), x(7.0));
}

#[test]
fn a_static_actor_replicates_only_if_it_is_always_relevant_and_a_client_authoritative_one_never() {
    let (mut sim, keep, ann, _) = scene(Link::perfect());
    let world = sim.server();
    let all: [ActorRef<Loot>; 3] =
        [world.placed(keep.rock).upcast(), world.placed(keep.clock).upcast(), world.placed(keep.leaf).upcast()];
    all.into_iter().for_each(|actor| change(&mut sim, actor, |loot, _| loot.value = 1));
    sim.run(ms(200));
    assert_eq!(all.map(|actor| sim.client(ann).get(actor).unwrap().value), [0, 1, 0]);
}

#[test]
fn a_door_opened_by_a_plain_write_is_open_for_old_and_new_clients() {
    let (mut sim, keep, ann, _) = scene(bad_link());
    let door = sim.server().placed(keep.door);
    sim.run(secs(2));
    change(&mut sim, door, |door, _| door.loot.value = 0);
    let (bob, _) = join(&mut sim, bad_link());
    sim.run(secs(3));
    for client in [ann, bob] {
        assert_eq!(
            notes(sim.client(client)).iter().filter(|note| note.starts_with("Door")).collect::<Vec<_>>(),
            ["Door began as SimulatedProxy", "Door went from 5 to 0"]
        );
    }
}

#[test]
fn a_kept_actor_survives_its_channel_and_catches_up_even_on_values_that_went_back() {
    let (mut sim, keep, ann, controller) = scene(Link::perfect());
    let door = sim.server().placed(keep.door);
    change(&mut sim, door, |door, _| (door.loot.value, door.loot.text) = (6, "ajar".into()));
    sim.run(ms(300));
    change(&mut sim, controller, |_, cx| cx.set_location(x(5000.0)));
    sim.run(ms(300));
    change(&mut sim, door, |door, _| (door.loot.value, door.loot.text) = (5, String::new()));
    sim.run(ms(300));
    assert_eq!(sim.client(ann).get(door).unwrap().loot.value, 6);
    notes(sim.client(ann));
    change(&mut sim, controller, |_, cx| cx.set_location(Vector::ZERO));
    sim.run(ms(300));
    assert_eq!(notes(sim.client(ann)), ["Door went from 6 to 5"]);
    assert_eq!(sim.client(ann).get(door).unwrap().loot.text, "");
}

#[test]
fn a_kept_actor_cannot_be_destroyed_or_torn_off_and_a_dropped_one_can() {
    let (mut sim, keep, ann, _) = scene(Link::perfect());
    let (door, leaf, loot) =
        (sim.server().placed(keep.door), sim.server().placed(keep.leaf), sim.server().placed(keep.loot));
    sim.step();
    assert_eq!(sim.server().destroy(door), Err(Refused::Placed));
    assert_eq!(change(&mut sim, door, |_, cx| cx.tear_off()), Err(Refused::Placed));
    assert_eq!(sim.client(ann).destroy(leaf), Err(Refused::Placed));
    sim.server().destroy(loot).unwrap();
    sim.step();
    assert!(!sim.client(ann).contains(loot));
}

#[test]
fn a_missing_or_different_map_is_refused_at_the_handshake() {
    let (mut sim, ..) = scene(Link::perfect());
    let missing = sim.join_with(Link::perfect(), ClientConfig::default().map(moor())).unwrap_err();
    assert_eq!(missing, DisconnectReason::Mismatch("the map \"keep\" is missing here and loaded on the server".into()));
    let mut edited = keep().map;
    edited.place(SpawnParams::default(), Rock::default);
    let different = sim.join_with(Link::perfect(), ClientConfig::default().map(edited)).unwrap_err().to_string();
    assert!(different.contains("the actors placed in the map \"keep\""), "{different}");
    assert_eq!(sim.server().connections().count(), 1);
}

#[test]
fn travel_keeps_connections_controllers_and_persistent_actors_and_all_other_handles_die() {
    let (mut sim, keep, ann, controller) = scene(bad_link());
    let (trophy, spawned) = (
        sim.server().spawn(Trophy::default(), SpawnParams::default()),
        sim.server().spawn(Loot::default(), SpawnParams::default()),
    );
    let (local, door) =
        (sim.client(ann).spawn(Loot::default(), SpawnParams::default()), sim.server().placed(keep.door));
    sim.run(secs(2));
    sim.client(ann).update(trophy, |trophy, _| trophy.loot.designers_note = 9).unwrap();
    sim.server().travel(moor()).unwrap();
    change(&mut sim, trophy, |trophy, _| trophy.loot.value = 2);
    sim.run(secs(4));
    assert!(sim.server().contains(controller) && !sim.server().contains(door) && !sim.server().contains(spawned));
    let world = sim.client(ann);
    assert!(world.contains(controller) && !world.contains(door) && !world.contains(spawned) && !world.contains(local));
    assert_eq!(world.get(trophy).map(|trophy| (trophy.loot.value, trophy.loot.designers_note)), Ok((2, 9)));
    assert_eq!((world.map().name(), world.actors::<Loot>().count()), ("moor", 2));
    assert_eq!(world.travel(moor()), Err(Refused::NotAuthority));
}

#[test]
fn a_restart_places_every_actor_afresh_under_a_new_handle() {
    let (mut sim, keep, ann, _) = scene(Link::perfect());
    let old = sim.server().placed(keep.door);
    change(&mut sim, old, |door, _| door.loot.value = 6);
    sim.run(ms(200));
    for _ in 0..3 {
        sim.server().restart().unwrap();
        sim.step();
    }
    sim.run(ms(500));
    let new = sim.server().placed(keep.door);
    assert_eq!((sim.client(ann).contains(old), sim.client(ann).get(new).unwrap().loot.value), (false, 5));
    assert_eq!(sim.client(ann).actors::<Loot>().count(), 5);
}

#[test]
fn an_actor_can_start_a_travel_and_the_last_of_two_wins() {
    let (mut sim, keep, ann, _) = scene(bad_link());
    let door = sim.server().placed(keep.door);
    sim.run(secs(2));
    change(&mut sim, door, |_, cx| {
        cx.restart().unwrap();
        cx.travel(moor()).unwrap();
        assert_eq!(cx.world().map().name(), "keep");
    });
    assert_eq!(sim.server().actors::<Loot>().count(), 1);
    sim.run(secs(4));
    assert_eq!((sim.client(ann).actors::<Loot>().count(), sim.client(ann).map().name()), (1, "moor"));
}

#[test]
fn a_client_gets_nothing_of_the_new_map_until_it_has_loaded_it() {
    let (mut sim, keep, ..) = scene(Link::perfect());
    let slow = sim.join_with(Link::perfect(), ClientConfig::default().map(keep.map).ask_for_maps()).unwrap();
    let controller = sim.server().spawn(Player::default(), SpawnParams::player(slow));
    let before = sim.server().spawn(Loot::default(), SpawnParams::default().owner(controller));
    sim.run(ms(200));
    notes(sim.client(slow));
    change(&mut sim, before, |loot, cx| loot.greet(cx, ""));
    sim.server().travel(moor()).unwrap();
    let after = sim
        .server()
        .spawn(Loot { text: "x".repeat(5000), ..Loot::default() }, SpawnParams::default().owner(controller));
    change(&mut sim, after, |loot, cx| loot.greet(cx, &"x".repeat(5000)));
    let sent = bytes_during(&mut sim, slow, |sim| sim.run(secs(20)));
    assert!(sent < 600 && sim.is_connected(slow), "{sent}");
    assert_eq!(notes(sim.client(slow)), ["greeted on keep"]);

    let client = sim.client_endpoint(slow);
    assert!(client.provide_map(Map::new("elsewhere")).is_err());
    client.provide_map(moor()).unwrap();
    assert_eq!(
        client.take_events()[1..],
        [ClientEvent::MapNeeded("moor".into()), ClientEvent::Travelled("moor".into())]
    );
    sim.run(secs(1));
    assert_eq!(
        notes(sim.client(slow)),
        ["Door began as SimulatedProxy", "Loot began as SimulatedProxy", "greeted on moor"]
    );
}

#[test]
fn a_client_whose_handshake_a_travel_overtakes_follows_it() {
    let (keep, mut has_travelled) = (keep(), false);
    let config = ServerConfig::default().on_event(move |world, _| {
        if !std::mem::replace(&mut has_travelled, true) {
            world.travel(moor()).unwrap();
        }
    });
    let mut sim = Sim::builder(classes()).server(config).map(keep.map).map(moor()).build().unwrap();
    let (ann, _) = join(&mut sim, bad_link());
    sim.run(secs(3));
    assert_eq!((sim.client(ann).map().name().to_owned(), sim.client(ann).actors::<Loot>().count()), ("moor".into(), 1));
}
