//! Drones that a client launches and a server flies, as two headless Bevy apps.

pub mod actors;
pub mod client;
pub mod plugin;
pub mod server;
