//! Versions, which count the diffs that found an actor changed.

/// Whether something stamped `stamp` changed after version `known`, when it is now version `current`.
///
/// Versions wrap, so they are compared by age. A stamp a whole lap old can look new, which only resends its value.
#[inline]
pub fn is_newer(stamp: u32, known: u32, current: u32) -> bool {
    stamp != 0 && current.wrapping_sub(stamp) < current.wrapping_sub(known)
}
