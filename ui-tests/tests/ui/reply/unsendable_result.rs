use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Pawn;

struct Item;

#[actor]
impl Pawn {
    #[rpc(server, reliable, reply = on_bought)]
    fn buy(&mut self, _: &mut Context<Self>) -> Result<Item, u8> {
        Ok(Item)
    }

    fn on_bought(&mut self, _: &mut Context<Self>, _: Reply<Result<Item, u8>>) {}
}

fn main() {}
