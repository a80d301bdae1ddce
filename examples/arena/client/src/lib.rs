//! The arena's client. Its session and its window also run in a browser.

#[cfg(not(target_family = "wasm"))]
mod native;
mod session;
pub mod window;

pub use faults::Faults;
#[cfg(not(target_family = "wasm"))]
pub use native::{Options, play_demo, run};
pub use session::{Part, Session};
