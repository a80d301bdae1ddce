//! Each file in `tests/ui/` makes a mistake, and the `.stderr` beside it is what the compiler must say.
//!
//! After changing a message, run `TRYBUILD=overwrite cargo test -p ui-tests` and read the difference as a newcomer
//! would.

#[test]
fn every_misuse_gives_its_message() {
    // One set of failing cases only, so that trybuild checks them all in a single run of cargo.
    trybuild::TestCases::new().compile_fail("tests/ui/*/*.rs");
}
