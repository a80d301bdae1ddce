//! One error for a struct that is neither `Send` nor `Sync`, where the supertraits of `Actor` would give two.
//!
//! The derive checks the two in turn, each in a constant. A type with a failed constant in it meets every bound, so
//! after the first failure nothing more is reported.

/// `T`, once the constant has been evaluated.
pub type Checked<T, const CHECK: bool> = <T as Same<CHECK>>::Type;

pub trait Same<const CHECK: bool> {
    type Type;
}

impl<T, const CHECK: bool> Same<CHECK> for T {
    type Type = T;
}

pub const fn is_send<ActorStruct: Send>() -> bool {
    true
}

pub const fn is_sync<ActorStruct: Sync>() -> bool {
    true
}
