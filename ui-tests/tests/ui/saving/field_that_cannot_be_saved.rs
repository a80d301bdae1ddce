use replicate_core::prelude::*;

#[derive(Default)]
struct Texture;

#[derive(Actor, Default)]
#[save(all)]
struct Hero {
    skin: Texture,
}

fn main() {}
