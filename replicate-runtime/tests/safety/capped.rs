//! Runs a test in a process of its own, whose heap is capped and counts that test alone.

use std::alloc::System;
use std::process::Command;
use std::{env, thread};

use cap::Cap;

pub const MIB: usize = 1 << 20;
const IS_ALONE: &str = "REPLICATE_TEST_ALONE";

#[global_allocator]
pub static HEAP: Cap<System> = Cap::new(System, 1024 * MIB);

/// This program, set to run only the calling test.
pub fn this_test() -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]);
    command
}

/// Fails if `test` panics, aborts, or has more than this on the heap at any moment.
pub fn capped(mebibytes: usize, test: impl FnOnce()) {
    if env::var_os(IS_ALONE).is_some() {
        HEAP.set_limit(mebibytes * MIB).unwrap();
        test();
        return println!("peak heap: {} KiB", HEAP.max_allocated() / 1024);
    }
    // A backtrace would not fit under the cap.
    let output = this_test().env(IS_ALONE, "1").env("RUST_BACKTRACE", "0").output().unwrap();
    let (said, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && said.contains("peak heap"), "{}\n{errors}", output.status);
    said.lines().filter(|line| line.contains("heap")).for_each(|line| println!("{line}"));
}
