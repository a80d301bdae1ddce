use replicate_core::prelude::*;

#[derive(NetValue)]
struct Aim {
    #[net(precision = 0.1)]
    yaw: i32,
}

fn main() {}
