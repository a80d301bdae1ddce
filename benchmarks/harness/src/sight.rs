//! Who sees what, exactly and in every tick: the grid that a game has to write for a library that has no relevancy.

use std::mem;

use crate::game::{Game, VIEW, is_in_view};

const CELL: i32 = VIEW / 3;

/// An actor's index and position.
type Entry = (u32, [i32; 3]);

pub struct Sight {
    reach: i32,
    side: usize,
    /// Each cell's trees, how many those are, and after them its pawns.
    cells: Vec<(usize, Vec<Entry>)>,
    /// By client.
    seen: Vec<Vec<u32>>,
    seen_before: Vec<u32>,
    /// By actor: whether the client in hand saw it, and has yet to see it again.
    is_missing: Vec<bool>,
}

impl Sight {
    pub fn new(game: &Game) -> Self {
        let reach = game.workload.reach as i32;
        let side = (2 * reach / CELL + 1) as usize;
        let mut sight = Self {
            reach,
            side,
            cells: vec![(0, Vec::new()); side * side],
            seen: vec![Vec::new(); game.workload.clients],
            seen_before: Vec::new(),
            is_missing: vec![false; game.actors.len()],
        };
        (game.workload.pawns..game.actors.len()).for_each(|tree| sight.file(game, tree));
        sight.cells.iter_mut().for_each(|(trees, entries)| *trees = entries.len());
        sight
    }

    fn line(&self, coordinate: i32) -> usize {
        ((coordinate.clamp(-self.reach, self.reach) + self.reach) / CELL) as usize
    }

    fn file(&mut self, game: &Game, actor: usize) {
        let position = game.actors[actor].position;
        let cell = self.line(position[1]) * self.side + self.line(position[0]);
        self.cells[cell].1.push((actor as u32, position));
    }

    /// Tells `change` of each client and actor that has come into view or left it.
    pub fn update(&mut self, game: &Game, mut change: impl FnMut(usize, usize, bool)) {
        self.cells.iter_mut().for_each(|(trees, entries)| entries.truncate(*trees));
        (0..game.workload.pawns).for_each(|pawn| self.file(game, pawn));
        for client in 0..self.seen.len() {
            let eye = game.actors[client].position;
            let [columns, rows] = [eye[0], eye[1]].map(|at| self.line(at - VIEW)..self.line(at + VIEW) + 1);
            mem::swap(&mut self.seen[client], &mut self.seen_before);
            self.seen_before.iter().for_each(|&actor| self.is_missing[actor as usize] = true);
            for row in rows {
                for (_, entries) in &self.cells[row * self.side..][columns.clone()] {
                    for &(actor, _) in entries.iter().filter(|&&(_, position)| is_in_view(eye, position)) {
                        self.seen[client].push(actor);
                        if !mem::take(&mut self.is_missing[actor as usize]) {
                            change(client, actor as usize, true);
                        }
                    }
                }
            }
            for actor in self.seen_before.drain(..) {
                if mem::take(&mut self.is_missing[actor as usize]) {
                    change(client, actor as usize, false);
                }
            }
        }
    }
}
