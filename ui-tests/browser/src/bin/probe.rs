//! The game's client, for the tests to steer through `page/index.html`.

#[cfg(target_family = "wasm")]
mod probe {
    use std::time::Duration;

    use browser_tests::{Player, classes, describe, map};
    use replicate_runtime::prelude::*;
    use replicate_runtime::web::WebClient;
    use replicate_runtime::{Client, ClientConfig};
    use wasm_bindgen::prelude::*;

    #[derive(Actor, Default)]
    struct Stranger;

    #[wasm_bindgen]
    #[derive(Debug)]
    pub struct Probe(Client);

    #[wasm_bindgen]
    impl Probe {
        #[wasm_bindgen(constructor)]
        pub fn new(address: &str, login: &str) -> Result<Self, JsError> {
            let classes = if login == "stranger" { classes().with::<Stranger>() } else { classes() };
            Ok(Self(Client::new(classes, ClientConfig::default().map(map()).login(login), WebClient::start(address)?)?))
        }

        pub fn tick(&mut self, seconds: f32, walk: i8) {
            self.0.begin_tick(Duration::from_secs_f32(seconds));
            let pawn = self.player().map(|player| player.pawn).unwrap_or_default();
            let _ = self.0.world_mut().update(pawn, |pawn, cx| pawn.drive(cx, walk, seconds));
            self.0.end_tick();
        }

        pub fn say(&mut self, text: String) -> Result<(), JsError> {
            let me = self.0.world().local_player::<Player>();
            Ok(self.0.world_mut().update(me, |me, cx| me.say(cx, text))?)
        }

        pub fn leave(&mut self) {
            self.0.disconnect();
        }

        pub fn x(&self) -> Option<f32> {
            Some(self.0.world().info(self.player()?.pawn).ok()?.location().x)
        }

        pub fn corrections(&self) -> Option<u32> {
            Some(self.0.world().info(self.player()?.pawn).ok()?.corrections() as u32)
        }

        pub fn heard(&self) -> String {
            format!("{:?}", self.player().map_or(&[][..], |player| &player.heard))
        }

        pub fn describe(&self) -> String {
            describe(self.0.world())
        }

        pub fn reason(&self) -> Option<String> {
            self.0.disconnect_reason().map(ToString::to_string)
        }

        fn player(&self) -> Option<&Player> {
            self.0.world().get(self.0.world().local_player()).ok()
        }
    }
}

fn main() {}
