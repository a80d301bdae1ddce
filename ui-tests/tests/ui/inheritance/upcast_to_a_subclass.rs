use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Thing;

#[derive(Actor, Default)]
struct Pawn {
    #[actor(base)]
    thing: Thing,
}

fn main() {
    let _: ActorRef<Pawn> = ActorRef::<Thing>::NONE.upcast();
}
