//! Bytes by class, field and call.

use std::time::Duration;

use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, MemberKind, Traffic, prelude::*};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Player;

#[actor]
impl Player {
    #[rpc(server, reliable)]
    fn server_upload(&mut self, _: &mut Context<Self>, _bytes: &[u8]) {}

    #[rpc(client, unreliable)]
    fn client_ping(&mut self, _: &mut Context<Self>) {}
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Sign {
    #[replicated]
    text: String,
    #[replicated]
    lamps: [bool; 4],
    #[replicated]
    counter: u32,
    #[replicated]
    notes: Vec<u16>,
    #[replicated(if = net_owner)]
    secret: u32,
}

#[derive(Actor, Default)]
struct Billboard {
    #[actor(base)]
    sign: Sign,
}

struct Game {
    sim: Sim,
    ann: ConnectionId,
    player: ActorRef<Player>,
    sign: ActorRef<Sign>,
}

impl Game {
    /// A game that has settled, measured from now on.
    fn new(link: Link) -> Self {
        let mut sim = Sim::new(Classes::new().with::<Player>().with::<Billboard>(), 5);
        let ann = sim.join(link);
        let player = sim.server().spawn(Player, SpawnParams::player(ann));
        let sign = sim.server().spawn(Sign::default(), SpawnParams::default());
        sim.run(SECOND * 2);
        sim.server_endpoint().measure_traffic(true);
        sim.client_endpoint(ann).measure_traffic(true);
        Self { sim, ann, player, sign }
    }

    fn write(&mut self, change: impl FnOnce(&mut Sign, &mut Context<Sign>)) {
        self.sim.server().update(self.sign, change).unwrap();
    }

    /// The server's traffic and the client's, a second from now.
    fn take(&mut self) -> [Traffic; 2] {
        self.sim.run(SECOND);
        [self.sim.server_endpoint().take_traffic(), self.sim.client_endpoint(self.ann).take_traffic()]
    }
}

fn counts(traffic: &Traffic, class: &str) -> Vec<(&'static str, u64)> {
    let mut counts: Vec<_> = traffic.class(class).unwrap().members.iter().map(|m| (m.name, m.count)).collect();
    counts.sort_unstable();
    counts
}

fn bytes(traffic: &Traffic, class: &str, member: &str) -> f64 {
    traffic.class(class).unwrap().member(member).unwrap().bytes()
}

#[test]
fn each_changed_field_is_charged_its_own_bytes_on_both_sides() {
    let mut game = Game::new(Link::perfect());
    game.write(|sign, cx| {
        (sign.text, sign.lamps, sign.counter, sign.secret) = ("x".repeat(300), [true, false, true, false], 9, 1);
        sign.notes.push(7);
        cx.set_location(Vector::new(10.0, 0.0, 0.0));
        cx.set_hidden(true);
    });
    let [server, client] = game.take();
    let expected = [("counter", 1), ("lamps", 2), ("movement", 1), ("notes", 1), ("status", 1), ("text", 1)];
    assert_eq!(counts(&server, "Sign"), expected);
    assert_eq!(server.classes, client.classes);
    assert_eq!(server.classes[0].members[0].name, "text");
    assert!((300.0..306.0).contains(&bytes(&server, "Sign", "text")));
    assert!(bytes(&server, "Sign", "counter") <= 2.0);
}

#[test]
fn openings_large_values_and_last_updates_are_counted_under_the_derived_class() {
    let mut game = Game::new(Link::perfect());
    let board = Billboard { sign: Sign { text: "a".repeat(100), ..Sign::default() } };
    let board = game.sim.server().spawn(board, SpawnParams::default());
    game.sim.run(SECOND);
    game.sim.server().update(board, |board, _| board.sign.text = "b".repeat(5000)).unwrap();
    game.sim.run(SECOND);
    let tear_off = |board: &mut Billboard, cx: &mut Context<Billboard>| {
        board.sign.text = "c".repeat(200);
        cx.tear_off().unwrap();
    };
    game.sim.server().update(board, tear_off).unwrap();
    for traffic in game.take() {
        assert_eq!(
            traffic.classes.iter().map(|class| (class.name, class.openings)).collect::<Vec<_>>(),
            [("Billboard", 1)]
        );
        assert_eq!(traffic.classes[0].member("text").unwrap().count, 3);
        assert!((5300.0..5320.0).contains(&bytes(&traffic, "Billboard", "text")), "{traffic}");
    }
}

#[test]
fn a_reliable_call_counts_once_however_often_it_is_resent() {
    let mut game = Game::new(Link::perfect().loss(0.25).duplicate(0.25).jitter(Duration::from_millis(40)));
    for _ in 0..20 {
        game.sim.client(game.ann).update(game.player, |player, cx| player.server_upload(cx, &[1; 100])).unwrap();
        game.sim.step();
    }
    game.sim.run(SECOND * 3);
    let [server, client] = game.take();
    for traffic in [&server, &client] {
        let upload = traffic.class("Player").unwrap().member("server_upload").unwrap();
        assert_eq!((upload.kind, upload.count), (MemberKind::CallToServer, 20));
        assert!((2000.0..2080.0).contains(&upload.bytes()), "{traffic}");
    }
    assert!(client.overhead_bytes() > 300.0, "{client}");
}

#[test]
fn a_call_without_arguments_is_listed() {
    let mut game = Game::new(Link::perfect());
    game.sim.server().update(game.player, Player::client_ping).unwrap();
    for traffic in game.take() {
        assert_eq!(counts(&traffic, "Player"), [("client_ping", 1)]);
        assert_eq!(traffic.classes[0].members[0].kind, MemberKind::CallToClient);
        assert!(traffic.to_string().ends_with("\n  client_ping()                    0.0       1.0"), "{traffic}");
    }
}

#[test]
fn a_server_adds_up_its_connections_and_matches_the_wire() {
    let mut game = Game::new(Link::perfect());
    let bob = game.sim.join(Link::perfect());
    game.take();
    let (ann, before) = (game.ann, game.sim.bytes_to(game.ann) + game.sim.bytes_to(bob));
    let from_ann = game.sim.bytes_from(ann);
    game.write(|sign, _| sign.counter += 1);
    let [server, client] = game.take();
    assert_eq!((counts(&server, "Sign"), counts(&client, "Sign")), (vec![("counter", 2)], vec![("counter", 1)]));
    assert_eq!(server.bytes_sent, game.sim.bytes_to(ann) + game.sim.bytes_to(bob) - before);
    assert_eq!(client.bytes_sent, game.sim.bytes_from(ann) - from_ann);
    assert!(client.bytes_received > 0 && client.bytes_received < server.bytes_sent);
    assert!(server.bytes_received > 0);
    assert!(server.duration.abs_diff(SECOND) <= game.sim.dt());
}

#[test]
fn nothing_is_counted_while_it_is_off() {
    let mut game = Game::new(Link::perfect());
    game.write(|sign, _| sign.counter += 1);
    game.sim.run(SECOND);
    game.sim.server_endpoint().measure_traffic(false);
    game.sim.client_endpoint(game.ann).measure_traffic(false);
    game.write(|sign, _| sign.counter += 1);
    assert_eq!(game.take(), [Traffic::default(), Traffic::default()]);
}

#[test]
fn measuring_changes_no_packet() {
    let packets = |is_measured| {
        let mut game = Game::new(Link::perfect().loss(0.2));
        game.sim.server_endpoint().measure_traffic(is_measured);
        game.sim.client_endpoint(game.ann).measure_traffic(is_measured);
        game.sim.take_packets(game.ann, replicate_runtime::sim::Toward::Client);
        for _ in 0..60 {
            game.write(|sign, _| sign.counter += 3);
            game.sim.step();
        }
        game.sim.take_packets(game.ann, replicate_runtime::sim::Toward::Client)
    };
    assert!(packets(true).len() >= 60);
    assert_eq!(packets(true), packets(false));
}
