//! Why the world, or a stub, did not do as it was asked.

/// Why an actor could not be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AccessError {
    /// The handle is `NONE`, or its actor is destroyed, absent from this machine or of another class.
    #[error("the actor is not in this world")]
    Gone,
    /// The actor's own code is running further up the call stack.
    #[error("the actor is already borrowed; use `defer` to reach it afterwards")]
    Busy,
}

/// Why the world would not make a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refused {
    /// A handle does not resolve.
    #[error("the actor is not in this world")]
    Gone,
    /// This machine has only a proxy.
    #[error("this machine has no authority over it")]
    NotAuthority,
    /// The actor is part of the map on every machine.
    #[error("it is placed in the map, and `is_static` or `no_delete`")]
    Placed,
    /// The actor would end up owning itself, or attached to itself.
    #[error("that would make a cycle")]
    Cycle,
    /// A player's controller has no owner, and is always autonomous on its client.
    #[error("it is a player's controller")]
    PlayerController,
    /// Only a player's controller has a view.
    #[error("it is not a player's controller")]
    NotPlayerController,
    /// Only one machine has authority.
    #[error("`Authority` cannot be a remote role")]
    RemoteAuthority,
    /// The connection has ended, or belongs to another server.
    #[error("there is no such connection")]
    NoSuchConnection,
    /// A number is NaN or infinite, or is negative where that means nothing.
    #[error("the number is NaN, infinite or out of range")]
    InvalidNumber,
    /// An attached actor is in its parent's room.
    #[error("it is attached, and stays in the room of what carries it")]
    Attached,
    /// Only an actor of a `platform` class can be stood on.
    #[error("its class is not a `platform`")]
    NotPlatform,
    /// A client predicts a spawn only where its server runs the same code.
    #[error("a client can predict a spawn only in a step or a `predicted` call")]
    NotPredicting,
}

/// Why a call neither ran on this machine nor was sent.
///
/// A call or `#[function]` gives it if it returns a `Result` whose error type has `From<NotRun>`. [`Reject`] has an
/// example, and [`#[rpc]`](macro@crate::rpc) lists the return types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum NotRun {
    /// The actor's role here does not allow it: for a `server` function, because this client does not own the actor.
    #[error("the actor's role or owner does not allow the call on this machine")]
    Absorbed,
    /// It should have been sent, but the connection is saturated or gone, or the actor's channel closed for good.
    #[error("the call could not be sent")]
    Dropped,
    /// Its validator refused it, or its arguments cannot be sent.
    #[error("the call's arguments were refused")]
    Rejected,
}

/// A validator's refusal of a call. The validator runs just before the body, on the same machine.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(Actor, Default)]
/// struct Player;
///
/// #[actor]
/// impl Player {
///     #[rpc(server, reliable, validate)]
///     fn bet(&mut self, _: &mut Context<Self>, _gold: u32) -> Result<(), NotRun> {
///         Ok(())
///     }
///
///     fn validate_bet(&self, _: &Context<Self>, gold: &u32) -> Result<(), Reject> {
///         if *gold > 100 { Err(Reject::new("over the table's limit")) } else { Ok(()) }
///     }
/// }
///
/// let mut world = World::new(Classes::new().with::<Player>())?;
/// let player = world.spawn(Player, SpawnParams::local_player());
/// assert_eq!(world.update(player, |player, cx| player.bet(cx, 500))?, Err(NotRun::Rejected));
/// assert_eq!(world.take_problems()[0].detail, "over the table's limit");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Reject {
    reason: String,
    kicks: bool,
}

impl Reject {
    /// Drops the call, and reports it as a [`Problem`](crate::Problem). This is for what lag can make an honest player do.
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), kicks: false }
    }

    /// As [`new`](Self::new), and also ends the connection that made the call, telling it the reason.
    pub fn kick(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), kicks: true }
    }

    pub(crate) fn kicks(&self) -> bool {
        self.kicks
    }
}
