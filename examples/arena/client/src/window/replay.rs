//! The frame loop of a demo, and its timeline.

use std::time::{Duration, Instant};

use macroquad::prelude::*;
use replicate_runtime::demo::Playback;

use super::canvas::{BAR, FAINT, GOLD, INK, Style, text};
use super::{Stage, hud};

const SKIP: Duration = Duration::from_secs(5);

/// Shows a demo until the window is closed or the time is up. Call it within [`open`](super::open).
///
/// # Errors
/// If the demo turns out to be damaged.
pub async fn replay(mut playback: Playback, length: Duration) -> anyhow::Result<()> {
    let mut stage = Stage::default();
    let began = Instant::now();
    let mut elapsed = Duration::ZERO;
    while !is_quit_requested() && elapsed < length {
        let dt = began.elapsed() - elapsed;
        elapsed += dt;
        if let Some(position) = read_controls(&mut playback).filter(|&position| position != playback.position()) {
            playback.seek(position)?;
            stage = Stage::default();
        }
        let before = playback.position();
        playback.tick(dt)?;
        let played = playback.position() - before;
        stage.update(playback.world_mut(), played.as_secs_f32());

        stage.draw(playback.world());
        hud::draw_top_bar(playback.world(), "Space: pause   Left, Right: skip   Up, Down: speed", "Tab: scores");
        draw_timeline(&playback);
        next_frame().await;
    }
    Ok(())
}

/// Applies pause and speed, and returns where to jump to.
fn read_controls(playback: &mut Playback) -> Option<Duration> {
    if is_key_pressed(KeyCode::Space) {
        playback.set_paused(!playback.is_paused());
    }
    for (key, factor) in [(KeyCode::Up, 2.0), (KeyCode::Down, 0.5)] {
        if is_key_pressed(key) {
            playback.set_speed((playback.speed() * factor).clamp(0.125, 16.0));
        }
    }
    let (track, (x, y)) = (track(), mouse_position());
    let is_held = is_mouse_button_down(MouseButton::Left) || is_mouse_button_pressed(MouseButton::Left);
    if is_held && y > screen_height() - BAR {
        return Some(playback.demo().length().mul_f32(((x - track.x) / track.w).clamp(0.0, 1.0)));
    }
    let position = playback.position();
    let skips = [(KeyCode::Left, position.saturating_sub(SKIP)), (KeyCode::Right, position.saturating_add(SKIP))];
    skips.into_iter().find(|&(key, _)| is_key_pressed(key)).map(|(_, to)| to)
}

fn track() -> Rect {
    Rect::new(130.0, screen_height() - BAR / 2.0 - 3.0, (screen_width() - 220.0).max(1.0), 6.0)
}

fn draw_timeline(playback: &Playback) {
    let (track, position, length) = (track(), playback.position(), playback.demo().length());
    let played = track.w * position.div_duration_f32(length.max(Duration::from_millis(1)));
    draw_rectangle(track.x, track.y, track.w, track.h, FAINT.with_alpha(0.35));
    draw_rectangle(track.x, track.y, played, track.h, GOLD);
    draw_circle(track.x + played, track.center().y, 8.0, INK);

    let clock = |time: Duration| format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60);
    let pace = if playback.is_paused() { "paused".into() } else { format!("{}x", playback.speed()) };
    text(&format!("{} / {}", clock(position), clock(length)), vec2(12.0, track.y + 7.0), Style::SMALL, INK);
    text(&pace, vec2(screen_width() - 12.0, track.y + 7.0), Style::SMALL.right(), INK);
}
