//! The world on its own: borrowing, deferred work, panics, and what it keeps for the host engine.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use replicate_core::{Classes, ProblemKind, Refused, World, prelude::*};

#[derive(Actor, Default)]
struct Cell {
    name: &'static str,
    count: u32,
    panics_at_the_end: bool,
}

#[actor]
impl Cell {
    #[event]
    fn begin_play(&mut self, cx: &mut Context<Self>) {
        cx.emit(format!("{} began", self.name));
    }

    #[event]
    fn tick(&mut self, _: &mut Context<Self>, _dt: f32) {
        self.count += 1;
    }

    #[event]
    fn destroyed(&mut self, cx: &mut Context<Self>) {
        assert!(!self.panics_at_the_end);
        cx.emit(format!("{} ended", self.name));
    }

    fn forever(&mut self, cx: &mut Context<Self>) {
        cx.defer(cx.this(), Self::forever);
    }
}

#[derive(Actor, Default)]
struct Stone;

fn named(name: &'static str) -> Cell {
    Cell { name, ..Cell::default() }
}

fn two_cells() -> (World, ActorRef<Cell>, ActorRef<Cell>) {
    let mut world = World::new(Classes::new().with::<Cell>().with::<Stone>()).unwrap();
    let [a, b] = ["a", "b"].map(|name| world.spawn(named(name), SpawnParams::default()));
    assert_eq!(world.take_emitted::<String>(), ["a began", "b began"]);
    (world, a, b)
}

#[test]
fn a_world_can_move_between_threads_and_be_shared() {
    let (world, a, _) = two_cells();
    let shared = std::sync::Arc::new(world);
    assert_eq!(std::thread::spawn(move || shared.get(a).unwrap().name).join().unwrap(), "a");
}

#[test]
fn a_borrowed_actor_is_busy_and_a_missing_or_mistyped_one_is_gone() {
    let (mut world, a, b) = two_cells();
    let inner =
        world.update(a, |_, cx| cx.update(b, |_, cx| (cx.get(a).err(), cx.update(a, |_, _| ()), cx.info(a).is_ok())));
    assert_eq!(inner, Ok(Ok((Some(AccessError::Busy), Err(AccessError::Busy), true))));
    assert_eq!(world.get(ActorRef::<Cell>::NONE).err(), Some(AccessError::Gone));
    assert_eq!((world.get_as::<Stone>(a).err(), world.cast::<Stone>(a)), (Some(AccessError::Gone), None));
}

#[test]
fn deferred_work_spawns_and_destroys_run_in_order_before_the_outermost_call_returns() {
    let (mut world, a, b) = two_cells();
    let outcome = world.update(a, |_, cx| {
        cx.defer(a, move |_, cx| {
            cx.emit("first".to_owned());
            cx.defer(a, |_, cx| cx.emit("last".to_owned()));
            cx.defer(b, |_, cx| cx.emit("never, since b has gone".to_owned()));
        });
        cx.spawn(named("c"), SpawnParams::default());
        cx.destroy(b).unwrap();
        cx.destroy(b).unwrap();
        cx.emit("at once".to_owned());
        cx.contains(b)
    });
    assert_eq!(outcome, Ok(true));
    assert_eq!(world.take_emitted::<String>(), ["at once", "first", "c began", "b ended", "last"]);
    assert_eq!(world.destroy(b), Err(Refused::Gone));
}

#[test]
fn a_loop_of_deferred_work_is_cut_off_and_reported() {
    let (mut world, a, b) = two_cells();
    world.update(a, Cell::forever).unwrap();
    assert_eq!(world.problem_count(ProblemKind::DeferLoop), 1);
    world.update(a, |_, cx| cx.defer(b, |cell, _| cell.count = 7)).unwrap();
    assert_eq!(world.get(b).unwrap().count, 7);
}

#[test]
fn a_panic_leaves_every_borrowed_actor_back_in_the_world() {
    let (mut world, a, b) = two_cells();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        world.update(a, |cell, cx| {
            cell.count = 5;
            cx.update(b, |_, _| panic!("a fault in the game"))
        })
    }));
    assert!(outcome.is_err());
    world.update(b, |cell, cx| (cell.panics_at_the_end = true, cx.defer(a, |cell, _| cell.count += 1))).unwrap();
    assert_eq!(world.get(a).unwrap().count, 6);
    assert!(catch_unwind(AssertUnwindSafe(|| world.destroy(b))).is_err());
    assert!(!world.contains(b));
}

#[test]
fn a_life_span_ends_an_actor_in_the_tick_that_it_runs_out_unless_it_is_lifted() {
    let (mut world, a, b) = two_cells();
    [a, b].into_iter().for_each(|cell| world.update(cell, |_, cx| cx.set_life_span(1.0)).unwrap());
    (0..29).for_each(|_| world.tick(Duration::from_secs(1) / 30));
    assert_eq!(world.get(a).unwrap().count, 29);
    world.update(b, |_, cx| cx.set_life_span(None)).unwrap();
    world.tick(Duration::from_secs(1) / 30);
    assert_eq!((world.contains(a), world.contains(b)), (false, true));
}

#[test]
fn what_is_attached_moves_with_its_parent_and_stays_put_when_that_goes() {
    let (mut world, a, b) = two_cells();
    let c = world.spawn(named("c"), SpawnParams::at(Vector::new(0.0, 0.0, 2.0)));
    world.update(b, |_, cx| cx.attach_at(a, Vector::new(0.0, 0.0, 1.0))).unwrap().unwrap();
    world.update(c, |_, cx| cx.attach_to(b)).unwrap().unwrap();
    assert_eq!(world.update(a, |_, cx| cx.attach_to(c)), Ok(Err(Refused::Cycle)));
    world.update(a, |_, cx| cx.set_location(Vector::new(5.0, 0.0, 0.0))).unwrap();
    world.destroy(b).unwrap();
    world.update(a, |_, cx| cx.set_location(Vector::ZERO)).unwrap();
    let info = world.info(c).unwrap();
    assert_eq!((info.location(), info.attached_to()), (Vector::new(5.0, 0.0, 2.0), ActorRef::NONE));
}

#[test]
fn the_newest_emitted_values_of_each_type_are_kept_until_taken() {
    let (mut world, ..) = two_cells();
    world.emit('x');
    (0..5000).for_each(|number: u32| world.emit(number));
    assert_eq!(world.take_emitted::<u32>(), Vec::from_iter(904..5000));
    assert_eq!((world.take_emitted::<u32>(), world.take_emitted::<char>()), (vec![], vec!['x']));
    let problems = world.take_problems();
    assert_eq!(Vec::from_iter(problems.iter().map(|problem| problem.kind)), [ProblemKind::Overflow]);
    assert!(problems[0].detail.contains("`u32`"), "{}", problems[0]);

    (0..4096).for_each(|number: u32| world.emit(number));
    assert_eq!(world.problem_count(ProblemKind::Overflow), 1);
    world.emit(0u32);
    assert_eq!(world.problem_count(ProblemKind::Overflow), 2);
}

#[test]
fn problems_that_were_pushed_out_are_counted_by_the_first_that_is_taken() {
    let (mut world, a, _) = two_cells();
    world.update(a, |_, cx| (0..300).for_each(|_| cx.set_net_priority(f32::NAN))).unwrap();
    let problems = world.take_problems();
    assert_eq!((problems.len(), problems[0].kind), (256, ProblemKind::Overflow));
    assert!(problems[0].detail.starts_with("45 older problems"), "{}", problems[0]);
    assert_eq!((world.problem_count(ProblemKind::Refused), world.take_problems()), (300, vec![]));
}

#[test]
fn a_number_that_means_nothing_is_refused_by_name_and_the_old_value_kept() {
    type Setter = fn(&mut Context<Cell>, f32);
    let amounts: [(&str, Setter); 6] = [
        ("set_net_update_frequency", |cx, n| cx.set_net_update_frequency(n)),
        ("set_net_priority", |cx, n| cx.set_net_priority(n)),
        ("set_life_span", |cx, n| cx.set_life_span(n)),
        ("set_cull_distance", |cx, n| cx.set_cull_distance(n)),
        ("set_always_relevant_distance", |cx, n| cx.set_always_relevant_distance(n)),
        ("set_ambient_sound_radius", |cx, n| cx.set_ambient_sound_radius(n)),
    ];
    let vectors: [(&str, Setter); 4] = [
        ("set_location", |cx, n| cx.set_location(Vector::new(n, 0.0, 0.0))),
        ("set_velocity", |cx, n| cx.set_velocity(Vector::new(0.0, n, 0.0))),
        ("set_view_location", |cx, n| _ = cx.set_view_location(Vector::new(0.0, 0.0, n))),
        ("attach_to", |cx, n| _ = cx.attach_at(cx.first::<Stone>(), Vector::new(n, 0.0, 0.0))),
    ];
    let not_finite = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    let cases = (amounts.into_iter().chain(vectors).flat_map(|setter| not_finite.map(|bad| (setter, bad))))
        .chain(amounts.map(|setter| (setter, -1.0)));
    for ((name, set), bad) in cases {
        let (mut world, ..) = two_cells();
        world.spawn(Stone, SpawnParams::default());
        let cell = world.spawn(named("c"), SpawnParams::local_player());
        let mut set_and_read = |number| {
            world.update(cell, |_, cx| {
                set(cx, number);
                let numbers = (cx.net_update_frequency(), cx.net_priority(), cx.life_span(), cx.cull_distance());
                (numbers, [cx.location(), cx.velocity(), cx.view_location(), cx.attachment_offset()])
            })
        };
        assert_eq!(set_and_read(7.0), set_and_read(bad), "{name}({bad})");
        let problems = Vec::from_iter(world.take_problems().iter().map(ToString::to_string));
        assert_eq!(problems, [format!("`Cell.{name}`: {}", Refused::InvalidNumber)]);
    }
}

#[test]
fn a_spawn_at_no_place_or_speed_is_refused() {
    let (mut world, ..) = two_cells();
    let bad = Vector::new(0.0, f32::NAN, 0.0);
    for (params, name) in [(SpawnParams::at(bad), "location"), (SpawnParams::default().velocity(bad), "velocity")] {
        assert_eq!(world.spawn(Stone, params), ActorRef::NONE);
        assert_eq!(world.take_problems()[0].detail, format!("its {name}: {}", Refused::InvalidNumber));
    }
    assert_eq!(world.actors::<Stone>().count(), 0);
}

#[test]
fn time_goes_on_after_the_longest_ticks() {
    let (mut world, a, b) = two_cells();
    world.update(a, |_, cx| cx.set_life_span(60.0)).unwrap();
    (0..3).for_each(|_| world.tick(Duration::MAX));
    world.update(b, |_, cx| cx.set_life_span(1.0)).unwrap();
    world.tick(Duration::from_millis(500));
    assert_eq!((world.contains(a), world.info(b).unwrap().life_span()), (false, Some(0.5)));
    world.tick(Duration::from_millis(500));
    assert!(!world.contains(b));
}

#[test]
fn only_the_query_that_says_so_leaves_the_running_actor_out() {
    let (mut world, a, b) = two_cells();
    let found = world.update(a, |_, cx| {
        let others = cx.iter_others::<Cell>().map(|(other, _)| other);
        [Vec::from_iter(cx.actors()), Vec::from_iter(cx.within(Vector::ZERO, 1.0)), Vec::from_iter(others)]
    });
    assert_eq!(found, Ok([vec![a, b], vec![a, b], vec![b]]));
}
