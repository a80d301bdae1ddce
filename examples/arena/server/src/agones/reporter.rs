//! What the sidecar is told, and in which order.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use replicate_runtime::quic::Fingerprint;

use super::Flags;
use super::sidecar::{Failure, Sidecar};

const FINGERPRINT_KEY: &str = "fingerprint";
/// Between health pings, and between looks at whether the server has been allocated.
const INTERVAL: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);
/// The sidecar may start after the game server does.
const LONGEST_START: Duration = Duration::from_secs(30);
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(5);

pub struct Reporter {
    sidecar: Sidecar,
    flags: Arc<Flags>,
    ending: Receiver<()>,
    /// Whether the sidecar has taken the annotation, and so is known to be there.
    is_annotated: bool,
}

impl Reporter {
    pub fn new(sidecar: Sidecar, flags: Arc<Flags>, ending: Receiver<()>) -> Self {
        Self { sidecar, flags, ending, is_annotated: false }
    }

    /// Returns once the match is over and that has been reported, or at once if the server cannot get ready.
    pub fn run(mut self, fingerprint: Fingerprint) -> anyhow::Result<()> {
        self.get_ready(&fingerprint.to_string())?;
        self.keep_in_touch();
        if self.is_annotated { self.shut_down() } else { Ok(()) }
    }

    /// Whether the match is still on after a wait of this long. Its end cuts the wait short.
    fn is_playing_after(&self, wait: Duration) -> bool {
        self.ending.recv_timeout(wait) == Err(RecvTimeoutError::Timeout)
    }

    fn get_ready(&mut self, fingerprint: &str) -> anyhow::Result<()> {
        let start = Instant::now();
        while let Err(failure) = self.try_to_get_ready(fingerprint) {
            if !failure.is_passing {
                return Err(failure).context("cannot get ready under Agones");
            } else if start.elapsed() >= LONGEST_START {
                return Err(failure).context(format!("cannot get ready under Agones within {LONGEST_START:?}"));
            }
            tracing::debug!("not ready yet: {failure}");
            if !self.is_playing_after(RETRY_INTERVAL) {
                return Ok(());
            }
        }
        tracing::info!("ready, and waiting to be allocated");
        Ok(())
    }

    fn try_to_get_ready(&mut self, fingerprint: &str) -> Result<(), Failure> {
        if !self.is_annotated {
            self.sidecar.set_annotation(FINGERPRINT_KEY, fingerprint)?;
            self.is_annotated = true;
        }
        self.ping_if_ticking()?;
        // The sidecar only queues an annotation. Were the server allocated before it is stored, nobody could join.
        if self.sidecar.game_server()?.annotation(FINGERPRINT_KEY) != Some(fingerprint) {
            return Err(Failure::passing("the GameServer does not show the fingerprint's annotation"));
        }
        self.sidecar.ready()
    }

    /// A sidecar that fails now does not end the match: if it stays silent, Kubernetes does.
    fn keep_in_touch(&self) {
        let mut was_in_touch = true;
        while self.is_playing_after(INTERVAL) {
            let outcome = self.ping_if_ticking().and(self.look_for_allocation());
            match &outcome {
                Err(failure) if was_in_touch => tracing::warn!("lost touch with the Agones sidecar: {failure}"),
                Ok(()) if !was_in_touch => tracing::info!("in touch with the Agones sidecar again"),
                _ => {}
            }
            was_in_touch = outcome.is_ok();
        }
    }

    fn ping_if_ticking(&self) -> Result<(), Failure> {
        if self.flags.has_ticked.swap(false, Ordering::Relaxed) { self.sidecar.health() } else { Ok(()) }
    }

    fn look_for_allocation(&self) -> Result<(), Failure> {
        if !self.flags.is_allocated.load(Ordering::Relaxed) && self.sidecar.game_server()?.is_allocated() {
            self.flags.is_allocated.store(true, Ordering::Relaxed);
            tracing::info!("allocated, so the match begins");
        }
        Ok(())
    }

    fn shut_down(&self) -> anyhow::Result<()> {
        let start = Instant::now();
        loop {
            match self.sidecar.shutdown() {
                Err(failure) if failure.is_passing && start.elapsed() < LONGEST_SHUTDOWN => {
                    thread::sleep(RETRY_INTERVAL)
                }
                outcome => return outcome.context("cannot tell Agones that the match is over"),
            }
        }
    }
}
