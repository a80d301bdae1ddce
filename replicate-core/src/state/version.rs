//! Versions, which order an actor's changes.

/// Each diff that finds a change has a greater one than the last. Zero is the class default.
///
/// On a server it is the flush's time in milliseconds, so that all actors that are sent together have one baseline.
pub type Version = u64;
