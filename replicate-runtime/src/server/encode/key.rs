//! All that an update's bits depend on, besides its actor.

use replicate_core::__private::engine::Version;

use super::subject::Subject;
use crate::protocol::delta::HISTORY_MS;
use crate::protocol::section::Baseline;
use crate::server::conditions::ConditionSet;
use crate::server::ids::Timestamp;

/// When the state that a client has was sent, in milliseconds before this flush, above two bits that say how it is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dating(u32);

impl Dating {
    const LATEST: u32 = 1;
    const CHAINED: u32 = 2;

    /// For an update that has been acknowledged, and may be the last that its channel was sent.
    #[inline]
    pub fn acked(age: u32, is_latest: bool) -> Self {
        Self(age.min(Timestamp::MAX_AGE) << 2 | u32::from(is_latest))
    }

    /// For an absolute update that needs an earlier one, which has yet to be acknowledged.
    pub fn chained(age: u32) -> Self {
        Self(Self::acked(age, false).0 | Self::CHAINED)
    }

    #[inline]
    pub fn age(self) -> u32 {
        self.0 >> 2
    }

    pub fn is_chained(self) -> bool {
        self.0 & Self::CHAINED != 0
    }

    /// A version that the client is sure to have, at a flush with this date.
    #[inline]
    pub fn known(self, date: Version) -> Version {
        if self.age() < Timestamp::MAX_AGE { date - Version::from(self.age()) } else { 0 }
    }

    pub(super) fn baseline(self) -> Baseline {
        if self.0 & Self::LATEST != 0 { Baseline::Latest } else { Baseline::Aged(self.age()) }
    }

    /// A small number that tells most datings apart.
    #[inline]
    pub(super) fn scrambled(self) -> usize {
        (self.0.wrapping_mul(0x9e37_79b9) >> 16) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UpdateKey {
    pub conditions: ConditionSet,
    pub dating: Dating,
}

impl UpdateKey {
    /// One with the same update, which all have who were last sent an actor during one long lull.
    #[inline]
    pub(super) fn commonest(self, subject: Subject<'_>) -> Self {
        let (date, lull) = (subject.tracker.date(), subject.tracked.previous_version());
        let is_in_lull = (lull..subject.tracked.shadow().version).contains(&self.dating.known(date));
        let age = u32::try_from(date - lull).ok().filter(|&age| age < Timestamp::MAX_AGE);
        // An old baseline's age is not sent if it is the latest, and predicts nothing.
        let age =
            age.filter(|_| is_in_lull && self.dating.baseline() == Baseline::Latest && self.dating.age() > HISTORY_MS);
        age.map_or(self, |age| Self { dating: Dating::acked(age, true), ..self })
    }
}
