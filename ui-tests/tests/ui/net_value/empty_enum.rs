use replicate_core::prelude::*;

#[derive(NetValue)]
enum Never {}

fn main() {}
