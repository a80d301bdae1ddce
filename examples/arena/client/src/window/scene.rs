//! Draws the level and its actors. It shows all that this client has, so what is missing here was never sent.

use arena_game::level::{self, Block, point};
use arena_game::{Build, Door, Ferry, Pawn, Pickup, Player, PlayerInfo, Rocket, Supply, Team, all};
use macroquad::prelude::*;
use replicate_runtime::{ActorInfo, Vector, World};

use super::canvas::{BACKDROP, Canvas, FAINT, GOLD, INK, MINT, colour_of, darker};

const FLOOR: Color = Color::from_hex(0x27303f);
const SHADOW: Color = Color::from_hex(0x151a24);
const WALL: Color = Color::from_hex(0x5a6783);

/// `eye` is where the viewer stands, unless it sees everything.
pub fn draw(canvas: Canvas, world: &World, eye: Option<Vector>) {
    draw_floor(canvas, world, eye);
    for (at, rotation) in placed::<Ferry>(world).map(|(_, info)| info.drawn_pose()) {
        canvas.disc(at, Ferry::RADIUS, darker(WALL, 0.6));
        canvas.ring(at, Ferry::RADIUS, 2.0, 1.0, WALL);
        for spoke in [point(Ferry::RADIUS, 0.0), point(0.0, Ferry::RADIUS)].map(|spoke| rotation.rotate(spoke)) {
            canvas.line(at - spoke, at + spoke, 2.0, WALL);
        }
    }
    for (pickup, info) in placed::<Pickup>(world) {
        draw_pickup(canvas, pickup, info.location());
    }
    for (door, info) in placed::<Door>(world) {
        let (Block { min, max }, leaf) = (Block::of_door(info.location()), 55.0 - 48.0 * door.slide);
        canvas.block(min, point(max.x, min.y + leaf), GOLD);
        canvas.block(point(min.x, max.y - leaf), max, GOLD);
    }
    for (inset, colour) in [(Vector::ZERO, WALL), (point(3.0, 3.0), darker(WALL, 0.72))] {
        level::walls().for_each(|wall| canvas.block(wall.min + inset, wall.max - inset, colour));
    }
    for (pawn, info) in placed::<Pawn>(world).filter(|(pawn, _)| pawn.health == 0) {
        draw_body(canvas, pawn, info, darker(colour_of(pawn.team(world)), 0.55));
    }
    draw_beacons(canvas, world);
    for (pawn, info) in placed::<Pawn>(world).filter(|(pawn, info)| pawn.health > 0 && info.attached_to().is_none()) {
        draw_pawn(canvas, world, pawn, info);
    }
    for (_, info) in placed::<Rocket>(world) {
        let (nose, back) = (info.drawn_location(), -info.velocity().normalize_or_zero());
        for (length, width, colour) in [(70.0, 3.0, INK.with_alpha(0.15)), (34.0, 5.0, ORANGE), (16.0, 8.0, INK)] {
            canvas.line(nose, nose + back * length, width, colour);
        }
    }
}

fn placed<T: 'static>(world: &World) -> impl Iterator<Item = (&T, ActorInfo<'_>)> {
    all::<T>(world).filter_map(|(handle, actor)| Some((actor, world.info(handle).ok()?)))
}

fn draw_floor(canvas: Canvas, world: &World, eye: Option<Vector>) {
    canvas.block(Vector::ZERO, level::SIZE, FLOOR);
    if let Some(eye) = eye {
        let far = |place: Vector| place + (place - eye).normalize_or_zero() * 4000.0;
        for Block { min, max } in level::obstacles(world) {
            let corners = [min, point(max.x, min.y), max, point(min.x, max.y), min];
            // The sides that face the eye cast all of the shadow.
            for side in corners.windows(2).filter(|side| (side[1] - side[0]).cross(eye - side[0]).z < 0.0) {
                let (a, b) = (side[0], side[1]);
                let between = far(far(a).lerp(far(b), 0.5));
                for triangle in [[a, b, far(b)], [a, far(b), far(a)], [far(a), far(b), between]] {
                    canvas.triangle(triangle, SHADOW);
                }
            }
        }
    }
    for step in (50..1600_u16).step_by(50).map(f32::from) {
        canvas.line(point(step, 0.0), point(step, level::SIZE.y), 1.4, INK.with_alpha(0.035));
        canvas.line(point(0.0, step), point(level::SIZE.x, step), 1.4, INK.with_alpha(0.035));
    }
    for team in [Team::Red, Team::Blue] {
        let (centre, half) = (level::start(team, 0), point(60.0, 200.0));
        canvas.block(centre - half, centre + half, colour_of(Some(team)).with_alpha(0.09));
    }
    canvas.ring(level::CENTRE, 62.0, 3.0, 1.0, GOLD.with_alpha(0.2));
}

fn draw_pickup(canvas: Canvas, pickup: &Pickup, at: Vector) {
    let colour = if pickup.supply == Supply::Health { MINT } else { GOLD };
    canvas.ring(at, 19.0, 2.0, 1.0, colour.with_alpha(if pickup.is_taken { 0.2 } else { 0.8 }));
    if pickup.is_taken {
        return;
    }
    canvas.disc(at, 19.0, colour.with_alpha(0.14));
    let bars: &[_] = match pickup.supply {
        Supply::Health => &[(0.0, 10.0, 3.5), (0.0, 3.5, 10.0)],
        Supply::Ammo => &[(-7.5, 2.2, 9.0), (0.0, 2.2, 9.0), (7.5, 2.2, 9.0)],
    };
    for &(x, width, height) in bars {
        canvas.block(at + point(x - width, -height), at + point(x + width, height), colour);
    }
}

fn draw_body(canvas: Canvas, pawn: &Pawn, info: ActorInfo, colour: Color) {
    let (at, radius) = (info.drawn_location(), pawn.build.radius());
    let opacity = info.life_span().unwrap_or(1.0).min(1.0);
    canvas.disc(at, radius, colour.with_alpha(0.7 * opacity));
    for arm in [point(0.4, 0.4), point(0.4, -0.4)] {
        canvas.line(at - arm * radius, at + arm * radius, 4.0, BACKDROP.with_alpha(opacity));
    }
}

/// Marks teammates who are out of sight, by the one field that says where they are.
fn draw_beacons(canvas: Canvas, world: &World) {
    let Some((_, me)) = Player::local(world) else { return };
    for (handle, mate) in all::<PlayerInfo>(world).filter(|&(handle, mate)| mate.team == me.team && handle != me.info) {
        let is_shown = all::<Pawn>(world).any(|(_, pawn)| pawn.player == handle && pawn.is_in_play());
        if let Some(at) = mate.beacon.filter(|_| !is_shown) {
            let colour = colour_of(Some(mate.team)).with_alpha(0.6);
            canvas.ring(at, 11.0, 3.0, 1.0, colour);
            canvas.label(&mate.name, at - point(0.0, 22.0), colour);
        }
    }
}

fn draw_pawn(canvas: Canvas, world: &World, pawn: &Pawn, info: ActorInfo) {
    let (at, ahead, radius) = (info.drawn_location(), info.drawn_rotation().forward(), pawn.build.radius());
    let colour = colour_of(pawn.team(world));
    if info.is_locally_owned() {
        canvas.disc(at, radius + 16.0, colour.with_alpha(0.16));
    }
    if pawn.build == Build::Tank {
        let side = point(-ahead.y, ahead.x) * 24.0;
        for track in [at + side, at - side] {
            canvas.line(track - ahead * 30.0, track + ahead * 30.0, 13.0, darker(FAINT, 0.55));
        }
        canvas.line(at - ahead * 26.0, at + ahead * 26.0, 38.0, darker(colour, 0.65));
        canvas.line(at, at + ahead * 48.0, 9.0, INK);
        canvas.disc(at, 15.0, colour);
    } else {
        canvas.line(at, at + ahead * 31.0, 7.0, INK);
        canvas.disc(at, radius, darker(colour, 0.6));
        canvas.disc(at, radius - 3.5, colour);
    }
    if let Ok(player) = world.get(pawn.player) {
        let (bar, share) =
            (at - point(20.0, radius + 14.0), f32::from(pawn.health) / f32::from(pawn.build.full_health()));
        canvas.line(bar, bar + point(40.0, 0.0), 4.0, BACKDROP);
        canvas.line(bar, bar + point(40.0 * share, 0.0), 4.0, if share > 0.35 { MINT } else { GOLD });
        canvas.label(&player.name, at - point(0.0, radius + 22.0), INK);
    }
}
