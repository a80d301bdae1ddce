//! Every kind of type, as a field and as an argument.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use replicate_runtime::{ProblemKind, prelude::*, sim::Link};
use serde::{Deserialize, Serialize};

use super::Game;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Label {
    text: String,
    size: Option<u16>,
}

fn label(text: &str) -> Label {
    Label { text: text.into(), size: Some(3) }
}

#[derive(NetValue, Clone, Debug, Default, PartialEq)]
enum Order {
    #[default]
    Wait,
    Turn(#[net(precision = 0.25)] f32),
    Say {
        label: Label,
        then: Vec<Order>,
    },
}

/// Each case is a value as written and, if it differs, as it arrives: in a field, in a call each way, and back at its
/// default.
macro_rules! cases {
    ($($name:ident: $(#[$($option:meta),+])? $Type:ty = $written:expr $(=> $arrives:expr)?;)*) => {$(
        #[test]
        fn $name() {
            type Value = $Type;

            #[derive(Actor, Default)]
            #[actor(always_relevant)]
            struct Holder {
                #[replicated $(($($option),+))?]
                field: Value,
                received: Option<Value>,
            }

            #[actor]
            impl Holder {
                #[rpc(server, reliable)]
                fn up(&mut self, _: &mut Context<Self>, $(#[net($($option),+)])? value: &Value) {
                    self.received = Some(value.clone());
                }

                #[rpc(client, reliable)]
                fn down(&mut self, _: &mut Context<Self>, $(#[net($($option),+)])? value: Value) {
                    self.received = Some(value);
                }
            }

            let written: Value = $written;
            let arrives: Value = [written.to_owned() $(, $arrives)?].last().unwrap().to_owned();
            let mut game = Game::with::<Holder>();
            let holder = game.spawn_for_ann(Holder::default());
            game.sim.client(game.ann).update(holder, |holder, cx| holder.up(cx, &written)).unwrap();
            game.write(holder, |holder, cx| {
                holder.field.clone_from(&written);
                holder.down(cx, written);
            });
            assert_eq!(game.sim.server().get(holder).unwrap().received.as_ref(), Some(&arrives), "to the server");
            let anns = game.sim.client(game.ann).get(holder).unwrap();
            assert_eq!(anns.received.as_ref(), Some(&arrives), "to the client");
            assert_eq!(game.sim.client(game.bob).get(holder).unwrap().field, arrives, "in the field");
            game.write(holder, |holder, _| holder.field = Value::default());
            assert_eq!(game.sim.client(game.bob).get(holder).unwrap().field, Value::default(), "after the reset");
        }
    )*};
}

cases! {
    unsigned_extremes: (u8, u16, u32, u64, u128, usize)
        = (u8::MAX, u16::MAX, u32::MAX, u64::MAX, u128::MAX, usize::MAX);
    signed_extremes: (i8, i16, i32, i64, i128, isize) = (i8::MIN, i16::MIN, i32::MIN, i64::MIN, i128::MIN, isize::MIN);
    a_whole_64_bit_field: u64 = u64::MAX - 1;
    an_array_of_extremes: [i64; 3] = [i64::MIN, 0, i64::MAX];
    floats_are_exact: (f32, f64) = (f32::MIN_POSITIVE, -1e300);
    a_double: f64 = 0.1;
    small_things: (bool, char, (), Option<Role>) = (true, '🦀', (), Some(Role::Authority));
    text: String = "žluťoučký\0kůň\r\n".into();
    nested_options: Option<Option<Box<u8>>> = Some(None);
    lists_of_lists: Vec<Vec<u8>> = vec![vec![], vec![0], vec![1, 2]];
    a_queue: VecDeque<i16> = [3, -1, 3].into();
    ordered_sets_and_maps: BTreeMap<String, BTreeSet<u8>>
        = [("a".into(), [1, 2].into()), (String::new(), [].into())].into();
    a_hashed_set: HashSet<u32> = (0..50).collect();
    a_hashed_map_of_serde_values: HashMap<u8, Label> = (0..20).map(|key| (key, label("x"))).collect();
    a_hashed_map_with_serde_keys: HashMap<Label, u8> = [(label("a"), 1), (label("b"), 2)].into();
    an_array_of_serde_values: [Label; 2] = [Label::default(), label("b")];
    a_serde_value: Option<Label> = Some(label("a"));
    a_derived_value: Order = Order::Say { label: label("go"), then: vec![Order::Turn(0.3), Order::Wait] }
        => Order::Say { label: label("go"), then: vec![Order::Turn(0.25), Order::Wait] };
    a_vector: Vector = Vector::new(0.5, -3.4, 70_000.0) => Vector::new(0.5, -3.3984375, 70_000.0);
    a_vector_in_whole_units: #[precision = 1.0] Vector = Vector::new(0.5, -1.4, 70_000.0)
        => Vector::new(1.0, -1.0, 70_000.0);
    a_rotator: Rotator = Rotator::new(0x12ff, -1, i32::MIN);
    rotators_as_bytes: #[precision = 256] Vec<Rotator> = vec![Rotator::new(0x12ff, -200, 0)]
        => vec![Rotator::new(0x1300, 0xff00, 0)];
    a_quaternion: Quat = Quat::new(0.5, 0.5, 0.5, -0.5) => Quat::new(-0.5, -0.5, -0.5, 0.5);
    a_plane: Plane = Plane::new(0.6, 0.0, -0.8, 1e6);
    a_position: CompressedPosition = position(1.25, Rotator::new(0x1234, -5, 0x4000));
    a_float_with_precision: #[precision = 0.25] f32 = -1.3 => -1.25;
    a_vector_in_metres: #[precision = 0.01] Vector = Vector::new(1.234, 0.0, -0.019) => Vector::new(1.23, 0.0, -0.02);
    a_list_with_a_range: #[range = -5..=5] Vec<i32> = vec![-9, 0, 4, 9] => vec![-5, 0, 4, 5];
    map_values_but_not_keys: #[precision = 0.5, range = 0..=1] BTreeMap<u8, f32> = [(9, 0.6), (10, 3.0)].into()
        => [(9, 0.5), (10, 1.0)].into();
}

fn position(x: f32, rotation: Rotator) -> CompressedPosition {
    CompressedPosition { location: Vector::new(x, 0.0, 0.0), velocity: Vector::new(0.0, x, 0.0), rotation }
}

#[derive(Actor, Default)]
#[actor(always_relevant)]
struct Log {
    #[replicated(range = 0..=100)]
    percent: i32,
    #[replicated(precision = 1)]
    coarse: f32,
    #[replicated]
    lines: Vec<u64>,
    #[replicated]
    scores: HashMap<u32, u64>,
}

/// The bytes that a change costs Bob, beyond an idle link's.
fn cost(game: &mut Game, log: ActorRef<Log>, change: impl FnOnce(&mut Log)) -> u64 {
    game.sim.set_link(game.bob, Link::perfect());
    game.settle();
    let start = game.sim.bytes_to(game.bob);
    game.settle();
    let idle = game.sim.bytes_to(game.bob) - start;
    game.write(log, |log, _| change(log));
    (game.sim.bytes_to(game.bob) - start).saturating_sub(2 * idle)
}

#[test]
fn an_edit_at_the_front_of_a_long_list_or_in_a_large_map_is_cheap() {
    let mut game = Game::with::<Log>();
    let noise = |index: u64| index.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (lines, scores) = ((0..2000).map(noise).collect(), (0..2000).map(|key| (key, noise(key.into()))).collect());
    let log = game.spawn_for_ann(Log { lines, scores, ..Log::default() });
    let edits: [fn(&mut Log); 4] = [
        |log| log.lines.insert(0, 7),
        |log| drop(log.lines.drain(..5)),
        |log| log.scores.extend([(5, 1), (9000, 2)]),
        |log| log.scores.retain(|&key, _| key != 1000),
    ];
    for (index, edit) in edits.into_iter().enumerate() {
        let bytes = cost(&mut game, log, edit);
        assert!(bytes < 100, "edit {index} took {bytes} bytes");
        let server = game.sim.server().get(log).map(|log| (log.lines.clone(), log.scores.clone())).unwrap();
        assert_eq!(game.seen(log, |log| log.lines == server.0 && log.scores == server.1), [true; 2]);
    }
}

#[test]
fn a_clamped_field_is_reported_by_name() {
    let mut game = Game::with::<Log>();
    let log = game.spawn_for_ann(Log { percent: 250, ..Log::default() });
    assert_eq!(game.seen(log, |log| log.percent), [100; 2]);
    let problem = game.sim.server().take_problems().remove(0);
    assert_eq!((problem.kind, problem.class, problem.member), (ProblemKind::Clamped, "Log", "percent"));
}

#[test]
fn a_change_finer_than_the_precision_is_not_sent() {
    let mut game = Game::with::<Log>();
    let log = game.spawn_for_ann(Log { coarse: 5.0, ..Log::default() });
    game.sim.client(game.bob).update(log, |log, _| log.coarse = -1.0).unwrap();
    game.write(log, |log, _| log.coarse = 5.3);
    assert_eq!(game.seen(log, |log| log.coarse), [5.0, -1.0]);
}
