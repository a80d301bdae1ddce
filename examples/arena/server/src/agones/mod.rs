//! Life as an Agones game server. A thread of its own talks to the sidecar, so the game loop never waits for it.

mod reporter;
mod sidecar;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::{io, panic};

use replicate_runtime::quic::Fingerprint;
use reporter::Reporter;
pub use sidecar::Sidecar;

/// Where a server is in its life.
pub enum Stage {
    /// It is getting ready, or waits to be given a match.
    Waiting,
    Allocated,
    /// It could not get ready. [`Agones::finish`] says why.
    Failed,
}

/// What the game loop and the thread tell each other.
#[derive(Default)]
struct Flags {
    has_ticked: AtomicBool,
    is_allocated: AtomicBool,
}

pub struct Agones {
    flags: Arc<Flags>,
    /// Dropping it tells the thread that the match is over.
    is_playing: Sender<()>,
    thread: JoinHandle<anyhow::Result<()>>,
}

impl Agones {
    pub fn start(sidecar: Sidecar, fingerprint: Fingerprint) -> io::Result<Self> {
        let (flags, (is_playing, ending)) = (Arc::<Flags>::default(), mpsc::channel());
        let reporter = Reporter::new(sidecar, flags.clone(), ending);
        let thread = thread::Builder::new().name("agones".into()).spawn(move || reporter.run(fingerprint))?;
        Ok(Self { flags, is_playing, thread })
    }

    /// Call it in every tick: Agones hears that the server is healthy only while it does.
    pub fn report_tick(&self) -> Stage {
        self.flags.has_ticked.store(true, Ordering::Relaxed);
        if self.thread.is_finished() {
            Stage::Failed
        } else if self.flags.is_allocated.load(Ordering::Relaxed) {
            Stage::Allocated
        } else {
            Stage::Waiting
        }
    }

    /// Tells Agones that the server is done with, and waits for its answer.
    pub fn finish(self) -> anyhow::Result<()> {
        drop(self.is_playing);
        self.thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
    }
}
