//! Things that the game might do, chosen by a tape, and the check that a client has followed them.

use std::collections::{BTreeMap, HashSet};

use replicate_runtime::World;
use replicate_runtime::prelude::*;

use super::game::{Controller, Door, Pawn, Report, Rocket, Tree, spawn_player};
use super::kart;
use super::tape::Tape;

/// Mostly short, and sometimes longer than a packet.
fn length(tape: &mut Tape<'_>) -> usize {
    match usize::from(tape.byte()) {
        long @ 240.. => 900 + (long - 240) * 100,
        short => short % 12,
    }
}

fn any<T: ?Sized + 'static>(world: &World, tape: &mut Tape<'_>) -> ActorRef<T> {
    tape.pick(&world.actors::<T>().collect::<Vec<_>>()).unwrap_or_default()
}

fn place(tape: &mut Tape<'_>) -> Vector {
    Vector::new(f32::from(tape.byte()) * 6.0, f32::from(tape.byte() % 4), 0.0)
}

fn report(tape: &mut Tape<'_>, by: ActorRef<Pawn>) -> Report {
    match tape.below(4) {
        0 => Report::Hit { by, damage: tape.byte().into() },
        1 => Report::of_depth(tape.below(60)),
        2 => Report::Ticks(vec![(); length(tape)]),
        _ => Report::Table([("key".into(), Some(('é', tape.byte().into())))].into()),
    }
}

/// Gives a connection a controller, a pawn and a kart.
pub fn spawn_driver(world: &mut World, connection: ConnectionId) {
    let pawn = spawn_player(world, connection);
    kart::spawn_kart(world, pawn);
}

/// Does one thing on a server. What it refuses, or finds gone, is skipped.
pub fn act_as_server(world: &mut World, tape: &mut Tape<'_>) {
    let (choice, this, other) = (tape.below(35), any::<Pawn>(world, tape), any::<Pawn>(world, tape));
    let (controller, door) = (any::<Controller>(world, tape), any::<Door>(world, &mut Tape(&[])));
    match choice {
        0 | 1 => drop(world.spawn(Pawn::default(), SpawnParams::at(place(tape)))),
        2 => drop(world.spawn(Rocket { fuel: tape.byte() }, SpawnParams::default().owner(this))),
        3 => drop(world.destroy(this)),
        4 => drop(world.update(door, |door, _| door.code = tape.word().into())),
        5 if tape.byte() < 64 => world.restart().unwrap(),
        30 | 31 => drop(world.atomically((this, other), |(payer, payee), _| {
            (payer.pack.kit.gold, payee.pack.kit.gold) = (payee.pack.kit.gold, tape.word().into());
            payee.pack.kit.gems.push(Err("g".repeat(length(tape))));
        })),
        32 => drop(world.atomically(this, |pawn, cx| {
            pawn.hand.push(tape.word());
            cx.spawn(Pawn::default(), SpawnParams::at(place(tape)));
            cx.destroy(other)
        })),
        33 => drop(world.update(this, |_, cx| cx.set_room(u32::from(tape.byte() % 2)))),
        34 => drop(world.update(controller, |_, cx| cx.set_room(u32::from(tape.byte() % 2)))),
        28 | 29 => kart::interfere(world, this, tape),
        6 => drop(world.update(controller, |_, cx| cx.set_view_target(this))),
        _ => drop(world.update(this, |pawn, cx| match choice {
            7 => drop(cx.set_owner(controller)),
            8 => drop(cx.set_owner(other)),
            9 => drop(cx.attach_to(other)),
            10 => drop(cx.tear_off()),
            11 => cx.set_hidden(tape.byte() < 128),
            12 => cx.set_location(place(tape)),
            13 => cx.set_velocity(place(tape)),
            14 => pawn.name = "n".repeat(length(tape)),
            15 => drop(pawn.items.splice(..tape.below(pawn.items.len() + 1), 0..length(tape) as u16)),
            16 => pawn.items.insert(tape.below(pawn.items.len() + 1), tape.word()),
            17 => drop(pawn.scores.insert(tape.byte() % 8, "s".repeat(length(tape)))),
            18 => pawn.friends[tape.below(2)] = other,
            19 => pawn.tree = Tree::Fork(vec![Tree::of_depth(tape.below(60))], tape.byte().into()),
            20 => pawn.report = report(tape, other),
            21 => (pawn.ammo, pawn.hand) = (tape.word().into(), vec![tape.word(); length(tape)]),
            22 => pawn.last_words = "w".repeat(length(tape)),
            23 => pawn.client_show(cx, &"c".repeat(length(tape))),
            24 => pawn.all_flash(cx, report(tape, other), &vec![1; length(tape)]),
            _ => (pawn.health, pawn.weapon) = ((tape.byte() as i8).into(), tape.byte() % 100),
        })),
    }
}

/// Does one thing on a client.
pub fn act_as_client(world: &mut World, tape: &mut Tape<'_>) {
    let (choice, other) = (tape.below(15), any::<Pawn>(world, tape));
    let own = world.actors::<Controller>().next().and_then(|controller| world.get(controller).ok());
    let this = own.map(|controller| controller.pawn).filter(|&pawn| world.contains(pawn)).unwrap_or(other);
    kart::draw(world);
    match choice {
        10..14 => kart::drive(world, tape),
        0 => drop(world.destroy(other)),
        1 => drop(world.spawn(Rocket::default(), SpawnParams::default().owner(other))),
        _ => drop(world.update(this, |pawn, cx| match choice {
            2 => pawn.server_aim(cx, tape.byte().into(), Quat::new(0.5, 0.5, 0.5, 0.5), tape.byte() % 100),
            3 => pawn.server_move(cx, place(tape), &vec![1; length(tape)]),
            4 => pawn.server_say(cx, &"s".repeat(length(tape))),
            5 => pawn.server_point(cx, other.upcast()),
            6 => pawn.server_report(cx, report(tape, other)),
            7 => pawn.server_plant(cx, Tree::of_depth(tape.below(60)), vec![(); length(tape)], HashSet::from(['a'])),
            14 => drop(pawn.pack.appraise(&mut cx.of(&pawn.pack), Err("a".repeat(length(tape))))),
            8 => pawn.server_taunt(cx, 1),
            _ => pawn.server_count(cx, tape.word().into()),
        })),
    }
}

/// The replicated pawns of one world, each with the connection that owns it.
pub type Pawns = BTreeMap<ActorRef<Pawn>, (Pawn, Option<ConnectionId>)>;

pub fn pawns(world: &World) -> Pawns {
    let infos = world.actors::<Pawn>().map(|pawn| (pawn, world.info(pawn).unwrap()));
    let replicated = infos.filter(|(_, info)| !info.is_torn_off());
    replicated.map(|(pawn, info)| (pawn, (world.get(pawn).unwrap().clone(), info.connection()))).collect()
}

/// The first way in which a client's pawns are not what the server's should have made them.
pub fn difference(server: &Pawns, client: &Pawns, connection: ConnectionId) -> Option<String> {
    for (pawn, (truth, owner)) in server {
        let is_own = *owner == Some(connection);
        let Some((copy, _)) = client.get(pawn) else {
            if is_own {
                return Some(format!("its own {pawn:?} is missing"));
            }
            continue;
        };
        let mut expected = truth.clone();
        if !is_own {
            (expected.ammo, expected.hand) = (copy.ammo, copy.hand.clone());
        }
        if truth.health >= 0 {
            expected.last_words = copy.last_words.clone();
        }
        if *copy != expected {
            return Some(format!("{pawn:?} is {copy:?}, not {expected:?}"));
        }
    }
    client.keys().find(|pawn| !server.contains_key(pawn)).map(|pawn| format!("{pawn:?} is a ghost"))
}
