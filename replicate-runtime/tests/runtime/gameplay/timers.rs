//! Timers and deadlines.

use replicate_runtime::prelude::*;
use replicate_runtime::sim::{Link, Sim};
use replicate_runtime::{Classes, ProblemKind, World};

use crate::support::*;

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Bomb {
    #[replicated]
    beeps: u32,
    #[replicated]
    goes_off: Deadline,
}

impl Bomb {
    fn beep(&mut self, _: &mut Context<Self>) {
        self.beeps += 1;
    }
}

fn classes() -> Classes {
    Classes::new().with::<Player>().with::<Bomb>()
}

fn alone() -> (World, ActorRef<Bomb>) {
    let mut world = World::new(classes()).unwrap();
    let bomb = world.spawn(Bomb::default(), SpawnParams::default());
    (world, bomb)
}

#[test]
fn timers_run_in_the_order_of_their_times_and_never_early() {
    let (mut world, bomb) = alone();
    for (name, seconds) in [("c", 0.3), ("a", 0.1), ("b", 0.1), ("now", -1.0)] {
        world.update(bomb, |_, cx| cx.set_timer(seconds, move |_, cx| note(cx, name))).unwrap();
    }
    let mut after = |milliseconds| {
        world.tick(ms(milliseconds));
        notes(&mut world).concat()
    };
    assert_eq!([99, 1, 199, 5000, 5000].map(&mut after), ["now", "ab", "", "c", ""]);
}

#[test]
fn a_repeating_timer_does_not_drift_and_can_be_cancelled() {
    let (mut world, bomb) = alone();
    let timer = world.update(bomb, |_, cx| cx.set_repeating_timer(0.1, Bomb::beep)).unwrap();
    (0..1000).for_each(|_| world.tick(ms(33)));
    assert_eq!(world.get(bomb).unwrap().beeps, 330);
    let stop = |_: &mut Bomb, cx: &mut Context<Bomb>| (cx.timer_remaining(timer), cx.cancel_timer(timer));
    assert_eq!([(); 2].map(|()| world.update(bomb, stop).unwrap()), [(Some(0.1), true), (None, false)]);
    world.tick(secs(1));
    assert_eq!(world.get(bomb).unwrap().beeps, 330);
}

#[test]
fn a_timer_ends_with_its_actor_and_lets_go_of_what_it_holds() {
    let (mut world, bomb) = alone();
    let held = std::sync::Arc::new(());
    let copy = held.clone();
    world.update(bomb, |_, cx| cx.set_timer(1.0, move |_, cx| cx.emit(copy))).unwrap();
    world.destroy(bomb).unwrap();
    world.tick(ms(1));
    assert_eq!(std::sync::Arc::strong_count(&held), 1);
    world.spawn(Bomb::default(), SpawnParams::default());
    world.tick(secs(2));
    assert_eq!(world.take_emitted::<std::sync::Arc<()>>(), []);
}

#[test]
fn a_timer_that_always_sets_another_cannot_hang_a_tick() {
    fn again(bomb: &mut Bomb, cx: &mut Context<Bomb>) {
        bomb.beeps += 1;
        cx.set_timer(0.0, again);
    }
    let (mut world, bomb) = alone();
    world.update(bomb, again).unwrap();
    (0..3).for_each(|_| world.tick(ms(10)));
    assert_eq!(world.get(bomb).unwrap().beeps, 4);
}

#[test]
fn a_time_that_is_no_number_is_reported() {
    let (mut world, bomb) = alone();
    world.update(bomb, |_, cx| [cx.set_timer(f32::NAN, Bomb::beep), cx.set_repeating_timer(0.0, Bomb::beep)]).unwrap();
    world.update(bomb, |_, cx| cx.set_timer(f32::MAX, Bomb::beep)).unwrap();
    world.tick(secs(1));
    let kinds: Vec<_> = world.take_problems().iter().map(|problem| problem.kind).collect();
    assert_eq!((world.get(bomb).unwrap().beeps, kinds), (0, vec![ProblemKind::Refused; 2]));
}

#[test]
fn what_a_timer_changes_is_replicated() {
    let mut sim = Sim::new(classes(), 1);
    let (ann, _) = join(&mut sim, bad_link());
    let bomb = sim.server().spawn(Bomb::default(), SpawnParams::default());
    change(&mut sim, bomb, |_, cx| cx.set_timer(2.0, Bomb::beep));
    sim.run(secs(5));
    assert_eq!(sim.client(ann).get(bomb).unwrap().beeps, 1);
}

#[test]
fn a_deadline_counts_down_alike_for_a_late_joiner_of_an_old_server() {
    for (link, margin) in [(Link::perfect(), 0.05), (bad_link(), 0.2)] {
        let mut sim = Sim::builder(classes()).uptime(secs(3600)).build().unwrap();
        let goes_off = Deadline::after(sim.server(), 8.0);
        let bomb = sim.server().spawn(Bomb { beeps: 0, goes_off }, SpawnParams::default());
        let (ann, _) = join(&mut sim, link);
        sim.run_until(secs(5), |sim| sim.client(ann).contains(bomb));
        while !goes_off.is_over(sim.server()) {
            let (servers, world) = (goes_off.remaining(sim.server()), sim.client(ann));
            let clients = world.get(bomb).unwrap().goes_off.remaining(world);
            assert!((clients - servers).abs() <= margin, "{clients} for {servers}");
            sim.step();
        }
    }
}
