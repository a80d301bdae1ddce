//! A server's saves, which hold its players' places too.

use std::io::{Read, Write};

use replicate_core::__private::engine::{Engine, Saved};
use replicate_core::{SaveError, SaveReport};

use super::Server;
use super::gateway::SavedSeats;

impl Server {
    /// As [`World::save`](crate::World::save), and with the players' places, so that they can
    /// [rejoin](crate::ServerConfig::rejoin_within) the server that loads it. Whoever can read it can take those places.
    /// It first destroys the controllers of players who have left, as the next tick would.
    ///
    /// # Errors
    /// As there.
    pub fn save(&mut self, writer: impl Write) -> Result<SaveReport, SaveError> {
        let (saved, report) = self.take_save(false)?;
        Ok(saved.write_to(writer).map(|()| report)?)
    }

    /// Those who have left are not in it, or the successor would say again that they have.
    pub(super) fn take_save(&mut self, is_last: bool) -> Result<(Saved, SaveReport), SaveError> {
        self.gateway.remove_ended(&mut self.world);
        self.world.authority().save(&self.gateway.seats().save(), is_last)
    }

    /// As [`World::load`](crate::World::load), but the players of a [`save`](Self::save) are away, and may rejoin.
    ///
    /// # Errors
    /// As there.
    pub fn load(&mut self, reader: impl Read) -> Result<SaveReport, SaveError> {
        let (seats, report) = self.world.authority().load(reader, SavedSeats::read)?;
        self.gateway.seats().restore(seats, |id| self.world.is_away(id));
        Ok(report)
    }
}
