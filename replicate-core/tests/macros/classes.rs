//! What is settled as a class is built: its numbers, and what it takes over from its bases.

use replicate_core::{Classes, World, prelude::*};

use crate::world_with;

fn refusal<T: Actor>() -> Option<String> {
    World::new(Classes::new().with::<T>()).err().map(|error| error.to_string())
}

/// Why a pawn with this option, given as a constant, is refused.
macro_rules! refusal {
    ($option:ident = $value:expr) => {{
        const VALUE: f32 = $value;
        #[derive(Actor, Default)]
        #[actor(kind = pawn, $option = VALUE)]
        struct Pawn;
        refusal::<Pawn>()
    }};
    (call $option:ident = $value:expr) => {{
        const VALUE: f32 = $value;
        #[derive(Actor, Default)]
        struct Pawn;
        #[actor]
        impl Pawn {
            #[rpc(server, reliable, $option = VALUE)]
            fn fire(&mut self, _: &mut Context<Self>) {}
        }
        refusal::<Pawn>()
    }};
}

#[test]
fn a_constant_that_means_nothing_is_refused_by_name() {
    let refusals = [
        refusal!(net_update_frequency = f32::NAN),
        refusal!(net_priority = f32::INFINITY),
        refusal!(cull_distance = -1.0),
        refusal!(life_span = 0.0),
        refusal!(always_relevant_distance = f32::NAN),
        refusal!(lag_compensation = f32::INFINITY),
        refusal!(location_precision = f32::NAN),
        refusal!(call rate = f32::NAN),
        refusal!(call max_size = -1.0),
    ];
    let expected = [
        "`Pawn` cannot have `net_update_frequency = NaN`: it must be above zero",
        "`Pawn` cannot have `net_priority = inf`: it must be finite and above zero",
        "`Pawn` cannot have `cull_distance = -1`: it must be above zero",
        "`Pawn` cannot have `life_span = 0`: it must be above zero",
        "`Pawn` cannot have `always_relevant_distance = NaN`: it must be zero or more",
        "`Pawn` cannot have `lag_compensation = inf`: it must be finite and above zero",
        "`Pawn.location` cannot be sent: its precision, NaN, is not a positive number",
        "`Pawn.fire` cannot have `rate = NaN`: it must be above zero",
        "`Pawn.fire` cannot have `max_size = 0`: it must be above zero",
    ];
    assert_eq!(refusals.map(Option::unwrap), expected);
}

#[test]
fn infinity_lifts_a_limit_and_a_distance_may_be_zero() {
    assert_eq!(refusal!(cull_distance = f32::INFINITY), None);
    assert_eq!(refusal!(life_span = f32::INFINITY), None);
    assert_eq!(refusal!(always_relevant_distance = 0.0), None);
}

#[test]
fn a_subclasses_own_step_replaces_that_of_a_predicted_base() {
    #[derive(Actor, Default)]
    #[actor(predicted)]
    struct Walker;
    #[derive(Actor, Default)]
    struct Runner(#[actor(base)] Walker);

    macro_rules! steps {
        ($($Class:ident $speed:literal),*) => {$(
            impl Predict for $Class {
                type Input = ();
                type State = ();
                fn step(&mut self, cx: &mut Context<Self>, (): &(), _: f32) {
                    cx.set_velocity(Vector::new($speed, 0.0, 0.0));
                }
                fn save(&self) {}
                fn restore(&mut self, (): ()) {}
            }
        )*};
    }
    steps!(Walker 1.0, Runner 2.0);

    let (mut world, runner) = world_with::<Runner>();
    assert_eq!(world.update(runner, |runner, cx| runner.drive(cx, (), 0.1)), Ok(Ok(())));
    assert_eq!(world.info(runner).unwrap().velocity().x, 2.0);
}
