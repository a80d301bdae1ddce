//! The state and arithmetic of the server's clock, smoothing, prediction and lag compensation.
//!
//! Nothing here knows of worlds or actors, and every time is passed in. `world::motion` applies it to actors.

mod blend;
mod client_prediction;
mod clock;
mod drawing;
mod field_tracks;
mod interpolate;
mod moves;
mod pose;
mod pose_history;
mod server_move_queue;
mod time;
mod track;

pub use blend::Blend;
pub use client_prediction::ClientPrediction;
pub use clock::{Arrival, Clock, MAX_DELAY};
pub use drawing::Drawing;
pub use field_tracks::Samples;
pub use interpolate::Interpolate;
pub use moves::LONGEST_STEP;
pub use pose::{Claim, Footing, Movement, Pose, Stance};
pub use pose_history::PoseHistory;
pub use server_move_queue::ServerMoveQueue;
pub use time::{MoveTime, ServerTime, ViewTime};
