//! The threads that serve every transport's socket.
//!
//! The caller's runtime is never borrowed for this: it may have one thread that the game keeps busy, lack I/O, or
//! shut down before the farewells are out.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Mutex, PoisonError};
use std::{io, thread};

use tokio::runtime::{Builder, Handle, Runtime};
use tracing::{Dispatch, Level, dispatcher, enabled};

/// Each socket is read by one task, which could not keep more threads than this busy with sending.
const MAX_THREADS: usize = 4;

/// Starts the shared runtime if need be. It lasts as long as the process.
pub(super) fn runtime() -> io::Result<Handle> {
    static RUNTIME: Mutex<Option<Runtime>> = Mutex::new(None);

    let mut slot = RUNTIME.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(runtime) = &*slot {
        return Ok(runtime.handle().clone());
    }
    let threads = thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
    let runtime =
        Builder::new_multi_thread().worker_threads(threads).thread_name("replicate-quic").enable_all().build()?;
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
