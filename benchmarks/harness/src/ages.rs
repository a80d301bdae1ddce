//! How old the positions are that clients hold, so that no speed is bought with staleness.

use std::collections::VecDeque;

use crate::game::{Game, State};
use crate::meters::{mean, percentile};
use crate::{Report, TICK};

/// A twentieth of a battle is within the first of these distances, and half is beyond the second.
const NEAR: f64 = 2_500.0;
const FAR: f64 = 10_000.0;
/// A position that is older than this many ticks counts as that old.
const MEMORY: usize = 300;

#[derive(Default)]
pub struct Ages {
    /// Where each pawn was in each tick, newest first.
    history: VecDeque<Vec<[i32; 3]>>,
    /// In milliseconds. What was sent in the last tick has none.
    near: Vec<f64>,
    far: Vec<f64>,
}

impl Ages {
    pub fn note_step(&mut self, game: &Game) {
        self.history.truncate(MEMORY);
        self.history.push_front(game.pawns().iter().map(|pawn| pawn.position).collect());
    }

    pub fn sample(&mut self, client: usize, held: &[State]) {
        for state in held {
            let pawn: usize = state.name["player".len()..].parse().unwrap();
            let ticks = self.history.iter().take_while(|positions| positions[pawn] != state.position).count();
            let ([x, y, _], [other_x, other_y, _]) = (self.history[0][client], self.history[0][pawn]);
            let age = ticks as f64 * TICK.as_secs_f64() * 1e3;
            match f64::from(x - other_x).hypot(f64::from(y - other_y)) {
                ..NEAR => self.near.push(age),
                FAR.. => self.far.push(age),
                _ => {}
            }
        }
    }

    pub fn forget_samples(&mut self) {
        (self.near, self.far) = Default::default();
    }

    pub fn add_to(&self, report: Report) -> Report {
        if self.far.is_empty() {
            return report;
        }
        let (near, far) = (mean(&self.near), mean(&self.far));
        report.with("near_age_ms", near).with("far_age_ms", far).with("oldest_ms", percentile(&self.far, 1.0))
    }
}
