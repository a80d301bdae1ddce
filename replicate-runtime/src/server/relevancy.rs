//! The checklist that decides whether an actor is relevant to a connection.

use std::fmt;
use std::ops::ControlFlow;

use replicate_core::__private::engine::{ActorId, Audience, Engine, Flags, Kind, LostParent, Slot, Viewer, builtin};
use replicate_core::{ActorRef, Room, World};

use super::chains::Chains;
use super::geometry::{Geometry, Sight};

macro_rules! checklist {
    ($($Line:ident $is_relevant:literal $text:literal;)*) => {
        /// Why a client has, or does not have, an actor: the line of the checklist that decided.
        ///
        /// A client is sent only the actors that are *relevant* to it. The first line that matches decides. A connection's
        /// *viewers* are its controllers, and being relevant to one is enough. Each has a view target (itself, until
        /// `set_view_target`) and a view location (the target's, until `set_view_location`). "Owned" means anywhere up the
        /// owner chain.
        ///
        /// | The actor | Relevant | If the client has it already |
        /// |---|---|---|
        /// | has remote role `None`, is torn off, or is `is_static` and not `always_relevant` | no | closed |
        /// | is a player's controller | to its own connection only | closed |
        /// | is `only_relevant_to_owner` | to its owning connection only | closed |
        /// | is in a [`Room`](crate::Room) that is neither the main one nor the view target's, and is not owned or seen by all | no | closed |
        /// | has an `is_relevant_to` event that returns `Some` | as that says | closed |
        /// | is `always_relevant` | yes | |
        /// | is the view target, is owned by it or the viewer, or has one of them as instigator | yes | |
        /// | is seen by a connection that was admitted with `AdmitSeeingAll` | yes | |
        /// | is seen by a connection with no controller | no | fades |
        /// | is in the main room, and the view target is not | no | closed |
        /// | has an ambient sound that reaches the viewer | yes | |
        /// | is a pawn or vehicle, and is attached to the view target or that to it, or the viewer has `replicate_all_pawns`, or it is within its `always_relevant_distance` | yes | |
        /// | is attached to another actor | as that actor | as that actor |
        /// | was attached to one that is gone, and that this connection could not see | no | closed |
        /// | is hidden or `only_owner_see`, does not `block_actors` and has no ambient sound | no | paused |
        /// | is beyond the [`Geometry`]'s fog | no | fades |
        /// | is beyond its `cull_distance` | no | updated, or fades if also out of sight |
        /// | is a vehicle | yes | |
        /// | has its centre in line of sight, directly or through a portal, or there is no [`Geometry`] | yes, else no | fades |
        ///
        /// - **Closed:** the copy is destroyed in that tick, and is sent none of that tick's changes or multicasts.
        /// - **Paused:** from that tick the copy is sent nothing, except that it is hidden.
        /// - **Fades:** it is updated for under a second more, and then paused. An actor that clients keep as part of the map is
        ///   not hidden for this.
        ///
        /// A copy that is not closed stays for the [relevancy timeout](crate::ServerConfig::relevancy_timeout), and catches up
        /// if the actor becomes relevant again by then. After that it is destroyed, and any return is a fresh copy under the
        /// same handle.
        ///
        /// | A change of | Is noticed |
        /// |---|---|
        /// | an actor's owner, instigator, attachment, room or flags; a connection's controllers or view target | in that tick |
        /// | what `is_relevant_to` reads | within the [interval](crate::ServerConfig::relevancy_interval), and before anything more is sent |
        /// | distance or sight | within the interval; a loss of sight in under a second, if the actor has news |
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Relevancy {$(
            #[doc = concat!("Decides that ", $text, ".")]
            $Line,
        )*}

        impl Relevancy {
            /// Whether this line makes the actor relevant.
            #[inline]
            pub fn is_relevant(self) -> bool {
                match self {$(Self::$Line => $is_relevant,)*}
            }
        }

        impl fmt::Display for Relevancy {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {$(Self::$Line => $text,)*})
            }
        }
    };
}

checklist! {
    NoRemoteRole false "it is not relevant, because its remote role is `None`";
    TornOff false "it is not relevant, because it is torn off";
    Static false "it is not relevant, because it is `is_static` and not `always_relevant`";
    ClientAuthoritative false "it is not relevant, because it is placed and `client_authoritative`";
    Unregistered false "it is not relevant, because its class is missing from `Classes`";
    OwnController true "it is relevant, because it is this connection's controller";
    OthersController false "it is not relevant, because it is another player's controller";
    OnlyToThisOwner true "it is relevant, because it is `only_relevant_to_owner` and this connection owns it";
    OnlyToOtherOwner false "it is not relevant, because it is `only_relevant_to_owner` and this connection does not own it";
    ClassAccepts true "it is relevant, because its `is_relevant_to` says so";
    ClassRefuses false "it is not relevant, because its `is_relevant_to` says so";
    AlwaysRelevant true "it is relevant, because it is `always_relevant`";
    ViewersOwn true "it is relevant, because it is the view target, or is owned or instigated by that or the viewer";
    SeesAll true "it is relevant, because the connection sees all";
    NoViewer false "it is not relevant, because the connection has no controller to see it with";
    Audible true "it is relevant, because the viewer can hear its ambient sound";
    PawnAttached true "it is relevant, because it is a pawn or vehicle that the view target is attached to or carries";
    AllPawns true "it is relevant, because it is a pawn or vehicle and the viewer has `replicate_all_pawns`";
    PawnNearby true "it is relevant, because it is a pawn or vehicle within its `always_relevant_distance`";
    Hidden false "it is not relevant, because it is hidden or `only_owner_see`, blocks nothing and makes no sound";
    BeyondFog false "it is not relevant, because it is beyond the fog";
    BeyondCullDistance false "it is not relevant, because it is beyond its `cull_distance`";
    Vehicle true "it is relevant, because it is a vehicle, which needs no line of sight";
    InSight true "it is relevant, because it is in line of sight";
    ThroughPortal true "it is relevant, because it is in sight through a portal";
    OutOfSight false "it is not relevant, because it is out of sight";
    ParentLost false "it is not relevant, because what it was attached to was not, and is gone; `detach` leaves it to its own rules";
    OwnerLost false "it is not relevant, because its `is_relevant_to` said so while its owner was there; `clear_owner` asks it anew";
    OtherRoom false "it is not relevant, because it is in another room than the view target";
}

impl Relevancy {
    /// How far down the checklist it is.
    fn depth(self) -> Self {
        if self == Self::OtherRoom { Self::ClassRefuses } else { self }
    }

    /// Whether it keeps an actor's state even from a client that has to be given a copy, to run a call on.
    pub(super) fn withholds_state(self) -> bool {
        matches!(self, Self::OnlyToOtherOwner | Self::ClassRefuses | Self::Hidden | Self::ParentLost | Self::OwnerLost)
    }
}

/// What a connection may still be sent of an actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Relevant,
    /// It is only too far away, so a copy is updated until the timeout.
    Distant,
    /// A copy is updated for a moment more, and then paused.
    OutOfSight,
    /// A copy is paused.
    Hidden,
    /// It is hidden, and the client would otherwise draw it as part of the map. That is all that the client is told.
    HiddenInView,
    /// A copy is closed.
    Refused,
}

/// A decision, and the actor that it was made for: the one asked about, or what that is attached to.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub line: Relevancy,
    pub about: ActorId,
}

/// By controller, and by whether a tearing off is ignored.
pub type Inherited = Chains<(ActorId, bool), Verdict>;

/// Evaluates actors for one connection.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub world: &'a World,
    pub geometry: Option<&'a dyn Geometry>,
    pub audience: &'a Audience,
    pub inherited: &'a Inherited,
    pub sees_all: bool,
    pub is_saturated: bool,
    /// Whether an actor is evaluated for the last that is sent of it, which its tearing off does not forbid.
    pub ignores_tear_off: bool,
}

impl Evaluator<'_> {
    /// What follows from an actor's verdict.
    pub fn access(&self, actor: &Slot, verdict: Verdict) -> Access {
        let is_only_distant = |viewer| {
            let Verdict { line, about } = self.evaluate_for(actor, Some(viewer));
            line == Relevancy::BeyondCullDistance
                && self.by_line_of_sight(self.world.slots().get(about).unwrap_or(actor), viewer).is_relevant()
        };
        match verdict.line {
            line if line.is_relevant() => Access::Relevant,
            line if line <= Relevancy::ClassRefuses => Access::Refused,
            Relevancy::ParentLost | Relevancy::OwnerLost | Relevancy::OtherRoom => Access::Refused,
            Relevancy::Hidden if is_hidden_fixture(self.world, actor) && self.is_in_view(actor) => Access::HiddenInView,
            Relevancy::Hidden => Access::Hidden,
            Relevancy::NoViewer if ancestry(self.world, actor).any(|each| self.is_kept_from_view(each)) => {
                Access::Hidden
            }
            Relevancy::NoViewer | Relevancy::BeyondFog => Access::OutOfSight,
            _ if self.audience.viewers.iter().any(is_only_distant) => Access::Distant,
            _ => Access::OutOfSight,
        }
    }

    fn is_in_view(&self, actor: &Slot) -> bool {
        self.audience.viewers.iter().any(|viewer| self.by_sight(actor, viewer).is_relevant())
    }

    fn is_kept_from_view(&self, actor: &Slot) -> bool {
        actor.is_unseen() || self.before_attachment(actor, None).is_some_and(|line| !line.is_relevant())
    }

    /// The first "yes" of any viewer, or else the "no" from furthest down the checklist.
    #[inline]
    pub fn evaluate(&self, actor: &Slot) -> Verdict {
        let mut viewers = self.audience.viewers.iter();
        let mut verdict = self.evaluate_for(actor, viewers.next());
        while !verdict.line.is_relevant()
            && let Some(viewer) = viewers.next()
        {
            let other = self.evaluate_for(actor, Some(viewer));
            if other.line.is_relevant() || other.line.depth() > verdict.line.depth() {
                verdict = other;
            }
        }
        verdict
    }

    #[inline]
    fn evaluate_for<'s>(&'s self, actor: &'s Slot, viewer: Option<&Viewer>) -> Verdict {
        let controller = viewer.map_or(ActorId::NONE, |viewer| ActorId::of(viewer.controller));
        self.inherited.climb(actor, (controller, self.ignores_tear_off), |actor| {
            let line = match (self.before_attachment(actor, viewer), viewer) {
                (Some(line), _) => line,
                (None, None) => Relevancy::NoViewer,
                (None, Some(viewer)) => match actor.lost_parent(self.audience.connection) {
                    None if let Some(parent) = self.world.slots().get(actor.extra().parent) => {
                        return ControlFlow::Continue(parent);
                    }
                    Some(LostParent::Unseen) => Relevancy::ParentLost,
                    _ if actor.is_unseen() => Relevancy::Hidden,
                    Some(LostParent::SeenWithin(range))
                        if range.is_finite() && !viewer.location.is_within(range, actor.location) =>
                    {
                        Relevancy::BeyondCullDistance
                    }
                    _ => self.by_sight(actor, viewer),
                },
            };
            ControlFlow::Break(Verdict { line, about: actor.id })
        })
    }

    #[inline(always)]
    fn before_attachment(&self, actor: &Slot, viewer: Option<&Viewer>) -> Option<Relevancy> {
        let (flags, is_owner) = (actor.flags, self.audience.owns(actor));
        if !self.world.is_replicated(actor) {
            let line = why_not_replicated(actor);
            if !(self.ignores_tear_off && line == Relevancy::TornOff) {
                return Some(line);
            }
        }
        if flags.has(Flags::PLAYER) {
            return Some(if is_owner { Relevancy::OwnController } else { Relevancy::OthersController });
        }
        if flags.has(Flags::ONLY_RELEVANT_TO_OWNER) {
            return Some(if is_owner { Relevancy::OnlyToThisOwner } else { Relevancy::OnlyToOtherOwner });
        }
        let is_elsewhere = actor.room != viewer.map_or(Room::MAIN, |viewer| viewer.room);
        if is_elsewhere && actor.room != Room::MAIN && !is_owner && !self.sees_all {
            return Some(Relevancy::OtherRoom);
        }
        match self.world.verdict(actor, self.audience, viewer.copied().unwrap_or_default()) {
            Some(false) if actor.is_barred_by_lost_owner(self.audience.connection) => {
                return Some(Relevancy::OwnerLost);
            }
            Some(false) => return Some(Relevancy::ClassRefuses),
            Some(true) if viewer.is_some() => return Some(Relevancy::ClassAccepts),
            _ if flags.has(Flags::ALWAYS_RELEVANT) => return Some(Relevancy::AlwaysRelevant),
            _ if viewer.is_some_and(|viewer| self.is_viewers_own(actor, viewer)) => return Some(Relevancy::ViewersOwn),
            _ if self.sees_all => return Some(Relevancy::SeesAll),
            _ => {}
        }
        let viewer = viewer?;
        if is_elsewhere {
            return Some(Relevancy::OtherRoom);
        }
        let is_within =
            |radius: Option<f32>| radius.is_some_and(|radius| viewer.location.is_within(radius, actor.location));
        if is_within(actor.extra().ambient_radius) {
            return Some(Relevancy::Audible);
        }
        if !actor.class.defaults.kind.is_pawn() {
            return None;
        }
        let target = ActorId::of(viewer.target);
        let carries_target = || self.world.slots().get(target).is_some_and(|target| target.extra().parent == actor.id);
        if actor.extra().parent == target || carries_target() {
            Some(Relevancy::PawnAttached)
        } else if viewer.all_pawns {
            Some(Relevancy::AllPawns)
        } else {
            is_within(actor.always_relevant_distance()).then_some(Relevancy::PawnNearby)
        }
    }

    #[inline(always)]
    fn is_viewers_own(&self, actor: &Slot, viewer: &Viewer) -> bool {
        let is_viewers = |id: ActorId| id == ActorId::of(viewer.controller) || id == ActorId::of(viewer.target);
        is_viewers(actor.id)
            || is_viewers(actor.instigator)
            || actor.owner != ActorId::NONE && self.is_owned_by(actor, viewer)
    }

    /// All of an owner chain have one connection, which mostly settles this without a walk.
    fn is_owned_by(&self, actor: &Slot, viewer: &Viewer) -> bool {
        let (slots, is_owner) = (self.world.slots(), self.audience.owns(actor));
        let is_above = |above: ActorRef| {
            let above =
                slots.get(ActorId::of(above)).filter(|above| above.connection == actor.connection && above.owns_any());
            above.is_some_and(|above| slots.owners(actor).any(|owner| owner.id == above.id))
        };
        is_owner && (self.audience.viewers.len() == 1 || is_above(viewer.controller)) || is_above(viewer.target)
    }

    #[inline(always)]
    fn by_sight(&self, actor: &Slot, viewer: &Viewer) -> Relevancy {
        let (from, to) = (viewer.location, actor.location);
        let fog = || self.geometry.and_then(|geometry| geometry.fog_distance(from));
        if fog().is_some_and(|fog| !from.is_within(fog, to)) {
            return Relevancy::BeyondFog;
        }
        if actor.cull_distance.is_finite() && !from.is_within(actor.cull_distance, to) {
            return Relevancy::BeyondCullDistance;
        }
        self.by_line_of_sight(actor, viewer)
    }

    #[inline(always)]
    fn by_line_of_sight(&self, actor: &Slot, viewer: &Viewer) -> Relevancy {
        let (from, to) = (viewer.location, actor.location);
        let handle: ActorRef = actor.id.typed();
        let sight = Sight {
            world: self.world,
            viewer: viewer.controller,
            from,
            actor: handle,
            to,
            room: actor.room,
            is_saturated: self.is_saturated,
        };
        match self.geometry {
            _ if actor.class.defaults.kind == Kind::Vehicle => Relevancy::Vehicle,
            None => Relevancy::InSight,
            Some(geometry) if geometry.is_in_line_of_sight(&sight) => Relevancy::InSight,
            Some(geometry) if geometry.is_seen_through_portal(&sight) => Relevancy::ThroughPortal,
            Some(_) => Relevancy::OutOfSight,
        }
    }
}

fn why_not_replicated(actor: &Slot) -> Relevancy {
    match actor.flags {
        _ if actor.remote_role == replicate_core::Role::None => Relevancy::NoRemoteRole,
        flags if flags.has(Flags::TORN_OFF) => Relevancy::TornOff,
        flags if flags.has(Flags::KEPT) && flags.has(Flags::CLIENT_AUTHORITATIVE) => Relevancy::ClientAuthoritative,
        flags if flags.has(Flags::IS_STATIC) && !flags.has(Flags::ALWAYS_RELEVANT) => Relevancy::Static,
        _ => Relevancy::Unregistered,
    }
}

/// Whether it is part of the map, and clients would draw it unless told.
#[inline]
pub fn is_hidden_fixture(world: &World, actor: &Slot) -> bool {
    let status = || &actor.class.layout.properties[actor.class.layout.first_trailing()];
    actor.flags.has(Flags::KEPT)
        && actor.flags.has(Flags::HIDDEN)
        && !builtin::is_hidden(world.default_state(actor.class_id).lanes(status())[0])
}

/// An actor, what it is attached to, and so on.
fn ancestry<'a>(world: &'a World, actor: &'a Slot) -> impl Iterator<Item = &'a Slot> {
    [actor].into_iter().chain(world.slots().parents(actor))
}

/// Whether an actor that is evaluated in rotation can be refused or hidden at any moment, with no flag changed.
pub fn is_volatile(world: &World, actor: &Slot, chains: &Chains<(), bool>) -> bool {
    chains.climb(actor, (), |each| match world.slots().get(each.extra().parent) {
        _ if each.class.has_verdict() || each.is_unseen() => ControlFlow::Break(true),
        parent => parent.map_or(ControlFlow::Break(false), ControlFlow::Continue),
    })
}

/// How the server finds out that an actor's relevancy has changed, besides by changes to it or to a viewer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Watch {
    /// It does not: positions play no part.
    #[default]
    Never,
    /// By sweeping each viewer's neighbourhood. Being within its cull distance is enough, geometry aside.
    Grid,
    /// By evaluating it for every connection in rotation.
    Rotation,
}

impl Watch {
    pub fn of(world: &World, actor: &Slot, has_geometry: bool) -> Self {
        if !world.is_replicated(actor) || actor.flags.has(Flags::PLAYER | Flags::ONLY_RELEVANT_TO_OWNER) {
            return Self::Never;
        }
        let pawn_reach = actor.always_relevant_distance().filter(|_| actor.class.defaults.kind.is_pawn());
        let outreaches =
            |limit: f32| [pawn_reach, actor.extra().ambient_radius].into_iter().flatten().any(|reach| reach > limit);
        match () {
            () if actor.class.has_verdict() => Self::Rotation,
            () if actor.flags.has(Flags::ALWAYS_RELEVANT) => Self::Never,
            () if actor.extra().parent != ActorId::NONE || actor.lost_parent(None).is_some() => Self::Rotation,
            () if actor.is_unseen() && pawn_reach.is_none() && !is_hidden_fixture(world, actor) => Self::Never,
            () if actor.is_unseen() || outreaches(actor.cull_distance) => Self::Rotation,
            () if actor.cull_distance.is_finite() => Self::Grid,
            () if has_geometry => Self::Rotation,
            () => Self::Never,
        }
    }
}
