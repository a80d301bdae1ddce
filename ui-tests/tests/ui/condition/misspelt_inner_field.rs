use replicate_core::prelude::*;

#[derive(Default)]
struct Stats {
    health: i32,
}

#[derive(Actor, Default)]
struct Pawn {
    stats: Stats,
    #[replicated(if = self.stats.helth > 0)]
    ammo: u8,
}

fn main() {}
