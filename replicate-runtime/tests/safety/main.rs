//! What no peer can do: limits, modified clients and servers, secrecy, fuzzing and soaks.

mod addresses;
mod capped;
mod damaged_packets;
mod forging;
mod fuzzing;
mod harness;
mod limits;
mod logs;
#[cfg(feature = "quic")]
mod loopback;
mod memory;
mod modified_client;
mod modified_server;
mod secrecy;
mod soaks;
mod support;
