//! Keeps a server's world in a file, for the server that comes after it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use replicate_core::__private::engine::{Engine, Saved};
use replicate_core::{ProblemKind, SaveError, SaveReport};

use super::Server;
use crate::disconnect::DisconnectReason;
use crate::private_file;

const REJOIN_WITHIN: Duration = Duration::from_secs(30);
/// A restart waits for so many steps at most for clients to have their last reliable calls and replies.
const PARTING: (u32, Duration) = (50, Duration::from_millis(10));

/// A save's file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", .path.display())]
#[non_exhaustive]
pub struct SaveFileError {
    /// The file.
    pub path: PathBuf,
    /// Why.
    pub cause: SaveError,
}

#[derive(Debug)]
pub(super) struct Keeper {
    path: PathBuf,
    every: Duration,
    saved_at: Duration,
    writer: Option<JoinHandle<io::Result<()>>>,
    /// The system lets go of it however the program ends.
    _lock: File,
}

fn lock(path: &Path) -> io::Result<File> {
    fs::create_dir_all(private_file::folder_of(path))?;
    let file = File::create(path.with_added_extension("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(io::Error::new(ErrorKind::ResourceBusy, "another server is using it")),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// The draft has one name, so that kills leave no pile of them.
fn replace(path: &Path, saved: Saved) -> io::Result<()> {
    let draft = path.with_added_extension("tmp");
    let _ = fs::remove_file(&draft);
    let written = private_file::create(&draft, |file| saved.write_to(file)).and_then(|()| fs::rename(&draft, path));
    let _ = fs::remove_file(&draft);
    private_file::sync_name(path);
    written
}

impl Server {
    /// Loads the world from a file if that exists, and from then on saves it there: this often, and when the server ends.
    /// Returns `None` if there was no file, and the world is yours to fill.
    ///
    /// A save is written beside the file, away from the tick, and then takes its place. So a crash or a full disk leaves the
    /// last good one, and a failure is reported as [`ProblemKind::NotSaved`]. If a load loses anything, the file is first
    /// copied to `FILE.old`. Unless [`rejoin_within`](crate::ServerConfig::rejoin_within) says otherwise, places are held for 30 s.
    ///
    /// # Errors
    /// If the file cannot be [loaded](Self::load), or another server keeps its world there. The file is then left alone.
    pub fn keep_in(&mut self, path: impl Into<PathBuf>, every: Duration) -> Result<Option<SaveReport>, SaveFileError> {
        let path = path.into();
        let mut open = || -> Result<_, SaveError> {
            if self.world.connections().next().is_some() || self.keeper.is_some() {
                return Err(SaveError::InPlay);
            }
            let (lock, file) = (lock(&path)?, File::open(&path));
            self.gateway.seats().hold_by_default(REJOIN_WITHIN);
            let report = match file {
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                file => Some(self.load(file?)?),
            };
            if report.as_ref().is_some_and(|report| !report.is_whole()) {
                fs::copy(&path, path.with_added_extension("old"))?;
            }
            Ok((lock, report))
        };
        let (_lock, report) = open().map_err(|cause| SaveFileError { path: path.clone(), cause })?;
        self.keeper = Some(Box::new(Keeper { path, every, saved_at: self.clock.now, writer: None, _lock }));
        Ok(report)
    }

    /// Has every client rejoin, saves the world to [its file](Self::keep_in), and lets go of that. Drop the server next, and
    /// start its successor on the same address, with the same identity and file.
    ///
    /// It first ticks for a round trip, and half a second at most, to deliver the replies and reliable calls made so far.
    ///
    /// # Errors
    /// If saving fails, or there is no file. The server can then go on ticking, and its clients come back to it.
    pub fn restart_blocking(&mut self) -> Result<SaveReport, SaveFileError> {
        if self.keeper.is_some() {
            self.gateway.shut_down(DisconnectReason::Restarting);
            for _ in 0..PARTING.0 {
                self.tick(PARTING.1);
                if self.is_shut_down() {
                    break;
                }
                thread::sleep(PARTING.1);
            }
            self.finish_parting();
        }
        let report = self.save_for_good().inspect_err(|_| self.gateway.call_off_restart())?;
        self.transport.wait_for_farewells();
        Ok(report)
    }

    fn save_for_good(&mut self) -> Result<SaveReport, SaveFileError> {
        let Some(mut keeper) = self.keeper.take() else {
            let cause = io::Error::other("the server has no file; call `keep_in` when it starts").into();
            return Err(SaveFileError { path: "`restart_blocking`".into(), cause });
        };
        // Its outcome no longer matters.
        keeper.writer.take().map(JoinHandle::join);
        let report =
            self.take_save(true).and_then(|(saved, report)| Ok(replace(&keeper.path, saved).map(|()| report)?));
        report.map_err(|cause| SaveFileError { path: self.keeper.insert(keeper).path.clone(), cause })
    }

    /// The first stage of a tick, when the game has had all the events of the last.
    pub(super) fn save_if_due(&mut self) {
        let Some(mut keeper) = self.keeper.take() else { return };
        let finished = keeper.writer.take_if(|writer| writer.is_finished());
        let mut outcome = finished.and_then(|writer| writer.join().ok()).unwrap_or(Ok(())).map_err(SaveError::from);
        if outcome.is_ok() && keeper.writer.is_none() && self.clock.now - keeper.saved_at >= keeper.every {
            let (path, thread) = (keeper.path.clone(), thread::Builder::new().name("replicate-save".into()));
            keeper.saved_at = self.clock.now;
            let writer = self.take_save(false).and_then(|(saved, _)| Ok(thread.spawn(move || replace(&path, saved))?));
            outcome = writer.map(|writer| keeper.writer = Some(writer));
        }
        if let Err(cause) = outcome {
            let error = SaveFileError { path: keeper.path.clone(), cause };
            self.world.problems().report(ProblemKind::NotSaved, ("Server", "keep_in"), None, error);
        }
        self.keeper = Some(keeper);
    }

    /// For a server that ends. After a panic its world is not to be trusted, and its successor has the last periodic save.
    pub(super) fn stop_keeping(&mut self) {
        match &mut self.keeper {
            Some(keeper) if thread::panicking() => {
                keeper.writer.take().map(JoinHandle::join);
                self.gateway.shut_down(DisconnectReason::Restarting);
            }
            Some(_) => _ = self.save_for_good().inspect_err(|error| tracing::error!("the last save failed: {error}")),
            None => {}
        }
    }
}
