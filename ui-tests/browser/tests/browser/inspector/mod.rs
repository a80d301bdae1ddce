//! The inspector, on a game in virtual time.

mod access;
mod demo_page;
mod figures;
mod game;
mod live_page;
mod user;
