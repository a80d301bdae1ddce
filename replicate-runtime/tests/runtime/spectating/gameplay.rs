//! Components, structs, groups, replies, deadlines and rooms, in demos and through a relay. The sample of format 3 holds
//! these classes, so neither they nor the script may ever change.

use std::time::Duration;

use replicate_runtime::demo::{Playback, PlaybackConfig, Recording};
use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ServerConfig, World};

use super::game::{bad_link, heard, open, record_server, seconds, stop_server};
use super::relay::{Stadium, relay_config, spectator_config};

#[derive(NetValue, Clone, Debug, Default, PartialEq)]
struct Contents {
    gold: u32,
    items: Vec<u8>,
}

#[derive(ActorComponent, Default)]
struct Bag {
    #[replicated(notify)]
    contents: Contents,
    #[replicated(notify(each))]
    badges: Vec<u8>,
}

#[actor]
impl Bag {
    fn on_rep_contents(&mut self, cx: &mut Context<Self>, _: Contents) {
        cx.emit(self.contents.gold + gold_in(cx.world()));
    }

    fn on_rep_badges(&mut self, cx: &mut Context<Self>, change: ItemChange<usize, u8>) {
        cx.emit(change);
    }

    #[rpc(multicast, reliable)]
    fn jingle(&mut self, cx: &mut Context<Self>) {
        cx.emit("jingle".to_string());
    }
}

#[derive(Actor, Default)]
#[actor(net_update_frequency = 2.0)]
struct Hero {
    #[component]
    bag: Bag,
    #[replicated]
    blessed_until: Deadline,
}

#[actor]
impl Hero {
    #[rpc(server, reliable, reply = on_prayed)]
    fn pray(&mut self, cx: &mut Context<Self>) -> Result<u8, String> {
        self.blessed_until = Deadline::after(cx, 20.0);
        self.bag.jingle(&mut cx.of(&self.bag));
        self.bag.badges.push(7);
        Ok(7)
    }

    fn on_prayed(&mut self, cx: &mut Context<Self>, reply: Reply<Result<u8, String>>) {
        cx.emit(format!("{:?} with {:?}", reply.result, self.bag.badges));
    }

    #[event(simulated)]
    fn destroyed(&mut self, cx: &mut Context<Self>) {
        cx.emit(cx.end_reason().unwrap());
    }
}

#[derive(Actor, Default)]
#[actor(kind = controller)]
struct Camera;

fn classes() -> Classes {
    Classes::new().with::<Hero>().with::<Camera>()
}

fn gold_in(world: &World) -> u32 {
    world.actors::<Bag>().filter_map(|bag| world.get(bag).ok()).map(|bag| bag.contents.gold).sum()
}

fn hero(gold: u32) -> Hero {
    Hero { bag: Bag { contents: Contents { gold, items: vec![1, 2] }, badges: Vec::new() }, ..Hero::default() }
}

/// Moves a coin from the first hero to the second, or to an heir who takes the second's place.
fn pay(world: &mut World, [payer, payee]: &mut [ActorRef<Hero>; 2], is_fatal: bool) {
    let deal = |(from, to): (&mut Hero, &mut Hero), cx: &mut Context<'_>| {
        (from.bag.contents.gold, to.bag.contents.gold) = (from.bag.contents.gold - 1, to.bag.contents.gold + 1);
        is_fatal.then(|| {
            cx.destroy(*payee).unwrap();
            cx.spawn(hero(to.bag.contents.gold), SpawnParams::default())
        })
    };
    *payee = world.atomically((*payer, *payee), deal).unwrap().unwrap_or(*payee);
}

/// The demos of a server that has been up for an hour, and of its client.
fn record_the_script() -> [Vec<u8>; 2] {
    let mut sim = Sim::builder(classes()).tick_rate(4).uptime(seconds(3600.0)).build().unwrap();
    let id = sim.join(Link::perfect());
    let camera = sim.server().spawn(Camera, SpawnParams::player(id).room(3));
    let mut pair = [100, 0].map(|gold| sim.server().spawn(hero(gold), SpawnParams::default().room(3)));
    let leaver = sim.server().spawn(hero(0), SpawnParams::default().room(3));
    sim.server().update(pair[0], |_, cx| cx.set_owner(camera)).unwrap().unwrap();
    sim.run(seconds(1.0));
    let (servers, (recording, clients)) = (record_server(&mut sim), Recording::manual(Vec::new()));
    sim.client_endpoint(id).start_recording(recording);
    sim.run(seconds(1.0));
    sim.server().update(pair[0], Hero::pray).unwrap();
    for step in 0..8 {
        pay(sim.server(), &mut pair, step == 4);
        sim.step();
    }
    sim.server().update(leaver, |_, cx| cx.set_room(4)).unwrap().unwrap();
    sim.run(seconds(127.0));
    sim.client_endpoint(id).stop_recording();
    [stop_server(&mut sim, servers), clients.finish().unwrap()]
}

fn check(demo: &[u8], endings: &[EndReason], rooms: &[u32]) {
    let mut playback = Playback::new(classes(), PlaybackConfig::default(), open(demo)).unwrap();
    playback.tick(seconds(0.5)).unwrap();
    playback.world_mut().take_emitted::<u32>();
    playback.tick(seconds(4.5)).unwrap();
    let world = playback.world_mut();
    let counts = world.take_emitted::<u32>();
    assert!(counts.len() >= 16 && counts.iter().all(|&gold| gold == 100), "{counts:?}");
    assert_eq!(world.take_emitted::<ItemChange<usize, u8>>(), [ItemChange::Added { key: 0, new: 7 }]);
    assert_eq!((heard(world), &world.take_emitted::<EndReason>()[..]), (vec!["jingle".into()], endings));
    for time in [5.0, 129.0, 11.0] {
        playback.seek(seconds(time)).unwrap();
        let world = playback.world();
        let payer =
            world.actors::<Hero>().map(|hero| world.get(hero).unwrap()).find(|hero| hero.bag.badges == [7]).unwrap();
        assert_eq!(payer.bag.contents, Contents { gold: 92, items: vec![1, 2] });
        let (left, expected) = (payer.blessed_until.remaining(world), (21.0 - time as f32).max(0.0));
        assert!(
            (left - expected).abs() <= 0.3 && (world.server_time() - 3601.0 - time).abs() < 2.0,
            "{left} at {time}"
        );
        let mut seen: Vec<_> = world.actors::<Hero>().map(|hero| world.info(hero).unwrap().room().0).collect();
        seen.sort();
        assert_eq!(seen, rooms);
    }
    assert_eq!(playback.unmatched(), []);
}

fn check_clients(demo: &[u8]) {
    check(demo, &[EndReason::Destroyed, EndReason::Travelled], &[3, 3]);
}

#[test]
fn a_servers_demo_and_a_clients_keep_all_of_it() {
    let [servers, clients] = record_the_script();
    std::fs::write(std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("newest-gameplay.demo"), &clients).unwrap();
    check(&servers, &[EndReason::Destroyed], &[3, 3, 4]);
    check_clients(&clients);
}

#[test]
fn the_sample_of_format_3_plays() {
    let sample = include_bytes!("samples/format-3.demo");
    assert_eq!(sample[12], 3);
    check_clients(sample);
}

#[test]
fn a_spectator_never_sees_half_of_a_group() {
    let mut stadium = Stadium::of(classes(), ServerConfig::default(), bad_link(), [relay_config(seconds(1.0))]);
    let spectator = stadium.join_with(bad_link(), classes(), spectator_config());
    let mut pair = [1000, 0].map(|gold| stadium.world().spawn(hero(gold), SpawnParams::default()));
    stadium.run(6.0);
    stadium.seen_by(spectator).take_emitted::<u32>();
    for step in 0..400 {
        if step < 300 {
            pay(stadium.world(), &mut pair, step % 7 == 0);
        }
        stadium.step();
        let world = stadium.seen_by(spectator);
        assert!(world.take_emitted::<u32>().into_iter().chain([gold_in(world)]).all(|gold| gold == 1000), "at {step}");
    }
    assert_eq!(stadium.seen_by(spectator).get(pair[1]).unwrap().bag.contents.gold, 300);
}

#[test]
fn a_primary_spectator_gets_its_reply_with_the_delayed_state_and_the_games_time() {
    for delay in [Duration::ZERO, seconds(3.0)] {
        let mut stadium = Stadium::of(classes(), ServerConfig::default(), bad_link(), [relay_config(delay)]);
        stadium.world().spawn(hero(0), SpawnParams::default().room(9));
        stadium.run(10.0);
        let primary = stadium.join_with(bad_link(), classes(), spectator_config().login("primary"));
        let relay = stadium.world().connections().next().unwrap();
        let own = stadium.world().spawn(hero(0), SpawnParams::player(relay));
        stadium.run(7.0);
        stadium.seen_by(primary).update(own, Hero::pray).unwrap();
        stadium.run(7.0);
        let world = stadium.seen_by(primary);
        assert_eq!(heard(world), ["jingle", "Ok(Ok(7)) with [7]"]);
        let left = world.get(own).unwrap().blessed_until.remaining(world) - delay.as_secs_f32();
        assert!((13.0..14.5).contains(&left), "{left}");
        let mut rooms: Vec<_> = world.actors::<Hero>().map(|hero| world.info(hero).unwrap().room().0).collect();
        rooms.sort();
        assert_eq!(rooms, [0, 9]);
    }
}
