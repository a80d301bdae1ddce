//! What stubs do where there is no network.

use std::panic::{AssertUnwindSafe, catch_unwind};

use replicate_core::{ProblemKind, prelude::*};

use crate::world_with;

#[derive(Debug, PartialEq)]
enum ShopError {
    SoldOut,
    NotRun(NotRun),
}

impl From<NotRun> for ShopError {
    fn from(why: NotRun) -> Self {
        Self::NotRun(why)
    }
}

#[derive(Actor, Default)]
struct Shop {
    sold: u8,
    calls: Vec<&'static str>,
}

#[actor]
impl Shop {
    #[rpc(server, reliable, validate, or_default)]
    fn buy(&mut self, _: &mut Context<Self>, item: String, coins: &mut u32) -> Result<u8, ShopError> {
        if self.sold == 1 {
            return Err(ShopError::SoldOut);
        }
        *coins -= item.len() as u32;
        self.sold += 1;
        Ok(self.sold)
    }

    fn validate_buy(&self, _: &Context<Self>, item: &str, coins: &u32) -> Result<(), Reject> {
        if item.len() as u32 <= *coins { Ok(()) } else { Err(Reject::kick("too poor")) }
    }

    #[rpc(client, reliable, validate, or_default)]
    fn double(&self, _: &mut Context<Self>, #[net(precision = 1)] value: f32) -> f32 {
        value * 2.0
    }

    fn validate_double(&self, _: &Context<Self>, value: &f32) -> Result<(), Reject> {
        if *value > 0.0 { Ok(()) } else { Err(Reject::new("negative")) }
    }

    #[rpc(multicast, unreliable)]
    fn announce(&mut self, cx: &mut Context<Self>) {
        self.calls.push("multicast");
        self.record(cx);
    }

    #[rpc(demo, reliable)]
    fn record(&mut self, _: &mut Context<Self>) {
        self.calls.push("demo");
    }
}

#[test]
fn a_call_that_runs_here_returns_its_own_result_and_writes_its_arguments() {
    let (mut world, shop) = world_with::<Shop>();
    let mut coins = 10;
    let mut buy = || world.update(shop, |shop, cx| shop.buy(cx, "axe".into(), &mut coins)).unwrap();
    assert_eq!([buy(), buy()], [Ok(1), Err(ShopError::SoldOut)]);
    assert_eq!(coins, 7);
}

#[test]
fn a_rejected_call_says_so_and_touches_nothing() {
    let (mut world, shop) = world_with::<Shop>();
    let mut coins = 2;
    let result = world.update(shop, |shop, cx| shop.buy(cx, "axe".into(), &mut coins)).unwrap();
    assert_eq!((result, coins), (Err(ShopError::NotRun(NotRun::Rejected)), 2));
    assert_eq!((world.get(shop).unwrap().sold, world.problem_count(ProblemKind::CallRejected)), (0, 1));
}

#[test]
fn or_default_stands_in_for_a_result_and_local_arguments_are_not_quantised() {
    let (mut world, shop) = world_with::<Shop>();
    assert_eq!(world.update(shop, |shop, cx| [shop.double(cx, 0.25), shop.double(cx, -1.0)]), Ok([0.5, 0.0]));
}

#[test]
fn multicast_and_demo_calls_run_here_with_nobody_to_send_to() {
    let (mut world, shop) = world_with::<Shop>();
    world.update(shop, |shop, cx| shop.announce(cx)).unwrap();
    assert_eq!(world.get(shop).unwrap().calls, ["multicast", "demo"]);
}

#[test]
#[cfg(debug_assertions)]
fn a_call_with_another_actors_context_panics_and_the_world_lives() {
    let (mut world, shop) = world_with::<Shop>();
    let mistake = AssertUnwindSafe(|| world.update(shop, |_, cx| Shop::default().announce(cx)));
    let panic = catch_unwind(mistake).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("the context of another actor"));
    assert!(world.get(shop).unwrap().calls.is_empty());
}
