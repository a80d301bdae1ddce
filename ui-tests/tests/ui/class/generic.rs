use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Holder<T> {
    #[replicated]
    item: T,
}

fn main() {}
