//! Each call that has a reply gets exactly one.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ClientConfig, ServerConfig, World};

use crate::support::*;

#[derive(NetValue, Clone, Copy, Debug, PartialEq)]
enum Why {
    TooDear { by: u32 },
}

type Sale = Result<u32, Why>;

#[derive(Actor, Default)]
#[actor(net_update_frequency = 0.5)]
struct Hero {
    #[replicated]
    gold: u32,
}

#[derive(Actor, Default)]
#[actor(always_relevant, net_update_frequency = 0.5)]
struct Shop {
    #[replicated]
    sold: u32,
}

/// A reply, with the hero's gold and the shop's sales when it came.
#[derive(Debug, PartialEq)]
struct Heard(Ticket, Result<Sale, NoReply>, (u32, u32));

#[actor]
impl Hero {
    #[rpc(server, reliable, validate, reply = on_bought)]
    fn buy(&mut self, cx: &mut Context<Self>, price: u32) -> Sale {
        self.gold = self.gold.checked_sub(price).ok_or_else(|| Why::TooDear { by: price - self.gold })?;
        if price == 13 {
            cx.destroy(cx.this()).unwrap();
        }
        cx.defer(cx.first::<Shop>(), |shop, _| shop.sold += 1);
        Ok(self.gold)
    }

    fn validate_buy(&self, _: &Context<Self>, price: &u32) -> Result<(), Reject> {
        if *price == 0 { Err(Reject::new("nothing is free")) } else { Ok(()) }
    }

    fn on_bought(&mut self, cx: &mut Context<Self>, reply: Reply<Sale>) {
        let sold = cx.get(cx.first::<Shop>()).map_or(0, |shop| shop.sold);
        cx.emit(Heard(reply.ticket, reply.result, (self.gold, sold)));
    }

    #[rpc(server, reliable, reply = on_read)]
    fn read(&mut self, _: &mut Context<Self>, length: u32) -> String {
        "x".repeat(length as usize)
    }

    fn on_read(&mut self, cx: &mut Context<Self>, reply: Reply<String>) {
        cx.emit(reply.result.map(|text| text.len()));
    }
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Hero>().with::<Shop>()
}

fn scene(link: Link, seed: u64) -> (Sim, ConnectionId, ActorRef<Hero>) {
    let mut sim = Sim::new(classes(), seed);
    let (ann, anns) = join(&mut sim, link);
    sim.server().spawn(Shop::default(), SpawnParams::default());
    let hero = sim.server().spawn(Hero { gold: 100 }, SpawnParams::default().owner(anns));
    sim.run(secs(3));
    (sim, ann, hero)
}

fn buy(world: &mut World, hero: ActorRef<Hero>, price: u32) -> Ticket {
    world.update(hero, |hero, cx| hero.buy(cx, price)).unwrap()
}

fn results(world: &mut World) -> Vec<Result<Sale, NoReply>> {
    world.take_emitted().into_iter().map(|Heard(_, result, _)| result).collect()
}

#[test]
fn replies_come_in_order_and_after_the_state_that_their_calls_changed() {
    for seed in 0..8 {
        let (mut sim, ann, hero) = scene(bad_link(), seed);
        let mut tickets = Vec::new();
        for _ in 0..30 {
            tickets.push(buy(sim.client(ann), hero, 4));
            sim.run(ms(60));
        }
        sim.run(secs(4));
        let heard = sim.client(ann).take_emitted::<Heard>();
        assert_eq!(heard.iter().map(|heard| heard.0).collect::<Vec<_>>(), tickets);
        for (count, Heard(_, result, (gold, sold))) in (1..).zip(heard) {
            assert_eq!(result, Ok(if count <= 25 { Ok(100 - 4 * count) } else { Err(Why::TooDear { by: 4 }) }));
            assert!(sold >= count.min(25) && gold == 100 - 4 * sold, "reply {count} saw {gold} and {sold}");
        }
    }
}

#[test]
fn a_rejected_call_is_answered() {
    let (mut sim, ann, hero) = scene(bad_link(), 1);
    buy(sim.client(ann), hero, 0);
    sim.run(secs(3));
    assert_eq!(results(sim.client(ann)), [Err(NoReply::NotRun(NotRun::Rejected))]);
}

#[test]
fn a_call_that_destroys_its_actor_has_its_result_and_a_later_one_fails() {
    for link in [Link::perfect(), bad_link()] {
        let (mut sim, ann, hero) = scene(link, 1);
        _ = [13, 1].map(|price| buy(sim.client(ann), hero, price));
        sim.run(secs(3));
        let results = results(sim.client(ann));
        assert!(
            matches!(results[..], [Ok(Ok(87)), Err(NoReply::Gone | NoReply::NotRun(NotRun::Absorbed))]),
            "{results:?}"
        );
        assert!(!sim.client(ann).contains(hero));
    }
}

#[test]
fn a_call_whose_actor_dies_or_changes_hands_on_the_way_is_answered() {
    let (mut sim, ann, hero) = scene(Link::perfect().latency(ms(100)), 1);
    buy(sim.client(ann), hero, 1);
    sim.server().destroy(hero).unwrap();
    sim.run(secs(1));
    assert_eq!(results(sim.client(ann)), [Err(NoReply::Gone)]);

    let (mut sim, ann, hero) = scene(Link::perfect().latency(ms(100)), 1);
    buy(sim.client(ann), hero, 1);
    change(&mut sim, hero, |_, cx| cx.clear_owner()).unwrap();
    sim.run(secs(3));
    buy(sim.client(ann), hero, 1);
    sim.step();
    assert_eq!(results(sim.client(ann)), [Err(NoReply::NotRun(NotRun::Absorbed)); 2]);
}

#[test]
fn a_call_is_answered_when_the_connection_ends_and_after_that() {
    let (mut sim, ann, hero) = scene(Link::perfect(), 1);
    sim.set_link(ann, Link::perfect().loss(1.0));
    buy(sim.client(ann), hero, 1);
    sim.run_until(secs(60), |sim| sim.client_endpoint(ann).disconnect_reason().is_some());
    assert_eq!(results(sim.client(ann)), [Err(NoReply::Disconnected)]);
    buy(sim.client(ann), hero, 1);
    sim.run(secs(1));
    assert!(matches!(results(sim.client(ann))[..], [Err(_)]));
}

#[test]
fn a_result_that_is_too_large_is_answered_as_such() {
    let (mut sim, ann, hero) = scene(bad_link(), 1);
    sim.client(ann).update(hero, |hero, cx| [5000, 50_000_000, 1].map(|length| hero.read(cx, length))).unwrap();
    sim.run(secs(5));
    assert_eq!(sim.client(ann).take_emitted::<Result<usize, NoReply>>(), [Ok(5000), Err(NoReply::Unsendable), Ok(1)]);
}

#[test]
fn a_local_player_is_answered_in_the_next_tick() {
    let hosts =
        [Sim::builder(classes()).standalone(), Sim::builder(classes()).server(ServerConfig::default().listen())];
    for mut sim in hosts.map(|host| host.build().unwrap()) {
        let hero = sim.server().spawn(Hero { gold: 5 }, SpawnParams::local_player());
        _ = [2, 0].map(|price| buy(sim.server(), hero, price));
        assert_eq!(results(sim.server()), []);
        sim.step();
        assert_eq!(results(sim.server()), [Ok(Ok(3)), Err(NoReply::NotRun(NotRun::Rejected))]);
    }
}

#[test]
fn replies_are_in_the_statistics() {
    let (mut sim, ann, hero) = scene(Link::perfect(), 1);
    sim.server_endpoint().measure_traffic(true);
    sim.client(ann).update(hero, |hero, cx| hero.read(cx, 100)).unwrap();
    sim.run(secs(1));
    let traffic = sim.server_endpoint().take_traffic();
    let replies = traffic.class("Hero").unwrap().replies("read").unwrap();
    assert!(replies.count == 1 && (100.0..104.0).contains(&replies.bytes()), "{replies:?}");
}

#[test]
fn the_handshake_names_a_reply_that_differs() {
    #[derive(Actor, Default)]
    struct Asker;

    #[actor]
    impl Asker {
        #[rpc(server, reliable, reply = on_answer)]
        fn ask(&mut self, _: &mut Context<Self>) -> u8 {
            1
        }

        fn on_answer(&mut self, _: &mut Context<Self>, _: Reply<u8>) {}
    }

    #[derive(Actor, Default)]
    #[actor(name = "Asker")]
    struct Teller;

    #[actor]
    impl Teller {
        #[rpc(server, reliable)]
        fn ask(&mut self, _: &mut Context<Self>) {}
    }

    let mut sim = Sim::new(Classes::new().with::<Asker>(), 1);
    let refusal = sim.join_built_with(Link::perfect(), Classes::new().with::<Teller>(), ClientConfig::default());
    let refusal = refusal.unwrap_err().to_string();
    assert!(refusal.contains("ask") && refusal.contains("reply"), "{refusal}");
}
