//! The limits on decoding one value.

use crate::id::RunTag;

/// The limits on one decode, and what is done with actor references on the way.
#[derive(Clone, Debug)]
pub struct Guard {
    /// Levels of nesting allowed. Each struct, tuple, collection, `Some` and variant with contents is one.
    pub depth: u32,
    /// Bytes that strings, boxes and the elements of collections may still take; an element takes at least one.
    /// Decoding subtracts what it uses.
    pub memory: usize,
    /// Whether a NaN or an infinity anywhere is an error.
    pub finite_only: bool,
    /// Whether a panic in a type's own code becomes an error. If not, it unwinds.
    pub contains_panics: bool,
    /// Applied to each actor handle in the value.
    pub map_handle: fn(u64) -> u64,
    /// If `Some`, each mapped handle is pushed here.
    pub handles: Option<Vec<u64>>,
    /// The world that they are for.
    pub run: RunTag,
}

impl Guard {
    /// One that limits depth and memory, and nothing else.
    pub fn new(depth: u32, memory: usize) -> Self {
        Self {
            depth,
            memory,
            finite_only: false,
            contains_panics: true,
            map_handle: |bits| bits,
            handles: None,
            run: RunTag::default(),
        }
    }
}
