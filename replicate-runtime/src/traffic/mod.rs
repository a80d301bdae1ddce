//! Where the bytes go: by class, field and call.

mod meter;
mod report;

pub(crate) use meter::Meter;
pub use report::{ClassTraffic, MemberKind, MemberTraffic, Traffic};
