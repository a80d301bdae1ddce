//! The workloads on replicate, through its public API. The Bevy plugin's program shares these.

pub mod actors;
pub mod in_memory;
