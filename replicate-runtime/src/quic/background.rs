//! The threads that serve every transport's socket.
//!
//! The caller's runtime is never borrowed for this: it may have one thread that the game keeps busy, lack I/O, or
//! shut down before the farewells are out.

use std::sync::{Mutex, PoisonError};
use std::{io, thread};

use tokio::runtime::{Builder, Handle, Runtime};

/// A transport is one task, so more threads help only a process with many transports.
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
