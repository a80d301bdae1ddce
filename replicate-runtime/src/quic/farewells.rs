//! Waiting for farewells to leave before the program does.

use std::sync::mpsc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::watch;

const MAX_WAIT: Duration = Duration::from_secs(1);

/// Waits until a transport's last packets and farewells have been sent.
///
/// Closing or dropping a transport never blocks, so a program that exits straight after would leave its peers to
/// time out. Take this from the transport before giving the transport away, and wait on it just before exiting.
///
/// A wait takes about 50 ms if anything was just closed, no time if not, and never more than a second. If the
/// transport was dropped, its port is free afterwards.
#[derive(Clone, Debug)]
pub struct Farewells {
    pending: watch::Receiver<bool>,
    runtime: Handle,
}

impl Farewells {
    /// Waits in any async runtime.
    pub async fn wait(&self) {
        let _ = self.runtime.spawn(self.clone().sent()).await;
    }

    /// Blocks the thread. This is safe inside an async runtime too, and in a destructor.
    pub fn wait_blocking(&self) {
        let (done, waiter) = mpsc::channel();
        let sent = self.clone().sent();
        self.runtime.spawn(async move {
            sent.await;
            done.send(())
        });
        let _ = waiter.recv_timeout(MAX_WAIT);
    }

    pub(super) fn new(pending: watch::Receiver<bool>, runtime: Handle) -> Self {
        Self { pending, runtime }
    }

    async fn sent(mut self) {
        let _ = tokio::time::timeout(MAX_WAIT, self.pending.wait_for(|pending| !pending)).await;
    }
}
