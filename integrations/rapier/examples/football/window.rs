//! Drives the first client's car from the keyboard, and draws what that client has.

use macroquad::prelude::*;
use replicate_runtime::sim::Sim;
use replicate_runtime::{ActorInfo, ConnectionId, Vector, World};

use crate::game::{self, Ball, Car, Crate, Pitch};
use crate::rules::{BALL_RADIUS, CAR, CRATE, Controls, GOAL_HALF_WIDTH, PITCH};

const TEAMS: [Color; 2] = [Color::from_hex(0x3b82f6), Color::from_hex(0xf97316)];

pub async fn play(mut sim: Sim, own: ConnectionId) {
    let (mut owed, mut eye) = (0.0, vec3(-30.0, 0.0, 8.0));
    while !is_key_pressed(KeyCode::Escape) {
        let is_held = |keys: [KeyCode; 2]| i8::from(keys.into_iter().any(is_key_down));
        let controls = Controls {
            throttle: is_held([KeyCode::W, KeyCode::Up]) - is_held([KeyCode::S, KeyCode::Down]),
            steer: is_held([KeyCode::A, KeyCode::Left]) - is_held([KeyCode::D, KeyCode::Right]),
            jump: is_key_down(KeyCode::Space),
        };
        owed += get_frame_time().min(0.1);
        while owed > 0.0 {
            owed -= sim.dt().as_secs_f32();
            sim.step_with(|id, world, _| {
                game::drive(world, if id == own { controls } else { game::bot(world).unwrap_or_default() })
            });
        }
        let world = sim.client(own);
        if let Some(car) = game::own_car(world).and_then(|car| world.info(car).ok()) {
            let at = of(car.drawn_location());
            eye = eye.lerp(
                at - of(car.drawn_rotation().forward()).with_z(0.0) * 11.0 + Vec3::Z * 6.0,
                (5.0 * get_frame_time()).min(1.0),
            );
            set_camera(&Camera3D { position: eye, target: at + Vec3::Z * 2.0, up: Vec3::Z, ..Camera3D::default() });
        }
        draw(world);
        next_frame().await;
    }
}

fn of(vector: Vector) -> Vec3 {
    vector.to_array().into()
}

fn draw(world: &World) {
    clear_background(Color::from_hex(0x111827));
    draw_cube(Vec3::NEG_Z * 0.1, of(PITCH).with_z(0.1) * 2.0, None, Color::from_hex(0x1f5135));
    draw_cube_wires(Vec3::Z, of(PITCH).with_z(1.0) * 2.0, GRAY);
    draw_cube(Vec3::ZERO, vec3(0.2, PITCH.y * 2.0, 0.02), None, LIGHTGRAY);
    for (end, colour) in [-PITCH.x, PITCH.x].into_iter().zip(TEAMS) {
        draw_cube(vec3(end, 0.0, 2.0), vec3(0.1, GOAL_HALF_WIDTH * 2.0, 4.0), None, colour);
    }
    for (car, info) in world.iter::<Car>().filter_map(|(handle, car)| Some((car, world.info(handle).ok()?))) {
        draw_box(info, CAR, TEAMS[car.team % 2]);
    }
    world.actors::<Crate>().filter_map(|each| world.info(each).ok()).for_each(|info| draw_box(info, CRATE, BEIGE));
    if let Ok(ball) = world.info(world.first::<Ball>()).map(|ball| of(ball.drawn_location())) {
        draw_cube(ball.with_z(0.0), vec3(1.6, 1.6, 0.04), None, BLACK.with_alpha(0.3));
        draw_sphere(ball, BALL_RADIUS, None, WHITE);
    }
    set_default_camera();
    if let Ok(pitch) = world.get(world.first::<Pitch>()) {
        let ([blue, orange], rollbacks) = (pitch.goals, pitch.physics.rollbacks());
        draw_text(format!("{blue} : {orange}"), 20.0, 44.0, 48.0, WHITE);
        draw_text(
            format!("WASD: drive   space: jump   rollbacks: {rollbacks}"),
            20.0,
            screen_height() - 20.0,
            22.0,
            LIGHTGRAY,
        );
    }
}

/// Shades each face by how far it faces up, since nothing is lit.
fn draw_box(info: ActorInfo<'_>, half: Vector, colour: Color) {
    let (at, rotation) = info.drawn_pose();
    let edges = [Vector::new(half.x, 0.0, 0.0), Vector::new(0.0, half.y, 0.0), Vector::new(0.0, 0.0, half.z)]
        .map(|edge| of(rotation.rotate(edge)));
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
        let (out, along, across) = (edges[axis] * side, edges[(axis + 1) % 3], edges[(axis + 2) % 3]);
        let light = 0.7 + 0.3 * out.normalize().dot(vec3(0.3, 0.4, 0.86));
        let shade = Color::from_vec((colour.to_vec() * light).with_w(1.0));
        draw_affine_parallelogram(of(at) + out - along - across, along * 2.0, across * 2.0, None, shade);
    }
}
