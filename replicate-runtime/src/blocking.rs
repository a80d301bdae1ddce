//! Leaving in one call, for a program that is about to exit.

use std::thread;
use std::time::Duration;

use crate::Client;

const STEP: Duration = Duration::from_millis(10);

impl Client {
    /// As [`disconnect`](Self::disconnect), but ticks in real time until the server has been told, so that the program
    /// can exit. That takes about a round trip, and at most some ten seconds.
    pub fn disconnect_blocking(&mut self) {
        self.disconnect();
        while self.disconnect_reason().is_none() {
            thread::sleep(STEP);
            self.tick(STEP);
        }
        self.transport.wait_for_farewells();
    }
}
