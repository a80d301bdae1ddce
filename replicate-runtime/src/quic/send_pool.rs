//! Sharing out a burst of encryption and sending among the background threads.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::Instant;

use tokio::runtime::Handle;
use tokio::task::JoinSet;

use super::background::without_quinn_warnings;
use super::connection::Connection;
use super::socket::SendHalf;

/// Fewer connections than this are done before another thread has woken.
const MIN_SHARE: usize = 32;
/// A share of this size takes about a millisecond, during which nothing is read.
const MAX_SHARE: usize = 64;

/// Boxed, because each is large and moves between its slot and a thread.
pub(super) type Connections = Vec<Box<Connection>>;

fn threads() -> usize {
    Handle::current().metrics().num_workers()
}

/// How many connections to give it at once.
pub(super) fn capacity() -> usize {
    threads() * MAX_SHARE
}

/// Has each connection send what it can. A connection is in one share, so its packets stay in order.
pub(super) async fn transmit(connections: &mut Connections, socket: &Arc<SendHalf>, buffer: &mut Vec<u8>) {
    let shares = threads().min(connections.len() / MIN_SHARE);
    if shares < 2 {
        return transmit_each(connections, socket, buffer).await;
    }
    // This task keeps no share: tokio holds the last task spawned for this very thread.
    let mut tasks = JoinSet::new();
    for remaining in (1..=shares).rev() {
        let mut share = connections.split_off(connections.len() - connections.len() / remaining);
        let socket = socket.clone();
        tasks.spawn(without_quinn_warnings(async move {
            transmit_each(&mut share, &socket, &mut Vec::new()).await;
            share
        }));
    }
    while let Some(share) = tasks.join_next().await {
        match share {
            Ok(share) => connections.extend(share),
            Err(error) => {
                // No share may outlive the driver and keep its socket open.
                tasks.shutdown().await;
                resume_unwind(Box::new(error));
            }
        }
    }
}

async fn transmit_each(connections: &mut Connections, socket: &SendHalf, buffer: &mut Vec<u8>) {
    for connection in connections {
        connection.transmit(socket, buffer, Instant::now()).await;
    }
}
