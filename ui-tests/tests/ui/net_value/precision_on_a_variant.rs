use replicate_core::prelude::*;

#[derive(NetValue)]
enum Order {
    #[net(precision = 0.1)]
    Turn(f32),
}

fn main() {}
