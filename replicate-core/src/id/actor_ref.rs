//! The typed handle that games hold.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::ActorId;
use crate::actor::{AnyActor, Extends};

/// A handle to an actor: how one actor, a call or your own code names another.
///
/// `ActorRef<T>` names an actor of class `T`, of a class derived from `T`, or of one that implements `dyn Trait`. A bare
/// `ActorRef` names any actor. It is `Copy`, is the same on every machine, and can be sent in fields, arguments and serde
/// types.
///
/// A handle never resolves to another actor. While its own is absent, because it was destroyed or this client has not
/// been sent it, it does not resolve at all.
///
/// ```
/// use replicate_core::{Classes, World, prelude::*};
///
/// #[derive(Actor, Default)]
/// struct Wolf {
///     #[replicated]
///     prey: ActorRef<Wolf>,
/// }
///
/// let mut world = World::new(Classes::new().with::<Wolf>())?;
/// let pup = world.spawn(Wolf::default(), SpawnParams::default());
/// let hunter = world.spawn(Wolf { prey: pup }, SpawnParams::default());
/// assert!(world.contains(world.get(hunter)?.prey));
///
/// world.destroy(pup)?;
/// let prey = world.get(hunter)?.prey;
/// assert!(prey.is_some() && !world.contains(prey));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Saving
///
/// A handle in a `#[save]` field names the same actor after [`World::load`](crate::World::load).
///
/// One that you write yourself with serde reads back as the same handle in the world that it came from. In any other world,
/// and so after a restart or on a client that has connected anew, it names no actor.
pub struct ActorRef<T: ?Sized = dyn AnyActor> {
    id: ActorId,
    class: PhantomData<fn(&T)>,
}

impl<T: ?Sized> ActorRef<T> {
    /// The handle of no actor, and the default.
    pub const NONE: Self = ActorId::NONE.typed();

    /// Whether this is [`NONE`](Self::NONE). Another handle may still fail to resolve.
    pub fn is_none(self) -> bool {
        ActorId::of(self) == ActorId::NONE
    }

    /// Whether this is anything but [`NONE`](Self::NONE).
    pub fn is_some(self) -> bool {
        !self.is_none()
    }

    /// Whether both name the same actor, whatever their types: `cx.owner().is(controller)`.
    pub fn is(self, other: ActorRef<impl ?Sized>) -> bool {
        ActorId::of(self) == ActorId::of(other)
    }

    /// The same actor as one of its bases, as a trait that its class lists in `implements`, or as any actor.
    pub fn upcast<Base: ?Sized>(self) -> ActorRef<Base>
    where
        T: Extends<Base>,
    {
        self.id.typed()
    }
}

impl ActorId {
    /// The id inside a handle.
    #[inline]
    pub fn of<T: ?Sized>(handle: ActorRef<T>) -> Self {
        if handle.id == Self::REFUSED { Self::NONE } else { handle.id }
    }

    /// As [`of`](Self::of), but keeps [`REFUSED`](Self::REFUSED).
    pub(crate) fn given<T: ?Sized>(handle: ActorRef<T>) -> Self {
        handle.id
    }

    /// A handle with this id. The class is checked when the handle is used.
    pub const fn typed<T: ?Sized>(self) -> ActorRef<T> {
        ActorRef { id: self, class: PhantomData }
    }
}

impl<T: ?Sized> Clone for ActorRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for ActorRef<T> {}

impl<T: ?Sized> Default for ActorRef<T> {
    fn default() -> Self {
        Self::NONE
    }
}

// Within one type only, or `handle == ActorRef::NONE` and `handle == other.upcast()` could not be inferred.
impl<T: ?Sized> PartialEq for ActorRef<T> {
    fn eq(&self, other: &Self) -> bool {
        self.is(*other)
    }
}

impl<T: ?Sized> Eq for ActorRef<T> {}

impl<T: ?Sized> PartialOrd for ActorRef<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: ?Sized> Ord for ActorRef<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        ActorId::of(*self).cmp(&ActorId::of(*other))
    }
}

impl<T: ?Sized> Hash for ActorRef<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ActorId::of(*self).hash(state);
    }
}

impl<T: ?Sized> fmt::Debug for ActorRef<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}
