//! How closely vectors and rotations arrive when nothing is said about their precision, and what Unreal's units cost.

use std::collections::BTreeMap;
use std::time::Duration;

use replicate_runtime::{ProblemKind, prelude::*, sim::Link};

use super::Game;

/// Vectors that point every way, at lengths from the microscopic to the greatest that can be sent.
fn vectors() -> Vec<Vector> {
    let lengths = [1e-20, 1e-6, 0.003, 0.1, 1.0, 1.4, 1.999, 2.9, 17.3, 600.7, 32_768.5, 70_000.3, 3e7, 2e9];
    let ways = (0..40).map(|turn| Rotator::new(turn * 7919, turn * 5003, 0).forward());
    let odd = [Vector::new(0.87, 0.49, 0.0), Vector::new(2e9, 1.234, -0.02), Vector::new(1.0, 0.0004, -0.0006)];
    ways.flat_map(|way| lengths.map(|length| way * length)).chain(odd).collect()
}

#[track_caller]
fn assert_near(arrived: Vector, sent: Vector) {
    assert!(arrived.distance(sent) <= 0.01, "{sent:?} arrived as {arrived:?}");
}

#[track_caller]
fn assert_alike(arrived: Vector, sent: Vector) {
    let unit = |vector: Vector| {
        let parts = vector.to_array().map(f64::from);
        parts.map(|part| part / parts.iter().map(|part| part * part).sum::<f64>().sqrt())
    };
    let cosine: f64 = unit(arrived).iter().zip(unit(sent)).map(|(a, b)| a * b).sum();
    assert!(cosine >= 0.1f64.to_radians().cos(), "{sent:?} arrived as {arrived:?}");
    assert_near(arrived, sent);
}

#[derive(NetValue, Clone, Debug, Default)]
struct Shot {
    aim: Option<Vector>,
    body: CompressedPosition,
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Range {
    #[replicated]
    one: Vector,
    #[replicated(range = -0.7..=1.3)]
    bounded: Vector,
    #[replicated]
    list: Vec<Vector>,
    #[replicated]
    shots: BTreeMap<usize, Shot>,
    #[replicated]
    facing: Rotator,
    #[replicated(precision = 256)]
    byte: Rotator,
    #[replicated(precision = 100)]
    odd: Rotator,
    #[replicated(precision = 4)]
    wide: Rotator,
    #[replicated]
    turns: Vec<Quat>,
    heard: Vec<Vector>,
}

#[actor]
impl Range {
    #[rpc(server, reliable)]
    fn fire(&mut self, _: &mut Context<Self>, aim: Vector) {
        self.heard.push(aim);
    }
}

#[test]
fn a_vector_of_any_length_keeps_its_size_and_direction_wherever_it_travels() {
    let (mut game, sent) = (Game::with::<Range>(), vectors());
    let body = |vector| CompressedPosition { location: vector, velocity: vector, ..CompressedPosition::default() };
    let shots = sent.iter().map(|&vector| Shot { aim: Some(vector), body: body(vector) }).enumerate().collect();
    let range = game.spawn_for_ann(Range { list: sent.clone(), shots, ..Range::default() });
    game.sim.client(game.ann).update(range, |range, cx| sent.iter().for_each(|&aim| range.fire(cx, aim))).unwrap();
    game.sim.run(Duration::from_secs(5));
    let heard = game.sim.server().get(range).unwrap().heard.clone();
    let copy = game.sim.client(game.bob).get(range).unwrap();
    for (index, &vector) in sent.iter().enumerate() {
        let Shot { aim, body } = copy.shots[&index];
        for arrived in [heard[index], copy.list[index], aim.unwrap(), body.location, body.velocity] {
            assert_alike(arrived, vector);
        }
    }
    assert_eq!(game.sim.server().take_problems(), []);
}

#[test]
fn fields_and_movement_stay_close_through_any_change() {
    let mut game = Game::with::<Range>();
    let range = game.spawn_for_ann(Range::default());
    for (turn, vector) in (0..).zip(vectors().into_iter().step_by(5).filter(|vector| vector.length() > 1e-4)) {
        let rotation = Rotator::new(-turn * 311, turn * turn * 4099, turn);
        game.write(range, |range, cx| {
            (range.one, range.facing) = (vector, rotation);
            cx.set_location(-vector);
            cx.set_velocity(vector);
            cx.set_rotation(rotation);
        });
        let world = game.sim.client(game.bob);
        let (copy, info) = (world.get(range).unwrap(), world.info(range).unwrap());
        assert_alike(copy.one, vector);
        assert_alike(info.velocity(), vector);
        assert_near(info.location(), -vector);
        assert_eq!([copy.facing, info.rotation()], [rotation; 2]);
    }
    assert_eq!(game.sim.server().take_problems(), []);
}

#[test]
fn a_walk_in_metres_shows_each_step_and_so_does_what_is_attached() {
    let mut game = Game::with::<Range>();
    let [walker, hat] = [(); 2].map(|()| game.spawn_for_ann(Range::default()));
    let (velocity, offset) = (Vector::new(1.4, 0.3, 0.0), Vector::new(0.13, 0.07, 1.72));
    game.write(hat, |_, cx| cx.attach_at(walker, offset).unwrap());
    game.sim.set_link(game.bob, Link::perfect());
    game.settle();
    for tick in 1..=60 {
        let walk = |_: &mut Range, cx: &mut Context<Range>| {
            cx.set_velocity(velocity);
            cx.set_location(velocity * (tick as f32 / 30.0));
            cx.set_rotation(Rotator::new(0, tick * 97, 0));
        };
        game.sim.server().update(walker, walk).unwrap();
        game.sim.step();
        for actor in [walker, hat] {
            let truth = game.sim.server().info(actor).unwrap().location();
            assert_near(game.sim.client(game.bob).info(actor).unwrap().location(), truth);
        }
    }
}

#[test]
fn a_range_alone_limits_a_vector_and_does_not_coarsen_it() {
    let mut game = Game::with::<Range>();
    let range = game.spawn_for_ann(Range::default());
    for vector in [Vector::new(0.87, 0.49, 0.0), Vector::new(-0.7, 1.3, 0.001), Vector::new(0.002, -0.001, 0.0)] {
        game.write(range, |range, _| range.bounded = vector);
        let [arrived, _] = game.seen(range, |range| range.bounded);
        assert_alike(arrived, vector);
        assert!(arrived.to_array().iter().all(|part| (-0.7..=1.3).contains(part)));
    }
    assert_eq!(game.sim.server().take_problems(), []);
    game.write(range, |range, _| range.bounded = Vector::new(-5.0, f32::INFINITY, f32::NAN));
    assert_near(game.seen(range, |range| range.bounded)[1], Vector::new(-0.7, 1.3, 0.0));
    assert_eq!(game.sim.server().take_problems()[0].kind, ProblemKind::Clamped);
}

#[test]
fn a_coarse_rotation_goes_to_the_nearest_step_of_one_turn() {
    let mut game = Game::with::<Range>();
    let range = game.spawn_for_ann(Range::default());
    let cases = [
        ([127, 128, 0x12ff], [[0, 256, 0x1300], [100, 100, 4900], [128, 128, 0x1300]]),
        ([-1, -129, 65_536 + 301], [[0, 0xff00, 256], [0, 65_400, 300], [0, 65_408, 300]]),
        ([65_510, 65_520, 32_768], [[0, 0, 32_768], [65_500, 0, 32_800], [65_512, 65_520, 32_768]]),
    ];
    let rotator = |[pitch, yaw, roll]: [i32; 3]| Rotator::new(pitch, yaw, roll);
    for (sent, arrives) in cases {
        game.write(range, |range, _| [range.byte, range.odd, range.wide] = [rotator(sent); 3]);
        assert_eq!(game.seen(range, |range| [range.byte, range.odd, range.wide]), [arrives.map(rotator); 2]);
    }
}

#[test]
fn a_quaternion_arrives_whole_near_a_half_turn_and_at_any_length() {
    let near_half = (32_700..32_840).map(|yaw| Quat::from(Rotator::new(yaw / 3, yaw, 0)));
    let scaled = [0.01, 0.9, 1.001, 40.0].map(|scale| Quat::new(0.1 * scale, -0.7 * scale, 0.5 * scale, 0.5 * scale));
    let turns: Vec<_> = near_half.chain(scaled).collect();
    let mut game = Game::with::<Range>();
    let range = game.spawn_for_ann(Range { turns: turns.clone(), ..Range::default() });
    let [arrived, _] = game.seen(range, |range| range.turns.clone());
    for (index, sent) in turns.into_iter().enumerate() {
        let (Quat { x, y, z, w }, sign) = (arrived[index], 1f32.copysign(sent.w));
        assert!([x, y, z] == [sent.x, sent.y, sent.z].map(|part| part * sign) && (w - sent.w * sign).abs() <= 1e-5);
    }
}

#[derive(Actor, Default)]
#[actor(always_relevant, location_precision = 1.0, rotation_precision = 256)]
struct Unreal;

#[derive(Actor, Default)]
struct Heir {
    #[actor(base)]
    base: Unreal,
}

#[test]
fn a_class_and_its_heirs_can_have_whole_units_and_byte_angles() {
    let mut game = Game::with::<Heir>();
    let heir = game.spawn_for_ann(Heir::default());
    game.write(heir, |_, cx| {
        cx.set_location(Vector::new(1.4, -2.6, 1e9));
        cx.set_velocity(Vector::new(0.4, 0.6, 0.0));
        cx.set_rotation(Rotator::new(0x12ff, -200, 0));
    });
    let info = game.sim.client(game.bob).info(heir).unwrap();
    assert_eq!((info.location(), info.velocity()), (Vector::new(1.0, -3.0, 1e9), Vector::new(0.0, 1.0, 0.0)));
    assert_eq!(info.rotation(), Rotator::new(0x1300, 0xff00, 0));
}
