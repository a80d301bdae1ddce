//! Parts of an actor that have fields, calls and events of their own.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ClientConfig, Freshness, ServerConfig, World};

use crate::support::*;

#[derive(ActorComponent, Default)]
struct Health {
    #[replicated(notify, notify_host)]
    points: i32,
    label: &'static str,
}

#[actor]
impl Health {
    #[event(simulated)]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        note(cx, format!("health begins at {}", self.points));
    }

    #[rpc(server, reliable, validate)]
    fn heal(&mut self, cx: &mut Context<Self>, by: i32) {
        self.points += by;
        self.glow(cx);
    }

    fn validate_heal(&self, _: &Context<Self>, by: &i32) -> Result<(), Reject> {
        if *by <= 50 { Ok(()) } else { Err(Reject::new("too much")) }
    }

    #[rpc(multicast, reliable)]
    fn glow(&mut self, cx: &mut Context<Self>) {
        note(cx, format!("{} glows", self.label));
    }

    fn on_rep_points(&mut self, cx: &mut Context<Self>, old: i32) {
        note(cx, format!("{} {old} to {}", self.label, self.points));
    }
}

#[derive(ActorComponent, Default)]
struct Purse {
    #[replicated]
    gold: u32,
    #[replicated(if = self.gold > 100)]
    gems: u32,
}

#[derive(ActorComponent, Default)]
struct Bag {
    #[replicated]
    items: Vec<u16>,
    #[component]
    purse: Purse,
    ticks: u32,
}

#[actor]
impl Bag {
    #[event]
    fn tick(&mut self, _: &mut Context<Self>, _: f32) {
        self.ticks += 1;
    }
}

#[derive(Actor)]
#[actor(always_relevant)]
struct Hero {
    #[component]
    body: Health,
    #[component]
    shield: Health,
    #[component(if = net_owner)]
    bag: Bag,
}

impl Default for Hero {
    fn default() -> Self {
        let [body, shield] = ["body", "shield"].map(|label| Health { points: 0, label });
        Self { body, shield, bag: Bag::default() }
    }
}

#[actor]
impl Hero {
    #[event(simulated)]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        note(cx, "hero begins");
    }
}

#[derive(Actor, Default)]
struct Knight {
    #[replicated]
    rank: u8,
    #[actor(base)]
    hero: Hero,
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Knight>()
}

/// Ann owns a knight, and Bob sees it.
fn scene(link: Link) -> (Sim, [ConnectionId; 2], ActorRef<Hero>) {
    let mut sim = Sim::new(classes(), 3);
    let [(ann, anns), (bob, _)] = [(); 2].map(|()| join(&mut sim, link));
    let hero = sim.server().spawn(Knight::default(), SpawnParams::default().owner(anns).autonomous());
    sim.run(secs(2));
    _ = [ann, bob].map(|id| notes(sim.client(id)));
    notes(sim.server());
    (sim, [ann, bob], hero.upcast())
}

#[test]
fn components_begin_play_before_their_actor_with_their_first_values() {
    let mut sim = Sim::new(classes(), 1);
    let (ann, _) = join(&mut sim, Link::perfect());
    let mut hero = Hero::default();
    hero.shield.points = 7;
    sim.server().spawn(hero, SpawnParams::default());
    sim.step();
    let begun = ["health begins at 0", "health begins at 7", "hero begins"];
    assert_eq!(notes(sim.server()), begun);
    assert_eq!(notes(sim.client(ann)), [&begun[..], &["shield 0 to 7"]].concat());
}

#[test]
fn a_call_reaches_the_one_of_two_like_components_that_made_it() {
    for link in [Link::perfect(), bad_link()] {
        let (mut sim, [ann, bob], hero) = scene(link);
        let heal = |hero: &mut Hero, cx: &mut Context<Hero>| {
            hero.shield.heal(&mut cx.of(&hero.shield), 99);
            hero.shield.heal(&mut cx.of(&hero.shield), 5);
        };
        sim.client(ann).update(hero, heal).unwrap();
        sim.run(secs(3));
        assert_eq!(notes(sim.server()), ["shield glows"]);
        let mut heard = notes(sim.client(bob));
        heard.sort();
        assert_eq!(heard, ["shield 0 to 5", "shield glows"]);
        let points: Vec<_> =
            sim.client(bob).components::<Health>(hero).unwrap().iter().map(|health| health.points).collect();
        assert_eq!(points, [0, 5]);
    }
}

#[test]
fn a_components_condition_and_its_fields_own_must_both_hold() {
    let (mut sim, [ann, bob], hero) = scene(bad_link());
    let purses = |sim: &mut Sim| {
        [ann, bob].map(|id| sim.client(id).component::<Purse>(hero).map(|purse| (purse.gold, purse.gems)).unwrap())
    };
    change(&mut sim, hero, |hero, _| (hero.bag.purse, hero.bag.items) = (Purse { gold: 9, gems: 3 }, vec![1]));
    sim.run(secs(3));
    assert_eq!(purses(&mut sim), [(9, 0), (0, 0)]);
    assert_eq!([ann, bob].map(|id| sim.client(id).get(hero).unwrap().bag.items.len()), [1, 0]);

    change(&mut sim, hero, |hero, _| hero.bag.purse.gold = 101);
    sim.run(secs(3));
    assert_eq!(purses(&mut sim), [(101, 3), (0, 0)]);
    let explanation = sim.server_endpoint().explain(hero, bob).unwrap();
    let gold = explanation.field("bag.purse.gold").unwrap();
    assert_eq!((gold.condition, gold.freshness), (Some("net_owner"), Freshness::Withheld));
}

#[test]
fn any_actor_can_be_asked_for_a_component_and_changed_through_it() {
    let (mut sim, [_, bob], hero) = scene(Link::perfect());
    let player = sim.server().first::<Player>();
    assert!(sim.server().component::<Health>(player).is_err());
    change(&mut sim, player, |_, cx| {
        let found: Vec<_> = cx.actors::<Health>().collect();
        assert_eq!(found, [cx.cast::<Health>(hero).unwrap()]);
        cx.defer(found[0], |health, cx| health.heal(cx, 4));
    });
    sim.step();
    assert_eq!(sim.client(bob).component::<Health>(hero).unwrap().points, 4);
}

#[test]
fn a_components_event_runs_by_its_actors_role() {
    let (mut sim, [ann, bob], hero) = scene(Link::perfect());
    let has_ticked = |world: &mut World| world.component::<Bag>(hero).unwrap().ticks > 0;
    assert_eq!(
        [has_ticked(sim.server()), has_ticked(sim.client(ann)), has_ticked(sim.client(bob))],
        [true, true, false]
    );
}

#[test]
fn a_host_and_a_single_player_get_a_components_calls_and_notifies() {
    let hosts =
        [Sim::builder(classes()).standalone(), Sim::builder(classes()).server(ServerConfig::default().listen())];
    for mut sim in hosts.map(|host| host.build().unwrap()) {
        let me = sim.server().spawn(Player::default(), SpawnParams::local_player());
        let hero = sim.server().spawn(Hero::default(), SpawnParams::default().owner(me));
        sim.step();
        notes(sim.server());
        change(&mut sim, hero, |hero, cx| hero.shield.heal(&mut cx.of(&hero.shield), 2));
        sim.step();
        assert_eq!(notes(sim.server()), ["shield glows", "shield 0 to 2"]);
    }
}

#[test]
#[should_panic = "is not a part of"]
fn a_component_of_no_actor_has_no_context() {
    let (mut sim, _, hero) = scene(Link::perfect());
    change(&mut sim, hero, |_, cx| _ = cx.of(&Health::default()));
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Inline {
    #[replicated]
    body: i32,
    #[replicated]
    shield: i32,
    #[replicated(if = net_owner)]
    items: Vec<u16>,
    #[replicated(if = net_owner)]
    gold: u32,
    #[replicated(if = net_owner && self.gold > 100)]
    gems: u32,
}

#[test]
fn a_component_costs_the_bytes_of_the_same_fields_written_inline() {
    fn cost<A: Actor>(edit: impl Fn(&mut A)) -> u64 {
        let mut sim = Sim::new(classes().with::<Inline>(), 1);
        let (ann, anns) = join(&mut sim, Link::perfect());
        sim.run(secs(1));
        bytes_during(&mut sim, ann, |sim| {
            let actor = sim.server().spawn(A::default(), SpawnParams::default().owner(anns));
            for _ in 0..200 {
                change(sim, actor, |actor, _| edit(actor));
                sim.step();
            }
        })
    }
    let in_components = cost(|hero: &mut Hero| {
        (hero.shield.points, hero.bag.purse.gold) = (hero.shield.points - 1, hero.bag.purse.gold + 1)
    });
    assert_eq!(in_components, cost(|hero: &mut Inline| (hero.shield, hero.gold) = (hero.shield - 1, hero.gold + 1)));
}

#[test]
fn the_statistics_name_a_components_members_by_their_path() {
    let (mut sim, [ann, _], hero) = scene(Link::perfect());
    sim.server_endpoint().measure_traffic(true);
    sim.client(ann).update(hero, |hero, cx| hero.shield.heal(&mut cx.of(&hero.shield), 1)).unwrap();
    sim.run(ms(300));
    let traffic = sim.server_endpoint().take_traffic();
    let count = |name| traffic.class("Knight").unwrap().member(name).map(|member| member.count);
    assert_eq!(
        ["shield.heal", "shield.glow", "shield.points", "body.points"].map(count),
        [Some(1), Some(2), Some(2), None]
    );
}

#[test]
fn the_handshake_names_a_components_field_that_differs() {
    #[derive(ActorComponent, Default)]
    struct WidePurse {
        #[replicated]
        gold: u64,
        #[replicated]
        gems: u32,
    }

    #[derive(Actor, Default)]
    struct Miser {
        #[component]
        purse: Purse,
    }

    #[derive(Actor, Default)]
    #[actor(name = "Miser")]
    struct OtherMiser {
        #[component]
        purse: WidePurse,
    }

    let mut sim = Sim::new(Classes::new().with::<Miser>(), 1);
    let refusal = sim.join_built_with(Link::perfect(), Classes::new().with::<OtherMiser>(), ClientConfig::default());
    let refusal = refusal.unwrap_err().to_string();
    assert!(refusal.contains("purse.gold"), "{refusal}");
}
