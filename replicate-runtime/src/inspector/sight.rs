//! What the page asks a live server about one client, and the answer.

use replicate_core::__private::engine::ActorId;
use serde::Serialize;

use super::name::Name;

/// More rows than a screen shows.
pub const MAX_EXPLAINED: usize = 64;

pub struct Question {
    pub connection: u64,
    /// Those to be explained.
    pub actors: Vec<ActorId>,
}

#[derive(Serialize)]
pub struct Sight {
    pub has: Vec<Name>,
    /// Where it sees from.
    pub viewers: Vec<[f32; 3]>,
    pub reasons: Vec<Reason>,
}

/// An [`Explanation`](crate::Explanation), in words.
#[derive(Serialize)]
pub struct Reason {
    pub actor: Name,
    pub is_relevant: bool,
    pub relevancy: String,
    pub decided_by: Option<Name>,
    pub channel: String,
    pub is_paused: bool,
    pub has_lost_owner: bool,
    pub fields: Vec<FieldReason>,
}

#[derive(Serialize)]
pub struct FieldReason {
    pub name: &'static str,
    pub is_current: bool,
    pub is_withheld: bool,
    pub text: String,
}
