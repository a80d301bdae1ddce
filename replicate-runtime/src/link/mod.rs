//! One end of a connection, with no knowledge of actors: packets, acknowledgements, reliable streams and the budget.
//!
//! A packet is a header, segments of reliable streams, unreliable messages, and updates, whose delivery is reported to
//! their sender. To receive, [`Link::parse`] checks a packet and changes nothing; then [`Link::accept`] acts on it. To
//! send, [`Link::start_flush`] gives the budget, and a [`PacketWriter`] fills packets. Time is an argument.

mod acks;
mod budget;
mod connection;
mod delay;
mod ids;
mod overflow;
mod packet;
mod sent;
mod stream;
#[cfg(test)]
mod tests;
mod timing;
mod writer;

pub use connection::Link;
pub use ids::{LinkTime, PacketNumber, StreamId};
pub use packet::ReceivedPacket;
pub use sent::{Carried, DeliveryStatus};
pub use stream::{Hold, SendStream, TooLong};
pub use writer::{MAX_ITEM_BITS, PacketScratch, PacketWriter};
