//! What comes back from a call that has a `reply`.

use std::num::NonZeroU64;

use crate::error::NotRun;

/// Names one call of a function that has a `reply`. The stub returns it, and the [`Reply`] has it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(NonZeroU64);

/// The ticket that follows `earlier` others.
pub fn nth_ticket(earlier: u64) -> Ticket {
    Ticket(NonZeroU64::MIN.saturating_add(earlier))
}

/// The reverse of [`nth_ticket`].
pub fn ticket_number(ticket: Ticket) -> u64 {
    ticket.0.get() - 1
}

/// The one answer to a call of an `#[rpc(server, reliable, reply = ..)]` function that returns an `R`.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// #[derive(Actor, Default)]
/// struct Hero {
///     #[replicated]
///     gold: u32,
/// }
///
/// #[actor]
/// impl Hero {
///     #[rpc(server, reliable, reply = on_bought)]
///     fn buy(&mut self, _: &mut Context<Self>, price: u32) -> Result<u32, String> {
///         self.gold = self.gold.checked_sub(price).ok_or("too dear")?;
///         Ok(self.gold)
///     }
///
///     fn on_bought(&mut self, cx: &mut Context<Self>, reply: Reply<Result<u32, String>>) {
///         cx.emit(match reply.result {
///             Ok(Ok(left)) => format!("{left} left"),
///             Ok(Err(why)) => why,
///             Err(failure) => failure.to_string(),
///         });
///     }
/// }
///
/// let mut world = World::new(Classes::new().with::<Hero>())?;
/// let hero = world.spawn(Hero { gold: 10 }, SpawnParams::default());
/// world.update(hero, |hero, cx| [hero.buy(cx, 7), hero.buy(cx, 7)])?;
/// world.tick(std::time::Duration::from_millis(30));
/// assert_eq!(world.take_emitted::<String>(), ["3 left", "too dear"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply<R> {
    /// What the stub returned for this call.
    pub ticket: Ticket,
    /// What the body returned, or why that is not known.
    pub result: Result<R, NoReply>,
}

/// Why a [`Reply`] has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum NoReply {
    /// The call did not run. If the server no longer had the actor for this client, that is `Absorbed`.
    #[error(transparent)]
    NotRun(#[from] NotRun),
    /// The actor is going from this machine before the answer has come. The call may have run.
    #[error("the actor went before the answer came")]
    Gone,
    /// The connection has ended before the answer has come. The call may have run.
    #[error("the connection ended before the answer came")]
    Disconnected,
    /// The call has run, and its result was too large or could not be decoded.
    #[error("the call ran, but its result could not be sent")]
    Unsendable,
}

/// Each failure, at the place that is its code on the wire.
pub const NO_REPLIES: [NoReply; 6] = [
    NoReply::NotRun(NotRun::Absorbed),
    NoReply::NotRun(NotRun::Dropped),
    NoReply::NotRun(NotRun::Rejected),
    NoReply::Gone,
    NoReply::Disconnected,
    NoReply::Unsendable,
];
