//! What of an actor's `info` decides its entity's markers and parent. It seldom changes, so it is checked with no query.

use replicate_runtime::{ActorInfo, ActorRef};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Standing {
    pub attached_to: ActorRef,
    pub is_locally_owned: bool,
    pub has_authority: bool,
    pub is_movable: bool,
    pub is_hidden: bool,
}

impl Standing {
    pub fn of(info: ActorInfo<'_>) -> Self {
        Self {
            attached_to: info.attached_to(),
            is_locally_owned: info.is_locally_owned(),
            has_authority: info.has_authority(),
            is_movable: info.is_movable_here(),
            is_hidden: info.is_hidden(),
        }
    }
}
