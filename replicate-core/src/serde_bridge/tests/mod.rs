mod round_trips;
mod zoo;

use super::Guard;

fn guard() -> Guard {
    Guard { depth: 64, memory: 1 << 20, finite_only: false, map_handle: |handle| handle, handles: None }
}
