//! What an actor keeps of the rules of a parent or an owner that it has lost.

use replicate_derive::NetValue;

use super::Slot;
use crate::role::ConnectionId;

/// What a rule allows one connection, from least to most. A condition gives the first or the last.
#[derive(NetValue, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[net(crate = crate)]
pub(crate) enum Access {
    Never,
    BySight,
    Always,
}

impl From<Option<bool>> for Access {
    fn from(verdict: Option<bool>) -> Self {
        verdict.map_or(Self::BySight, |holds| if holds { Self::Always } else { Self::Never })
    }
}

/// A piece of a class's code that decides what a connection gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    IsRelevantTo,
    Condition { index: usize, is_initial: bool },
}

/// One rule's answers to all connections at one moment.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Answers {
    /// To a connection that has just joined.
    pub stranger: Access,
    /// Whether the rule asked who was looking. Then nothing is known about those who join later, and they get nothing.
    pub is_personal: bool,
    /// Those who get another answer than one who joins later, in order.
    pub exceptions: Vec<(ConnectionId, Access)>,
}

impl Answers {
    pub(crate) fn to(&self, connection: Option<ConnectionId>) -> Access {
        match self.exceptions.binary_search_by_key(&connection, |&(listed, _)| Some(listed)) {
            Ok(place) => self.exceptions[place].1,
            Err(_) if self.is_personal => Access::Never,
            Err(_) => self.stranger,
        }
    }

    fn listed(&self) -> impl Iterator<Item = ConnectionId> {
        self.exceptions.iter().map(|&(connection, _)| connection)
    }

    pub(crate) fn may_exceed(&self, earlier: &Self) -> bool {
        let mut everyone = self.listed().chain(earlier.listed()).map(Some).chain([None]);
        self != earlier && (self.is_personal || earlier.is_personal || everyone.any(|to| self.to(to) > earlier.to(to)))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Parent {
    pub answers: Answers,
    pub cull_distance: f32,
}

/// What an actor keeps of the parent and the owners that it has lost.
#[derive(Debug, Default)]
pub(crate) struct Restrictions {
    pub parent: Option<Parent>,
    /// The rules that the loss of an owner would have loosened, with their answers from before it.
    pub rules: Vec<(Rule, Answers)>,
}

/// How a connection stood to an actor's parent when that was destroyed or torn off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LostParent {
    /// It could not have had it.
    Unseen,
    /// It could have had it from this far away, which may be infinite.
    SeenWithin(f32),
}

impl Slot {
    /// Whether a lost parent or owner restricts who gets it or its fields.
    #[inline]
    pub(crate) fn has_restrictions(&self) -> bool {
        self.extra().restrictions.is_some()
    }

    /// Whether any of its rules is held to what it said before an owner was lost.
    #[inline]
    pub fn has_lost_owner(&self) -> bool {
        self.extra().restrictions.as_ref().is_some_and(|restrictions| !restrictions.rules.is_empty())
    }

    /// What stands in for its parent in a connection's relevancy checklist.
    #[inline]
    pub fn lost_parent(&self, connection: Option<ConnectionId>) -> Option<LostParent> {
        let parent = self.extra().restrictions.as_ref()?.parent.as_ref()?;
        Some(match parent.answers.to(connection) {
            Access::Never => LostParent::Unseen,
            Access::BySight => LostParent::SeenWithin(parent.cull_distance),
            Access::Always => LostParent::SeenWithin(f32::INFINITY),
        })
    }

    /// Whether its `is_relevant_to` is held to a "no" that it gave before an owner was lost.
    pub fn is_barred_by_lost_owner(&self, connection: Option<ConnectionId>) -> bool {
        self.restrict(Rule::IsRelevantTo, connection, None) == Some(false)
    }

    /// A rule's answer, but no more than it was before an owner was lost.
    #[inline]
    pub(crate) fn restrict(&self, rule: Rule, connection: Option<ConnectionId>, answer: Option<bool>) -> Option<bool> {
        let Some(restrictions) = &self.extra().restrictions else { return answer };
        let earlier = restrictions.rules.iter().filter(|(restricted, _)| *restricted == rule);
        match earlier.map(|(_, answers)| answers.to(connection)).fold(answer.into(), Access::min) {
            Access::BySight => None,
            access => Some(access == Access::Always),
        }
    }

    /// Those who may get other answers than a stranger although no rule asks who is looking.
    pub(crate) fn special_connections(&self) -> impl Iterator<Item = ConnectionId> {
        let kept = self.extra().restrictions.iter().flat_map(|restrictions| {
            let parent = restrictions.parent.iter().map(|parent| &parent.answers);
            parent.chain(restrictions.rules.iter().map(|(_, answers)| answers))
        });
        self.connection.into_iter().chain(kept.flat_map(Answers::listed))
    }
}
