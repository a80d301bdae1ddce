//! When game code hears of values that arrive.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ServerConfig};
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Quest {
    goal: ActorRef<Gem>,
}

#[derive(Actor, Default)]
#[actor(cull_distance = 1000.0)]
struct Gem;

#[derive(Actor, Default)]
struct Hero {
    #[replicated(notify, notify_host)]
    health: i32,
    #[replicated(notify)]
    slots: [u8; 3],
    #[replicated(notify)]
    trophies: Vec<u8>,
    #[replicated(notify(event))]
    title: String,
    #[replicated(notify)]
    holds: ActorRef<Gem>,
    #[replicated(notify)]
    quest: Quest,
    #[replicated]
    wounds_reported: u32,
    wounds_felt: u32,
    is_chatty: bool,
}

#[actor]
impl Hero {
    #[event(simulated)]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        note(cx, "begin_play");
    }

    #[event]
    fn post_net_receive(&mut self, cx: &mut Context<Self>) {
        if self.is_chatty {
            note(cx, "post_net_receive");
        }
    }

    #[event]
    fn replicated_event(&mut self, cx: &mut Context<Self>, field: &'static str) {
        self.is_chatty = true;
        note(cx, field);
    }

    fn on_rep_health(&mut self, cx: &mut Context<Self>, old: i32) {
        note(cx, format!("health {old} to {} with slots {:?}", self.health, self.slots));
        self.wounds_felt += 1;
        self.report_wound(cx);
    }

    fn on_rep_slots(&mut self, cx: &mut Context<Self>, old: [u8; 3]) {
        note(cx, format!("slots were {old:?}"));
    }

    fn on_rep_trophies(&mut self, cx: &mut Context<Self>, old: Vec<u8>) {
        note(cx, format!("trophies were {old:?}"));
    }

    fn on_rep_holds(&mut self, cx: &mut Context<Self>, _: ActorRef<Gem>) {
        note(cx, format!("holds, resolved: {}", cx.contains(self.holds)));
    }

    fn on_rep_quest(&mut self, cx: &mut Context<Self>, _: Quest) {
        note(cx, format!("quest, resolved: {}", cx.contains(self.quest.goal)));
    }

    #[rpc(server, reliable)]
    fn report_wound(&mut self, _: &mut Context<Self>) {
        self.wounds_reported += 1;
    }
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Hero>().with::<Gem>()
}

fn with_hero(link: Link, config: ServerConfig) -> (Sim, ConnectionId, ActorRef<Hero>) {
    let mut sim = sim_with(classes(), config);
    let (ann, controller) = join(&mut sim, link);
    let hero = sim.server().spawn(Hero::default(), SpawnParams::default().owner(controller));
    sim.run(secs(1));
    assert_eq!(notes(sim.client(ann)), ["begin_play"], "values at their defaults do not notify");
    notes(sim.server());
    (sim, ann, hero)
}

#[test]
fn fields_come_first_then_begin_play_then_notifies_in_declaration_order_then_post_net_receive() {
    let (mut sim, ann, _) = with_hero(Link::perfect(), ServerConfig::default());
    let hero = Hero { title: "Sir".into(), trophies: vec![1], slots: [1, 2, 0], health: 9, ..Hero::default() };
    sim.server().spawn(hero, SpawnParams::default());
    sim.step();
    assert_eq!(
        notes(sim.client(ann)),
        [
            "begin_play",
            "health 0 to 9 with slots [1, 2, 0]",
            "slots were [0, 0, 0]",
            "trophies were []",
            "title",
            "post_net_receive"
        ]
    );
}

#[test]
fn each_new_value_notifies_once_with_the_last_one_received_however_often_it_is_repeated() {
    let (mut sim, ann, hero) = with_hero(Link::perfect().duplicate(1.0).latency(ms(150)), ServerConfig::default());
    change(&mut sim, hero, |hero, _| (hero.slots, hero.trophies) = ([1, 0, 3], vec![1, 2]));
    for _ in 0..20 {
        change(&mut sim, hero, |_, cx| cx.set_location(cx.location() + x(1.0)));
        sim.step();
    }
    sim.client(ann).update(hero, |copy, _| copy.slots = [9; 3]).unwrap();
    change(&mut sim, hero, |hero, _| (hero.slots[1], hero.trophies) = (2, vec![2, 3, 4]));
    sim.run(secs(1));
    assert_eq!(
        notes(sim.client(ann)),
        ["slots were [0, 0, 0]", "trophies were []", "slots were [1, 0, 3]", "trophies were [1, 2]"]
    );
}

#[test]
fn a_notify_may_write_another_field_and_make_a_call() {
    let (mut sim, ann, hero) = with_hero(Link::perfect().duplicate(0.5), ServerConfig::default());
    change(&mut sim, hero, |hero, _| hero.health = 1);
    sim.run(secs(1));
    let copy = sim.client(ann).get(hero).unwrap();
    assert_eq!((copy.wounds_felt, copy.wounds_reported), (1, 1));
}

#[test]
fn a_reference_resolves_and_notifies_again_when_its_target_arrives_ninety_seconds_later() {
    let (mut sim, ann, hero) = with_hero(Link::perfect(), ServerConfig::default());
    let gem = sim.server().spawn(Gem, SpawnParams::at(x(5000.0)));
    change(&mut sim, hero, |hero, _| (hero.holds, hero.quest.goal) = (gem, gem));
    sim.run(secs(90));
    assert_eq!(notes(sim.client(ann)), ["holds, resolved: false", "quest, resolved: false"]);
    change(&mut sim, gem, |_, cx| cx.set_location(Vector::ZERO));
    sim.run(secs(1));
    assert_eq!(notes(sim.client(ann)), ["holds, resolved: true", "quest, resolved: true"]);
}

#[test]
fn a_reference_that_has_changed_since_does_not_notify_for_its_old_target() {
    let (mut sim, ann, hero) = with_hero(Link::perfect(), ServerConfig::default());
    let gem = sim.server().spawn(Gem, SpawnParams::at(x(5000.0)));
    for holds in [gem, ActorRef::NONE] {
        change(&mut sim, hero, |hero, _| hero.holds = holds);
        sim.step();
    }
    change(&mut sim, gem, |_, cx| cx.set_location(Vector::ZERO));
    sim.run(secs(1));
    assert_eq!(notes(sim.client(ann)), ["holds, resolved: false"; 2]);
}

#[test]
fn someone_who_joins_while_a_player_holds_an_item_hears_of_the_items_arrival() {
    let (mut sim, _, hero) = with_hero(Link::perfect(), ServerConfig::default());
    let gem = sim.server().spawn(Gem, SpawnParams::default());
    change(&mut sim, hero, |hero, _| hero.holds = gem);
    let (bob, _) = join(&mut sim, bad_link());
    sim.run(secs(3));
    assert_eq!(notes(sim.client(bob)).last().unwrap(), "holds, resolved: true");
}

#[test]
fn with_notify_host_the_host_hears_what_a_lossless_client_does() {
    for frequency in [100.0, 10.0] {
        let (mut sim, ann, hero) = with_hero(Link::perfect(), ServerConfig::default().listen());
        change(&mut sim, hero, |_, cx| cx.set_net_update_frequency(frequency));
        sim.run(secs(1));
        for health in [1, 1, 2, 3, 4, 4, 5] {
            change(&mut sim, hero, |hero, _| hero.health = health);
            sim.step();
        }
        sim.run(secs(1));
        let heard = notes(sim.client(ann));
        assert_eq!(heard.len(), if frequency == 100.0 { 5 } else { 3 });
        assert_eq!(notes(sim.server()), heard);
    }
}

#[test]
fn a_dedicated_server_hears_no_notifies_and_a_host_only_those_that_ask() {
    for (config, expected) in [(ServerConfig::default(), 0), (ServerConfig::default().listen(), 1)] {
        let (mut sim, _, hero) = with_hero(Link::perfect(), config);
        change(&mut sim, hero, |hero, _| (hero.health, hero.slots) = (1, [1; 3]));
        sim.run(secs(1));
        assert_eq!(notes(sim.server()).len(), expected);
    }
}
