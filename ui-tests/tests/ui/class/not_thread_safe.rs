use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn {
    cache: std::rc::Rc<u8>,
}

fn main() {}
