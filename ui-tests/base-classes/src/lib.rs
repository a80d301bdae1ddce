//! Actors for other crates to inherit from. That this compiles, and passes clippy, shows that generated code is clean.

#![forbid(unsafe_code, missing_docs)]
#![deny(clippy::pedantic)]
#![deny(warnings, unused, unreachable_pub, unused_qualifications, unused_results, trivial_casts, trivial_numeric_casts)]
#![deny(missing_debug_implementations, non_local_definitions, unnameable_types, let_underscore_drop)]

pub mod levels;
pub mod strict;

pub use net;
