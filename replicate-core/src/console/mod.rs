//! Console commands: `#[function(exec)]` methods, run by name from a typed line.

mod values;
mod words;

pub(crate) use values::{Parsed, Typed, optional, parsed, remaining};
pub use words::{Parser, Words};

use crate::actor::AnyActor;
use crate::class::{Class, Command};
use crate::context::Context;
use crate::error::AccessError;
use crate::handle::ActorRef;
use crate::id::ActorId;
use crate::problem::Printable;
use crate::stub::{RoleFilter, runs_here};
use crate::world::World;

/// How much of a typed word an error repeats.
const QUOTED_CHARS: usize = 40;

/// A command that can be typed, for help and completion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConsoleCommand {
    /// The method's name.
    pub name: &'static str,
    /// The name and the arguments, as in `give <weapon: String> <count: u8>`.
    pub usage: &'static str,
    /// The first paragraph of the method's doc comment.
    pub help: &'static str,
}

/// Why a typed line did not run, or what its command said went wrong. It displays as a sentence for the player.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConsoleError {
    /// The actor that the line was for cannot be reached.
    #[error(transparent)]
    Access(#[from] AccessError),
    /// The text holds more than one line.
    #[error("commands are run one line at a time")]
    SeveralLines,
    /// No command has this name.
    #[error("there is no command {}{}", quoted(name), suggestion(*nearest))]
    #[non_exhaustive]
    Unknown {
        /// As it was typed.
        name: String,
        /// A command whose name is close to it.
        nearest: Option<&'static str>,
    },
    /// An argument is missing, left over, or not of its type.
    #[error("{cause}; usage: {}", command.usage)]
    #[non_exhaustive]
    Arguments {
        /// The command.
        command: ConsoleCommand,
        /// What is wrong.
        cause: String,
    },
    /// The actor's role on this machine does not allow the command.
    #[error("`{}` does not run here: this machine has too little say over the actor", command.name)]
    #[non_exhaustive]
    Absorbed {
        /// The command.
        command: ConsoleCommand,
    },
    /// The command ran, and returned an error.
    #[error("`{}` failed: {}", command.name, Printable(cause))]
    #[non_exhaustive]
    Failed {
        /// The command.
        command: ConsoleCommand,
        /// Its error, as text.
        cause: String,
    },
}

/// A [`ConsoleError`] that does not know its command yet.
#[derive(Debug)]
pub enum Failure {
    /// See [`ConsoleError::Arguments`].
    Arguments(String),
    /// See [`ConsoleError::Absorbed`].
    Absorbed,
    /// See [`ConsoleError::Failed`].
    Failed(String),
}

/// The local test, for a command. Its stub would absorb the call without saying so.
pub fn admit<T: 'static>(actor: &T, cx: &Context<'_, T>, roles: RoleFilter) -> Result<(), Failure> {
    runs_here(actor, cx, roles).then_some(()).ok_or(Failure::Absorbed)
}

impl World {
    /// Runs a typed line as a console command, on this machine, and gives what the command returned as text.
    ///
    /// The command is a `#[function(exec)]` of `actor`, usually the player's controller, or else of an actor that it
    /// owns, such as the pawn. Its name matches in any letter case, with or without underscores and a leading `/`.
    /// Arguments are separated by spaces and may be quoted; a last argument that is text takes the rest of the line.
    /// A blank line does nothing.
    ///
    /// # Errors
    /// See [`ConsoleError`]. With any but `Failed`, the command has not run.
    pub fn exec(&mut self, actor: ActorRef<impl ?Sized>, line: &str) -> Result<Option<String>, ConsoleError> {
        let mut words = Words::of_line(line).ok_or(ConsoleError::SeveralLines)?;
        let commands = self.commands_in_reach(self.cast(actor).ok_or(AccessError::Gone)?);
        let Some(name) = words.command_name() else { return Ok(None) };
        let folded = fold(name);
        let found = commands.iter().filter(|each| fold(each.command.about.name) == folded);
        let Some(&Reachable { actor, class, command }) = found.min_by_key(|each| each.command.about.name != name)
        else {
            let nearest = nearest(&folded, commands.iter().map(|each| each.command.about.name));
            return Err(ConsoleError::Unknown { name: name.into(), nearest });
        };
        let index = self.slots.find(ActorId::of(actor)).ok_or(AccessError::Gone)?;
        let Command { about: command, run: hook } = *command;
        let outcome = self.lend(index, |actor, cx| (hook.run)(class.part_mut(actor, hook.depth), cx, &mut words));
        outcome.ok_or(AccessError::Busy)?.map_err(|failure| match failure {
            Failure::Arguments(cause) => ConsoleError::Arguments { command, cause },
            Failure::Absorbed => ConsoleError::Absorbed { command },
            Failure::Failed(cause) => ConsoleError::Failed { command, cause },
        })
    }

    /// The commands that [`exec`](Self::exec) would find for `actor`, by name. There are none if it is gone.
    pub fn commands(&self, actor: ActorRef<impl ?Sized>) -> Vec<ConsoleCommand> {
        let reachable = self.cast(actor).into_iter().flat_map(|actor| self.commands_in_reach(actor));
        let mut commands: Vec<_> = reachable.map(|each| each.command.about).collect();
        commands.sort_by_key(|command| command.name);
        commands.dedup_by_key(|command| command.name);
        commands
    }

    /// The commands of `first` and of all that it owns: nearer actors first, and a class's own before its bases'.
    fn commands_in_reach(&self, first: ActorRef) -> Vec<Reachable> {
        let owner =
            |actor: &ActorRef| self.info(*actor).ok().map(|info| info.owner()).filter(|&owner| self.contains(owner));
        let mut actors: Vec<_> = (self.actors::<dyn AnyActor>())
            .filter_map(|actor| {
                let class = self.slots.get(ActorId::of(actor))?.class;
                let chain = std::iter::successors(Some(actor).filter(|_| !class.commands.is_empty()), owner);
                Some((chain.take(MOST_OWNERS).position(|each| each == first)?, actor, class))
            })
            .collect();
        actors.sort_by_key(|&(distance, ..)| distance);
        let commands = |(_, actor, class): (usize, ActorRef, &'static Class)| {
            class.commands.iter().rev().map(move |command| Reachable { actor, class, command })
        };
        actors.into_iter().flat_map(commands).collect()
    }
}

/// How far up an owner chain to look. On a client, owners that arrive in different packets can briefly form a cycle.
const MOST_OWNERS: usize = 64;

#[derive(Clone, Copy)]
struct Reachable {
    actor: ActorRef,
    class: &'static Class,
    command: &'static Command,
}

/// A name in which `SetFOV`, `set_fov` and `set-fov` are equal.
fn fold(name: &str) -> String {
    name.chars().filter(|c| !matches!(c, '_' | '-')).flat_map(char::to_lowercase).collect()
}

fn nearest(folded: &str, names: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let allowed = (folded.len() / 3).max(1);
    let candidates =
        names.map(|name| (fold(name), name)).filter(|(name, _)| name.len().abs_diff(folded.len()) <= allowed);
    let (distance, name) = candidates.map(|(other, name)| (strsim::osa_distance(folded, &other), name)).min()?;
    (distance <= allowed).then_some(name)
}

fn suggestion(nearest: Option<&str>) -> String {
    nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// Typed text, made fit to show in an error.
fn quoted(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("`{}..`", Printable(&text[..end])),
        None => format!("`{}`", Printable(text)),
    }
}
