//! The window. It reads a world and draws it, and changes the game only through [`Controls`](arena_game::Controls) and
//! console commands.

mod canvas;
mod console;
mod effects;
mod hud;
mod live;
mod replay;
mod scene;
mod statistics;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use arena_game::{Notice, Player};
use canvas::{BACKDROP, Canvas};
use console::Console;
use effects::Effects;
pub use live::play;
use macroquad::prelude::*;
pub use replay::replay;
use replicate_runtime::{Vector, World};

/// Opens the window and runs `program` in it. If there is no display, says so and returns `None`.
pub fn open(program: impl Future<Output = anyhow::Result<()>> + 'static) -> Option<anyhow::Result<()>> {
    let settings = Conf {
        window_title: "arena".into(),
        window_width: 1200,
        window_height: 830,
        sample_count: 4,
        ..Conf::default()
    };
    // macroquad panics where it cannot open a window, and has no way to ask first.
    let usual_hook = Rc::new(Cell::new(Some(panic::take_hook())));
    panic::set_hook(Box::new(|_| {}));
    let restore_hook = move || usual_hook.take().map(panic::set_hook).is_some();

    let outcome = Rc::new(Cell::new(Ok(())));
    let (on_opening, outcome_inside) = (restore_hook.clone(), outcome.clone());
    let ran = panic::catch_unwind(AssertUnwindSafe(|| {
        macroquad::Window::from_config(settings, async move {
            on_opening();
            prevent_quit();
            outcome_inside.set(program.await);
        });
    }));
    if restore_hook() {
        eprintln!("no window could be opened, so this runs headless");
        return None;
    }
    ran.unwrap_or_else(|cause| panic::resume_unwind(cause));
    Some(outcome.replace(Ok(())))
}

/// What a live game and a demo both show.
#[derive(Default)]
struct Stage {
    effects: Effects,
    console: Console,
    /// Where the local player looks from: its pawn, or between lives where that fell. A spectator has no such place.
    eye: Option<Vector>,
}

impl Stage {
    /// Follows the player, and takes what the world's actors have emitted.
    fn update(&mut self, world: &mut World, dt: f32) {
        let pawn = Player::local(world).and_then(|(_, me)| world.info(me.pawn).ok());
        self.eye = pawn.map(|pawn| pawn.drawn_location()).or(self.eye);
        self.effects.update(world, dt);
        world.take_emitted::<Notice>().iter().for_each(|notice| self.console.show(notice));
    }

    fn draw(&self, world: &World) {
        let canvas = Canvas::fit();
        clear_background(BACKDROP);
        scene::draw(canvas, world, self.eye);
        self.effects.draw(canvas);
        canvas.frame();
        self.console.draw();
        if is_key_down(KeyCode::Tab) {
            hud::draw_scoreboard(world);
        }
    }
}
