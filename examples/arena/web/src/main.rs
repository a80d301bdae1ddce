//! The arena in a browser: the same session and window as the native client, and a page that says how the connection is.

use std::time::Duration;

use arena_client::{Faults, Part, Session, window};
use arena_game::Controls;
use macroquad::prelude::*;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(raw_module = "./status.js")]
extern "C" {
    #[wasm_bindgen(js_name = playerName)]
    fn player_name() -> String;
    #[wasm_bindgen(js_name = showGame)]
    fn show_game();
    #[wasm_bindgen(js_name = showEnding)]
    fn show_ending(title: &str, reason: &str);
}

fn main() {
    std::panic::set_hook(Box::new(|panic| show_ending("The game has crashed", &panic.to_string())));
    macroquad::Window::new("arena", async {
        match join().await {
            Ok(session) => {
                show_game();
                let session = window::play(session, Duration::MAX).await;
                show_ending(
                    "Disconnected",
                    &session.client.disconnect_reason().map(ToString::to_string).unwrap_or_default(),
                );
            }
            Err(error) => show_ending("Could not join", &error.to_string()),
        }
        // macroquad would go on drawing after its end, and fail.
        std::future::pending().await
    });
}

async fn join() -> anyhow::Result<Session> {
    let mut session = Session::start(None, Part::Player(&player_name()), Faults::default())?;
    while !session.client.is_connected() {
        if let Some(reason) = session.client.disconnect_reason() {
            return Err(reason.clone().into());
        }
        session.frame(Duration::from_secs_f32(get_frame_time().max(0.0)), |_| Controls::default());
        next_frame().await;
    }
    Ok(session)
}
