//! A server's own long ticks, and settings at their extremes.

use std::io::Cursor;
use std::time::Duration;

use replicate_runtime::demo::{Demo, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::relay::{Relay, RelayConfig};
use replicate_runtime::sim::{Link, Network, Sim};
use replicate_runtime::{Client, ClientConfig, DisconnectReason, Limits, Server, ServerConfig};

use super::{Shop, classes, endings, with_shop};
use crate::support::*;

#[test]
fn a_stall_of_the_server_times_nobody_out_and_silence_after_it_does() {
    for stall in [secs(11), secs(31), secs(300)] {
        let (mut sim, ann, shop) = with_shop(bad_link());
        sim.server_endpoint().tick(stall);
        sim.client(ann).update(shop, |shop, cx| shop.buy(cx)).unwrap();
        sim.run(secs(3));
        assert_eq!((sim.client(ann).get(shop).unwrap().sold, endings(&mut sim)), (1, vec![]));
        sim.vanish(ann);
        sim.run(ms(10_300));
        assert_eq!(endings(&mut sim), [DisconnectReason::TimedOut]);
    }
}

#[test]
fn a_stall_in_any_tick_of_a_handshake_lets_it_finish() {
    for stalled in 0..6 {
        let (network, transport) = Network::new(1);
        let mut server = Server::new(classes(), ServerConfig::default(), transport).unwrap();
        let link = network.connect(Link::perfect().latency(ms(50)));
        let mut client = Client::new(classes(), ClientConfig::default(), link).unwrap();
        for tick in 0..20 {
            network.advance(ms(50));
            server.tick(if tick == stalled { secs(31) } else { ms(50) });
            client.tick(ms(50));
        }
        assert!(client.is_connected() && server.world().connections().count() == 1, "in tick {stalled}");
    }
}

#[test]
fn a_stall_of_a_relay_sends_nobody_away() {
    for stall in [secs(31), Duration::MAX] {
        let ((game, server_end), (stands, relay_end)) = (Network::new(1), Network::new(2));
        let mut server = Server::new(classes(), ServerConfig::default(), server_end).unwrap();
        let mut relay = Relay::new(RelayConfig::new(secs(1)), game.connect(Link::perfect()), relay_end);
        let mut spectator = Client::new(classes(), ClientConfig::default(), stands.connect(Link::perfect())).unwrap();
        let shop = server.world_mut().spawn(Shop::default(), SpawnParams::default());
        for tick in 0..150 {
            server.world_mut().update(shop, |shop, _| shop.sold = u32::from(tick > 60)).unwrap();
            [&game, &stands].into_iter().for_each(|network| network.advance(ms(50)));
            server.tick(ms(50));
            relay.tick(if tick == 0 || tick == 50 { stall } else { ms(50) });
            spectator.tick(ms(50));
        }
        assert!(relay.is_connected() && spectator.is_connected(), "{:?}", spectator.disconnect_reason());
        assert_eq!(spectator.world().get(shop).unwrap().sold, 1, "after {stall:?}");
    }
}

#[test]
fn a_server_that_records_outlasts_the_longest_tick() {
    let (mut sim, _, shop) = with_shop(Link::perfect());
    sim.server_endpoint().measure_traffic(true);
    let (recording, writer) = Recording::manual(Vec::new());
    sim.server_endpoint().start_recording(recording);
    sim.step();
    sim.server_endpoint().tick(Duration::MAX);
    change(&mut sim, shop, |shop, _| shop.sold = 2);
    sim.step();
    sim.server_endpoint().stop_recording().unwrap();
    let demo = Demo::from_reader(Cursor::new(writer.finish().unwrap())).unwrap();
    assert_eq!(demo.length().as_secs() / 86_400, 365);
}

#[test]
fn time_goes_on_after_the_longest_ticks() {
    let (mut sim, ann, shop) = with_shop(Link::perfect());
    for _ in 0..3 {
        sim.server_endpoint().begin_tick(Duration::MAX);
        sim.server_endpoint().tick(Duration::MAX);
    }
    assert_eq!(endings(&mut sim), []);
    sim.server().kick(ann, "enough").unwrap();
    let bob = sim.join(bad_link());
    change(&mut sim, shop, |shop, _| shop.sold = 2);
    sim.run(secs(3));
    assert_eq!(sim.client(bob).get(shop).unwrap().sold, 2);

    let mut sim = Sim::builder(classes()).uptime(Duration::MAX).tick_rate(u32::MAX).build().unwrap();
    let ann = sim.join(Link::perfect());
    sim.set_link(ann, Link::perfect().latency(Duration::MAX).jitter(Duration::MAX).queue(Duration::MAX).bandwidth(1));
    let shop = sim.server().spawn(Shop::default(), SpawnParams::default());
    sim.run(ms(1));
    assert!(sim.is_connected(ann) && !sim.client(ann).contains(shop));
}

#[test]
fn every_setting_may_be_zero_or_its_greatest() {
    type Set = fn(Limits, usize, u32, Duration) -> Limits;
    let settings: [Set; 15] = [
        |limits, size, _, _| limits.value_bytes(size),
        |limits, size, _, _| limits.server_call_bytes(size),
        |limits, _, count, _| limits.nesting(count),
        |limits, size, _, _| limits.login_bytes(size),
        |limits, _, count, _| limits.calls_per_second(count),
        |limits, _, count, _| limits.call_bytes_per_second(count),
        |limits, size, _, _| limits.waiting_call_bytes(size),
        |limits, size, _, _| limits.reliable_bytes(size),
        |limits, size, _, _| limits.connections(size),
        |limits, size, _, _| limits.connections_per_address(size),
        |limits, _, count, _| limits.channels(count),
        |limits, size, _, _| limits.world_bytes(size),
        |limits, _, _, time| limits.silence(time),
        |limits, _, _, time| limits.handshake(time),
        |limits, _, _, time| limits.loading(time),
    ];
    for (size, count, time) in [(0, 0, Duration::ZERO), (usize::MAX, u32::MAX, Duration::MAX)] {
        let limited = settings.map(|set| set(Limits::default(), size, count, time));
        let limited =
            limited.map(|it| (ServerConfig::default().limits(it.clone()), ClientConfig::default().limits(it)));
        let others = [
            ServerConfig::default().bytes_per_second(count),
            ServerConfig::default().relevancy_timeout(time),
            ServerConfig::default().relevancy_interval(time),
            ServerConfig::default().relevancy_checks_per_tick(size),
        ];
        let others = others.map(|server| (server, ClientConfig::default()));
        for (index, (server, client)) in limited.into_iter().chain(others).enumerate() {
            let mut sim = Sim::builder(classes()).server(server).build().unwrap();
            let sold = sim.join_with(Link::perfect(), client).ok().and_then(|ann| {
                sim.server().restart().unwrap();
                let player = sim.server().spawn(Player::default(), SpawnParams::player(ann));
                let shop = sim.server().spawn(Shop::default(), SpawnParams::default().owner(player));
                sim.run(secs(1));
                sim.client(ann).update(shop, |shop, cx| shop.buy(cx)).ok()?;
                sim.run(secs(1));
                let sold = sim.client(ann).get(shop).ok()?.sold;
                sim.server().destroy(player).ok()?;
                sim.run(secs(1));
                Some(sold)
            });
            assert!(size == 0 || sold == Some(1), "setting {index}");
            sim.server_endpoint().shutdown("");
            sim.run_until(secs(11), |sim| sim.server_endpoint().is_shut_down());
        }
    }
}
