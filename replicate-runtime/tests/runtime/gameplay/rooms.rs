//! Separate spaces at the same coordinates, and why an actor has gone.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{ActorChange, Classes, Refused, Relevancy, ServerConfig, World};

use crate::support::*;

#[derive(Actor, Default)]
#[actor(cull_distance = 100.0)]
struct Rat {
    #[replicated]
    secret: u32,
}

#[actor]
impl Rat {
    #[rpc(multicast, reliable)]
    fn squeak(&mut self, cx: &mut Context<Self>) {
        note(cx, format!("squeak in {}", cx.room()));
    }

    #[event(simulated)]
    fn destroyed(&mut self, cx: &mut Context<Self>) {
        cx.emit(cx.end_reason().unwrap());
    }
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Banner;

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Rat>().with::<Banner>()
}

fn enter<T: 'static>(world: &mut World, actor: ActorRef<T>, room: u32) {
    world.update(actor, |_, cx| cx.set_room(room)).unwrap().unwrap();
}

#[test]
fn a_player_gets_their_own_room_and_the_main_rooms_global_actors() {
    for link in [Link::perfect(), bad_link()] {
        let mut sim = Sim::new(classes(), 1);
        let (ann, anns) = join(&mut sim, link);
        let rats = [0, 1, 2].map(|room| sim.server().spawn(Rat::default(), SpawnParams::default().room(room)));
        let banners = [0, 1, 2].map(|room| sim.server().spawn(Banner, SpawnParams::default().room(room)));
        for room in [1, 2, 0, 1] {
            enter(sim.server(), anns, room);
            sim.run(secs(2));
            _ = rats.map(|rat| change(&mut sim, rat, Rat::squeak));
            sim.run(secs(2));
            let world = sim.client(ann);
            assert_eq!(rats.map(|rat| world.contains(rat)), [0, 1, 2].map(|each| each == room));
            assert_eq!(banners.map(|banner| world.contains(banner)), [0, 1, 2].map(|each| each == room || each == 0));
            assert_eq!(notes(world), [format!("squeak in room {room}")]);
        }
        assert_eq!(sim.server_endpoint().explain(rats[2], ann).unwrap().relevancy, Relevancy::OtherRoom);
    }
}

#[test]
fn nothing_more_is_sent_from_a_room_once_a_player_or_an_actor_has_left_it() {
    for moves_the_player in [false, true] {
        let mut sim = Sim::new(classes(), 1);
        let (ann, anns) = join(&mut sim, Link::perfect());
        let rat = sim.server().spawn(Rat::default(), SpawnParams::default());
        sim.run(secs(1));
        if moves_the_player {
            enter(sim.server(), anns, 1)
        } else {
            enter(sim.server(), rat, 1)
        }
        change(&mut sim, rat, |rat, cx| {
            rat.secret = 1;
            rat.squeak(cx);
        });
        sim.step();
        assert!(!sim.client(ann).contains(rat));
        assert_eq!(notes(sim.client(ann)), NOTHING);
        assert_eq!(sim.client(ann).take_emitted::<EndReason>(), [EndReason::Travelled]);
    }
}

#[test]
fn a_room_passes_to_what_is_owned_attached_or_spawned() {
    let mut world = World::new(classes()).unwrap();
    let leader = world.spawn(Rat::default(), SpawnParams::default().room(1));
    let pet = world.spawn(Rat::default(), SpawnParams::default().owner(leader));
    let scout = world.spawn(Rat::default(), SpawnParams::default().owner(leader).room(5));
    let flea = world.spawn(Rat::default(), SpawnParams::default());
    let young = world.update(pet, |_, cx| cx.spawn(Rat::default(), SpawnParams::default())).unwrap();
    world.update(flea, |_, cx| cx.attach_to(pet)).unwrap().unwrap();
    let rooms = |world: &World| [leader, pet, flea, scout, young].map(|rat| world.info(rat).unwrap().room().0);
    assert_eq!(rooms(&world), [1, 1, 1, 5, 1]);

    enter(&mut world, leader, 2);
    assert_eq!(rooms(&world), [2, 2, 2, 5, 1]);
    assert_eq!(world.update(flea, |_, cx| cx.set_room(3)), Ok(Err(Refused::Attached)));
    assert_eq!([0, 1, 2].map(|room| world.within_room::<Rat>(Room(room), Vector::ZERO, 1.0).count()), [0, 1, 3]);
}

#[test]
fn a_client_is_told_why_each_actor_has_gone() {
    let mut sim = sim_with(classes(), ServerConfig::default().relevancy_timeout(ms(100)));
    let (ann, _) = join(&mut sim, bad_link());
    let rats = [(); 3].map(|()| sim.server().spawn(Rat::default(), SpawnParams::default()));
    sim.run(secs(2));
    sim.client(ann).take_changes();
    sim.server().destroy(rats[0]).unwrap();
    change(&mut sim, rats[1], |_, cx| cx.set_location(x(1000.0)));
    enter(sim.server(), rats[2], 1);
    sim.run(secs(4));
    let (changes, world) = (sim.client(ann).take_changes(), sim.client(ann));
    assert!(rats.iter().all(|rat| changes.contains(&ActorChange::Gone(rat.upcast()))));
    let reasons = [EndReason::Destroyed, EndReason::OutOfSight, EndReason::Travelled];
    assert_eq!(rats.map(|rat| world.why_gone(rat).unwrap()), reasons);
}
