//! The tick's side of a recording.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use replicate_core::__private::engine::Engine;
use replicate_core::World;

use super::header::Header;
use super::queue::{Job, Queue};
use super::record_writer::RecordWriter;
use super::{DemoError, DemoWriter};

/// What a crash can lose, besides the chunk that is being written.
const CHUNK_TIME: Duration = Duration::from_secs(1);
const CHUNK_BYTES: usize = 1 << 20;
/// How long dropping a server or client waits for its recording's thread.
const PATIENCE_ON_DROP: Duration = Duration::from_secs(2);

/// Where a demo goes. Give it to [`Server::start_recording`](crate::Server::start_recording) or
/// [`Client::start_recording`](crate::Client::start_recording).
///
/// The tick only notes what has changed. Compressing and writing happen on a thread, or in a [`DemoWriter`].
///
/// ```
/// # use replicate_runtime::{Classes, Server, ServerConfig, demo::{Demo, Recording}, prelude::*};
/// # use std::time::Duration;
/// # #[derive(Actor, Default)]
/// # #[actor(always_relevant)]
/// # struct Score {
/// #     #[replicated]
/// #     goals: u32,
/// # }
/// # let classes = Classes::new().with::<Score>();
/// # let path = std::env::temp_dir().join(format!("replicate-{}.demo", std::process::id()));
/// let mut server = Server::standalone(classes, ServerConfig::default())?;
/// server.start_recording(Recording::create(&path)?);
/// for _ in 0..=10 {
///     server.tick(Duration::from_millis(100));
/// }
/// server.stop_recording().expect("it was recording").wait()?;
/// assert_eq!(Demo::open(&path)?.length(), Duration::from_secs(1));
/// # std::fs::remove_file(path)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is recorded until a server or client is given it"]
pub struct Recording {
    queue: Arc<Queue>,
    has_thread: bool,
}

impl Recording {
    /// Records to a new file, from a thread of its own.
    ///
    /// # Errors
    /// [`DemoError::Exists`] if there is a file already, and [`DemoError::Open`] if it cannot be made.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, DemoError> {
        let path = path.as_ref();
        match File::create_new(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(DemoError::Exists(path.into())),
            file => Self::to(Synced::new(file.map_err(DemoError::opening(path))?)),
        }
    }

    /// As [`create`](Self::create), replacing any file that is there.
    ///
    /// # Errors
    /// [`DemoError::Open`] if it cannot be made.
    pub fn overwrite(path: impl AsRef<Path>) -> Result<Self, DemoError> {
        Self::to(Synced::new(File::create(&path).map_err(DemoError::opening(path.as_ref()))?))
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

    /// Records to `out` with no thread: the game decides where and when the [`DemoWriter`] works.
    pub fn manual<W: Write>(out: W) -> (Self, DemoWriter<W>) {
        let queue = Arc::new(Queue::default());
        (Self { queue: Arc::clone(&queue), has_thread: false }, DemoWriter::new(queue, out))
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.queue.push(Job::End(Ok(())));
        if self.has_thread {
            self.queue.wait(PATIENCE_ON_DROP);
        }
    }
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

/// A recording that has been stopped, whose last second may still be on its way out. Dropping this does not stop that,
/// but the end of the program does.
#[derive(Clone, Debug)]
pub struct Saving(Arc<Queue>);

impl Saving {
    /// How it has ended, once it has. It never blocks.
    pub fn outcome(&self) -> Option<Result<(), DemoError>> {
        self.0.outcome()
    }

    /// Blocks until all is written. The [`DemoWriter`] of a manual recording has to be at work on another thread.
    ///
    /// # Errors
    /// What ended the recording early. The demo plays up to that point.
    pub fn wait(self) -> Result<(), DemoError> {
        loop {
            if let Some(outcome) = self.0.wait(Duration::from_secs(3600)) {
                return outcome;
            }
        }
    }
}

/// A recording under way.
#[derive(Debug)]
pub struct ActiveRecording {
    records: RecordWriter,
    recording: Recording,
    elapsed: Duration,
    is_running: bool,
}

impl ActiveRecording {
    pub fn start(recording: Recording, world: &World, game_version: &str) -> Self {
        let header = Arc::new(Header::of(world, game_version));
        let is_running = recording.queue.push(Job::Begin(Arc::clone(&header)));
        let mut records = RecordWriter::new(header);
        records.set_origin(world.now());
        Self { records, recording, elapsed: Duration::ZERO, is_running }
    }

    #[inline]
    pub fn records(&mut self) -> &mut RecordWriter {
        &mut self.records
    }

    /// Whether the writer still takes what is recorded.
    pub fn is_running(&self) -> bool {
        self.is_running
    }

    pub fn advance(&mut self, dt: Duration) {
        self.elapsed = self.elapsed.saturating_add(dt);
        self.records.set_time(self.elapsed);
    }

    /// Hands a chunk to the writer, if there is enough for one.
    pub fn end_tick(&mut self) {
        let (time, bytes) = self.records.pending();
        if time >= CHUNK_TIME || bytes >= CHUNK_BYTES {
            self.hand_over();
        }
    }

    fn hand_over(&mut self) {
        self.is_running = self.recording.queue.push(Job::Write(self.records.take()));
    }

    pub fn stop(mut self) -> Saving {
        self.recording.has_thread = false;
        Saving(Arc::clone(&self.recording.queue))
    }
}

impl Drop for ActiveRecording {
    fn drop(&mut self) {
        if self.records.pending() != (Duration::ZERO, 0) {
            self.hand_over();
        }
    }
}
