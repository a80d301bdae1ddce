//! The handshake, connections' ends, and the four net modes.

mod events;
mod loading;
mod panics;
mod rates;
mod stalls;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{
    Approval, ClassError, Classes, ClientConfig, ClientEvent, DisconnectReason, Limits, ServerConfig, ServerEvent,
    World,
};
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Shop {
    #[replicated(notify, notify_host)]
    sold: u32,
}

#[actor]
impl Shop {
    #[rpc(server, reliable)]
    fn buy(&mut self, cx: &mut Context<Self>) {
        self.sold += 1;
        self.thank(cx);
        self.ring(cx);
    }

    #[rpc(client, reliable)]
    fn thank(&mut self, cx: &mut Context<Self>) {
        note(cx, "thanked");
    }

    #[rpc(multicast, reliable)]
    fn ring(&mut self, cx: &mut Context<Self>) {
        note(cx, "rang");
    }

    #[rpc(server, reliable)]
    fn haggle(&mut self, _: &mut Context<Self>) {
        panic!("a fault in the game");
    }

    fn on_rep_sold(&mut self, cx: &mut Context<Self>, _: u32) {
        assert_ne!(self.sold, 13, "a fault in the game");
        note(cx, format!("sold {}", self.sold));
    }
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Shop>()
}

/// Why each connection that has ended since the last call did, admitted or not.
fn endings(sim: &mut Sim) -> Vec<DisconnectReason> {
    let reason = |event| match event {
        ServerEvent::Left { reason, .. } | ServerEvent::NotAdmitted { reason, .. } => Some(reason),
        _ => None,
    };
    sim.server_endpoint().take_events().into_iter().filter_map(reason).collect()
}

fn with_shop(link: Link) -> (Sim, ConnectionId, ActorRef<Shop>) {
    let mut sim = Sim::new(classes(), 3);
    let (ann, controller) = join(&mut sim, link);
    let shop = sim.server().spawn(Shop::default(), SpawnParams::default().owner(controller));
    sim.run(secs(2));
    (sim, ann, shop)
}

#[test]
fn one_games_code_gives_its_player_the_same_in_every_net_mode() {
    let expected = ["thanked", "rang", "sold 1"];
    let listen = Sim::builder(classes()).server(ServerConfig::default().listen());
    for (builder, mode) in
        [(Sim::builder(classes()).standalone(), NetMode::Standalone), (listen, NetMode::ListenServer)]
    {
        let mut sim = builder.build().unwrap();
        let guest = (mode == NetMode::ListenServer).then(|| sim.join(Link::perfect()));
        let host = sim.server().spawn(Player::default(), SpawnParams::local_player());
        let shop = sim.server().spawn(Shop::default(), SpawnParams::default().owner(host));
        sim.step();
        change(&mut sim, shop, |shop, cx| shop.buy(cx));
        sim.run(ms(200));
        assert_eq!((sim.server().net_mode(), notes(sim.server())), (mode, expected.map(String::from).to_vec()));
        assert!(guest.is_none_or(|guest| notes(sim.client(guest)) == ["rang", "sold 1"]));
    }
    let (mut sim, ann, shop) = with_shop(Link::perfect());
    sim.client(ann).update(shop, |shop, cx| shop.buy(cx)).unwrap();
    sim.run(ms(200));
    assert_eq!((sim.server().net_mode(), sim.client(ann).net_mode()), (NetMode::DedicatedServer, NetMode::Client));
    assert_eq!(notes(sim.client(ann)), expected);
}

#[test]
fn the_approval_hook_sees_the_login_and_a_refused_client_is_told_why_and_sent_nothing() {
    let config = ServerConfig::default().approve(|_, login| match login.text() {
        Some("open sesame") => Approval::Admit,
        _ => Approval::Refuse("wrong password".into()),
    });
    let mut sim = sim_with(classes(), config);
    sim.server().spawn(Shop::default(), SpawnParams::default());
    let refused = DisconnectReason::Refused("wrong password".into());
    assert_eq!(sim.join_with(bad_link(), ClientConfig::default().login("open barley")), Err(refused.clone()));
    assert_eq!(endings(&mut sim), [refused]);

    let ann = sim.join_with(bad_link(), ClientConfig::default().login("open sesame")).unwrap();
    let events = sim.server_endpoint().take_events();
    assert!(
        matches!(&events[..], [ServerEvent::Joined { connection, login, .. }] if *connection == ann && login.payload() == b"open sesame")
    );
    assert!(!format!("{events:?}").contains("sesame"));
    assert_eq!(sim.client_endpoint(ann).take_events(), [ClientEvent::Connected(ann)]);
}

#[test]
fn a_full_server_refuses_until_someone_leaves() {
    let mut sim = sim_with(classes(), ServerConfig::default().limits(Limits::default().connections(1)));
    let ann = sim.join(Link::perfect());
    let reason = sim.join_with(Link::perfect(), ClientConfig::default()).unwrap_err();
    assert_eq!(reason.to_string(), "refused: the server is full, at 1 connections");
    sim.leave(ann);
    assert_ne!(sim.join(Link::perfect()), ann);
}

macro_rules! pawns {
    ($($build:ident { $($item:item)* })*) => {$(
        mod $build {
            use super::*;
            $($item)*
        }
    )*};
}

pawns! {
    narrow { #[derive(Actor, Default)] pub struct Pawn { #[replicated] ammo: [u8; 2] } }
    wide { #[derive(Actor, Default)] pub struct Pawn { #[replicated] ammo: [u16; 2] } }
    ranged { #[derive(Actor, Default)] pub struct Pawn { #[replicated(range = 0..=9)] ammo: [u8; 2] } }
    renamed { #[derive(Actor, Default)] pub struct Pawn { #[replicated] shells: [u8; 2] } }
    calling {
        #[derive(Actor, Default)] pub struct Pawn { #[replicated] ammo: [u8; 2] }
        #[actor] impl Pawn { #[rpc(server, reliable)] fn fire(&mut self, _: &mut Context<Self>, _power: u8) {} }
    }
    calling_harder {
        #[derive(Actor, Default)] pub struct Pawn { #[replicated] ammo: [u8; 2] }
        #[actor] impl Pawn { #[rpc(server, reliable)] fn fire(&mut self, _: &mut Context<Self>, power: u32) { self.ammo[0] = power as u8 } }
    }
    old_hit {
        #[derive(Default, PartialEq, Serialize, Deserialize)] pub struct Hit { damage: u8 }
        #[derive(Actor, Default)] pub struct Pawn { #[replicated] hit: Hit }
    }
    new_hit {
        #[derive(Default, PartialEq, Serialize, Deserialize)] pub struct Hit { damage: i8 }
        #[derive(Actor, Default)] pub struct Pawn { #[replicated] hit: Hit }
    }
    untagged {
        #[derive(Default, PartialEq, Serialize, Deserialize)] #[serde(untagged)] pub enum Hit { #[default] Miss, Graze(u8) }
        #[derive(Actor, Default)] pub struct Pawn { #[replicated] hit: Hit }
    }
}

/// What the client and the server each say of a client's classes.
fn mismatch<Here: Actor, There: Actor>() -> (String, String) {
    let mut sim = Sim::new(Classes::new().with::<There>(), 1);
    let outcome = sim.join_built_with(bad_link(), Classes::new().with::<Here>(), ClientConfig::default());
    sim.run(secs(1));
    match (outcome, &endings(&mut sim)[..]) {
        (Err(DisconnectReason::Mismatch(client)), [DisconnectReason::Mismatch(server)]) => (client, server.clone()),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_difference_in_classes_is_refused_on_both_sides_and_named() {
    let (client, server) = mismatch::<narrow::Pawn, wide::Pawn>();
    assert_eq!(client, "`Pawn.ammo` is `[u8; 2]` here and `[u16; 2]` on the server");
    assert_eq!(server, "`Pawn.ammo` is `[u16; 2]` here and `[u8; 2]` on the client");
    assert_eq!(
        mismatch::<ranged::Pawn, narrow::Pawn>().0,
        "`Pawn.ammo` is `[u8 in 0..=9; 2]` here and `[u8; 2]` on the server"
    );
    assert_eq!(
        mismatch::<renamed::Pawn, narrow::Pawn>().0,
        "in `Pawn`, the field `Pawn.shells` is present here and missing on the server"
    );
    assert_eq!(
        mismatch::<narrow::Pawn, calling::Pawn>().0,
        "in `Pawn`, the call `Pawn.fire` is missing here and present on the server"
    );
    assert_eq!(
        mismatch::<calling_harder::Pawn, calling::Pawn>().0,
        "the argument `power` of `Pawn.fire` is `u32` here and `u8` on the server"
    );
    assert_eq!(mismatch::<Shop, Player>().0, "the class `Shop` is present here and missing on the server");
    let inside_serde = mismatch::<new_hit::Pawn, old_hit::Pawn>().0;
    assert!(
        inside_serde.starts_with("`Pawn.hit`")
            && inside_serde.contains("damage: i8")
            && inside_serde.contains("damage: u8"),
        "{inside_serde}"
    );
}

#[test]
fn another_version_of_the_game_is_refused_and_another_order_of_classes_is_not() {
    let mut sim = sim_with(classes(), ServerConfig::default().version("1.1"));
    let reason = sim.join_with(Link::perfect(), ClientConfig::default().version("1.0")).unwrap_err();
    assert_eq!(
        reason,
        DisconnectReason::Mismatch("the game's version is \"1.0\" here and \"1.1\" on the server".into())
    );
    let reversed = Classes::new().with::<Shop>().with::<Player>();
    assert!(sim.join_built_with(Link::perfect(), reversed, ClientConfig::default().version("1.1")).is_ok());
}

#[test]
fn classes_that_can_never_work_are_refused_at_the_start() {
    let twins = Classes::new().with::<narrow::Pawn>().with::<wide::Pawn>();
    assert_eq!(World::new(twins).err(), Some(ClassError::DuplicateName("Pawn")));
    let error = World::new(Classes::new().with::<untagged::Pawn>()).unwrap_err().to_string();
    assert!(error.starts_with("`Pawn.hit` cannot be sent") && error.contains("untagged"), "{error}");
}

#[test]
fn an_ending_raises_one_event_on_which_the_controllers_can_be_read_and_then_destroys_them() {
    let (mut sim, ann, shop) = with_shop(Link::perfect());
    let controller = sim.server().actors::<Player>().next().unwrap();
    change(&mut sim, controller, |player, _| player.score = 12);
    sim.server_endpoint().take_events();
    sim.leave(ann);
    let mut events = Vec::new();
    sim.run_until(secs(1), |sim| {
        events = sim.server_endpoint().take_events();
        !events.is_empty()
    });
    assert!(matches!(&events[..], [ServerEvent::Left { connection, reason: DisconnectReason::Left, controllers, .. }]
        if *connection == ann && *controllers == [controller.upcast()]));
    assert_eq!(sim.server().get(controller).unwrap().score, 12);
    sim.run(secs(15));
    assert!(!sim.server().contains(controller) && sim.server().info(shop).unwrap().connection().is_none());
    assert_eq!(endings(&mut sim), []);
    assert!(sim.server().spawn(Player::default(), SpawnParams::player(ann)).is_none());
}

#[test]
fn a_kicked_client_gets_its_last_reliable_calls_and_then_the_reason() {
    let (mut sim, ann, shop) = with_shop(bad_link());
    change(&mut sim, shop, |shop, cx| {
        shop.thank(cx);
        cx.kick(ann, "closing time\n\u{1b}[2J").unwrap();
    });
    sim.run(secs(4));
    let reason = sim.client_endpoint(ann).disconnect_reason().unwrap().clone();
    assert_eq!(reason.to_string(), "kicked: closing time\\n\\u{1b}[2J");
    assert_eq!((notes(sim.client(ann)), endings(&mut sim)), (vec!["thanked".to_owned()], vec![reason]));
    assert!(sim.server().kick(ann, "again").is_err());
}

#[test]
fn a_client_that_leaves_delivers_its_last_reliable_calls_first() {
    let (mut sim, ann, shop) = with_shop(bad_link());
    sim.client(ann).update(shop, |shop, cx| (0..5).for_each(|_| shop.buy(cx))).unwrap();
    sim.leave(ann);
    assert!(!sim.is_connected(ann));
    sim.run(secs(4));
    assert_eq!((sim.server().get(shop).unwrap().sold, endings(&mut sim)), (5, vec![DisconnectReason::Left]));
    assert_eq!(sim.client_endpoint(ann).take_events().pop(), Some(ClientEvent::Disconnected(DisconnectReason::Left)));
}

#[test]
fn a_shutdown_delivers_reliable_calls_tells_everyone_why_and_admits_nobody() {
    let (mut sim, ann, shop) = with_shop(bad_link());
    let bob = sim.join(bad_link());
    sim.run(secs(2));
    change(&mut sim, shop, |shop, cx| shop.ring(cx));
    sim.server_endpoint().shutdown("patch day");
    assert!(!sim.server_endpoint().is_shut_down());
    let reason = DisconnectReason::Shutdown("patch day".into());
    assert_eq!(sim.join_with(Link::perfect(), ClientConfig::default()), Err(reason.clone()));
    sim.run_until(secs(5), |sim| sim.server_endpoint().is_shut_down());
    sim.run(ms(300));
    for client in [ann, bob] {
        assert_eq!(notes(sim.client(client)), ["rang"]);
        assert_eq!(sim.client_endpoint(client).disconnect_reason(), Some(&reason));
    }
}

#[test]
fn ten_seconds_of_silence_end_a_connection_on_both_sides() {
    let (mut sim, ann, _) = with_shop(Link::perfect());
    sim.set_link(ann, Link::perfect().loss(1.0));
    sim.run(ms(8900));
    assert!(sim.is_connected(ann));
    sim.run(ms(1300));
    assert_eq!(endings(&mut sim), [DisconnectReason::TimedOut]);
    assert_eq!(sim.client_endpoint(ann).disconnect_reason(), Some(&DisconnectReason::TimedOut));
}

#[test]
fn a_client_that_reconnects_has_a_new_id_and_the_world_as_it_is_now() {
    let (mut sim, ann, shop) = with_shop(Link::perfect());
    let doomed = sim.server().spawn(Shop::default(), SpawnParams::default());
    sim.step();
    sim.vanish(ann);
    sim.server().destroy(doomed).unwrap();
    change(&mut sim, shop, |shop, _| shop.sold = 3);
    let again = sim.join(Link::perfect());
    sim.run(secs(11));
    assert!(again != ann && sim.server().connections().eq([again]) && !sim.client(again).contains(doomed));
    assert_eq!(sim.client(again).get(shop).unwrap().sold, 3);
}

#[test]
fn a_caught_panic_in_a_call_or_a_notify_ends_that_connection_once_and_no_other() {
    let faults: [fn(&mut Sim, ConnectionId, ActorRef<Shop>); 2] = [
        |sim, ann, shop| sim.client(ann).update(shop, |shop, cx| shop.haggle(cx)).unwrap(),
        |sim, _, shop| change(sim, shop, |shop, _| shop.sold = 13),
    ];
    for fault in faults {
        let (mut sim, ann, shop) = with_shop(Link::perfect());
        change(&mut sim, shop, |_, cx| cx.set_only_relevant_to_owner(true));
        let bob = sim.join(Link::perfect());
        fault(&mut sim, ann, shop);
        let steps = (0..30).map(|_| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| sim.step())));
        assert_eq!(steps.filter(Result::is_err).count(), 1);
        assert_eq!(endings(&mut sim), [DisconnectReason::Panicked]);
        assert_eq!(sim.client_endpoint(ann).disconnect_reason(), Some(&DisconnectReason::Panicked));
        assert!(sim.is_connected(bob));
    }
}
