//! The answer to "why isn't this replicating?".

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use replicate_core::__private::engine::{Engine, Flags, Property, SlotIndex, builtin};
use replicate_core::{ActorRef, World};

use super::connection::{ChannelFlags, Channels, Connection, Stage};
use super::encode::Subject;
use super::ids::ConnectionIndex;
use super::interest::{Interest, Subscriber};
use super::relevancy::{Evaluator, Relevancy};
use super::send::Shared;
use crate::protocol::ChannelId;

/// Why a client has, or does not have, an actor and each of its values. `Display` gives it all in words.
///
/// Ask [`Server::explain`](crate::Server::explain) for one when something does not arrive.
///
/// ```
/// use replicate_runtime::{Classes, Freshness, prelude::*, sim::{Link, Sim}};
///
/// #[derive(Actor, Default)]
/// #[actor(always_relevant)]
/// struct Turret {
///     #[replicated(if = net_owner)]
///     ammo: u8,
/// }
///
/// let mut sim = Sim::new(Classes::new().with::<Turret>(), 1);
/// let ann = sim.join(Link::perfect());
/// let turret = sim.server().spawn(Turret { ammo: 9 }, SpawnParams::default());
/// sim.run(std::time::Duration::from_millis(100));
///
/// let why = sim.server_endpoint().explain(turret, ann)?;
/// assert_eq!(why.field("ammo").unwrap().freshness, Freshness::Withheld);
/// assert!(why.to_string().starts_with(
///     "Turret: it is relevant, because it is `always_relevant`
///   channel: open
///   movement: up to date
///   ammo: withheld, because `net_owner` is false"
/// ));
/// # Ok::<(), replicate_runtime::Refused>(())
/// ```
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
    /// A change that was made `atomically`, or by a call with a reply, is on its way. Later ones follow it.
    SendingGroup,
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
    /// The value has changed since it was last compared, which waits for the end of the tick or for the update frequency.
    AwaitsLook,
    /// The value is on its way, or waits for room in the budget.
    Unacknowledged,
    /// The value is too large or too deep to send, so the client keeps the last one that was not.
    Unsendable,
    /// Its condition does not hold, so the client keeps whatever it had.
    Withheld,
    /// There is no open channel to send it on.
    NoChannel,
    /// The actor is hidden or out of sight, so the client keeps whatever it had.
    Paused,
}

/// Explains one actor to one admitted connection.
pub fn explain(
    (world, shared): (&World, &Shared<'_>),
    interest: &Interest,
    (index, connection): (ConnectionIndex, &Connection),
    slot: SlotIndex,
) -> Explanation {
    let (actor, mut audience) = (&world.slots()[slot], connection.audience().clone());
    world.refresh_viewers(&mut audience);
    let verdict =
        Evaluator { audience: &audience, inherited: &Default::default(), ..interest.evaluator(world, connection) }
            .evaluate(actor);
    let (channels, subscriber) = (connection.channels(), interest.subscriber(index, slot));
    let (id, is_paused) = (subscriber.and_then(Subscriber::channel), subscriber.is_some_and(Subscriber::is_paused));
    let channel = match id.map(|id| channels[id].stage) {
        _ if connection.is_loading() => ChannelState::LoadingMap,
        None if subscriber.is_some() => ChannelState::Spent,
        None => ChannelState::Closed,
        _ if let Some(at) = interest.closes_at(index, slot) => {
            ChannelState::Lingering(at.saturating_sub(shared.clock.now))
        }
        Some(Stage::Waiting) => ChannelState::Waiting,
        Some(Stage::Unconfirmed) if id.is_some_and(|id| channels[id].flags.contains(ChannelFlags::WAS_OPEN)) => {
            ChannelState::SendingGroup
        }
        Some(Stage::Unconfirmed) => ChannelState::Opening,
        Some(Stage::Blocked) => ChannelState::SendingLargeUpdate,
        Some(_) => ChannelState::Open,
    };

    let opened = id.filter(|&id| channels[id].is_opened());
    let freshness = opened.map(|id| freshness(world, shared.subject(slot), channels, id));
    let value = |name, condition, condition_holds: bool, properties: Range<usize>| {
        let freshness = match &freshness {
            None => Freshness::NoChannel,
            Some(_) if is_paused => Freshness::Paused,
            Some(_) if !condition_holds => Freshness::Withheld,
            Some(all) => {
                all[properties].iter().copied().find(|&each| each != Freshness::UpToDate).unwrap_or(Freshness::UpToDate)
            }
        };
        FieldExplanation { name, condition, condition_holds, freshness }
    };
    let (class, first) = (actor.class, actor.class.layout.first_trailing());
    let mut fields =
        vec![value("movement", Some("replicate_movement"), actor.flags.has(Flags::REPLICATE_MOVEMENT), 0..1)];
    fields.extend(class.fields.iter().zip(&class.layout.fields).map(|(field, properties)| {
        let holds = field.condition.is_none_or(|index| world.condition_holds(actor, index, &audience, false));
        value(field.name, field.condition.map(|index| class.conditions[index].text), holds, properties.clone())
    }));
    fields.extend((first..).zip(builtin::TRAILING).map(|(index, name)| value(name, None, true, index..index + 1)));
    Explanation {
        class: class.name,
        relevancy: verdict.line,
        decided_by: (verdict.about != actor.id).then(|| verdict.about.typed()),
        has_lost_owner: actor.has_lost_owner(),
        channel,
        is_paused,
        is_saturated: connection.is_saturated(),
        fields,
    }
}

/// The freshness of each property, were its condition to hold.
fn freshness(world: &World, subject: Subject<'_>, channels: &Channels, id: ChannelId) -> Vec<Freshness> {
    let (channel, shadow) = (&channels[id], subject.tracked.shadow());
    let (now, unsendable) = (world.peek(subject.actor), world.unsendable_fields(subject.actor));
    let of_property = |(index, property): (usize, &Property)| {
        let has_changed = now.as_ref().is_some_and(|now| !now.agrees_with(&shadow.snapshot, property));
        let is_unacked = shadow.stamps[index] > channels.known_version(id, subject.tracker.date())
            || channels.missed(id).iter().any(|missed| subject.is_missed(index, missed));
        match () {
            () if property.field.is_some_and(|field| unsendable.contains(&field)) => Freshness::Unsendable,
            () if has_changed || !subject.allows(channel.conditions, index) => Freshness::AwaitsLook,
            () if is_unacked || channel.stage != Stage::Open => Freshness::Unacknowledged,
            () => Freshness::UpToDate,
        }
    };
    subject.actor.class.layout.properties.iter().enumerate().map(of_property).collect()
}

impl Explanation {
    /// The explanation of the field with this name, such as `ammo` or a component's `bag.gold`.
    /// Where a base has one of the same name, it is the derived class's.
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
            write!(f, "\n  {}: {field}", field.name)?;
        }
        Ok(())
    }
}

/// How the value stands, in words and without its name.
impl fmt::Display for FieldExplanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.freshness, self.condition) {
            (Freshness::Withheld, Some(condition)) => return write!(f, "withheld, because `{condition}` is false"),
            (Freshness::AwaitsLook, _) => "changed since the last check",
            (Freshness::Unsendable, _) => "cannot be sent, being too large or too deep",
            (Freshness::Unacknowledged, _) => "not yet acknowledged",
            (Freshness::NoChannel, _) => "has no channel",
            (Freshness::Paused, _) => "paused",
            _ => "up to date",
        })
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
            Self::SendingGroup => "open, and sending changes that are applied together with other actors'",
            Self::SendingLargeUpdate => "sending an update larger than a packet",
            Self::Lingering(left) => return write!(f, "open for another {:.1} s", left.as_secs_f32()),
            Self::Spent => "closed for good, since the actor is `net_temporary` and has been sent",
        })
    }
}
