//! What a save and an export keep.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{ActorInfo, Classes, SaveError, Server, World};

use super::vault::{Chest, Key, Player, classes, config, furnish, map};
use super::{saved, seconds};

fn empty() -> World {
    let mut world = World::new(classes()).unwrap();
    world.travel(map()).unwrap();
    world
}

fn furnished() -> (World, ActorRef<Chest>, ActorRef<Key>) {
    let mut world = empty();
    world.tick(seconds(100.0));
    let (chest, key) = furnish(&mut world);
    world.tick(seconds(3.0));
    (world, chest, key)
}

/// Checks a world that has just been given the chest and key of `furnished`.
fn check(world: &mut World, room: Room) {
    let (key, held) = world.iter::<Key>().last().unwrap();
    let (chest, (original, old, _)) = (held.opens, furnished());
    assert_eq!((held.diary.about, held.diary.until), (chest, held.until));
    let (now, was) = (world.get(chest).unwrap(), original.get(old).unwrap());
    assert_eq!((now.weight, &now.loot, now.begun, now.loads), (1.234_567, &was.loot, 0, 1));
    let pose = |info: ActorInfo<'_>| (info.location(), info.velocity(), info.rotation());
    assert_eq!(pose(world.info(chest).unwrap()), pose(original.info(old).unwrap()));
    let info = world.info(key).unwrap();
    assert_eq!((info.owner(), info.attached_to(), info.room()), (chest.upcast(), chest.upcast(), room));
    assert_eq!(info.life_span(), Some(17.0));
    assert_eq!(world.update(key, |key, cx| key.until.remaining(cx)), Ok(7.0));

    let bangs_after = |world: &mut World, time| {
        world.tick(seconds(time));
        world.get(chest).unwrap().fuse.bangs
    };
    assert_eq!([0.9, 0.2, 2.0].map(|time| bangs_after(world, time)), [1, 2, 3]);
    world.update(chest, |chest, cx| cx.cancel_timer(chest.fuse.timer.unwrap())).unwrap();
    assert_eq!((bangs_after(world, 14.0), world.contains(key)), (3, false));
}

fn placed_weights(world: &World) -> Vec<f32> {
    let mut placed: Vec<_> =
        world.iter::<Chest>().filter(|(chest, _)| world.info(*chest).unwrap().room() == Room::MAIN).collect();
    placed.sort_by_key(|(chest, _)| *chest);
    placed.into_iter().map(|(_, chest)| chest.weight).collect()
}

#[test]
fn a_loaded_world_goes_on_exactly_where_the_saved_one_was() {
    let (world, chest, key) = furnished();
    let mut later = empty();
    let stranger = later.spawn(Player(1), SpawnParams::default());
    assert!(later.load(&saved(&world)[..]).unwrap().is_whole());
    assert!(later.get(stranger).is_err() && later.get(key).unwrap().opens == chest);
    assert_eq!((later.time(), placed_weights(&later)), (103.0, vec![0.123, 0.0]));
    check(&mut later, Room(4));
}

#[test]
fn the_sample_of_format_1_loads_whole() {
    let mut server = Server::standalone(classes(), config()).unwrap();
    assert!(server.load(&include_bytes!("samples/world-1.save")[..]).unwrap().is_whole());
    let world = server.world_mut();
    assert!(world.connections().map(|player| world.is_away(player)).eq([true]));
    assert_eq!((world.iter::<Player>().next().unwrap().1.0, placed_weights(world)), (7, vec![0.123, 0.0]));
    check(world, Room(4));

    let mut world = empty();
    assert!(world.import(&include_bytes!("samples/export-1.save")[..], ActorRef::<()>::NONE).unwrap().1.is_whole());
    check(&mut world, Room::MAIN);
}

#[test]
fn no_handle_of_a_destroyed_actor_names_another_after_a_load() {
    let mut world = empty();
    let dead: Vec<_> = (0..50).map(|_| world.spawn(Key::default(), SpawnParams::default())).collect();
    dead.iter().for_each(|&key| world.destroy(key).unwrap());
    world.tick(seconds(1.0));
    let mut later = empty();
    assert!(later.load(&saved(&world)[..]).unwrap().is_whole());
    (0..200).for_each(|_| _ = later.spawn(Key::default(), SpawnParams::default()));
    assert!(dead.iter().all(|&key| !later.contains(key)));
}

#[test]
fn an_import_has_new_handles_that_follow_each_other_and_as_long_to_go() {
    let ((world, chest, key), mut file, mut other) = (furnished(), Vec::new(), empty());
    assert!(world.export(chest, &mut file).unwrap().is_whole());
    other.tick(seconds(5.0));
    let owner = other.spawn(Player(0), SpawnParams::default().room(Room(2)));
    let [first, second] = [(); 2].map(|()| other.import(&file[..], owner).unwrap().0);
    assert!(first != second && other.info(second).unwrap().owner() == owner.upcast());
    assert!(other.iter::<Key>().map(|(_, key)| key.opens.upcast()).eq([first, second]));
    check(&mut other, Room(2));

    file.clear();
    assert!(world.export(key, &mut file).unwrap().is_whole());
    let (lone, report) = other.import(&file[..], owner).unwrap();
    assert_eq!(other.get_as::<Key>(lone).unwrap().opens, ActorRef::NONE);
    assert!(report.to_string().contains("names an actor that was not exported"), "{report}");
    assert!(matches!(other.load(&file[..]), Err(SaveError::WrongKind { .. })));
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused_and_changes_nothing() {
    let (mut world, chest, _) = furnished();
    let file = saved(&world);
    for at in 0..file.len() {
        assert!(matches!(world.load(&file[..at]), Err(SaveError::CutShort)), "{at}");
        let mut damaged = file.clone();
        damaged[at] ^= 1 << (at % 8);
        assert!(world.load(&damaged[..]).is_err(), "{at}");
    }
    assert_eq!((saved(&world), world.get(chest).unwrap().loads), (file.clone(), 0));
    assert_eq!(world.load(&b"{}"[..]).unwrap_err().to_string(), "it is not a save");
    let error = World::new(classes()).unwrap().load(&file[..]).unwrap_err();
    assert_eq!(error.to_string(), "the save is of the map \"vault\", which is not loaded");
}

#[test]
fn what_a_save_cannot_keep_is_reported() {
    #[derive(Actor, Default)]
    struct Unlisted;

    #[derive(Actor, Default)]
    #[save(skip)]
    struct Spark;

    let mut world = World::new(Classes::new().with::<Key>().with::<Spark>()).unwrap();
    world.spawn(Unlisted, SpawnParams::default());
    world.spawn(Spark, SpawnParams::default());
    let key = world.spawn(Key::default(), SpawnParams::default());
    world.update(key, |_, cx| cx.set_timer(1.0, |_, _| ())).unwrap();
    let report = world.save(Vec::new()).unwrap();
    assert!(report.losses().map(|lost| (lost.subject, lost.count)).eq([("Key", 1), ("Unlisted", 1)]), "{report}");
}

#[test]
fn a_server_with_clients_does_not_load_and_a_joiner_sees_a_loaded_world() {
    let (world, chest, key) = furnished();
    let mut sim = Sim::builder(classes()).map(map()).build().unwrap();
    sim.run(seconds(0.5));
    assert!(sim.server().load(&saved(&world)[..]).unwrap().is_whole());
    sim.server().update(chest, |_, cx| cx.set_room(Room::MAIN)).unwrap().unwrap();
    let ann = sim.join(Link::perfect().loss(0.1));
    sim.run(seconds(2.0));
    assert!(matches!(sim.server().load(&saved(&world)[..]), Err(SaveError::InPlay)));
    let left = |world: &mut World| world.update(key, |key, cx| key.until.remaining(cx)).unwrap();
    assert!((left(sim.server()) - left(sim.client(ann))).abs() < 0.1);
    assert_eq!((sim.client(ann).actors::<Chest>().count(), sim.client(ann).get(key).unwrap().opens), (3, chest));
}

#[test]
#[ignore = "writes the samples of a new format"]
fn write_samples() {
    let mut sim = Sim::builder(classes()).server(config()).map(map()).tick_rate(10).build().unwrap();
    sim.join(Link::perfect());
    let (chest, _) = furnish(sim.server());
    sim.server_endpoint().tick(seconds(3.0));
    let create = |name| std::fs::File::create_new(format!("tests/runtime/saving/samples/{name}-1.save")).unwrap();
    assert!(sim.server_endpoint().save(create("world")).unwrap().is_whole());
    assert!(sim.server().export(chest, create("export")).unwrap().is_whole());
}
