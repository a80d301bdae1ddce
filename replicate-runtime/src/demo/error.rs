//! What can go wrong with a demo.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use replicate_core::ClassError;

/// The demo format that is written, and the newest that is read.
pub const VERSION: u32 = 3;

/// Why a demo cannot be written, opened or played on.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DemoError {
    /// [`Recording::create`](super::Recording::create) found a file there, and left it alone.
    #[error("{} exists already, and was not overwritten", .0.display())]
    Exists(PathBuf),
    /// This file cannot be opened or created.
    #[error("cannot open {}: {}", .0.display(), .1)]
    Open(PathBuf, Arc<io::Error>),
    /// Reading or writing failed, as on a full disk.
    #[error("cannot read or write the demo: {0}")]
    Io(Arc<io::Error>),
    /// It does not start as a demo does.
    #[error("this is not a replicate demo")]
    NotADemo,
    /// A later release wrote it, in the format of this number.
    #[error("the demo is in format {0}, and this release reads up to format {VERSION}; it needs a later release")]
    TooNew(u32),
    /// It ends before its list of classes does, so there is nothing to play.
    #[error("the demo was cut off before anything was recorded")]
    Empty,
    /// It has been altered.
    #[error("the demo is damaged in the chunk at byte {offset}: {cause}")]
    #[non_exhaustive]
    Damaged {
        /// Where the chunk starts in the file.
        offset: u64,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// Its actors, or one tick's records, take more than this many bytes.
    #[error("the demo needs more memory than its limit of {0} bytes")]
    TooLarge(usize),
    /// The recording was ended, because its writer fell 64 MiB behind or was dropped.
    #[error("the recording was cut off, because its writer did not keep up")]
    FellBehind,
    /// The classes given for playback cannot be replicated.
    #[error(transparent)]
    Classes(#[from] ClassError),
}

impl DemoError {
    pub(super) fn opening(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |error| Self::Open(path.into(), Arc::new(error))
    }
}

impl From<io::Error> for DemoError {
    fn from(error: io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

/// What is wrong with some bytes, before it is known where in a file they are.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    Malformed(&'static str),
    OverMemory(usize),
}

impl Fault {
    pub fn at(self, offset: u64) -> DemoError {
        match self {
            Self::Malformed(cause) => DemoError::Damaged { offset, cause },
            Self::OverMemory(limit) => DemoError::TooLarge(limit),
        }
    }
}

impl From<&'static str> for Fault {
    fn from(cause: &'static str) -> Self {
        Self::Malformed(cause)
    }
}
