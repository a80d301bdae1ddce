//! The game on a simulated bad network, what people type, and the program over loopback.

mod game;
mod lobby;
mod play;
mod program;
mod reconnect;
mod typing;
