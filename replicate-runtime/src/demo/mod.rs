//! Demos: recordings of a game that play back in any later version of it.
//!
//! Give a [`Recording`] to [`Server::start_recording`](crate::Server::start_recording) or
//! [`Client::start_recording`](crate::Client::start_recording). Open the result as a [`Demo`], and watch it with a
//! [`Playback`].

// The format.
mod chunk;
pub(crate) mod header;
mod properties;
pub(crate) mod record_writer;
pub(crate) mod state;

// Recording.
mod queue;
pub(crate) mod recording;
mod writer;

// Playing.
mod checkpoints;
mod config;
mod matching;
mod playback;
mod player;
mod reader;

mod error;
#[cfg(feature = "inspector")]
#[doc(hidden)]
pub mod tools;

use replicate_core::__private::engine::bytes;

pub use config::PlaybackConfig;
pub use error::DemoError;
pub(crate) use error::Fault;
pub use matching::Unmatched;
pub use playback::Playback;
pub use reader::Demo;
pub use recording::{Recording, Saving};
pub use writer::DemoWriter;
