//! The frame loop of a live game.

use std::time::Duration;

use arena_game::level::point;
use arena_game::{Controls, Weapon};
use macroquad::prelude::*;
use web_time::Instant;

use super::canvas::Canvas;
use super::statistics::Statistics;
use super::{Stage, hud};
use crate::Session;

/// Lets a person play or watch until the window is closed, the time is up or the connection ends. Call it within
/// [`open`](super::open).
pub async fn play(mut session: Session, length: Duration) -> Session {
    let (mut stage, mut statistics) = (Stage::default(), Statistics::default());
    let began = Instant::now();
    let mut elapsed = Duration::ZERO;
    while !is_quit_requested() && elapsed < length && session.client.disconnect_reason().is_none() {
        let dt = began.elapsed() - elapsed;
        elapsed += dt;
        let was_typing = stage.console.is_typing();
        if let Some(line) = stage.console.read() {
            session.type_line(&line);
        }
        session.frame(dt, |_| read_controls(was_typing || stage.console.is_typing()));
        session.take_replies().iter().for_each(|reply| stage.console.print(reply));
        stage.update(session.client.world_mut(), dt.as_secs_f32());
        statistics.update(&mut session.client, dt);

        let world = session.client.world();
        stage.draw(world);
        let status = match (session.client.is_connected(), session.is_spectator()) {
            (false, _) => "connecting...",
            (true, false) => "Enter: chat   /help: commands",
            (true, true) => "watching through a relay   Enter: chat",
        };
        hud::draw_top_bar(world, status, "Tab: scores   F6: network");
        hud::draw_own_state(world);
        statistics.draw(&session.client);
        next_frame().await;
    }
    session
}

fn read_controls(is_typing: bool) -> Controls {
    let target = Canvas::fit().pointer();
    if is_typing {
        return Controls { target, ..Controls::default() };
    }
    let held = |keys: [KeyCode; 2]| f32::from(keys.into_iter().any(is_key_down));
    let walk = point(
        held([KeyCode::D, KeyCode::Right]) - held([KeyCode::A, KeyCode::Left]),
        held([KeyCode::S, KeyCode::Down]) - held([KeyCode::W, KeyCode::Up]),
    );
    // A click can begin and end within one frame.
    let is_pulled = |button| is_mouse_button_down(button) || is_mouse_button_pressed(button);
    let triggers = [(MouseButton::Right, Weapon::Launcher), (MouseButton::Left, Weapon::Rifle)];
    let fire = triggers.into_iter().find(|&(button, _)| is_pulled(button)).map(|(_, weapon)| weapon);
    Controls { walk, target, fire, use_tank: is_key_pressed(KeyCode::E) }
}
