use replicate_core::prelude::*;

#[derive(NetValue)]
#[net(precision = 0.1)]
struct Aim(f32);

fn main() {}
