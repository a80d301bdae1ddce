//! The macros as other crates meet them: the messages for mistakes, and use across crates under strict lints.

mod across_crates;
mod hostile_names;
mod messages;
mod own_names;
