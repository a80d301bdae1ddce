//! A small game, and the bodies of the fuzz targets. Each takes any bytes, and panics if a promise is broken.

mod demos;
pub mod game;
mod kart;
mod operations;
mod packets;
mod relays;
pub mod rig;
mod saves;
mod script;
pub mod tape;
mod values;
mod vault;

pub use demos::demo;
pub use operations::operations;
pub use packets::{handshake, to_client, to_server};
pub use relays::relay;
pub use saves::save;
pub use values::values;
