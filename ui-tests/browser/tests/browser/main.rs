//! Real games in a real Chromium, on loopback.

mod arena;
mod chromium;
mod hosting;
mod inspector;
mod playing;
mod stage;
