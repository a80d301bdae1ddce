//! A machine whose frame blocks, on a network that is as good as ever.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Network};
use replicate_runtime::transport::{PeerId, STILL_HERE, Transport, TransportEvent};
use replicate_runtime::{
    Classes, Client, ClientConfig, ConnectionStats, DisconnectReason, Limits, ProblemKind, Server, ServerConfig,
};

use crate::support::*;

const TICK: Duration = Duration::from_nanos(33_333_333);

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Counter {
    #[replicated]
    count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Who {
    Server,
    Client,
}

struct Pair {
    network: Network,
    server: Server,
    client: Client,
    counter: ActorRef<Counter>,
    is_busy: bool,
}

impl Pair {
    fn new(link: Link, limits: Limits) -> Self {
        let ((network, transport), classes) = (Network::new(3), Classes::new().with::<Counter>());
        let mut server =
            Server::new(classes.clone(), ServerConfig::default().limits(limits.clone()), transport).unwrap();
        let client = Client::new(classes, ClientConfig::default().limits(limits), network.connect(link)).unwrap();
        let counter = server.world_mut().spawn(Counter::default(), SpawnParams::default());
        Self { network, server, client, counter, is_busy: true }
    }

    fn step(&mut self, server_dt: Option<Duration>, client_dt: Option<Duration>) {
        self.network.advance(TICK);
        if self.is_busy {
            self.server.world_mut().update(self.counter, |counter, _| counter.count += 1).unwrap();
        }
        server_dt.into_iter().for_each(|dt| self.server.tick(dt));
        client_dt.into_iter().for_each(|dt| self.client.tick(dt));
    }

    fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.step(Some(TICK), Some(TICK)));
    }

    /// Blocks one side between two ticks, or between the halves of one.
    fn stall(&mut self, who: Who, ticks: u32, is_mid_tick: bool) {
        let dts = |own| if who == Who::Server { (own, Some(TICK)) } else { (Some(TICK), own) };
        let (others, long) = (dts(None), dts(Some(TICK * ticks)));
        if is_mid_tick {
            self.step(others.0, others.1);
            if who == Who::Server { self.server.begin_tick(TICK) } else { self.client.begin_tick(TICK) }
        }
        (1..ticks).for_each(|_| self.step(others.0, others.1));
        if is_mid_tick {
            if who == Who::Server { self.server.end_tick() } else { self.client.end_tick() }
        }
        self.step(long.0, long.1);
    }

    fn stats(&self) -> [ConnectionStats; 2] {
        [self.server.stats(self.client.connection().unwrap()).unwrap(), self.client.stats().unwrap()]
    }
}

fn assert_not_skewed(link: Link, slack: Duration, max_loss: f32) {
    for who in [Who::Client, Who::Server] {
        for (ticks, repeats) in [(120, 1), (9, 1), (9, 10)] {
            for (is_busy, is_mid_tick) in [(true, false), (true, true), (false, false)] {
                let mut pair = Pair { is_busy, ..Pair::new(link, Limits::default()) };
                pair.run(300);
                let before = pair.stats();
                for _ in 0..repeats {
                    pair.stall(who, ticks, is_mid_tick);
                    for _ in 0..20 {
                        for (now, before) in pair.stats().into_iter().zip(before) {
                            let case = format!("{who:?} {ticks} {repeats} {is_busy} {is_mid_tick}: {now:?}");
                            assert!(now.round_trip.abs_diff(before.round_trip) <= slack, "{before:?} {case}");
                            assert!(now.loss <= max_loss && now.budget == 100_000, "{case}");
                        }
                        pair.run(1);
                    }
                }
            }
        }
    }
}

#[test]
fn a_stall_skews_no_figure_on_either_side() {
    assert_not_skewed(Link::perfect().latency(ms(50)), ms(10), 0.0);
}

#[test]
fn nor_on_a_lossy_link() {
    assert_not_skewed(Link::perfect().latency(ms(50)).jitter(ms(20)).loss(0.05), ms(35), 0.15);
}

#[test]
fn a_clients_stall_upsets_neither_its_clock_nor_its_delay() {
    let calm = Link::perfect().latency(ms(50));
    // An engine may report the long frame as it was, cut it short, or report it a frame late.
    let reports = [[TICK * 120, TICK], [ms(250), TICK], [TICK, TICK * 120]];
    for (link, reported) in reports.into_iter().flat_map(|dts| [(calm, dts), (calm.jitter(ms(20)).loss(0.05), dts)]) {
        let mut pair = Pair::new(link, Limits::default());
        pair.run(300);
        let error = |pair: &Pair| pair.client.world().server_time() - pair.server.world().time();
        let (usual, delay) = (error(&pair), pair.client.world().interpolation_delay());
        (1..120).for_each(|_| pair.step(Some(TICK), None));
        for dt in reported.into_iter().chain([TICK; 90]) {
            pair.step(Some(TICK), Some(dt));
            let now = pair.client.world().interpolation_delay();
            assert!((error(&pair) - usual).abs() < 0.04, "{reported:?}: {} for {usual}", error(&pair));
            assert!(now < delay + 0.04, "{reported:?}: {now} for {delay}");
        }
    }
}

#[test]
fn a_client_whose_first_frames_take_for_ever_connects_and_still_notices_silence() {
    for long in [secs(31), Duration::MAX] {
        let mut pair = Pair::new(Link::perfect().latency(ms(50)), Limits::default());
        pair.client.tick(long);
        pair.client.tick(long);
        pair.run(30);
        assert!(pair.client.is_connected() && pair.client.world().contains(pair.counter));
        (0..310).for_each(|_| pair.step(None, Some(TICK)));
        assert_eq!(pair.client.disconnect_reason(), Some(&DisconnectReason::TimedOut));
    }
}

#[test]
fn state_keeps_coming_after_one_sides_clock_has_leapt() {
    for (who, leap) in [(Who::Client, secs(600)), (Who::Server, secs(600)), (Who::Client, Duration::MAX)] {
        let mut pair = Pair::new(Link::perfect().latency(ms(50)).jitter(ms(80)), Limits::default().silence(secs(3600)));
        pair.run(60);
        if who == Who::Server {
            pair.server.tick(leap)
        } else {
            pair.client.tick(leap)
        }
        let late = pair.server.world_mut().spawn(Counter::default(), SpawnParams::default());
        pair.run(30);
        pair.server.world_mut().update(late, |counter, _| counter.count = 7).unwrap();
        pair.is_busy = false;
        pair.run(30);
        let counts = |world: &replicate_runtime::World| [pair.counter, late].map(|id| world.get(id).unwrap().count);
        assert_eq!((counts(pair.client.world()), counts(pair.server.world())), ([90, 7], [90, 7]), "{who:?}");
    }
}

/// Long enough for packet numbers to wrap, if the server went on sending.
#[test]
fn a_client_whose_transport_speaks_for_it_is_kept_and_catches_up() {
    #[derive(Actor, Default)]
    #[actor(always_relevant)]
    struct Bell {
        #[replicated]
        count: u32,
        heard: Vec<u32>,
    }

    #[actor]
    impl Bell {
        #[rpc(multicast, reliable)]
        fn ring(&mut self, _: &mut Context<Self>, number: u32) {
            self.heard.push(number);
        }

        #[rpc(multicast, unreliable)]
        fn hum(&mut self, _: &mut Context<Self>) {}
    }

    /// Stands in for a browser: while its tab is hidden, it answers each packet, and keeps none.
    struct Tab(Arc<Mutex<Box<dyn Transport>>>, Vec<u8>);

    impl Transport for Tab {
        fn poll(&mut self) -> Option<TransportEvent<'_>> {
            let peer = match self.0.lock().unwrap().poll()? {
                TransportEvent::Connected(peer, address) => return Some(TransportEvent::Connected(peer, address)),
                TransportEvent::Packet(peer, bytes) => (peer, self.1 = bytes.to_vec()).0,
                other => panic!("{other:?}"),
            };
            Some(TransportEvent::Packet(peer, &self.1))
        }

        fn send(&mut self, peer: PeerId, packet: &[u8]) {
            self.0.lock().unwrap().send(peer, packet);
        }

        fn close(&mut self, _: PeerId, _: &[u8]) {}
    }

    let ((network, transport), classes) = (Network::new(5), Classes::new().with::<Bell>());
    let mut server = Server::new(classes.clone(), ServerConfig::default(), transport).unwrap();
    let link = network.connect(Link::perfect().latency(ms(50)).jitter(ms(40)).loss(0.05));
    let mut tab = Tab(Arc::new(Mutex::new(Box::new(link))), Vec::new());
    let mut client = Client::new(classes, ClientConfig::default(), Tab(tab.0.clone(), Vec::new())).unwrap();
    let mut bell = server.world_mut().spawn(Bell::default(), SpawnParams::default());
    let (hidden, first, mut sent) = (60..80_000, bell, 0);
    for tick in 0..hidden.end + 45 {
        network.advance(TICK);
        if tick == 1000 {
            sent = server.stats(client.connection().unwrap()).unwrap().packets_sent;
            bell = server.world_mut().spawn(Bell::default(), SpawnParams::default());
        }
        if hidden.contains(&tick) {
            server.world_mut().update(bell, |bell, _| bell.count += 1).unwrap();
            server
                .world_mut()
                .update(first, |bell, cx| if tick % 20_000 == 0 { bell.ring(cx, tick) } else { bell.hum(cx) })
                .unwrap();
            while let Some(TransportEvent::Packet(peer, _)) = tab.poll() {
                tab.send(peer, STILL_HERE);
            }
        } else {
            client.tick(if tick == hidden.end { TICK * hidden.len() as u32 } else { TICK });
        }
        server.tick(TICK);
        if tick == hidden.end - 1 {
            assert_eq!(server.stats(client.connection().unwrap()).unwrap().packets_sent, sent);
        }
    }
    let seen = |world: &replicate_runtime::World| {
        [first, bell].map(|bell| world.get(bell).map(|bell| (bell.count, bell.heard.clone())).unwrap())
    };
    assert_eq!(seen(client.world()), [(940, vec![20_000, 40_000, 60_000]), (79_000, vec![])]);
    assert!((client.world().server_time() - server.world().time()).abs() < 0.1);
    assert_eq!(server.world().problem_count(ProblemKind::CallDropped), 0);
}
