//! Keeps the loss of a parent or an owner from showing an actor, or one of its fields, to anyone new.
//!
//! The rules that the lost actor took part in cannot be evaluated without it, so their last answers are kept until the
//! game says otherwise.

use std::sync::atomic::{AtomicBool, Ordering};

use super::slots::{Access, Answers, Parent, Restrictions, Rule, Tie};
use super::{Audience, DirtyFlags, LostParent, Slot, SlotIndex, Viewer, World};
use crate::class::Flags;
use crate::context::View;
use crate::id::ActorId;
use crate::role::{ConnectionId, nth_connection};

/// What the rules of all that an actor owns said while it was there.
#[derive(Default)]
pub(super) struct OwnedAnswers(Vec<(SlotIndex, Option<ConnectionId>, Rule, Answers)>);

impl World {
    /// Has what is attached to an actor keep that one's audience, ahead of its destruction or tearing off.
    pub(super) fn restrict_attached(&mut self, index: SlotIndex) {
        let children = self.slots[index].extra().tied(Tie::Attached).to_vec();
        self.restrict_as_parent(index, &children);
    }

    fn restrict_as_parent(&mut self, index: SlotIndex, children: &[SlotIndex]) {
        if children.is_empty() || self.dirty.is_none() {
            return;
        }
        let parent = self.audience_of(&self.slots[index]);
        for &child in children {
            let restrictions = self.slots[child].extra.get_mut().restrictions.get_or_insert_default();
            restrictions.parent.get_or_insert_with(|| parent.clone());
            self.reevaluate(child);
        }
    }

    /// Runs the rules that a dying actor takes part in, for the last time.
    pub(super) fn restrict_before_removal(&mut self, index: SlotIndex) -> OwnedAnswers {
        let slot = &self.slots[index];
        if self.dirty.is_none() {
            return OwnedAnswers::default();
        }
        // The calls of a new actor open its channels, and by then its parent may have gone too.
        if let Some(parent) = self.slots.find(slot.extra().parent).filter(|_| slot.dirty.contains(DirtyFlags::SPAWNED))
        {
            self.restrict_as_parent(parent, &[index]);
        }
        self.restrict_attached(index);
        let mut found = Vec::new();
        if self.slots[index].matters_to_owned() {
            for owned in self.slots.descendants(index, Tie::Owned).into_iter().skip(1) {
                let slot = &self.slots[owned];
                let conditions = (0..slot.class.conditions.len())
                    .flat_map(|index| [false, true].map(|is_initial| Rule::Condition { index, is_initial }));
                for rule in conditions.chain(slot.class.has_verdict().then_some(Rule::IsRelevantTo)) {
                    found.push((owned, slot.connection, rule, self.answers(slot, slot.connection, rule)));
                }
            }
        }
        OwnedAnswers(found)
    }

    /// Holds each rule that the removal has loosened to what it said before.
    pub(super) fn restrict_after_removal(&mut self, OwnedAnswers(earlier): OwnedAnswers) {
        for (index, owner, rule, answers) in earlier {
            if self.answers(&self.slots[index], owner, rule).may_exceed(&answers) {
                self.slots[index].extra.get_mut().restrictions.get_or_insert_default().rules.push((rule, answers));
            }
        }
    }

    /// Drops what a newly detached actor has kept of its parent, if its own rules say as much.
    pub(super) fn drop_needless_restriction(&mut self, index: SlotIndex) {
        let slot = &self.slots[index];
        let adds_nothing = |connection| match slot.lost_parent(connection) {
            Some(LostParent::SeenWithin(distance)) => distance >= slot.cull_distance,
            _ => false,
        };
        if slot.special_connections().map(Some).chain([None]).all(adds_nothing) {
            self.lift_parent_restriction(index);
        }
    }

    /// Leaves an actor that has lost its parent to its own rules.
    pub(crate) fn lift_parent_restriction(&mut self, index: SlotIndex) {
        // One that still hangs from a torn-off parent must not be evaluated as that.
        let answers = Answers { stranger: Access::Always, is_personal: false, exceptions: Vec::new() };
        let open = Parent { answers, cull_distance: f32::INFINITY };
        let is_attached = self.slots[index].extra().parent != ActorId::NONE;
        self.lift(index, |restrictions| {
            restrictions.parent = restrictions.parent.take().and(is_attached.then_some(open))
        });
    }

    /// Lets a cull distance that the game sets replace a lost parent's.
    pub(crate) fn lift_parent_cull_distance(&mut self, index: SlotIndex) {
        self.lift(index, |restrictions| {
            restrictions.parent.iter_mut().for_each(|parent| parent.cull_distance = f32::INFINITY);
        });
    }

    /// Leaves an actor's rules to say what they say without its lost owners.
    pub(super) fn lift_owner_restrictions(&mut self, index: SlotIndex) {
        self.lift(index, |restrictions| restrictions.rules.clear());
    }

    fn lift(&mut self, index: SlotIndex, change: impl FnOnce(&mut Restrictions)) {
        if self.slots[index].has_restrictions() {
            let kept = &mut self.slots[index].extra.get_mut().restrictions;
            kept.as_deref_mut().map(change);
            kept.take_if(|restrictions| restrictions.parent.is_none() && restrictions.rules.is_empty());
            self.reevaluate(index);
        }
    }

    fn answers(&self, slot: &Slot, owner: Option<ConnectionId>, rule: Rule) -> Answers {
        self.poll(owner.into_iter().collect(), |audience, viewer, is_personal| {
            let view = |is_initial| View::new(self, slot, audience, viewer, is_initial).noting(is_personal);
            match rule {
                Rule::IsRelevantTo => view(false).verdict().into(),
                Rule::Condition { index, is_initial } => Some(view(is_initial).holds(index)).into(),
            }
        })
    }

    /// The lines of the relevancy checklist that do not depend on where anything is, for an actor and its parents.
    fn audience_of(&self, actor: &Slot) -> Parent {
        let mut chain = Vec::new();
        for slot in std::iter::once(actor).chain(self.slots.parents(actor)) {
            chain.push(slot);
            if slot.lost_parent(None).is_some() {
                break;
            }
        }
        let root = chain[chain.len() - 1];
        let special = chain.iter().flat_map(|slot| slot.special_connections()).collect();
        let answers = self.poll(special, |audience, viewer, is_personal| {
            let decide = |&slot: &&Slot| match () {
                () if !self.is_replicated(slot) => Some(false),
                () if slot.flags.has(Flags::PLAYER | Flags::ONLY_RELEVANT_TO_OWNER) => Some(audience.owns(slot)),
                () => {
                    let verdict = View::new(self, slot, audience, viewer, false).noting(is_personal).verdict();
                    let is_accepted = slot.flags.has(Flags::ALWAYS_RELEVANT) || audience.owns(slot);
                    slot.restrict(Rule::IsRelevantTo, audience.connection, verdict).or(is_accepted.then_some(true))
                }
            };
            let is_unseen = || root.is_unseen() || root.lost_parent(audience.connection) == Some(LostParent::Unseen);
            chain.iter().find_map(decide).or_else(|| is_unseen().then_some(false)).into()
        });
        let inherited = root.extra().restrictions.as_ref().and_then(|restrictions| restrictions.parent.as_ref());
        let cull_distance = root.cull_distance.min(inherited.map_or(f32::INFINITY, |parent| parent.cull_distance));
        Parent { answers, cull_distance }
    }

    /// Asks about a stranger and about `connections`, or about all connections if it matters who is looking.
    fn poll(
        &self,
        mut connections: Vec<ConnectionId>,
        ask: impl Fn(&Audience, Viewer, &AtomicBool) -> Access,
    ) -> Answers {
        let is_personal = AtomicBool::new(false);
        let answer = |connection| {
            let mut audience = Audience { connection: Some(connection), ..Audience::default() };
            self.refresh_viewers(&mut audience);
            let best = audience.viewers.iter().map(|&viewer| ask(&audience, viewer, &is_personal)).max();
            best.unwrap_or_else(|| ask(&audience, Viewer::default(), &is_personal))
        };
        let stranger = answer(nth_connection(u64::MAX));
        let mut answers =
            Answers { stranger, is_personal: is_personal.load(Ordering::Relaxed), exceptions: Vec::new() };
        if answers.is_personal {
            connections = self.players.connections().collect();
        }
        connections.sort_unstable();
        connections.dedup();
        let all = connections.into_iter().map(|connection| (connection, answer(connection)));
        answers.exceptions = all.filter(|&(_, access)| access != answers.to(None)).collect();
        answers
    }
}
