use replicate_core::prelude::*;

#[derive(NetValue)]
struct Aim {
    #[net(skip)]
    cache: f32,
}

fn main() {}
