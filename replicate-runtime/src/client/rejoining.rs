//! When a client whose link has dropped tries again, and when it gives up.

use std::time::Duration;

use crate::disconnect::DisconnectReason;

/// The wait after an attempt that has failed.
const PAUSE: Duration = Duration::from_millis(100);
/// The least that an attempt is given to connect. A browser may need seconds, to find that it has to use WebSocket.
const PATIENCE: Duration = Duration::from_millis(if cfg!(target_family = "wasm") { 5000 } else { 400 });

#[derive(Debug)]
pub struct Rejoining {
    cause: DisconnectReason,
    within: Duration,
    patience: Duration,
    waited: Duration,
    next_attempt: Duration,
}

impl Rejoining {
    /// The first attempt has begun.
    pub fn new(cause: DisconnectReason, within: Duration, round_trip: Duration) -> Self {
        let patience = PATIENCE.max(4 * round_trip);
        Self { cause, within, patience, waited: Duration::ZERO, next_attempt: patience }
    }

    pub fn note_failure(&mut self) {
        self.next_attempt = self.waited + PAUSE;
    }

    /// Whether to start a new attempt, or why the connection has ended. QUIC would wait ever longer for a server that was
    /// not there, so an attempt that has not connected is replaced.
    pub fn advance(&mut self, dt: Duration, is_connected: bool) -> Result<bool, DisconnectReason> {
        self.waited += dt;
        if self.waited > self.within {
            return Err(self.cause.clone());
        }
        let is_due = !is_connected && self.waited >= self.next_attempt;
        if is_due {
            // The link may have become slower than it was.
            self.next_attempt = self.waited + self.patience + self.waited / 8;
        }
        Ok(is_due)
    }
}
