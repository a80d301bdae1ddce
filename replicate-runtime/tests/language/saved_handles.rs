//! Handles that a game writes with serde, to a file or a database, and reads back.

use replicate_runtime::{Classes, Map, World, prelude::*, sim::Sim};
use serde::{Deserialize, Serialize};

use super::Game;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Quest {
    giver: ActorRef,
    targets: Vec<Option<ActorRef>>,
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Npc {
    #[replicated]
    friend: ActorRef,
    #[replicated]
    quest: Quest,
}

fn world_with_npc() -> (World, ActorRef) {
    let mut world = World::new(Classes::new().with::<Npc>()).unwrap();
    let npc = world.spawn(Npc::default(), SpawnParams::default());
    (world, npc.upcast())
}

fn save(handle: ActorRef<impl ?Sized>) -> Vec<u8> {
    bitcode::serialize(&handle).unwrap()
}

fn load(saved: &[u8]) -> ActorRef {
    bitcode::deserialize(saved).unwrap()
}

#[test]
fn a_saved_handle_names_its_actor_in_its_own_world_and_none_in_any_other() {
    let ((first, npc), (second, stranger)) = (world_with_npc(), world_with_npc());
    let saved = save(npc);
    assert!(load(&saved) == npc && first.contains(load(&saved)) && save(load(&saved)) == saved);
    assert!(load(&saved) != stranger && !second.contains(load(&saved)));
    drop(first);
    assert!(!second.contains(load(&saved)) && !world_with_npc().0.contains(load(&saved)));
    assert_eq!(load(&save(ActorRef::<Npc>::NONE)), ActorRef::NONE);
}

#[test]
fn a_handle_that_the_first_release_saved_still_reads_and_names_no_actor() {
    let (world, npc) = world_with_npc();
    assert_eq!(format!("{npc:?}"), "#0v0");
    assert!(!world.contains(load(&bitcode::serialize(&(1u64 << 62)).unwrap())));
}

#[test]
fn a_placed_actors_handle_is_saved_like_any_other() {
    let mut map = Map::new("town");
    let placed = map.place(SpawnParams::default(), Npc::default);
    let [mut first, mut second] =
        [(); 2].map(|()| Sim::builder(Classes::new().with::<Npc>()).map(map.clone()).build().unwrap());
    let saved = save(first.server().placed(placed));
    assert!(first.server().contains(load(&saved)) && !second.server().contains(load(&saved)));
}

#[test]
fn a_handle_that_was_read_back_replicates_alone_and_inside_a_serde_type() {
    let mut game = Game::with::<Npc>();
    let npc = game.spawn_for_ann(Npc::default());
    let loaded = load(&save(npc));
    game.write(npc, |npc, _| (npc.friend, npc.quest) = (loaded, Quest { giver: loaded, targets: vec![Some(loaded)] }));
    let world = game.sim.client(game.bob);
    let Npc { friend, quest } = world.get(npc).unwrap();
    assert!(
        [*friend, quest.giver, quest.targets[0].unwrap()]
            .iter()
            .all(|&handle| handle.is(npc) && world.contains(handle))
    );
}

#[test]
fn a_handle_that_arrived_over_the_network_is_saved_as_one_of_that_game() {
    let mut game = Game::with::<Npc>();
    let npc = game.spawn_for_ann(Npc::default());
    game.write(npc, |own, _| (own.friend, own.quest.giver) = (npc.upcast(), npc.upcast()));
    let mut other = Game::with::<Npc>();
    let stranger = other.spawn_for_ann(Npc::default());
    for saved in game.seen(npc, |npc| [save(npc.friend), save(npc.quest.giver)]).as_flattened() {
        let loaded = load(saved);
        assert!(game.sim.server().contains(loaded) && game.sim.client(game.bob).contains(loaded));
        other.write(stranger, |npc, _| (npc.friend, npc.quest.giver) = (loaded, loaded));
        assert_eq!(other.seen(stranger, |npc| npc.friend.is_none() && npc.quest.giver.is_none()), [true; 2]);
    }
}
