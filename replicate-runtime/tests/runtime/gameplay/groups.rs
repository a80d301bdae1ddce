//! Several actors changed together, on the server and on each client.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim, Toward};
use replicate_runtime::{Classes, ServerConfig, World};

use crate::support::*;

const TOTAL: u32 = 4000;

#[derive(Actor, Default)]
#[actor(always_relevant, net_update_frequency = 10.0)]
struct Trader {
    #[replicated(notify)]
    gold: u32,
    #[replicated(if = net_owner)]
    pin: String,
    #[replicated]
    diary: String,
}

#[actor]
impl Trader {
    #[event(authority)]
    fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {
        cx.set_location(cx.location() + x(dt));
    }

    fn on_rep_gold(&mut self, cx: &mut Context<Self>, _: u32) {
        cx.emit(Counted(self.gold + gold_in(cx.world())));
    }
}

/// All the gold that a notify could see.
struct Counted(u32);

#[derive(Actor, Default)]
#[actor(kind = pickup, always_relevant)]
struct Pile {
    #[replicated]
    gold: u32,
}

#[derive(Actor, Default)]
#[actor(only_relevant_to_owner)]
struct Vault {
    #[replicated]
    word: String,
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Trader>().with::<Pile>().with::<Vault>()
}

fn gold_in(world: &World) -> u32 {
    let held = world.actors::<Trader>().filter_map(|each| world.get(each).ok()).map(|trader| trader.gold);
    held.chain(world.actors::<Pile>().map(|each| world.get(each).unwrap().gold)).sum()
}

fn traders(world: &mut World) -> [ActorRef<Trader>; 4] {
    [(); 4].map(|()| world.spawn(Trader { gold: TOTAL / 4, ..Trader::default() }, SpawnParams::default()))
}

/// Pays another, drops a pile, picks one up, or only scribbles.
fn trade(world: &mut World, traders: &[ActorRef<Trader>], random: &mut Random, is_atomic: bool) {
    let (first, amount) = (random.below(4), random.below(50) as u32);
    let (payer, payee) = (traders[first], traders[(first + 1 + random.below(3)) % 4]);
    let (pile, choice) = (random.pick(&world.actors::<Pile>().collect::<Vec<_>>()), random.below(12));
    if choice > 8 {
        let length = random.below(if choice == 9 { 3000 } else { 10 });
        return world.update(payer, |payer, _| payer.diary = random.text(length)).unwrap();
    }
    let deal = |(payer, payee): (&mut Trader, &mut Trader), cx: &mut Context<'_>| {
        let amount = amount.min(payer.gold);
        payer.gold -= amount;
        match pile {
            _ if choice < 3 => _ = cx.spawn(Pile { gold: amount }, SpawnParams::default()),
            Some(pile) if choice < 6 => {
                payee.gold += amount + cx.get(pile).unwrap().gold;
                cx.destroy(pile).unwrap();
            }
            _ => payee.gold += amount,
        }
    };
    if is_atomic { world.atomically((payer, payee), deal) } else { world.update_many((payer, payee), deal) }.unwrap();
}

/// The frames and notifies, of two clients, in which the gold does not add up.
fn miscounts(link: Link, config: ServerConfig, seed: u64, is_atomic: bool) -> usize {
    let mut sim = Sim::builder(classes()).server(config).seed(seed).build().unwrap();
    let (clients, mut random) = ([(); 2].map(|()| join(&mut sim, link).0), Random::new(seed));
    let traders = traders(sim.server());
    sim.run(secs(4));
    _ = clients.map(|id| sim.client(id).take_emitted::<Counted>());
    let mut wrong = 0;
    for step in 0..900 {
        if step < 450 {
            (0..random.below(3)).for_each(|_| trade(sim.server(), &traders, &mut random, is_atomic));
        }
        sim.step();
        for id in clients {
            let counts = sim.client(id).take_emitted::<Counted>().into_iter().map(|Counted(gold)| gold);
            wrong += counts.chain([gold_in(sim.client(id))]).filter(|&gold| gold != TOTAL).count();
        }
    }
    let state = |world: &mut World| traders.map(|each| world.get(each).map(|it| (it.gold, it.diary.clone())).unwrap());
    assert!(clients.iter().all(|&id| state(sim.client(id)) == state(sim.server())));
    wrong
}

#[test]
fn no_frame_and_no_notify_sees_gold_made_or_lost() {
    assert!(miscounts(Link::perfect(), ServerConfig::default(), 0, false) > 100, "the test cannot tell");
    assert_eq!(miscounts(Link::perfect(), ServerConfig::default(), 0, true), 0);
    for seed in 0..6 {
        assert_eq!(miscounts(bad_link(), ServerConfig::default(), seed, true), 0, "seed {seed}");
        let tight = ServerConfig::default().bytes_per_second(9000);
        assert_eq!(miscounts(bad_link(), tight, seed, true), 0, "seed {seed}, on a tight budget");
    }
}

#[test]
fn a_group_carries_no_field_and_no_actor_that_a_client_may_not_have() {
    let packets = |secret: &str| {
        let mut sim = Sim::new(classes(), 1);
        let [(_, anns), (bob, _)] = [(); 2].map(|()| join(&mut sim, Link::perfect()));
        let [payer, payee, ..] = traders(sim.server());
        let vault = sim.server().spawn(Vault::default(), SpawnParams::default().owner(anns));
        sim.run(secs(1));
        sim.take_packets(bob, Toward::Client);
        let deal = |(payer, payee, vault): (&mut Trader, &mut Trader, &mut Vault), _: &mut Context<'_>| {
            (payer.gold, payee.gold) = (1, 2);
            (payer.pin, vault.word) = (secret.into(), secret.into());
        };
        sim.server().atomically((payer, payee, vault), deal).unwrap();
        sim.run(secs(1));
        assert_eq!(sim.client(bob).get(payee).unwrap().gold, 2);
        sim.take_packets(bob, Toward::Client)
    };
    assert!(!packets("").is_empty() && packets("") == packets("swordfish"));
}

#[test]
fn an_actor_that_is_gone_busy_or_listed_twice_refuses_the_whole_change() {
    let mut world = World::new(classes()).unwrap();
    let [first, second, gone, _] = traders(&mut world);
    world.destroy(gone).unwrap();
    assert_eq!(world.atomically((first, gone), |_, _| unreachable!()), Err::<(), _>(AccessError::Gone));
    assert_eq!(world.atomically(vec![first, second, first], |_, _| unreachable!()), Err::<(), _>(AccessError::Busy));
    let with_itself = world.update(first, |_, cx| cx.update_many((second, first), |_, _| unreachable!()));
    assert_eq!(with_itself, Ok(Err::<(), _>(AccessError::Busy)));
    assert_eq!(world.update_many(vec![first, second], |all, _| all.iter().map(|each| each.gold).sum()), Ok(TOTAL / 2));
}

#[test]
fn each_lent_actor_has_its_own_context() {
    let mut world = World::new(classes()).unwrap();
    let [first, second, third, _] = traders(&mut world);
    let names = world.update(first, |first, cx| {
        cx.atomically((second, third), |(second, third), cx| {
            [cx.of(third).this(), cx.of(first).this(), cx.of(second).this()]
        })
    });
    assert_eq!(names, Ok(Ok([third, first, second])));
}
