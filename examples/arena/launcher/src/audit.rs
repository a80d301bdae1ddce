//! Compares a client's world with the server's. What the client should have is worked out from the game's rules,
//! without asking the library.

use std::fmt::Debug;

use arena_client::Session;
use arena_game::{Ammo, Door, Game, Pawn, Pickup, Player, PlayerInfo, Tank, all, level};
use replicate_runtime::{ActorInfo, ActorRef, Vector, World};

/// The outcome, over any number of clients.
#[derive(Debug, Default)]
pub struct Audit {
    pub compared: usize,
    pub differences: Vec<String>,
}

/// One actor, as the server and one client have it.
struct Pair<'a, T> {
    audit: &'a mut Audit,
    label: String,
    server: (&'a T, ActorInfo<'a>),
    client: (&'a T, ActorInfo<'a>),
}

impl<T> Pair<'_, T> {
    fn same<V: PartialEq + Debug>(&mut self, field: &str, read: impl Fn(&T) -> V) -> &mut Self {
        self.expect(field, read(self.server.0), read(self.client.0))
    }

    fn expect<V: PartialEq + Debug>(&mut self, field: &str, expected: V, found: V) -> &mut Self {
        self.audit.expect(&self.label, field, expected, found);
        self
    }
}

struct Sides<'a> {
    name: &'a str,
    server: &'a World,
    client: &'a World,
}

impl Audit {
    pub fn check(&mut self, name: &str, server: &World, session: &Session) {
        let connection = session.client.connection().filter(|_| session.client.is_connected());
        let me = connection.filter(|_| !session.is_spectator()).and_then(|id| server.controllers(id).next());
        self.expect(name, "is connected", true, connection.is_some());
        self.expect(name, "has a player", !session.is_spectator(), me.is_some());
        self.check_worlds(&Sides { name, server, client: session.client.world() }, me.unwrap_or_default());
    }

    /// A spectator, whose player is `NONE`, sees everything, owns nothing and is in no team.
    fn check_worlds(&mut self, sides: &Sides, me: ActorRef) {
        let server = sides.server;
        let (team, me) = (server.get_as::<Player>(me).ok().map(|me| me.team), server.info(me).ok());
        let is_seen =
            |info: ActorInfo| me.is_none_or(|me| level::trace(server, me.view_location(), info.location()).is_none());
        let is_mine = |info: ActorInfo| me.is_some_and(|me| me.connection() == info.connection());

        self.class::<Game>(
            sides,
            |_, _| true,
            |game| {
                game.same("score", |game| game.score).same("is_paused", |game| game.is_paused);
            },
        );
        self.class::<Door>(
            sides,
            |_, _| true,
            |door| {
                door.same("is_open", |door| door.is_open);
            },
        );
        self.class::<Player>(
            sides,
            |_, info| is_mine(info),
            |own| {
                own.same("info", |own| own.info).same("team", |own| own.team).same("pawn", |own| own.pawn);
            },
        );
        self.class::<PlayerInfo>(
            sides,
            |_, _| true,
            |row| {
                row.same("name", |row| row.name.clone()).same("team", |row| row.team);
                row.same("kills", |row| row.kills).same("deaths", |row| row.deaths);
                let beacon = row.server.0.beacon.filter(|_| Some(row.server.0.team) == team);
                row.expect("beacon", beacon.map(|beacon| rounded(beacon, 8.0)), row.client.0.beacon);
            },
        );
        // A pickup out of sight stays on the client, as it was last seen.
        self.class::<Pickup>(
            sides,
            |_, _| true,
            |pickup| {
                if is_seen(pickup.server.1) {
                    pickup.same("is_taken", |pickup| pickup.is_taken);
                }
            },
        );
        let is_tank = |pawn| server.cast::<Tank>(pawn).is_some();
        let is_sent =
            |pawn, info: ActorInfo| is_tank(pawn) || info.attached_to().is_some() || is_mine(info) || is_seen(info);
        self.class::<Pawn>(sides, is_sent, |pawn| {
            pawn.same("build", |pawn| pawn.build).same("player", |pawn| pawn.player).same("health", |pawn| pawn.health);
            let (truth, copy) = (pawn.server.1, pawn.client.1);
            pawn.expect("attached_to", truth.attached_to(), copy.attached_to());
            pawn.expect("location", rounded(truth.location(), 1.0), rounded(copy.location(), 1.0));
            if is_mine(truth) {
                pawn.same("ammo", |pawn| pawn.ammo);
            } else if pawn.server.0.build == arena_game::Build::Soldier {
                // Not the tank's, which its last driver still remembers.
                pawn.expect("ammo", Ammo::default(), pawn.client.0.ammo);
            }
        });
    }

    /// Checks that the client has just those actors of a class that `is_sent` picks, and compares each. Bodies are left
    /// out, since they have been torn off.
    fn class<T: 'static>(
        &mut self,
        &Sides { name, server, client }: &Sides,
        is_sent: impl Fn(ActorRef<T>, ActorInfo) -> bool,
        compare: impl Fn(&mut Pair<T>),
    ) {
        for (handle, actor) in all::<T>(server) {
            let Some(info) = server.info(handle).ok().filter(|info| !info.is_torn_off()) else { continue };
            let label = format!("{name}: {} {handle:?}", info.class_name());
            self.expect(&label, "is present", is_sent(handle, info), client.contains(handle));
            if let (Ok(copy), Ok(copy_info)) = (client.get(handle), client.info(handle)) {
                compare(&mut Pair { audit: self, label, server: (actor, info), client: (copy, copy_info) });
            }
        }
        for handle in client
            .actors::<T>()
            .filter(|&handle| server.info(handle).is_ok_and(|info| info.is_torn_off()) || !server.contains(handle))
        {
            let is_body = client.info(handle).is_ok_and(|info| info.is_torn_off());
            self.expect(&format!("{name}: {handle:?}"), "is present", is_body, true);
        }
    }

    fn expect<V: PartialEq + Debug>(&mut self, label: &str, field: &str, expected: V, found: V) {
        self.compared += 1;
        if expected != found {
            self.differences.push(format!("{label}: `{field}` should be {expected:?}, and is {found:?}"));
        }
    }
}

fn rounded(vector: Vector, step: f32) -> Vector {
    vector.to_array().map(|part| (part / step).round() * step).into()
}
