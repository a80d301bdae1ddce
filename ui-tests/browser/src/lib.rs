//! A small game with a value of each kind that a 32-bit client could read differently.

#![expect(missing_docs, reason = "only the tests use it")]

use std::collections::{BTreeMap, HashSet};

use replicate_runtime::prelude::*;
use replicate_runtime::{Classes, Map, World};

#[derive(serde::Serialize, serde::Deserialize, Clone, Debug, Default, PartialEq)]
pub struct Note {
    pub place: usize,
    pub lines: Vec<String>,
}

#[derive(Actor, Debug, Default)]
#[actor(always_relevant)]
pub struct Board {
    #[replicated]
    pub ticks: u64,
    #[replicated]
    pub size: usize,
    #[replicated]
    pub wide: (i64, u128, f64),
    #[replicated]
    pub words: BTreeMap<String, u32>,
    #[replicated]
    pub seen: HashSet<u64>,
    #[replicated]
    pub note: Note,
    /// Several packets' worth.
    #[replicated]
    pub noise: Vec<u8>,
}

#[derive(Actor, Debug, Default)]
#[actor(kind = controller)]
pub struct Player {
    #[replicated]
    pub pawn: ActorRef<Pawn>,
    #[replicated]
    pub said: String,
    pub heard: Vec<u32>,
}

#[actor]
impl Player {
    #[rpc(server, reliable)]
    pub fn say(&mut self, cx: &mut Context<Self>, text: String) {
        self.tell(cx, text.len() as u32);
        self.said = text;
    }

    #[rpc(client, reliable)]
    pub fn tell(&mut self, _: &mut Context<Self>, number: u32) {
        self.heard.push(number);
    }
}

#[derive(Actor, Debug, Default)]
#[actor(kind = pawn, predicted, always_relevant)]
pub struct Pawn;

impl Pawn {
    pub const SPEED: f32 = 100.0;
}

impl Predict for Pawn {
    type Input = i8;
    type State = ();

    fn step(&mut self, cx: &mut Context<Self>, input: &i8, dt: f32) {
        cx.set_location(cx.location() + Vector::new(f32::from(*input) * Self::SPEED * dt, 0.0, 0.0));
    }

    fn save(&self) {}

    fn restore(&mut self, (): ()) {}
}

pub fn classes() -> Classes {
    Classes::new().with::<Board>().with::<Player>().with::<Pawn>()
}

pub fn map() -> Map {
    let mut map = Map::new("hall");
    map.place(SpawnParams::at(Vector::new(1.5, -2.0, 1e4)), Board::default);
    map
}

/// All that the machines should agree on.
pub fn describe(world: &World) -> String {
    let boards = world.actors::<Board>().flat_map(|board| world.get(board)).map(|board| {
        let Board { ticks, size, wide, words, seen, note, noise } = board;
        format!("{:?}", (ticks, size, wide, words, seen.iter().collect::<std::collections::BTreeSet<_>>(), note, noise))
    });
    let pawns =
        world.actors::<Pawn>().flat_map(|pawn| world.info(pawn)).map(|pawn| pawn.location().x.round().to_string());
    let mut lines: Vec<_> = boards.chain(pawns).collect();
    lines.sort();
    lines.join("\n")
}
