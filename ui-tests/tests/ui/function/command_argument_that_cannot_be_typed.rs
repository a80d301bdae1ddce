use replicate_core::prelude::*;

struct Weapon;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[function(exec)]
    fn give(&mut self, _: &mut Context<Self>, _weapon: Weapon) {}
}

fn main() {}
