//! Where the bytes go: by class, field and call.

#[cfg(feature = "inspector")]
mod ledger;
mod meter;
mod report;
mod tally;

#[cfg(feature = "inspector")]
pub(crate) use ledger::Ledger;
pub(crate) use meter::Meter;
pub use report::{ClassTraffic, MemberKind, MemberTraffic, Traffic};
