use replicate_core::prelude::*;

#[derive(Actor, Default)]
struct Mage;

#[actor]
impl Mage {
    #[rpc(server, unreliable, predicted)]
    fn lost(&mut self, _: &mut Context<Self>) {}

    #[rpc(client, reliable, predicted)]
    fn backwards(&mut self, _: &mut Context<Self>) {}

    #[rpc(server, reliable, predicted, virtual)]
    fn overridable(&mut self, _: &mut Context<Self>) {}

    #[rpc(server, reliable, predicted)]
    fn with_result(&mut self, _: &mut Context<Self>) -> Option<u8> {
        None
    }
}

fn main() {}
