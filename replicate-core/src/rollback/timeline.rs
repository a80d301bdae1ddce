//! A simulation's states at some ticks in a row.

use std::collections::VecDeque;

use super::simulation::{Member, Rounder, Simulation};

pub(super) struct Timeline<S: Simulation> {
    /// The tick of the last.
    tick: u64,
    /// Never empty.
    states: VecDeque<Vec<Member<S>>>,
}

impl<S: Simulation> Timeline<S> {
    pub fn new(tick: u64, members: Vec<Member<S>>) -> Self {
        Self { tick, states: [members].into() }
    }

    pub fn tick(&self) -> u64 {
        self.tick
    }

    pub fn at(&self, tick: u64) -> Option<&[Member<S>]> {
        let age = usize::try_from(self.tick.checked_sub(tick)?).ok()?;
        self.states.iter().nth_back(age).map(Vec::as_slice)
    }

    pub fn latest(&self) -> &Vec<Member<S>> {
        &self.states[self.states.len() - 1]
    }

    pub fn latest_mut(&mut self) -> &mut Vec<Member<S>> {
        self.states.back_mut().expect("a timeline is never empty")
    }

    /// Forgets the states before a tick, but for the last two.
    pub fn forget_before(&mut self, tick: u64) {
        let kept = usize::try_from(self.tick.saturating_sub(tick)).unwrap_or(usize::MAX).saturating_add(1).max(2);
        self.states.drain(..self.states.len().saturating_sub(kept));
    }

    /// Lets the ticks up to this one pass with no step.
    pub fn skip_to(&mut self, tick: u64) {
        self.tick = self.tick.max(tick);
    }

    /// Steps toward a tick, as far as one tick of the world may. `steer` can change a member's input, which is otherwise
    /// held.
    pub fn advance(
        &mut self,
        target: u64,
        (simulation, rounder): (&mut S, &mut Rounder),
        steer: impl Fn(&mut Member<S>, u64, &mut Rounder),
    ) {
        let steps = target.saturating_sub(self.tick).min(S::MAX_STEPS.into());
        for _ in 0..steps {
            let tick = self.tick + 1;
            let mut members = self.latest().to_vec();
            members.iter_mut().for_each(|member| steer(member, tick, rounder));
            simulation.step(&mut members, 1.0 / S::RATE as f32);
            for (member, _) in members.iter_mut().zip(self.latest()).filter(|(new, old)| new.body != old.body) {
                rounder.round(&mut member.body);
            }
            self.states.push_back(members);
            self.tick = tick;
        }
    }
}
