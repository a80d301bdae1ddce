use replicate_core::prelude::*;

#[derive(NetValue)]
struct Aim {
    #[net]
    yaw: f32,
}

fn main() {}
