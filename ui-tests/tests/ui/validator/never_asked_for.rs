use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    fn fire(&mut self, _: &mut Context<Self>, _aim: Vector) {}

    fn validate_fire(&self, _: &Context<Self>, _aim: &Vector) -> Result<(), Reject> {
        Ok(())
    }
}

fn main() {}
