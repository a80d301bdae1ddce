use replicate_core::prelude::*;

#[derive(ActorComponent, Default)]
struct Health {
    #[replicated]
    points: u8,
}

fn spawn(world: &mut replicate_core::World) {
    world.spawn(Health::default(), SpawnParams::default());
}

fn main() {}
