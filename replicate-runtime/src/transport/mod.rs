//! What carries packets between machines. Implement [`Transport`] to bring Steam or the like.

mod both;
mod interface;

pub use both::Both;
pub use interface::{
    MAX_FAREWELL_BYTES, MAX_PACKET_BYTES, PeerId, STILL_HERE, Transport, TransportError, TransportEvent,
    TransportSettings,
};
