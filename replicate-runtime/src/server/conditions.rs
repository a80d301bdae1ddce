//! Which of an actor's conditions hold for a connection, in four bytes however many its class has.

use replicate_core::__private::engine::{Audience, Class, Flags, Slot, motion, sending};
use replicate_core::World;
use rustc_hash::FxHashMap;

/// A unit is sent while its gate is open. A class's conditions follow these.
pub type Gate = usize;
/// Guards no unit: it is what an absolute update says of ownership.
pub const OWNER: Gate = 0;
pub const ALWAYS: Gate = 1;
pub const MOVEMENT: Gate = 2;
/// Open while the copy is paused and should not be drawn: its status says that it is hidden.
pub const CONCEALED: Gate = 3;
pub const FIRST_CONDITION: Gate = 4;

/// The gate of each of a class's units.
pub fn gates_of(class: &Class) -> Vec<Gate> {
    let of_field = |field: usize| class.fields[field].condition.map_or(ALWAYS, |condition| FIRST_CONDITION + condition);
    let units = class.layout.units.iter().enumerate();
    units.map(|(index, unit)| if index == 0 { MOVEMENT } else { unit.field.map_or(ALWAYS, of_field) }).collect()
}

/// A set of open gates: their bits, or with the top bit set an index into [`GateSets`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gates(u32);

const WIDE: u32 = 1 << 31;

impl Gates {
    /// Those of a paused channel, which let no value through.
    pub fn paused(is_concealed: bool) -> Self {
        Self(u32::from(is_concealed) << CONCEALED)
    }
}

/// The sets that are too wide for four bytes, each kept once for as long as a channel has it.
#[derive(Debug, Default)]
pub struct GateSets {
    sets: Vec<(Vec<u64>, usize)>,
    indices: FxHashMap<Vec<u64>, u32>,
    free: Vec<u32>,
    scratch: Vec<u64>,
}

impl GateSets {
    /// Judges an actor's conditions. The caller [`release`](Self::release)s the result.
    pub fn judge(&mut self, world: &World, actor: &Slot, audience: &Audience, is_initial: bool) -> Gates {
        self.judge_among(None, world, actor, audience, is_initial)
    }

    /// As [`judge`](Self::judge), but a condition that is not among `open` counts as false.
    pub fn judge_among(
        &mut self,
        open: Option<Gates>,
        world: &World,
        actor: &Slot,
        audience: &Audience,
        is_initial: bool,
    ) -> Gates {
        let is_predicted = || audience.owns(actor) && motion::predicting_connection(actor).is_some();
        let moves = is_initial || actor.flags.has(Flags::REPLICATE_MOVEMENT) && !is_predicted();
        let built_in = u32::from(audience.owns(actor)) << OWNER | 1 << ALWAYS | u32::from(moves) << MOVEMENT;
        if actor.class.conditions.is_empty() {
            return Gates(built_in);
        }
        self.scratch.clear();
        self.scratch.push(built_in.into());
        for condition in 0..actor.class.conditions.len() {
            let gate = FIRST_CONDITION + condition;
            if open.is_none_or(|open| self.is_open(open, gate))
                && sending::condition_holds(world, actor, condition, audience, is_initial)
            {
                self.scratch.resize(gate / 64 + 1, 0);
                self.scratch[gate / 64] |= 1 << (gate % 64);
            }
        }
        if let [word] = self.scratch[..]
            && word < WIDE.into()
        {
            return Gates(word as u32);
        }
        let index = self.indices.get(&self.scratch).copied().unwrap_or_else(|| {
            let index = self.free.pop().unwrap_or_else(|| {
                self.sets.push(Default::default());
                self.sets.len() as u32 - 1
            });
            self.sets[index as usize] = (self.scratch.clone(), 0);
            self.indices.insert(self.scratch.clone(), index);
            index
        });
        self.retain(Gates(WIDE | index))
    }

    /// Another hold on a set, to be released as well.
    #[inline]
    pub fn retain(&mut self, gates: Gates) -> Gates {
        if gates.0 >= WIDE {
            self.sets[(gates.0 - WIDE) as usize].1 += 1;
        }
        gates
    }

    #[inline]
    pub fn release(&mut self, gates: Gates) {
        let Some(index) = gates.0.checked_sub(WIDE) else { return };
        let (words, holds) = &mut self.sets[index as usize];
        *holds -= 1;
        if *holds == 0 {
            self.indices.remove(words);
            self.free.push(index);
        }
    }

    #[inline]
    pub fn is_open(&self, gates: Gates, gate: Gate) -> bool {
        match gates.0.checked_sub(WIDE) {
            None => gate < 31 && gates.0 >> gate & 1 != 0,
            Some(index) => self.sets[index as usize].0.get(gate / 64).is_some_and(|word| word >> (gate % 64) & 1 != 0),
        }
    }
}
