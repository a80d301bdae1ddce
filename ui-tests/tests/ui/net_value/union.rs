use replicate_core::prelude::*;

#[derive(NetValue)]
union Bits {
    int: u32,
    float: f32,
}

fn main() {}
