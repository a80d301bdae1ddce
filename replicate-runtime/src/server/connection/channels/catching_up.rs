//! What a client is owed once a condition holds again.

use super::{CatchUp, Channels};
use crate::protocol::ChannelId;
use crate::server::conditions::{CONCEALED, ConditionSet, FIRST_OF_CLASS, OWNER};
use crate::server::connection::channel::ChannelFlags;
use crate::server::encode::{MissedChanges, Subject};

impl Channels {
    /// What a client was not sent while conditions did not hold.
    pub fn missed(&self, id: ChannelId) -> &[MissedChanges] {
        self.catch_ups.get(&id).map_or(&[], |catch_up| &catch_up.missed)
    }

    /// Gives a channel the conditions that its opening was written under, and then those that hold from then on.
    pub fn start_conditions(&mut self, id: ChannelId, [initial, later]: [ConditionSet; 2], subject: Subject<'_>) {
        self.list[id.index()].conditions = initial;
        if later != initial {
            self.change_conditions(id, later, subject, false);
        }
    }

    /// Gives an opened channel new conditions. The client catches up on those that turn true.
    #[inline]
    pub fn set_conditions(&mut self, id: ChannelId, conditions: ConditionSet, subject: Subject<'_>) {
        if self[id].conditions != conditions {
            self.change_conditions(id, conditions, subject, true);
        }
    }

    fn change_conditions(&mut self, id: ChannelId, new: ConditionSet, subject: Subject<'_>, remembers: bool) {
        let (old, acked_version) = (self[id].conditions, self.known_version(id, subject.tracker.date()));
        let CatchUp { mut missed, mut sent_at } = self.catch_ups.remove(&id).unwrap_or_default();
        for condition in 0..FIRST_OF_CLASS + subject.actor.class.conditions.len() {
            let holds = subject.conditions.holds(new, condition);
            if holds == subject.conditions.holds(old, condition) {
                continue;
            }
            let earlier = missed.extract_if(.., |changes| changes.condition == condition).next();
            let known = earlier.map_or((!holds).then_some(acked_version), |changes| changes.known);
            let is_news = condition == OWNER || condition == CONCEALED;
            let changes = MissedChanges { condition, known, is_owed: holds || is_news };
            if is_news || holds && (0..subject.of_properties.len()).any(|index| subject.is_missed(index, &changes)) {
                missed.push(changes);
                sent_at = None;
                self.end_chain(id);
                self.pending.insert(id.0);
            } else if !holds && remembers {
                missed.push(changes);
            }
        }
        let channel = &mut self.list[id.index()];
        channel.conditions = new;
        channel.flags.set(ChannelFlags::CATCHING_UP, missed.iter().any(|changes| changes.is_owed));
        if !missed.is_empty() {
            self.catch_ups.insert(id, CatchUp { missed, sent_at });
        }
    }

    pub(super) fn finish_catching_up(&mut self, id: ChannelId) {
        let flags = &mut self.list[id.index()].flags;
        if let Some(catch_up) = flags.contains(ChannelFlags::CATCHING_UP).then(|| self.catch_ups.get_mut(&id)).flatten()
        {
            *flags -= ChannelFlags::CATCHING_UP;
            catch_up.missed.retain(|changes| !changes.is_owed);
            if catch_up.missed.is_empty() {
                self.catch_ups.remove(&id);
            }
        }
    }
}
