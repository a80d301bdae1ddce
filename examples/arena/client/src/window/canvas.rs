//! Drawing in the level's units, and the colours and text that every part of the window uses.

use arena_game::{Team, level};
use macroquad::prelude::*;
use replicate_runtime::Vector;

/// The height of the bars above and below the level, in pixels.
pub const BAR: f32 = 40.0;

pub const BACKDROP: Color = Color::from_hex(0x0b0e14);
pub const INK: Color = Color::from_hex(0xe6ebf5);
pub const FAINT: Color = Color::from_hex(0x8590a6);
pub const GOLD: Color = Color::from_hex(0xffc857);
pub const MINT: Color = Color::from_hex(0x5fe0a0);

pub fn colour_of(team: Option<Team>) -> Color {
    match team {
        Some(Team::Red) => Color::from_hex(0xff5d5d),
        Some(Team::Blue) => Color::from_hex(0x4dabff),
        None => FAINT,
    }
}

pub fn darker(colour: Color, share: f32) -> Color {
    Color::new(colour.r * share, colour.g * share, colour.b * share, colour.a)
}

/// Fits the whole level between the bars.
#[derive(Clone, Copy)]
pub struct Canvas {
    origin: Vec2,
    scale: f32,
}

impl Canvas {
    pub fn fit() -> Self {
        let (window, level) = (vec2(screen_width(), screen_height()), vec2(level::SIZE.x, level::SIZE.y));
        let scale = ((window - vec2(0.0, 2.0 * BAR)) / level).min_element().max(0.01);
        Self { origin: (window - level * scale) / 2.0, scale }
    }

    pub fn pixel(self, place: Vector) -> Vec2 {
        self.origin + vec2(place.x, place.y) * self.scale
    }

    pub fn pointer(self) -> Vector {
        let place = (Vec2::from(mouse_position()) - self.origin) / self.scale;
        level::point(place.x, place.y)
    }

    pub fn block(self, min: Vector, max: Vector, colour: Color) {
        let (min, max) = (self.pixel(min), self.pixel(max));
        draw_rectangle(min.x, min.y, max.x - min.x, max.y - min.y, colour);
    }

    pub fn disc(self, centre: Vector, radius: f32, colour: Color) {
        let centre = self.pixel(centre);
        draw_poly(centre.x, centre.y, 32, radius * self.scale, 0.0, colour);
    }

    /// A ring, or the given share of one.
    pub fn ring(self, centre: Vector, radius: f32, width: f32, share: f32, colour: Color) {
        let centre = self.pixel(centre);
        draw_arc(centre.x, centre.y, 48, radius * self.scale, -90.0, width * self.scale, 360.0 * share, colour);
    }

    pub fn line(self, from: Vector, to: Vector, width: f32, colour: Color) {
        let (from, to) = (self.pixel(from), self.pixel(to));
        draw_line(from.x, from.y, to.x, to.y, width * self.scale, colour);
    }

    pub fn triangle(self, corners: [Vector; 3], colour: Color) {
        let [a, b, c] = corners.map(|corner| self.pixel(corner));
        draw_triangle(a, b, c, colour);
    }

    pub fn label(self, words: &str, centre: Vector, colour: Color) {
        text(words, self.pixel(centre), Style::SMALL.centred(), colour);
    }

    /// Covers whatever has been drawn beyond the level's edges.
    pub fn frame(self) {
        let (min, max, width) = (self.origin, self.pixel(level::SIZE), screen_width());
        draw_rectangle(0.0, 0.0, width, min.y, BACKDROP);
        draw_rectangle(0.0, max.y, width, min.y + 1.0, BACKDROP);
        draw_rectangle(0.0, 0.0, min.x, max.y, BACKDROP);
        draw_rectangle(max.x, 0.0, min.x + 1.0, max.y, BACKDROP);
    }
}

#[derive(Clone, Copy)]
pub struct Style {
    size: u16,
    /// The share of the text that lies left of its place.
    anchor: f32,
}

impl Style {
    // The built-in font is sharp at these sizes only.
    pub const SMALL: Self = Self { size: 16, anchor: 0.0 };
    pub const LARGE: Self = Self { size: 32, anchor: 0.0 };

    pub fn centred(self) -> Self {
        Self { anchor: 0.5, ..self }
    }

    pub fn right(self) -> Self {
        Self { anchor: 1.0, ..self }
    }
}

/// Draws one line on the baseline through `at`.
pub fn text(words: &str, at: Vec2, style: Style, colour: Color) {
    // The font has no more than Latin-1, and each new character would take room in its atlas for good.
    let words: String = words.chars().map(|c| if c.is_control() || c > 'ÿ' { '?' } else { c }).collect();
    let left = at.x - measure_text(&words, None, style.size, 1.0).width * style.anchor;
    // A shadow, and the thin strokes twice over, keep it readable on any ground.
    for (offset, colour) in [(1.0, BACKDROP.with_alpha(colour.a)), (0.0, colour), (0.0, colour)] {
        draw_text(&words, left.round() + offset, at.y.round() + offset, style.size.into(), colour);
    }
}

pub fn panel(area: Rect) {
    draw_rectangle(area.x, area.y, area.w, area.h, BACKDROP.with_alpha(0.88));
    draw_rectangle_lines(area.x, area.y, area.w, area.h, 2.0, FAINT.with_alpha(0.4));
}
