//! Which of an actor's conditions hold for a connection, in four bytes however many its class has.

use replicate_core::__private::engine::{Audience, Class, Engine, Flags, Slot};
use replicate_core::World;
use rustc_hash::FxHashMap;

/// Each property has a condition, and is sent while that holds. A class's own follow these built-in ones.
pub type Condition = usize;
/// Guards no property: it is what an absolute update says of ownership.
pub const OWNER: Condition = 0;
/// Holds unless the channel is paused.
pub const ALWAYS: Condition = 1;
pub const MOVEMENT: Condition = 2;
/// Guards no property: it holds while a paused copy is told that it is hidden.
pub const CONCEALED: Condition = 3;
pub const FIRST_OF_CLASS: Condition = 4;

/// The conditions that hold: their bits, or with the top bit set an index among the wide sets of [`Conditions`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ConditionSet(u32);

impl ConditionSet {
    const WIDE: u32 = 1 << 31;

    /// That of a paused channel, which lets no value through.
    pub fn paused(is_concealed: bool) -> Self {
        Self(u32::from(is_concealed) << CONCEALED)
    }

    #[inline]
    fn wide_index(self) -> Option<usize> {
        self.0.checked_sub(Self::WIDE).map(|index| index as usize)
    }
}

/// Which of an actor's conditions to evaluate, and for what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    Opening,
    Update,
    /// Only those that have held so far.
    Recheck(ConditionSet),
}

/// Evaluates conditions, and keeps one copy of each set that is too wide for four bytes.
#[derive(Debug, Default)]
pub struct Conditions {
    /// By class: the condition of each property.
    of_properties: Vec<Vec<Condition>>,
    wide: Vec<Vec<u64>>,
    indices: FxHashMap<Vec<u64>, usize>,
    free: Vec<usize>,
    /// How many wide sets there may be before unused ones are looked for.
    collect_at: usize,
    scratch: Vec<u64>,
}

impl Conditions {
    pub fn new(world: &World) -> Self {
        let of_class = |class: &Class| {
            let of_field = |field: usize| class.fields[field].condition.map_or(ALWAYS, |index| FIRST_OF_CLASS + index);
            let after_movement =
                class.layout.properties[1..].iter().map(|property| property.field.map_or(ALWAYS, of_field));
            [MOVEMENT].into_iter().chain(after_movement).collect()
        };
        Self { of_properties: world.classes().map(|(class, _)| of_class(class)).collect(), ..Self::default() }
    }

    /// The condition of each of an actor's properties.
    #[inline]
    pub fn of_properties(&self, actor: &Slot) -> &[Condition] {
        &self.of_properties[actor.class_id.as_usize()]
    }

    /// Runs an actor's conditions.
    pub fn evaluate(&mut self, world: &World, actor: &Slot, audience: &Audience, occasion: Occasion) -> ConditionSet {
        let (is_owner, is_initial) = (audience.owns(actor), occasion == Occasion::Opening);
        let is_predicted = is_owner && actor.predicting_connection().is_some();
        let moves = is_initial || actor.flags.has(Flags::REPLICATE_MOVEMENT) && !is_predicted;
        let built_in = u32::from(is_owner) << OWNER | 1 << ALWAYS | u32::from(moves) << MOVEMENT;
        if actor.class.conditions.is_empty() {
            return ConditionSet(built_in);
        }
        self.scratch.clear();
        self.scratch.push(built_in.into());
        for index in 0..actor.class.conditions.len() {
            let condition = FIRST_OF_CLASS + index;
            let is_skipped = matches!(occasion, Occasion::Recheck(held) if !self.holds(held, condition));
            if !is_skipped && world.condition_holds(actor, index, audience, is_initial) {
                self.scratch.resize(condition / 64 + 1, 0);
                self.scratch[condition / 64] |= 1 << (condition % 64);
            }
        }
        match self.scratch[..] {
            [word] if word < u64::from(ConditionSet::WIDE) => ConditionSet(word as u32),
            _ => ConditionSet(ConditionSet::WIDE | self.intern() as u32),
        }
    }

    fn intern(&mut self) -> usize {
        self.indices.get(&self.scratch).copied().unwrap_or_else(|| {
            let index = self.free.pop().unwrap_or(self.wide.len());
            self.wide.resize(self.wide.len().max(index + 1), Vec::new());
            self.wide[index].clone_from(&self.scratch);
            self.indices.insert(self.scratch.clone(), index);
            index
        })
    }

    #[inline]
    pub fn holds(&self, set: ConditionSet, condition: Condition) -> bool {
        match set.wide_index() {
            None => condition < 31 && set.0 >> condition & 1 != 0,
            Some(index) => self.wide[index].get(condition / 64).is_some_and(|word| word >> (condition % 64) & 1 != 0),
        }
    }

    /// Once enough wide sets have been made to pay for the search, frees those that are not `in_use`.
    pub fn collect_garbage(&mut self, in_use: impl Iterator<Item = ConditionSet>) {
        if self.indices.len() <= self.collect_at {
            return;
        }
        let (mut is_used, mut searched) = (vec![false; self.wide.len()], 0);
        in_use.inspect(|_| searched += 1).filter_map(ConditionSet::wide_index).for_each(|index| is_used[index] = true);
        self.free.extend(self.indices.extract_if(|_, index| !is_used[*index]).map(|(_, index)| index));
        self.collect_at = 2 * self.indices.len() + searched / 8;
    }
}
