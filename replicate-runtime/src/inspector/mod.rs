//! A page that shows a live server or a demo in the browser: its actors over time, where the bytes go, and why a client
//! has or lacks something. It needs no game code.

// What a server hands over.
pub(crate) mod feed;
pub(crate) mod period;
pub(crate) mod sight;

// What is kept, and how it is read.
mod name;
mod reel;
mod roster;
mod shown;
mod subject;
mod survey;
mod tape;
mod timeline;
mod trail;
mod viewer;

// Serving it.
mod api;
mod files;
mod guard;
mod handle;
mod http;

pub use handle::Inspector;
