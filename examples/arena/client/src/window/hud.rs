//! The score, the player's own state and the scoreboard.

use arena_game::{Build, Game, Player, Tank, Team, all};
use macroquad::prelude::*;
use replicate_runtime::World;

use super::canvas::{BAR, FAINT, GOLD, INK, MINT, Style, colour_of, panel, text};

pub fn draw_top_bar(world: &World, left: &str, right: &str) {
    let (middle, [red, blue]) =
        (screen_width() / 2.0, all::<Game>(world).next().map_or([0, 0], |(_, game)| game.score));
    text(&red.to_string(), vec2(middle - 16.0, 28.0), Style::LARGE.right(), colour_of(Some(Team::Red)));
    text(":", vec2(middle, 27.0), Style::LARGE.centred(), FAINT);
    text(&blue.to_string(), vec2(middle + 16.0, 28.0), Style::LARGE, colour_of(Some(Team::Blue)));
    text(left, vec2(12.0, 25.0), Style::SMALL, FAINT);
    text(right, vec2(screen_width() - 12.0, 25.0), Style::SMALL.right(), FAINT);
}

/// Health and ammo, and a hint where there is something to do.
pub fn draw_own_state(world: &World) {
    let Some((_, me)) = Player::local(world) else { return };
    let (base, middle) = (screen_height() - 12.0, screen_width() / 2.0);
    let (Some(pawn), Ok(info)) = (world.get(me.pawn).ok().filter(|pawn| pawn.health > 0), world.info(me.pawn)) else {
        return text("back in a moment", vec2(middle, base), Style::LARGE.centred(), INK);
    };
    let amounts = [
        ("health", pawn.health, MINT),
        ("bullets", pawn.ammo.bullets.into(), GOLD),
        ("rockets", pawn.ammo.rockets.into(), ORANGE),
    ];
    for (column, (name, amount, colour)) in (0_u8..).zip(amounts) {
        let x = 58.0 + 120.0 * f32::from(column);
        text(&amount.to_string(), vec2(x, base), Style::LARGE.right(), colour);
        text(name, vec2(x + 6.0, base), Style::SMALL, FAINT);
    }
    let is_empty = |tank| world.get::<Tank>(tank).is_ok_and(|tank| tank.pawn.health > 0 && tank.pawn.player.is_none());
    let (hint, colour) = match pawn.build {
        Build::Tank => ("E: get out", GOLD),
        Build::Soldier if world.within(info.location(), Tank::REACH).any(is_empty) => ("E: take the tank", GOLD),
        Build::Soldier => ("WASD: move   left button: rifle   right button: rocket", FAINT),
    };
    text(hint, vec2(screen_width() - 12.0, base - 3.0), Style::SMALL.right(), colour);
}

pub fn draw_scoreboard(world: &World) {
    let rows = arena_game::standings(world);
    let area = Rect::new(screen_width() / 2.0 - 170.0, BAR + 12.0, 340.0, 44.0 + 20.0 * rows.len() as f32);
    panel(area);
    let draw_row = |index: usize, [name, kills, deaths]: [&str; 3], colour| {
        let y = area.y + 24.0 + 20.0 * index as f32;
        text(name, vec2(area.x + 16.0, y), Style::SMALL, colour);
        text(kills, vec2(area.right() - 86.0, y), Style::SMALL.right(), colour);
        text(deaths, vec2(area.right() - 16.0, y), Style::SMALL.right(), colour);
    };
    draw_row(0, [&format!("first team to {}", Game::KILLS_TO_WIN), "kills", "deaths"], FAINT);
    for (index, row) in rows.iter().enumerate() {
        draw_row(index + 1, [&row.name, &row.kills.to_string(), &row.deaths.to_string()], colour_of(Some(row.team)));
    }
}
