//! Saving and loading. `docs/save-format.md` gives the layout, which every later release has to read.
//!
//! A file is checked and read to its end before the world is touched. After that nothing fails: a value that no longer fits
//! its field is reported, and the field keeps its default.

mod classes;
mod contents;
mod file;
mod placing;
mod record;
mod report;
mod restoring;
mod writing;

use std::io::{Read, Write};

pub use file::Saved;
pub use report::{Lost, SaveError, SaveReport};

use self::contents::Contents;
use super::World;
use crate::class::Flags;
use crate::error::Refused;
use crate::id::{ActorId, ActorRef};
use crate::role::NetMode;
use crate::world::slots::Tie;

impl World {
    /// Writes every actor, with its `#[save]` fields exactly as they are, and all that the world keeps about it: its handle,
    /// owner, attachment, pose, room, settings, life span and timers.
    ///
    /// A server's `keep_in` writes a file safely, and away from the tick.
    ///
    /// ```
    /// use replicate_core::{Classes, World, prelude::*};
    ///
    /// #[derive(Actor, Default)]
    /// struct Chest {
    ///     #[save]
    ///     gold: u32,
    /// }
    ///
    /// #[derive(Actor, Default)]
    /// struct Key(#[save] ActorRef<Chest>);
    ///
    /// let classes = Classes::new().with::<Chest>().with::<Key>();
    /// let mut world = World::new(classes.clone())?;
    /// let chest = world.spawn(Chest { gold: 30 }, SpawnParams::default());
    /// world.spawn(Key(chest), SpawnParams::default());
    /// let mut file = Vec::new();
    /// assert!(world.save(&mut file)?.is_whole());
    ///
    /// let mut later = World::new(classes)?;
    /// assert!(later.load(&file[..])?.is_whole());
    /// let opens = later.get(later.first::<Key>())?.0;
    /// assert_eq!(later.get(opens)?.gold, 30);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If writing fails, this is a client, an actor's code is running, or the world is beyond what a save may hold.
    pub fn save(&self, writer: impl Write) -> Result<SaveReport, SaveError> {
        let (saved, report) = self.save_with(&[], true)?;
        Ok(saved.write_to(writer).map(|()| report)?)
    }

    /// Replaces every actor with those of a [`save`](Self::save), under the handles that they had, and goes on from its time.
    /// No `destroyed` or `begin_play` runs. Once all are there, each has its `loaded` event.
    ///
    /// The save's map must be loaded. What that places and the save does not know of starts anew. The controllers of remote
    /// players are destroyed in the next tick, as when those leave.
    ///
    /// # Errors
    /// If reading fails, the save is damaged or of another map, this is a client, an actor's code is running, or a server has
    /// clients or is recording. The world is then as it was.
    pub fn load(&mut self, reader: impl Read) -> Result<SaveReport, SaveError> {
        self.load_with(reader, |_| Some(())).map(|((), report)| report)
    }

    /// As [`save`](Self::save), for one actor and all that it owns: a player's character, to take to another server.
    ///
    /// # Errors
    /// As there, and if the actor is gone or is a player's controller.
    pub fn export(&self, actor: ActorRef<impl ?Sized>, writer: impl Write) -> Result<SaveReport, SaveError> {
        self.check_idle()?;
        let root = self.slots.find(ActorId::of(actor)).ok_or(Refused::Gone)?;
        if self.slots[root].flags.has(Flags::PLAYER) {
            return Err(Refused::PlayerController.into());
        }
        let (saved, report) = writing::actors(self, self.slots.descendants(root, Tie::Owned))?;
        Ok(saved.write_to(writer).map(|()| report)?)
    }

    /// Adds the actors of an [`export`](Self::export) under new handles, and returns the first. That is given to `owner`, which
    /// may be `NONE`, and all are put in the owner's room at the locations that they had.
    ///
    /// Their handles to each other follow, and those to any other actor become `NONE`. Deadlines, life spans and timers have
    /// as long to go as they had. Each has its `loaded` event.
    ///
    /// # Errors
    /// As [`load`](Self::load), but a server may have clients. Also if `owner` is gone, or the first actor's class is.
    pub fn import(
        &mut self,
        reader: impl Read,
        owner: ActorRef<impl ?Sized>,
    ) -> Result<(ActorRef, SaveReport), SaveError> {
        self.check_idle()?;
        self.obstacle_to_owning(ActorId::given(owner)).map_or(Ok(()), Err)?;
        let (payload, mut report) = (file::read(reader)?, SaveReport::default());
        let contents = Contents::read(&payload, self, &mut report)?;
        if contents.world.is_some() {
            return Err(SaveError::WrongKind { is_world: true });
        }
        let root = restoring::actors(self, &contents, ActorId::of(owner), &mut report)?;
        Ok((root.typed(), report.logged("importing")))
    }

    pub(super) fn save_with(&self, annex: &[u8], is_last: bool) -> Result<(Saved, SaveReport), SaveError> {
        self.check_idle()?;
        writing::world(self, annex, is_last)
    }

    pub(super) fn load_with<T>(
        &mut self,
        reader: impl Read,
        read_annex: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<(T, SaveReport), SaveError> {
        self.check_idle()?;
        if self.players.count() > 0 || self.is_recording {
            return Err(SaveError::InPlay);
        }
        let (payload, mut report) = (file::read(reader)?, SaveReport::default());
        let contents = Contents::read(&payload, self, &mut report)?;
        let whole = contents.world.as_ref().ok_or(SaveError::WrongKind { is_world: false })?;
        if whole.map != self.map.map.name() {
            return Err(SaveError::OtherMap(whole.map.clone()));
        }
        let annex = read_annex(whole.annex).ok_or(SaveError::Damaged("its list of players is malformed"))?;
        restoring::world(self, &contents, whole, &mut report);
        Ok((annex, report.logged("loading")))
    }

    fn check_idle(&self) -> Result<(), SaveError> {
        match self.net_mode {
            NetMode::Client => Err(Refused::NotAuthority.into()),
            _ if self.is_running() => Err(SaveError::Busy),
            _ => Ok(()),
        }
    }
}
