use replicate_core::prelude::*;

#[actor]
fn fire() {}

fn main() {}
