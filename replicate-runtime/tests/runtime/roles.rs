//! Roles, ownership and handles.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{Classes, ProblemKind, Refused};

use crate::support::*;

#[derive(Actor, Default)]
struct Item {
    #[replicated]
    number: i32,
}

#[actor]
impl Item {
    #[event(simulated)]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        note(cx, format!("{:?} of {:?}", cx.role(), cx.remote_role()));
    }
}

#[derive(Actor, Default)]
#[actor(net_temporary)]
struct Flash {
    #[replicated]
    number: i32,
}

#[derive(Actor, Default)]
struct Unlisted;

fn sim() -> Sim {
    Sim::new(Classes::new().with::<Player>().with::<Item>().with::<Flash>(), 1)
}

fn role(sim: &mut Sim, client: ConnectionId, actor: ActorRef<impl ?Sized>) -> Role {
    sim.client(client).info(actor).unwrap().role()
}

#[test]
fn roles_are_ordered_by_how_much_say_they_have() {
    assert!(
        [Role::None, Role::DumbProxy, Role::SimulatedProxy, Role::AutonomousProxy, Role::Authority]
            .is_sorted_by(|a, b| a < b)
    );
}

#[test]
fn roles_are_exchanged_before_any_code_runs_and_only_the_owner_is_autonomous() {
    let mut sim = sim();
    let ((ann, controller), (bob, _)) = (join(&mut sim, Link::perfect()), join(&mut sim, Link::perfect()));
    sim.server().spawn(Item::default(), SpawnParams::default().owner(controller).autonomous());
    sim.step();
    assert_eq!(notes(sim.server()), ["Authority of AutonomousProxy"]);
    assert_eq!(notes(sim.client(ann)), ["AutonomousProxy of Authority"]);
    assert_eq!(notes(sim.client(bob)), ["SimulatedProxy of Authority"]);
    assert_eq!(role(&mut sim, ann, controller), Role::AutonomousProxy);
}

#[test]
fn changes_of_owner_and_remote_role_reach_the_clients() {
    let mut sim = sim();
    let ((ann, anns), (bob, bobs)) = (join(&mut sim, bad_link()), join(&mut sim, bad_link()));
    let item = sim.server().spawn(Item::default(), SpawnParams::default().owner(anns).autonomous());
    sim.run(secs(3));
    change(&mut sim, item, |_, cx| cx.set_owner(bobs)).unwrap();
    sim.run(secs(3));
    assert_eq!((role(&mut sim, ann, item), role(&mut sim, bob, item)), (Role::SimulatedProxy, Role::AutonomousProxy));
    assert!(sim.client(bob).info(item).unwrap().owner().is(bobs));
    change(&mut sim, item, |_, cx| cx.set_remote_role(Role::DumbProxy)).unwrap();
    sim.run(secs(3));
    assert_eq!((role(&mut sim, ann, item), role(&mut sim, bob, item)), (Role::DumbProxy, Role::DumbProxy));
}

#[test]
fn what_a_client_spawns_is_its_own_and_stays_local() {
    let mut sim = sim();
    let (ann, _) = join(&mut sim, Link::perfect());
    let local: Vec<_> = (0..20).map(|_| sim.client(ann).spawn(Item { number: -1 }, SpawnParams::default())).collect();
    let remote: Vec<_> = (0..20).map(|_| sim.server().spawn(Item { number: 1 }, SpawnParams::default())).collect();
    sim.run(secs(1));
    for (local, remote) in local.into_iter().zip(remote) {
        assert_eq!((sim.client(ann).get(local).unwrap().number, sim.client(ann).get(remote).unwrap().number), (-1, 1));
        assert_eq!(role(&mut sim, ann, local), Role::Authority);
        assert!(!sim.server().contains(local));
    }
    assert_eq!(sim.server().actors::<Item>().count(), 20);
}

#[test]
fn an_actor_whose_remote_role_is_cleared_in_the_tick_of_its_spawn_is_never_sent() {
    let mut sim = sim();
    let (ann, _) = join(&mut sim, Link::perfect());
    let item = sim.server().spawn(Item::default(), SpawnParams::default());
    change(&mut sim, item, |_, cx| cx.set_remote_role(Role::None)).unwrap();
    sim.run(secs(1));
    assert_eq!(notes(sim.client(ann)), NOTHING);
}

#[test]
fn an_actor_belongs_to_the_connection_at_the_end_of_its_owner_chain() {
    let mut sim = sim();
    let ((ann, anns), (bob, bobs)) = (join(&mut sim, Link::perfect()), join(&mut sim, Link::perfect()));
    let bag = sim.server().spawn(Item::default(), SpawnParams::default().owner(anns).remote_role(Role::None));
    let coin = sim.server().spawn(Item::default(), SpawnParams::default().owner(bag).autonomous());
    sim.step();
    assert_eq!(sim.server().info(coin).unwrap().connection(), Some(ann));
    assert_eq!(role(&mut sim, ann, coin), Role::AutonomousProxy, "though the client lacks a link of the chain");
    change(&mut sim, bag, |_, cx| cx.set_owner(bobs)).unwrap();
    sim.step();
    assert_eq!((role(&mut sim, ann, coin), role(&mut sim, bob, coin)), (Role::SimulatedProxy, Role::AutonomousProxy));
}

#[test]
fn a_cycle_of_owners_and_an_owner_for_a_controller_are_refused() {
    let mut sim = sim();
    let (_, controller) = join(&mut sim, Link::perfect());
    let top = sim.server().spawn(Item::default(), SpawnParams::default());
    let middle = sim.server().spawn(Item::default(), SpawnParams::default().owner(top));
    let bottom = sim.server().spawn(Item::default(), SpawnParams::default().owner(middle));
    assert_eq!(change(&mut sim, top, |_, cx| cx.set_owner(bottom)), Err(Refused::Cycle));
    assert_eq!(change(&mut sim, top, |_, cx| cx.set_owner(top)), Err(Refused::Cycle));
    assert_eq!(change(&mut sim, controller, |_, cx| cx.set_owner(top)), Err(Refused::PlayerController));
    assert_eq!(sim.server().info(top).unwrap().owner(), ActorRef::NONE);
    assert_eq!(sim.server().problem_count(ProblemKind::Refused), 3);
}

#[test]
fn actors_outlive_a_destroyed_owner_unowned() {
    let mut sim = sim();
    let (ann, controller) = join(&mut sim, Link::perfect());
    let bag = sim.server().spawn(Item::default(), SpawnParams::default().owner(controller));
    let coin = sim.server().spawn(Item::default(), SpawnParams::default().owner(bag).autonomous());
    sim.step();
    sim.server().destroy(bag).unwrap();
    sim.step();
    let info = sim.server().info(coin).unwrap();
    assert_eq!((info.owner().is_none(), info.connection()), (true, None));
    assert_eq!(role(&mut sim, ann, coin), Role::SimulatedProxy);
}

#[test]
fn a_connection_may_have_several_controllers_and_a_local_player_has_none() {
    let mut sim = sim();
    let (ann, first) = join(&mut sim, Link::perfect());
    let second = sim.server().spawn(Player::default(), SpawnParams::player(ann));
    let host = sim.server().spawn(Player::default(), SpawnParams::local_player());
    sim.step();
    assert_eq!(sim.server().controllers(ann).collect::<Vec<_>>(), [first.upcast(), second.upcast()]);
    assert_eq!(sim.client(ann).actors::<Player>().count(), 2);
    let info = sim.server().info(host).unwrap();
    assert_eq!((info.connection(), info.is_locally_owned()), (None, true));
}

#[test]
fn a_handle_never_resolves_to_another_actor_even_where_copies_outlive_the_servers() {
    let mut sim = sim();
    let (ann, _) = join(&mut sim, Link::perfect());
    let mut kept = Vec::new();
    for number in 0..30 {
        let torn = sim.server().spawn(Item { number }, SpawnParams::default());
        let flash = sim.server().spawn(Flash { number }, SpawnParams::default());
        sim.step();
        change(&mut sim, torn, |_, cx| cx.tear_off()).unwrap();
        sim.step();
        sim.server().destroy(torn).unwrap();
        sim.server().destroy(flash).unwrap();
        sim.step();
        kept.push((number, torn, flash));
    }
    sim.server().spawn(Item::default(), SpawnParams::default());
    for (number, torn, flash) in kept {
        assert_eq!(sim.server().get(torn).err(), Some(AccessError::Gone));
        assert_eq!(
            (sim.client(ann).get(torn).unwrap().number, sim.client(ann).get(flash).unwrap().number),
            (number, number)
        );
    }
}

#[test]
fn a_late_packet_from_an_earlier_opening_of_a_channel_is_ignored() {
    let mut sim = sim();
    let (ann, _) = join(&mut sim, Link::perfect());
    let old = sim.server().spawn(Item::default(), SpawnParams::default());
    sim.run(ms(200));
    sim.take_packets(ann, Toward::Client);
    sim.drop_next(ann, Toward::Client, 1);
    change(&mut sim, old, |item, _| item.number = 666);
    sim.step();
    let held_up = sim.take_packets(ann, Toward::Client);
    sim.server().destroy(old).unwrap();
    sim.run(ms(200));
    let new = sim.server().spawn(Item { number: 1 }, SpawnParams::default());
    sim.run(ms(200));
    assert_eq!(held_up.len(), 1);
    sim.inject(ann, Toward::Client, &held_up[0]);
    sim.step();
    assert_eq!(sim.client(ann).get(new).unwrap().number, 1);
    assert!(sim.is_connected(ann));
}

#[test]
fn spawning_a_class_that_is_not_registered_is_reported() {
    let mut sim = sim();
    let (ann, _) = join(&mut sim, Link::perfect());
    let actor = sim.server().spawn(Unlisted, SpawnParams::default());
    sim.run(ms(200));
    assert!(sim.server().contains(actor) && !sim.client(ann).contains(actor));
    assert_eq!(
        sim.server().take_problems()[0].to_string(),
        "`Unlisted.spawn`: the class is missing from `Classes`, so the actor stays on the server"
    );
}
