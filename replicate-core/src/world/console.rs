//! Runs typed lines as console commands.

use super::World;
use crate::actor::AnyActor;
use crate::class::{Class, Command};
use crate::console::{self, ConsoleCommand, ConsoleError, Words};
use crate::error::AccessError;
use crate::id::ActorId;
use crate::id::ActorRef;

impl World {
    /// Runs a typed line as a console command, on this machine, and gives what the command returned as text.
    ///
    /// The command is a `#[function(exec)]` of `actor`, usually the player's controller, or else of an actor that it
    /// owns, such as the pawn. Its name matches in any letter case, with or without underscores and a leading `/`.
    /// Arguments are separated by spaces and may be quoted; a last argument that is text takes the rest of the line.
    /// A blank line does nothing. [`#[function]`](macro@crate::function) has an example.
    ///
    /// # Errors
    /// See [`ConsoleError`]. With any but `Failed`, the command has not run.
    pub fn exec(&mut self, actor: ActorRef<impl ?Sized>, line: &str) -> Result<Option<String>, ConsoleError> {
        let mut words = Words::of_line(line).ok_or(ConsoleError::SeveralLines)?;
        let commands = self.commands_in_reach(self.cast(actor).ok_or(AccessError::Gone)?);
        let Some(name) = words.command_name() else { return Ok(None) };
        let Reachable { actor, command } =
            commands[console::find(name, commands.iter().map(|each| each.command.about.name))?];
        let index = self.slots.find(ActorId::of(actor)).ok_or(AccessError::Gone)?;
        let Command { about: command, run: hook } = *command;
        let outcome = self.lend(index, hook.part, |part, cx| (hook.run)(part, cx, &mut words));
        outcome.ok_or(AccessError::Busy)?.map_err(|failure| failure.of(command))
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
                Some((chain.take(MAX_OWNERS).position(|each| each == first)?, actor, class))
            })
            .collect();
        actors.sort_by_key(|&(distance, ..)| distance);
        let commands = |(_, actor, class): (usize, ActorRef, &'static Class)| {
            class.commands.iter().rev().map(move |command| Reachable { actor, command })
        };
        actors.into_iter().flat_map(commands).collect()
    }
}

/// How far up an owner chain to look. On a client, owners that arrive in different packets can briefly form a cycle.
const MAX_OWNERS: usize = 64;

#[derive(Clone, Copy)]
struct Reachable {
    actor: ActorRef,
    command: &'static Command,
}
