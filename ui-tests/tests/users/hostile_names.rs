//! The macros among names and forms that could trip generated code.

use std::time::Duration;

use replicate_core::{Classes, SpawnParams, World};

/// The standard names mean something else here.
#[expect(non_camel_case_types, dead_code, reason = "these names exist only to be in the way")]
mod shadowed {
    struct Option;
    struct Result;
    struct Some;
    struct None;
    struct Ok;
    struct Err;
    struct Box;
    struct Vec;
    struct String;
    struct Default;
    struct Sized;
    struct Role;
    struct Probe;
    struct Context;
    struct bool;
    struct str;
    struct f32;
    struct f64;
    struct u32;
    mod core {}
    mod std {}
    mod replicate_core {}

    #[derive(::replicate_core::NetValue, ::core::default::Default)]
    pub enum Mood {
        #[default]
        Ok,
        Err(#[net(range = 0..=9)] u8),
    }

    #[derive(::replicate_core::Actor, ::core::default::Default)]
    #[actor(kind = pawn, remote_role = DumbProxy, net_priority = 2, location_precision = 0.5, parts(extra))]
    pub struct Pawn {
        #[replicated(notify_host, if = "Role == ROLE_Authority", range = 0..=100)]
        pub health: u8,
        #[replicated]
        mood: Mood,
        #[component(if = net_owner)]
        bag: Bag,
    }

    #[derive(::replicate_core::NetValue, ::core::default::Default)]
    struct Coins(u8, Mood);

    #[derive(::replicate_core::ActorComponent, ::core::default::Default)]
    struct Bag {
        #[replicated(notify(each = Self::seen))]
        items: ::std::vec::Vec<u8>,
        #[replicated]
        coins: Coins,
    }

    #[::replicate_core::actor]
    impl Bag {
        fn seen(&mut self, _: &mut ::replicate_core::Context<Self>, _: ::replicate_core::ItemChange<usize, u8>) {}

        #[rpc(server, reliable, reply = counted)]
        fn count(&mut self, _: &mut ::replicate_core::Context<Self>) -> u8 {
            self.coins.0
        }

        fn counted(&mut self, _: &mut ::replicate_core::Context<Self>, _: ::replicate_core::Reply<u8>) {}
    }

    #[derive(::replicate_core::Actor, ::core::default::Default)]
    pub struct Tank(#[actor(base)] Pawn);

    #[::replicate_core::actor]
    impl Tank {
        #[rpc(override)]
        fn heal(&mut self, cx: &mut ::replicate_core::Context<Self>, amount: u8) {
            super.heal(cx, amount * 2);
        }
    }

    type Cx<'a> = ::replicate_core::Context<'a, Pawn>;

    #[::replicate_core::actor]
    impl Pawn {
        #[::replicate_core::rpc(server, reliable, validate, rate = 1, max_size = 10, virtual)]
        pub fn heal(&mut self, _: &mut Cx, amount: u8) {
            self.health += amount;
        }

        fn on_rep_health(&mut self, cx: &mut Cx, old: u8) {
            cx.emit((old, self.health));
        }
    }

    #[::replicate_core::actor(part = extra)]
    impl Pawn {
        #[function(exec)]
        fn cheat(&mut self, cx: &mut Cx, amount: u8) {
            self.heal(cx, amount);
        }

        fn validate_heal(&self, _: &Cx, amount: &u8) -> ::core::result::Result<(), ::replicate_core::Reject> {
            (*amount < 50).then_some(()).ok_or(::replicate_core::Reject::new("too much"))
        }
    }
}

#[test]
fn shadowed_standard_names_change_nothing() {
    let mut world = World::new(Classes::new().with::<shadowed::Tank>()).unwrap();
    let pawn = world.spawn(shadowed::Tank::default(), SpawnParams::default());
    for line in ["cheat 7", "cheat 70"] {
        world.exec(pawn, line).unwrap();
    }
    world.tick(Duration::from_millis(30));
    assert_eq!(world.take_emitted::<(u8, u8)>(), [(0, 14)]);
}

mod forms {
    use replicate_core::prelude::*;

    type Health = i32;
    type Outcome<T> = Result<T, NotRun>;

    #[derive(Actor, Default)]
    pub struct Unit;

    #[derive(Actor, Default)]
    pub struct Tuple(#[actor(base)] Unit, #[replicated(notify = changed, notify_host, if = self.1 > 0)] pub Health);

    impl Tuple {
        fn changed(&mut self, cx: &mut Context<Self>, old: Health) {
            cx.emit(("tuple", old, self.1));
        }
    }

    /// Doc comments are attributes too.
    #[derive(Actor, Default)]
    pub struct Odd {
        /// A keyword.
        #[replicated(notify_host, r#if = self.r#type > 0)]
        pub r#type: Health,
        #[cfg(any())]
        #[replicated]
        absent: NoSuchType,
        #[cfg_attr(test, replicated(notify = Watcher::saw, notify_host))]
        pub present: Health,
    }

    trait Watcher: Sized {
        fn saw(&mut self, cx: &mut Context<Self>, old: Health) {
            cx.emit(("trait", old, 0));
        }
    }

    impl Watcher for Odd {}

    /// An impl block in another module than its struct.
    mod elsewhere {
        use super::*;

        #[actor]
        impl super::Odd {
            const STEP: Health = 2;

            #[rpc(server, reliable)]
            pub fn r#move<'a>(
                self: &mut Self,
                _: &mut Context<'_, Self>,
                r#in: &'a [u8],
                _: &'a str,
            ) -> Outcome<Option<&'a u8>> {
                #![allow(clippy::needless_arbitrary_self_type)]
                self.r#type += Self::STEP;
                Ok(r#in.first())
            }

            #[cfg(any())]
            #[rpc(server, reliable)]
            fn absent(&mut self, _: &mut Context<Self>, _: NoSuchType) {}

            #[function]
            pub fn generic<T: Into<Health>>(&mut self, _: &mut Context<Self>, value: T, extra: impl Into<Health>) {
                self.present = value.into() + extra.into();
            }

            #[event]
            fn begin_play(&mut self, _: &mut Context<Self>) {
                self.r#type = 1;
            }

            pub(super) fn on_rep_type(&mut self, cx: &mut Context<Self>, old: Health) {
                cx.emit(("raw", old, self.r#type));
            }
        }
    }

    /// Every piece comes from the caller, so each has the caller's hygiene and an invisible group around it.
    macro_rules! class {
        ($Class:ident, $field:ident: $Type:ty, $condition:expr, $range:expr, $kind:ident, $call:item) => {
            #[derive(Actor, Default)]
            #[actor(kind = $kind)]
            pub struct $Class {
                #[replicated(if = $condition, range = $range, notify_host)]
                pub $field: $Type,
            }

            #[actor]
            impl $Class {
                $call

                #[rpc(client, reliable)]
                pub fn set(&mut self, cx: &mut Context<Self>, $field: $Type) {
                    self.$field = $field;
                    self.double(cx);
                }

                fn on_rep_score(&mut self, cx: &mut Context<Self>, old: $Type) {
                    cx.emit(("macro", old, self.$field));
                }
            }
        };
    }

    class!(
        Made,
        score: Health,
        matches!(remote_role, Role::SimulatedProxy if self.score > 0) || net_owner,
        0..=1000,
        info,
        #[function]
        fn double(&mut self, _: &mut Context<Self>) {
            self.score *= 2;
        }
    );
}

#[test]
fn unusual_forms_all_work() {
    use forms::{Made, Odd, Tuple};
    let mut world = World::new(Classes::new().with::<Tuple>().with::<Odd>().with::<Made>()).unwrap();
    let tuple = world.spawn(Tuple::default(), SpawnParams::default());
    let odd = world.spawn(Odd::default(), SpawnParams::default());
    let made = world.spawn(Made::default(), SpawnParams::default());
    world.update(tuple, |tuple, _| tuple.1 = 5).unwrap();
    assert_eq!(world.update(odd, |odd, cx| odd.r#move(cx, &[9], "")), Ok(Ok(Some(&9))));
    world.update(odd, |odd, cx| odd.generic(cx, 1u8, true)).unwrap();
    world.update(made, |made, cx| made.set(cx, 21)).unwrap();
    world.tick(Duration::from_millis(30));
    let mut seen = world.take_emitted::<(&str, i32, i32)>();
    seen.sort_unstable();
    assert_eq!(seen, [("macro", 0, 42), ("raw", 0, 3), ("trait", 0, 0), ("tuple", 0, 5)]);
}

#[test]
fn a_method_with_a_reserved_name_may_be_a_helper_that_any_block_calls() {
    use replicate_core::prelude::*;

    #[derive(Actor, Default)]
    #[actor(parts(helpers))]
    struct Clock {
        ticks: u8,
        /// It holds an actor to spawn later, and handles.
        _spare: (Template, Vec<ActorRef<Clock>>),
    }

    #[derive(Default)]
    struct Template {
        _unit: forms::Unit,
    }

    #[actor]
    impl Clock {
        #[rpc(server, reliable)]
        fn wind(&mut self, cx: &mut Context<Self>) {
            self.validate_wind();
            self.tick(cx, 1.0);
            Self::on_rep_ticks(self);
        }
    }

    #[actor(part = helpers)]
    impl Clock {
        fn validate_wind(&mut self) {
            self.ticks += 1;
        }

        fn tick(&mut self, _: &mut Context<Self>, _: f32) {
            self.ticks += 2;
        }

        fn on_rep_ticks(&mut self) {
            self.ticks += 4;
        }

        fn destroyed(&self) -> bool {
            self.ticks == 7
        }
    }

    let mut world = World::new(Classes::new().with::<Clock>()).unwrap();
    let clock = world.spawn(Clock::default(), SpawnParams::default());
    world.update(clock, Clock::wind).unwrap();
    assert!(world.get(clock).unwrap().destroyed());
}
