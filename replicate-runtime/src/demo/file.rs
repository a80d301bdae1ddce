//! The conveniences that need files or threads. The rest of this module works where there are neither.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::thread;

use super::{Demo, DemoError, Recording};

impl Recording {
    /// Records to a new file, from a thread of its own.
    ///
    /// # Errors
    /// [`DemoError::Exists`] if there is a file already, and [`DemoError::Open`] if it cannot be made.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, DemoError> {
        let path = path.as_ref();
        match File::create_new(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(DemoError::Exists(path.into())),
            file => Self::to(Synced::new(named(file, path)?)),
        }
    }

    /// As [`create`](Self::create), replacing any file that is there.
    ///
    /// # Errors
    /// [`DemoError::Open`] if it cannot be made.
    pub fn overwrite(path: impl AsRef<Path>) -> Result<Self, DemoError> {
        Self::to(Synced::new(named(File::create(&path), path.as_ref())?))
    }

    /// Records to `out`, from a thread of its own. It is flushed after each chunk.
    ///
    /// # Errors
    /// [`DemoError::Io`] if no thread can be started.
    pub fn to(out: impl Write + Send + 'static) -> Result<Self, DemoError> {
        let (mut recording, writer) = Self::manual(out);
        // The outcome reaches the game through `Saving`.
        thread::Builder::new().name("replicate-demo".into()).spawn(move || drop(writer.finish()))?;
        recording.has_thread = true;
        Ok(recording)
    }
}

impl Demo {
    /// Opens a demo file.
    ///
    /// # Errors
    /// [`DemoError::Open`], and those of [`from_reader`](Self::from_reader).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, DemoError> {
        let path = path.as_ref();
        let file = if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(path) };
        Self::from_reader(named(file, path)?)
    }
}

fn named(file: io::Result<File>, path: &Path) -> Result<File, DemoError> {
    file.map_err(|error| DemoError::Open(path.into(), Arc::new(error)))
}

/// A file whose `flush` reaches the disk, so that a power cut loses no more than a crash does.
struct Synced {
    file: File,
    /// Pipes and devices cannot be synced.
    is_on_disk: bool,
}

impl Synced {
    fn new(file: File) -> Self {
        Self { is_on_disk: file.metadata().is_ok_and(|about| about.is_file()), file }
    }
}

impl Write for Synced {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.is_on_disk { self.file.sync_data() } else { Ok(()) }
    }
}
