//! The macros of replicate.
