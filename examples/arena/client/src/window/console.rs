//! The feed, and the line where chat and commands are typed.

use std::collections::VecDeque;

use arena_game::Notice;
use macroquad::prelude::*;

use super::canvas::{BAR, FAINT, GOLD, INK, Style, colour_of, panel, text};

const FEED_LINES: usize = 8;
const SECONDS_IN_FEED: f64 = 10.0;
const LONGEST_LINE: usize = 140;

#[derive(Default)]
pub struct Console {
    /// The newest first, each with the time that it came.
    feed: VecDeque<(String, Color, f64)>,
    typed: Option<String>,
}

impl Console {
    pub fn is_typing(&self) -> bool {
        self.typed.is_some()
    }

    pub fn show(&mut self, notice: &Notice) {
        let colour = match notice {
            Notice::Said { team, .. } => colour_of(Some(*team)),
            Notice::Won(_) => GOLD,
            _ => FAINT,
        };
        self.add(notice.to_string(), colour);
    }

    pub fn print(&mut self, lines: &str) {
        lines.lines().for_each(|line| self.add(line.into(), INK));
    }

    fn add(&mut self, line: String, colour: Color) {
        self.feed.push_front((line, colour, get_time()));
        self.feed.truncate(FEED_LINES);
    }

    /// Reads the keyboard, and returns a line once it has been entered.
    pub fn read(&mut self) -> Option<String> {
        for key in std::iter::from_fn(get_char_pressed).filter(|key| !key.is_control()) {
            match &mut self.typed {
                Some(line) if line.len() < LONGEST_LINE => line.push(key),
                None if key == '/' => self.typed = Some("/".into()),
                _ => {}
            }
        }
        if is_key_pressed(KeyCode::Backspace) {
            self.typed.as_mut().and_then(String::pop);
        }
        if is_key_pressed(KeyCode::Escape) {
            self.typed = None;
        }
        if is_key_pressed(KeyCode::Enter) || is_key_pressed(KeyCode::KpEnter) {
            let entered = self.typed.take();
            self.typed = entered.is_none().then(String::new);
            return entered.filter(|line| !line.trim().is_empty());
        }
        None
    }

    pub fn draw(&self) {
        let base = screen_height() - BAR - 12.0;
        if let Some(line) = &self.typed {
            panel(Rect::new(6.0, base - 17.0, (7.0 * line.len() as f32 + 40.0).max(420.0), 24.0));
            text(&format!("> {line}_"), vec2(12.0, base), Style::SMALL, INK);
        }
        for (row, (line, colour, at)) in (0_u8..).zip(&self.feed) {
            let opacity = if self.is_typing() { 1.0 } else { (at + SECONDS_IN_FEED - get_time()).clamp(0.0, 1.0) };
            text(
                line,
                vec2(12.0, base - 26.0 - 16.0 * f32::from(row)),
                Style::SMALL,
                colour.with_alpha(opacity as f32),
            );
        }
    }
}
