use replicate_core::prelude::*;

#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct Aim(f32);

#[derive(Actor, Default)]
struct Pawn {
    #[replicated(precision = 0.1)]
    aim: Aim,
}

fn main() {}
