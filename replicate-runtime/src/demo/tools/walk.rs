//! Reading a whole demo, for a tool.

use crate::demo::state::Record;
use crate::demo::{Demo, DemoError};

/// Why a tool stopped.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The demo cannot be read.
    #[error(transparent)]
    Demo(#[from] DemoError),
    /// What was found cannot be printed.
    #[error("cannot write the output: {0}")]
    Output(#[from] std::io::Error),
    /// The inspector cannot start.
    #[error("{0}")]
    Inspector(std::io::Error),
}

/// Gives `visit` each record once it is applied, and now and then tells `progress` what share of the demo is done.
pub fn walk(
    demo: &mut Demo,
    progress: &mut dyn FnMut(f64),
    mut visit: impl FnMut(Record, &Demo) -> Result<(), ToolError>,
) -> Result<(), ToolError> {
    let mut count = 0u64;
    while let Some(record) = demo.step(u64::MAX)? {
        visit(record, demo)?;
        count += 1;
        if count.is_multiple_of(1024) {
            progress(demo.frame_time().as_micros() as f64 / (demo.length().as_micros() as f64).max(1.0));
        }
    }
    Ok(())
}
