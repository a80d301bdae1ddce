use replicate_core::prelude::*;

struct Holder<T>(T);

#[actor]
impl<T> Holder<T> {}

fn main() {}
