use replicate_core::prelude::*;

#[derive(Actor, Default)]
#[actor(parts(checks))]
struct Pawn;

#[actor]
impl Pawn {
    #[rpc(server, reliable)]
    fn fire(&mut self, _: &mut Context<Self>) {}
}

#[actor(part = checks)]
impl Pawn {
    fn validate_fire(&self, _: &Context<Self>) -> Result<(), Reject> {
        Ok(())
    }
}

fn main() {}
