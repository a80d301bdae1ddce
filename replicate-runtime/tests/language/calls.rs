//! Stubs on both sides of a connection.

use replicate_runtime::{ProblemKind, prelude::*};
use serde::{Deserialize, Serialize};

use super::Game;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Item(String);

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Shop {
    log: Vec<String>,
}

#[actor]
impl Shop {
    #[rpc(server, reliable)]
    fn borrowed(&mut self, _: &mut Context<Self>, text: &str, numbers: &[i8], items: &[Item], item: &Item) {
        self.log.push(format!("{text:?} {numbers:?} {items:?} {item:?}"));
    }

    #[rpc(server, reliable)]
    fn pay(&mut self, _: &mut Context<Self>, purse: &mut u32, coins: &mut [u8]) -> Result<Option<u32>, NotRun> {
        self.log.push(format!("{purse} {coins:?}"));
        *purse = 0;
        coins.fill(0);
        Ok(Some(1))
    }

    #[rpc(server, reliable, or_default)]
    fn count(&mut self, _: &mut Context<Self>) -> usize {
        self.log.push("count".into());
        99
    }

    #[rpc(server, reliable, or_default)]
    fn appraise(&mut self, _: &mut Context<Self>) -> Result<u32, NotRun> {
        self.log.push("appraise".into());
        Ok(7)
    }

    #[rpc(multicast, reliable)]
    fn ring(&mut self, _: &mut Context<Self>) -> Result<usize, NotRun> {
        self.log.push("ring".into());
        Ok(self.log.len())
    }

    #[rpc(server, reliable, simulated)]
    fn wave(&mut self, _: &mut Context<Self>) -> Option<()> {
        self.log.push("wave".into());
        Some(())
    }

    #[rpc(server, reliable, validate)]
    fn order(&mut self, _: &mut Context<Self>, #[net(precision = 1)] amount: f32) {
        self.log.push(amount.to_string());
    }

    fn validate_order(&self, _: &Context<Self>, amount: &f32) -> Result<(), Reject> {
        match *amount {
            ..0.0 => Err(Reject::kick("no refunds")),
            10.0.. => Err(Reject::new("too many")),
            _ => Ok(()),
        }
    }

    #[rpc(multicast, reliable)]
    fn announce(&mut self, _: &mut Context<Self>, text: &mut String) {
        text.push('!');
        self.log.push(text.clone());
    }
}

fn shop() -> (Game, ActorRef<Shop>) {
    let mut game = Game::with::<Shop>();
    let shop = game.spawn_for_ann(Shop::default());
    (game, shop)
}

/// Runs `call` on a client, and gives its result and then the server's log.
fn call<R>(
    game: &mut Game,
    client: ConnectionId,
    shop: ActorRef<Shop>,
    call: impl FnOnce(&mut Shop, &mut Context<Shop>) -> R,
) -> (R, Vec<String>) {
    let result = game.sim.client(client).update(shop, call).unwrap();
    game.settle();
    (result, game.sim.server().update(shop, |shop, _| std::mem::take(&mut shop.log)).unwrap())
}

#[test]
fn borrowed_arguments_arrive_full_or_empty() {
    let (mut game, shop) = shop();
    let (ann, axe) = (game.ann, Item("axe".into()));
    let ((), log) = call(&mut game, ann, shop, |shop, cx| {
        shop.borrowed(cx, "hi", &[-1, 0], std::slice::from_ref(&axe), &axe);
        shop.borrowed(cx, "", &[], &[], &Item(String::new()));
    });
    assert_eq!(log, [r#""hi" [-1, 0] [Item("axe")] Item("axe")"#, r#""" [] [] Item("")"#]);
}

#[test]
fn a_sent_call_leaves_its_mutable_arguments_alone() {
    let (mut game, shop) = shop();
    let (ann, mut purse, mut coins) = (game.ann, 5, [1, 2]);
    let (result, log) = call(&mut game, ann, shop, |shop, cx| shop.pay(cx, &mut purse, &mut coins));
    assert_eq!((result, purse, coins), (Ok(None), 5, [1, 2]));
    assert_eq!(log, ["5 [1, 2]"]);
}

#[test]
fn or_default_answers_for_a_call_that_is_sent_or_absorbed() {
    let (mut game, shop) = shop();
    let (ann, bob) = (game.ann, game.bob);
    assert_eq!(call(&mut game, ann, shop, Shop::count), (0, vec!["count".into()]));
    assert_eq!(call(&mut game, bob, shop, Shop::count), (0, vec![]));
    assert_eq!(game.sim.server().update(shop, Shop::count), Ok(99));
}

#[test]
fn or_default_makes_a_sent_call_ok_and_leaves_an_absorbed_one_an_error() {
    let (mut game, shop) = shop();
    let (ann, bob) = (game.ann, game.bob);
    assert_eq!(call(&mut game, ann, shop, Shop::appraise), (Ok(0), vec!["appraise".into()]));
    assert_eq!(call(&mut game, bob, shop, Shop::appraise), (Err(NotRun::Absorbed), vec![]));
    assert_eq!(game.sim.server().update(shop, Shop::appraise), Ok(Ok(7)));
}

#[test]
fn a_multicast_that_is_sent_returns_its_own_result() {
    let (mut game, shop) = shop();
    assert_eq!(game.sim.server().update(shop, Shop::ring), Ok(Ok(1)));
    game.settle();
    assert_eq!(game.seen(shop, |shop| shop.log.join(" ")), ["ring", "ring"]);
}

#[test]
fn on_anothers_actor_only_a_simulated_server_call_runs_and_none_is_sent() {
    let (mut game, shop) = shop();
    let bob = game.bob;
    let (results, log) = call(&mut game, bob, shop, |shop, cx| (shop.wave(cx), shop.pay(cx, &mut 1, &mut [])));
    assert_eq!((results, log), ((Some(()), Err(NotRun::Absorbed)), vec![]));
    assert_eq!(game.seen(shop, |shop| shop.log.len()), [0, 1]);
}

#[test]
fn the_servers_validator_judges_the_value_that_arrived() {
    let (mut game, shop) = shop();
    let ann = game.ann;
    let ((), log) =
        call(&mut game, ann, shop, |shop, cx| [1.0, 9.6, 2.0].into_iter().for_each(|amount| shop.order(cx, amount)));
    assert_eq!(log, ["1", "2"]);
    let problem = game.sim.server().take_problems().remove(0);
    assert_eq!((problem.kind, problem.member, problem.connection), (ProblemKind::CallRejected, "order", Some(ann)));
    assert!(game.sim.is_connected(ann));
}

#[test]
fn a_validator_kicks_a_client_but_never_for_the_servers_own_call() {
    let (mut game, shop) = shop();
    let ann = game.ann;
    game.write(shop, |shop, cx| shop.order(cx, -1.0));
    assert!(game.sim.is_connected(ann));
    let ((), log) =
        call(&mut game, ann, shop, |shop, cx| [-1.0, 1.0].into_iter().for_each(|amount| shop.order(cx, amount)));
    assert_eq!((log, game.sim.is_connected(ann), game.sim.is_connected(game.bob)), (vec![], false, true));
}

#[test]
fn a_multicast_sends_its_arguments_as_they_were_before_the_body() {
    let (mut game, shop) = shop();
    let mut text = String::from("sale");
    game.write(shop, |shop, cx| shop.announce(cx, &mut text));
    assert_eq!(text, "sale!");
    assert_eq!(game.seen(shop, |shop| shop.log.join(" ")), ["sale!", "sale!"]);
}
