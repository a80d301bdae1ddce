//! The answer to "why isn't this replicating?".

use std::fmt;
use std::time::Duration;

use replicate_core::__private::engine::{ActorId, Flags, Slot, Unit, builtin, is_newer, sending};
use replicate_core::{ActorRef, ConnectionId, Refused};

use super::channels::{Channel, Stage};
use super::connection::Seat;
use super::relevancy::Relevancy;
use super::replicator::{Replicator, subject};

/// Why a client has, or does not have, an actor and each of its values. `Display` gives it all in words.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The actor's class.
    pub class: &'static str,
    /// The line of the checklist that decides, as of now.
    pub relevancy: Relevancy,
    /// The actor that this one is attached to, if that line is about it.
    pub decided_by: Option<ActorRef>,
    /// Whether it has lost an owner, and its conditions and `is_relevant_to` are held to what they allowed before.
    pub has_lost_owner: bool,
    /// Where its channel stands.
    pub channel: ChannelState,
    /// Whether the client keeps a copy that is sent nothing, because the actor is hidden or out of sight.
    pub is_paused: bool,
    /// Whether the connection had more to send in the last tick than its budget allowed.
    pub is_saturated: bool,
    /// `movement`, then each replicated field, then the other built-in values.
    pub fields: Vec<FieldExplanation>,
}

/// Where a channel stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChannelState {
    /// There is none.
    Closed,
    /// The client is loading a map, and is sent nothing until it has.
    LoadingMap,
    /// The opening waits for its turn in the budget.
    Waiting,
    /// The opening has been written, and not yet acknowledged.
    Opening,
    /// The client has the actor.
    Open,
    /// An update larger than a packet is on its way. Later changes wait for it.
    SendingLargeUpdate,
    /// The actor is irrelevant, and the channel closes after this long unless that changes.
    Lingering(Duration),
    /// The actor is `net_temporary`, and has had its one sending.
    Spent,
}

/// One value of an [`Explanation`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FieldExplanation {
    /// The field's name.
    pub name: &'static str,
    /// Its condition, as written.
    pub condition: Option<&'static str>,
    /// Whether it may be sent to this connection now.
    pub condition_holds: bool,
    /// How the client's value stands to the server's.
    pub freshness: Freshness,
}

/// How a client's value stands to the server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Freshness {
    /// The client has acknowledged the server's value.
    UpToDate,
    /// The value has changed since the last look, which waits for the end of the tick or for the update frequency.
    AwaitsLook,
    /// The value is on its way, or waits for room in the budget.
    Unacknowledged,
    /// The value is too large or too deep to send, so the client keeps the last one that was not.
    Unsendable,
    /// Its condition does not hold, so the client keeps whatever it had.
    Withheld,
    /// The actor is hidden or out of sight, so the client keeps whatever it had.
    Paused,
    /// There is no open channel to send it on.
    NoChannel,
}

impl Replicator {
    pub fn explain(&self, id: ActorId, connection: ConnectionId) -> Result<Explanation, Refused> {
        let seat = self.connections.seat_of(connection).ok_or(Refused::NoSuchConnection)?;
        let slot = sending::slots(&self.world).find(id).ok_or(Refused::Gone)?;
        let (actor, connection) = (&sending::slots(&self.world)[slot], &self.connections[seat]);
        let mut audience = connection.audience.clone();
        sending::refresh_viewers(&self.world, &mut audience);
        let verdict = super::relevancy::Judge { audience: &audience, ..self.judge(seat) }.judge(actor);
        let watcher = self.records.get(slot).and_then(|record| record.watcher(seat));
        let number = watcher.and_then(|watcher| watcher.channel());
        let channel = match number.map(|number| (number, connection.channels[number])) {
            _ if connection.maps_loading > 0 => ChannelState::LoadingMap,
            None if watcher.is_some() => ChannelState::Spent,
            None => ChannelState::Closed,
            Some((number, channel)) if channel.is_lingering() => ChannelState::Lingering(
                connection.channels.closing.deadline(number).map_or(Duration::ZERO, |at| at.saturating_sub(self.now)),
            ),
            Some((_, Channel { stage: Stage::Waiting, .. })) => ChannelState::Waiting,
            Some((_, Channel { stage: Stage::Opening, .. })) => ChannelState::Opening,
            Some((_, Channel { stage: Stage::Frozen, .. })) => ChannelState::SendingLargeUpdate,
            Some(_) => ChannelState::Open,
        };

        let is_paused = watcher.is_some_and(|watcher| watcher.is_paused());
        let freshness = number
            .filter(|&number| connection.channels[number].is_opened())
            .map(|number| self.freshness(seat, number, actor));
        let value = |name, condition, condition_holds: bool, units: std::ops::Range<usize>| {
            let freshness = match &freshness {
                None => Freshness::NoChannel,
                Some(_) if is_paused => Freshness::Paused,
                Some(_) if !condition_holds => Freshness::Withheld,
                Some(all) => {
                    all[units].iter().copied().find(|&unit| unit != Freshness::UpToDate).unwrap_or(Freshness::UpToDate)
                }
            };
            FieldExplanation { name, condition, condition_holds, freshness }
        };
        let (class, first) = (actor.class, actor.class.layout.first_trailing());
        let mut fields =
            vec![value("movement", Some("replicate_movement"), actor.flags.has(Flags::REPLICATE_MOVEMENT), 0..1)];
        fields.extend(class.fields.iter().zip(&class.layout.fields).map(|(field, units)| {
            let holds = field
                .condition
                .is_none_or(|index| sending::condition_holds(&self.world, actor, index, &audience, false));
            value(field.name, field.condition.map(|index| class.conditions[index].text), holds, units.clone())
        }));
        fields.extend((first..).zip(builtin::TRAILING).map(|(unit, name)| value(name, None, true, unit..unit + 1)));
        let decided_by = (verdict.about != id).then(|| verdict.about.typed());
        Ok(Explanation {
            class: class.name,
            relevancy: verdict.line,
            decided_by,
            has_lost_owner: actor.has_lost_owner(),
            channel,
            is_paused,
            is_saturated: connection.is_saturated,
            fields,
        })
    }

    /// The freshness of each unit, were its condition to hold.
    fn freshness(&self, seat: Seat, number: u32, actor: &Slot) -> Vec<Freshness> {
        let channels = &self.connections[seat].channels;
        let channel = &channels[number];
        let subject = subject(&self.world, &self.records, &self.unit_gates, &self.sets, channel.actor);
        let (shadow, now) = (&subject.tracked.shadow, sending::peek(&self.world, actor));
        let gaps = channels.gaps.get(&number).map_or(&[][..], |gaps| &gaps.list);
        let unsendable = sending::unsendable_fields(&self.world, actor);
        let of_unit = |(index, unit): (usize, &Unit)| {
            let is_judged_open = self.sets.is_open(channel.gates, subject.unit_gates[index]);
            let is_unacked = is_newer(shadow.stamps[index], channel.acked_version, shadow.version);
            if unit.field.is_some_and(|field| unsendable.contains(&field)) {
                Freshness::Unsendable
            } else if !is_judged_open || now.as_ref().is_some_and(|now| !now.agrees_with(&shadow.snapshot, unit)) {
                Freshness::AwaitsLook
            } else if channel.stage != Stage::Open || is_unacked || gaps.iter().any(|gap| subject.is_missed(index, gap))
            {
                Freshness::Unacknowledged
            } else {
                Freshness::UpToDate
            }
        };
        actor.class.layout.units.iter().enumerate().map(of_unit).collect()
    }
}

impl Explanation {
    /// The explanation of the field with this name. Where a base has one of the same name, it is the derived class's.
    pub fn field(&self, name: &str) -> Option<&FieldExplanation> {
        self.fields.iter().rfind(|field| field.name == name)
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.class)?;
        if let Some(parent) = self.decided_by {
            write!(f, "it is attached to {parent:?}, of which ")?;
        }
        write!(f, "{}\n  channel: {}", self.relevancy, self.channel)?;
        if self.is_paused {
            f.write_str("; paused, so nothing is sent")?;
        }
        if self.is_saturated {
            f.write_str("; the connection is saturated")?;
        }
        if self.has_lost_owner {
            f.write_str(
                "\n  its owner is gone, so nobody gets more of it than before, until `set_owner` or `clear_owner`",
            )?;
        }
        for field in
            self.fields.iter().filter(|field| !matches!(field.freshness, Freshness::NoChannel | Freshness::Paused))
        {
            write!(f, "\n  {}: ", field.name)?;
            match (field.freshness, field.condition) {
                (Freshness::Withheld, Some(condition)) => write!(f, "withheld, because `{condition}` is false")?,
                (Freshness::AwaitsLook, _) => f.write_str("changed since the last look")?,
                (Freshness::Unsendable, _) => f.write_str("cannot be sent, being too large or too deep")?,
                (Freshness::Unacknowledged, _) => f.write_str("not yet acknowledged")?,
                _ => f.write_str("up to date")?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for ChannelState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Closed => "closed",
            Self::LoadingMap => "held while the client loads a map",
            Self::Waiting => "waiting for its turn to open",
            Self::Opening => "opening",
            Self::Open => "open",
            Self::SendingLargeUpdate => "sending an update larger than a packet",
            Self::Lingering(left) => return write!(f, "open for another {:.1} s", left.as_secs_f32()),
            Self::Spent => "closed for good, since the actor is `net_temporary` and has been sent",
        })
    }
}
