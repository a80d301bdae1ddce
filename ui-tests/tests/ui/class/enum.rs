use replicate_core::prelude::*;

#[derive(Actor, Default)]
enum Door {
    #[default]
    Shut,
    Open,
}

fn main() {}
