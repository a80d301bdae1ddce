//! `replicate-demo` and `replicate-relay`, run as programs.

mod demo;
mod relay;

use std::path::PathBuf;

/// Writes a file that no other test or run has.
fn scratch_file(name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("cli-{}-{name}", std::process::id()));
    std::fs::write(&path, contents).unwrap();
    path
}
