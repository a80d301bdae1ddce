//! Things that went wrong where no caller could be told: logged, counted, and kept for the game to read.

use std::any::Any;
use std::collections::VecDeque;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::role::ConnectionId;

/// How many problems are kept until the game takes them.
const KEPT: usize = 256;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProblemKind {
    /// A value was outside what can be sent, and the nearest one went instead. A field's is counted each time that
    /// its actor is compared, whether for clients or for a demo.
    Clamped,
    /// A field or call was too large, too deep or not encodable. The call was not sent; the field keeps its last value.
    Unsendable,
    /// A field or call that arrived could not be decoded.
    Undecodable,
    /// A validator refused a call, or a client's arguments held a NaN or an infinity.
    CallRejected,
    /// A client's call arrived after its actor had gone or changed hands, or for one that it never owned.
    CallNotOwned,
    /// A client's unreliable call was over a rate limit.
    CallOverRate,
    /// A call was not sent: it was unreliable and the connection saturated, or it had no way to the other side.
    CallDropped,
    /// The world refused to spawn, destroy or change an actor.
    Refused,
    /// An actor that should replicate is of a class that is missing from [`Classes`](crate::Classes).
    UnregisteredClass,
    /// Deferred work kept making more of itself, and was abandoned.
    DeferLoop,
    /// Game code panicked while a server ran it for one client. That client's connection is ended.
    Panicked,
    /// Events, problems or emitted values were left untaken for so long that the oldest were dropped.
    Overflow,
    /// A client changed a proxy's replicated state, and the server did not follow. The detail says whether that was
    /// undone.
    ProxyWrite,
    /// A server could not write its periodic save. The last good one is still there.
    NotSaved,
}

/// Every [`ProblemKind`], with the name that labels its metric.
pub const PROBLEM_KINDS: &[(ProblemKind, &str)] = &[
    (ProblemKind::Clamped, "clamped"),
    (ProblemKind::Unsendable, "unsendable"),
    (ProblemKind::Undecodable, "undecodable"),
    (ProblemKind::CallRejected, "call_rejected"),
    (ProblemKind::CallNotOwned, "call_not_owned"),
    (ProblemKind::CallOverRate, "call_over_rate"),
    (ProblemKind::CallDropped, "call_dropped"),
    (ProblemKind::Refused, "refused"),
    (ProblemKind::UnregisteredClass, "unregistered_class"),
    (ProblemKind::DeferLoop, "defer_loop"),
    (ProblemKind::Panicked, "panicked"),
    (ProblemKind::Overflow, "overflow"),
    (ProblemKind::ProxyWrite, "proxy_write"),
    (ProblemKind::NotSaved, "not_saved"),
];

/// One thing that went wrong.
///
/// ```
/// # use replicate_core::{Classes, ProblemKind, World, prelude::*};
/// # #[derive(Actor, Default)]
/// # struct Barrel;
/// # let mut world = World::new(Classes::new().with::<Barrel>())?;
/// # let barrel = world.spawn(Barrel, SpawnParams::default());
/// world.update(barrel, |_, cx| cx.set_location(Vector::new(f32::NAN, 0.0, 0.0)))?;
/// let problem = &world.take_problems()[0];
/// assert_eq!((problem.kind, problem.class, problem.member), (ProblemKind::Refused, "Barrel", "set_location"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// What kind of thing it was.
    pub kind: ProblemKind,
    /// The class that it concerns, or nothing if that is unknown.
    pub class: &'static str,
    /// The field, function or operation that it concerns.
    pub member: &'static str,
    /// The connection that it concerns.
    pub connection: Option<ConnectionId>,
    /// The cause. It may quote a player; `Display` escapes its control characters.
    pub detail: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.class.is_empty() {
            write!(f, "`{}.{}`: ", self.class, self.member)?;
        }
        Printable(&self.detail).fmt(f)?;
        self.connection.map_or(Ok(()), |connection| write!(f, " ({connection})"))
    }
}

/// Shows text that may come from a peer, with all that could steer a terminal or forge a log line escaped.
///
/// ```
/// # use replicate_core::Printable;
/// assert_eq!(format!("{:8}|", Printable("é\nx")), r"é\nx    |");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = String::with_capacity(self.0.len());
        for c in self.0.chars() {
            let steers = c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if steers { shown.extend(c.escape_default()) } else { shown.push(c) }
        }
        f.pad(&shown)
    }
}

/// A world's record of problems.
#[derive(Debug, Default)]
pub struct Problems {
    newest: VecDeque<Problem>,
    /// How many have been pushed out of `newest` since it was last taken.
    dropped: u64,
    counts: FxHashMap<(ProblemKind, &'static str, &'static str), u64>,
    hinted: FxHashSet<(&'static str, &'static str)>,
    /// The first panic that has not been taken. Never locked: the mutex only spares it from having to be `Sync`.
    panic: Option<Mutex<Box<dyn Any + Send>>>,
}

impl Problems {
    /// Records a problem with `class.member`.
    #[cold]
    pub fn report(
        &mut self,
        kind: ProblemKind,
        (class, member): (&'static str, &'static str),
        connection: Option<ConnectionId>,
        detail: impl fmt::Display,
    ) {
        let problem = Problem { kind, class, member, connection, detail: detail.to_string() };
        let count = self.counts.entry((kind, class, member)).or_default();
        *count += 1;
        // Only the 1st, 2nd, 4th, 8th.. of each are logged, so that no peer can flood the log.
        if count.is_power_of_two() {
            match kind {
                ProblemKind::CallNotOwned | ProblemKind::CallDropped => tracing::debug!(?kind, count, "{problem}"),
                _ => tracing::warn!(?kind, count, "{problem}"),
            }
        }
        if self.newest.len() == KEPT {
            self.newest.pop_front();
            self.dropped += 1;
        }
        self.newest.push_back(problem);
    }

    /// Records a panic that was caught in `class.member`.
    pub(crate) fn report_panic(
        &mut self,
        member: (&'static str, &'static str),
        connection: Option<ConnectionId>,
        panic: Box<dyn Any + Send>,
    ) {
        let message = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        let message = message.unwrap_or("it has no message");
        self.report(ProblemKind::Panicked, member, connection, format_args!("panicked: {message}"));
        self.panic.get_or_insert(Mutex::new(panic));
    }

    /// Takes the first panic that was caught since the last call, so that a test can fail with it.
    pub fn take_panic(&mut self) -> Option<Box<dyn Any + Send>> {
        self.panic.take().map(|panic| panic.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// Logs, the first time only, something that the rules allow and that is often a mistake.
    #[cold]
    pub(crate) fn hint(&mut self, (class, member): (&'static str, &'static str), text: &str) {
        if self.hinted.insert((class, member)) {
            tracing::info!("`{class}.{member}`: {text}");
        }
    }

    pub(crate) fn take(&mut self) -> Vec<Problem> {
        if self.dropped > 0 {
            // The notice takes the place of one more.
            let detail = format!("{} older problems were dropped; `problem_count` counts them", self.dropped + 1);
            self.report(ProblemKind::Overflow, ("World", "take_problems"), None, detail);
            self.newest.rotate_right(1);
            self.dropped = 0;
        }
        self.newest.drain(..).collect()
    }

    pub(crate) fn count(&self, kind: ProblemKind) -> u64 {
        self.counts.iter().filter(|(key, _)| key.0 == kind).map(|(_, count)| count).sum()
    }
}
