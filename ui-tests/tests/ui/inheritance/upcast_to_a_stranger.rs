use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Thing;

#[derive(Actor, Default)]
struct Pawn {
    #[replicated]
    health: i32,
}

fn main() {
    let _: ActorRef<Thing> = ActorRef::<Pawn>::NONE.upcast();
}
