//! The least that a client can be, to measure its size.

#[cfg(target_family = "wasm")]
mod smallest {
    use replicate_runtime::prelude::*;
    use replicate_runtime::web::WebClient;
    use replicate_runtime::{Classes, Client, ClientConfig};
    use wasm_bindgen::prelude::*;

    #[derive(Actor, Default)]
    #[actor(kind = controller)]
    struct Player {
        #[replicated]
        score: u32,
    }

    #[actor]
    impl Player {
        #[rpc(server, reliable)]
        fn score(&mut self, _: &mut Context<Self>) {
            self.score += 1;
        }
    }

    #[wasm_bindgen]
    #[derive(Debug)]
    pub struct Game(Client);

    #[wasm_bindgen]
    impl Game {
        #[wasm_bindgen(constructor)]
        pub fn new() -> Result<Self, JsError> {
            Ok(Self(Client::new(Classes::new().with::<Player>(), ClientConfig::default(), WebClient::start("/")?)?))
        }

        pub fn tick(&mut self, seconds: f32) -> Option<u32> {
            self.0.tick(std::time::Duration::from_secs_f32(seconds));
            let me = self.0.world().local_player::<Player>();
            self.0.world_mut().update(me, |me, cx| (me.score(cx), me.score).1).ok()
        }
    }
}

fn main() {}
