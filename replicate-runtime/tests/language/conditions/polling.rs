//! A condition that can change unseen is evaluated again and again, and one over plain fields is not.

use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::{Deref, Index, Not};

use replicate_runtime::prelude::*;

use super::Game;

thread_local! {
    static IS_OPEN: Cell<bool> = const { Cell::new(false) };
    static EVALUATIONS: Cell<u32> = const { Cell::new(0) };
}

/// All that can be asked of it is answered from outside the actor.
#[derive(Default)]
struct Switch;

static SWITCH: Switch = Switch;

struct Position {
    is_open: bool,
}

impl Deref for Switch {
    type Target = Position;
    fn deref(&self) -> &Position {
        if IS_OPEN.get() { &Position { is_open: true } } else { &Position { is_open: false } }
    }
}

impl Switch {
    fn is_some(&self) -> bool {
        IS_OPEN.get()
    }
}

impl Index<usize> for Switch {
    type Output = bool;
    fn index(&self, _: usize) -> &bool {
        &self.is_open
    }
}

impl Not for &Switch {
    type Output = bool;
    fn not(self) -> bool {
        IS_OPEN.get()
    }
}

macro_rules! equal_when_open {
    ($($Left:ty => $Right:ty),*) => {$(
        impl PartialEq<$Right> for $Left {
            fn eq(&self, _: &$Right) -> bool {
                IS_OPEN.get()
            }
        }
    )*};
}

equal_when_open!(Switch => Switch, Switch => Phase, Switch => u8, u16 => Switch, u16 => Phase);

impl PartialOrd<u8> for Switch {
    fn partial_cmp(&self, _: &u8) -> Option<Ordering> {
        IS_OPEN.get().then_some(Ordering::Greater)
    }
}

trait Openable {
    fn is_open(&self) -> bool {
        IS_OPEN.get()
    }
}

impl Openable for u16 {}

macro_rules! is_open {
    () => {
        IS_OPEN.get()
    };
}

#[derive(Default, PartialEq)]
enum Phase {
    #[default]
    Shut,
    Open,
}

#[derive(Default)]
struct Stats {
    health: i32,
    switch: Switch,
}

/// Comparing it counts an evaluation.
#[derive(Default)]
#[repr(u8)]
enum Counter {
    #[default]
    Counts,
}

impl PartialEq for Counter {
    fn eq(&self, _: &Self) -> bool {
        EVALUATIONS.set(EVALUATIONS.get() + 1);
        true
    }
}

const LIMIT: i32 = 5;

/// Each condition is that of a field, which must arrive with no write once the switch is open.
macro_rules! unseen {
    ($($name:ident: $condition:expr;)*) => {$(
        #[test]
        #[allow(dead_code, reason = "each case uses some of the class")]
        fn $name() {
            #[derive(Actor, Default)]
            #[actor(always_relevant)]
            struct Door {
                switch: Switch,
                boxed: Box<Switch>,
                spare: Option<Switch>,
                stats: Stats,
                number: u16,
                #[replicated(if = $condition)]
                code: u8,
            }

            impl Openable for Door {}

            impl Deref for Door {
                type Target = Switch;
                fn deref(&self) -> &Switch {
                    &SWITCH
                }
            }

            let mut game = Game::with::<Door>();
            let door = game.spawn_for_ann(Door { code: 7, spare: Some(Switch), ..Door::default() });
            assert_eq!(game.seen(door, |door| door.code), [0, 0]);
            IS_OPEN.set(true);
            game.settle();
            assert_eq!(game.seen(door, |door| door.code), [7, 7]);
        }
    )*};
}

unseen! {
    a_method_of_the_actor: self.is_open();
    a_method_of_a_plain_field: self.number.is_open();
    a_method_with_a_standard_name: self.switch.is_some();
    a_field_behind_the_actors_deref: self.is_open;
    a_field_behind_a_fields_deref: self.stats.switch.is_open;
    a_field_behind_a_box_and_a_deref: self.boxed.is_open;
    a_field_behind_a_statics_deref: SWITCH.is_open;
    an_index: self.switch[0];
    a_unary_operator: !&self.switch;
    a_comparison_with_a_number: self.switch > 3;
    a_comparison_of_two_fields: self.switch == self.stats.switch;
    a_comparison_with_a_variant: self.switch == Phase::Open;
    a_number_compared_with_a_variant: self.number == Phase::Open;
    a_number_compared_with_a_static: self.number == SWITCH;
    a_guard: matches!(&self.spare, Some(switch) if *switch == 1);
    an_arm: match net_owner { true => self.switch[0], false => self.switch == 1 };
    a_macro: is_open!();
}

#[test]
fn conditions_over_plain_fields_are_not_evaluated_while_their_actor_is_idle() {
    #[derive(Actor, Default)]
    #[actor(always_relevant)]
    struct Soldier {
        counter: Counter,
        is_alive: bool,
        phase: Phase,
        next: Option<Phase>,
        stats: Stats,
        boxed: Box<Stats>,
        ammo: [u8; 2],
        items: Vec<Switch>,
        allies: Vec<u8>,
        name: String,
        target: ActorRef,
        #[replicated(if = self.counter == Counter::Counts && !self.is_alive && role == Role::Authority)]
        by_flags: u8,
        #[replicated(if = self.stats.health.abs() + 1 < LIMIT && self.boxed.health as f32 >= -0.5)]
        by_numbers: u8,
        #[replicated(if = self.phase == Phase::Shut && self.next != Some(Phase::Open)
            && !matches!(self.phase, Phase::Open))]
        by_variants: u8,
        #[replicated(if = self.ammo[net_owner as usize] == 0 && self.items.is_empty() && !self.allies.contains(&1))]
        by_collections: u8,
        #[replicated(if = "self.name != \"x\" && (self.target.is_some() || self.target == ActorRef::NONE)")]
        by_handles: u8,
    }

    let mut game = Game::with::<Soldier>();
    let soldier = game.spawn_for_ann(Soldier::default());
    game.write(soldier, |it, _| {
        [it.by_flags, it.by_numbers, it.by_variants, it.by_collections, it.by_handles] = [1; 5];
    });
    let sum = |it: &Soldier| it.by_flags + it.by_numbers + it.by_variants + it.by_collections + it.by_handles;
    assert_eq!(game.seen(soldier, sum), [5, 5]);
    assert!(EVALUATIONS.take() > 0);
    game.settle();
    assert_eq!(EVALUATIONS.get(), 0);
}
