//! The threads that serve every transport's socket.
//!
//! The caller's runtime is never borrowed for this: it may have one thread that the game keeps busy, lack I/O, or
//! shut down before the farewells are out.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{io, thread};

use tokio::runtime::{Builder, Handle, Runtime};
use tracing::{Dispatch, Level, dispatcher, enabled};

const MAX_THREADS: usize = 4;

/// Starts the runtime for timers and TCP if need be.
pub(super) fn runtime() -> io::Result<Handle> {
    static SHARED: Mutex<Option<Runtime>> = Mutex::new(None);
    start(&SHARED, "replicate-io", threads())
}

/// One of a few threads that UDP sockets are given in turn. In a pool, each datagram sent would wake whichever thread is
/// waiting for the socket, and connections would move from one core's cache to another's.
pub(super) fn udp_thread() -> io::Result<Handle> {
    static THREADS: [Mutex<Option<Runtime>>; MAX_THREADS] = [const { Mutex::new(None) }; MAX_THREADS];
    static SOCKETS: AtomicUsize = AtomicUsize::new(0);
    start(&THREADS[SOCKETS.fetch_add(1, Ordering::Relaxed) % threads()], "replicate-quic", 1)
}

fn threads() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    MAX_THREADS.min(*COUNT)
}

/// It lasts as long as the process.
fn start(slot: &Mutex<Option<Runtime>>, name: &str, threads: usize) -> io::Result<Handle> {
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(runtime) = &*slot {
        return Ok(runtime.handle().clone());
    }
    let runtime = Builder::new_multi_thread().worker_threads(threads).thread_name(name).enable_all().build()?;
    Ok(slot.insert(runtime).handle().clone())
}

/// quinn warns about each of several kinds of bad packet, so a peer could flood the log. It is heard only by those
/// who have asked for its debug output.
pub(super) async fn without_quinn_warnings<T>(task: impl Future<Output = T>) -> T {
    let mut task = pin!(task);
    poll_fn(|context| {
        // Setting a dispatcher where the program has none would end `tracing`'s fallback to the `log` crate.
        let mute = enabled!(target: "quinn_proto", Level::WARN) && !enabled!(target: "quinn_proto", Level::DEBUG);
        let _muted = mute.then(|| dispatcher::set_default(&Dispatch::none()));
        task.as_mut().poll(context)
    })
    .await
}
