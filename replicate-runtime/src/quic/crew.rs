//! Sharing out a burst of encryption and sending among the background threads.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::ConnectionHandle;
use tokio::runtime::Handle;

use super::background::without_quinn_warnings;
use super::link::Link;
use super::socket::Outlet;

/// Fewer links than this are done before another thread has woken.
const SMALLEST_SHARE: usize = 32;

/// A share of this size takes about a millisecond, during which nothing is read.
const LARGEST_SHARE: usize = 64;

/// A link that has been taken from its slot.
pub(super) type Lent = (ConnectionHandle, Box<Link>);

pub(super) struct Crew {
    outlet: Arc<Outlet>,
    threads: usize,
}

impl Crew {
    /// Needs a runtime's context.
    pub fn new(outlet: Arc<Outlet>) -> Self {
        Self { outlet, threads: Handle::current().metrics().num_workers() }
    }

    /// How many links to give it at once.
    pub fn capacity(&self) -> usize {
        self.threads * LARGEST_SHARE
    }

    /// Has each link send what it can. A link is in one share, so its packets stay in order.
    pub async fn transmit(&self, links: &mut Vec<Lent>, buffer: &mut Vec<u8>) {
        let shares = self.threads.min(links.len() / SMALLEST_SHARE);
        if shares < 2 {
            return transmit_each(links, &self.outlet, buffer).await;
        }
        // This task keeps no share: tokio holds the last task spawned for this very thread.
        let spawn = |remaining: usize| {
            let (mut share, outlet) = (links.split_off(links.len() - links.len() / remaining), self.outlet.clone());
            tokio::spawn(without_quinn_warnings(async move {
                transmit_each(&mut share, &outlet, &mut Vec::new()).await;
                share
            }))
        };
        let mut failure = None;
        for task in (1..=shares).rev().map(spawn).collect::<Vec<_>>() {
            match task.await {
                Ok(share) => links.extend(share),
                Err(error) => failure = Some(error),
            }
        }
        // Only now, so that no share outlives the driver and keeps its socket open.
        if let Some(error) = failure {
            resume_unwind(error.try_into_panic().unwrap_or_else(|cancelled| Box::new(cancelled)));
        }
    }
}

async fn transmit_each(links: &mut [Lent], outlet: &Outlet, buffer: &mut Vec<u8>) {
    for (_, link) in links {
        link.transmit(outlet, buffer, Instant::now()).await;
    }
}
