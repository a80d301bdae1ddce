use replicate_core::prelude::*;

#[derive(NetValue)]
struct Aim {
    #[replicated(precision = 0.1)]
    yaw: f32,
}

fn main() {}
