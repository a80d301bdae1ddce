//! What the server keeps for each client. Nothing here knows why an actor is sent, or runs game code.

mod backlog;
mod budget;
mod bulk;
mod channel;
mod channels;
#[expect(clippy::module_inception, reason = "the folder's own file must not be named by its siblings")]
mod connection;
mod rows;
mod table;
mod waiting;

pub use backlog::{Backlog, Rank, steps};
pub use channel::{Channel, ChannelFlags, Stage};
pub use channels::{CHAINED, Channels};
pub use connection::{Connection, Sent};
pub use table::Connections;
pub use waiting::LEAST_PRIORITY;
