//! Components, overrides, groups, replies, timers and rooms.

mod components;
mod groups;
mod items;
mod nested;
mod overrides;
mod replies;
mod rooms;
mod timers;
