use replicate_core::prelude::*;

#[derive(NetValue)]
struct Line<'a> {
    text: &'a str,
}

fn main() {}
