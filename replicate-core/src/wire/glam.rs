//! glam's vectors and quaternions: conversions, and their form on the wire.
//!
//! Its vectors are exact unless they are given a `precision`.

#[cfg(feature = "glam")]
mod current {
    include!("glam_impls.rs");
}

/// Bevy's.
#[cfg(feature = "glam-0-32")]
mod older {
    use glam_0_32 as glam;

    include!("glam_impls.rs");
}
