//! The slow side of a recording: keyframes, compression and writing.

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use super::chunk::{self, Content, SIGNATURE, VERSION};
use super::header::MOST_HEADER_BYTES;
use super::queue::{Job, Queue};
use super::scene::{Passage, Scene};
use super::{DemoError, scribe};

/// A seek reads a keyframe and the changes since. So one is written when those changes reach this size, or twice the
/// last keyframe's if that is more, which keeps keyframes to a third of the records at most.
const FEWEST_BYTES_BETWEEN_KEYFRAMES: usize = 256 << 10;
/// What finding and unpacking a chunk costs a seek, in bytes of records.
const COST_OF_A_CHUNK: usize = 2 << 10;

/// Writes the demo of a [`Recording::manual`](super::Recording::manual).
pub struct DemoWriter<W> {
    queue: Abandonable,
    out: W,
    /// What the chunks so far leave, to write keyframes from.
    scene: Option<Scene>,
    end: u64,
    bytes_since_keyframe: usize,
    keyframe_bytes: usize,
}

/// Tells the recording if its writer goes before it does.
struct Abandonable(Arc<Queue>);

impl Drop for Abandonable {
    fn drop(&mut self) {
        self.0.finish(Err(DemoError::FellBehind));
    }
}

impl<W: Write> DemoWriter<W> {
    pub(super) fn new(queue: Arc<Queue>, out: W) -> Self {
        Self { queue: Abandonable(queue), out, scene: None, end: 0, bytes_since_keyframe: 0, keyframe_bytes: 0 }
    }

    /// Writes and flushes the chunks that are ready, about one a second. Returns whether the demo is complete.
    ///
    /// # Errors
    /// If writing has failed or has fallen too far behind. That ends the recording.
    pub fn write_ready(&mut self) -> Result<bool, DemoError> {
        self.work(false)
    }

    /// Writes until the recording has been stopped, blocking while there is nothing to do.
    ///
    /// # Errors
    /// As [`write_ready`](Self::write_ready).
    pub fn finish(mut self) -> Result<W, DemoError> {
        self.work(true).map(|_| self.out)
    }

    /// What it writes to.
    pub fn get_ref(&self) -> &W {
        &self.out
    }

    fn work(&mut self, waits: bool) -> Result<bool, DemoError> {
        while let Some(job) = self.queue.0.pop(waits) {
            let is_last = matches!(job, Job::End(_));
            let outcome = self.carry_out(job).and_then(|()| Ok(self.out.flush()?));
            if let Err(error) = &outcome {
                tracing::error!("the recording has ended: {error}");
            }
            if is_last || outcome.is_err() {
                self.queue.0.finish(outcome);
            }
        }
        Ok(self.queue.0.outcome().transpose()?.is_some())
    }

    fn carry_out(&mut self, job: Job) -> Result<(), DemoError> {
        match job {
            Job::Begin(header) => {
                let bytes = header.encode();
                if bytes.len() > MOST_HEADER_BYTES {
                    return Err(DemoError::TooLarge(MOST_HEADER_BYTES));
                }
                self.scene = Some(Scene::new(header, usize::MAX));
                self.out.write_all(&[SIGNATURE, &VERSION.to_le_bytes()[..]].concat())?;
                chunk::write(&mut self.out, Content::Header, (0, 0), &bytes)
            }
            Job::Write(passage) => self.write_passage(passage),
            Job::End(Ok(())) if self.scene.is_some() => {
                chunk::write(&mut self.out, Content::End, (self.end, self.end), &[])
            }
            Job::End(outcome) => outcome,
        }
    }

    fn write_passage(&mut self, mut passage: Passage) -> Result<(), DemoError> {
        let scene = self.scene.as_mut().expect("a recording begins with its header");
        let (start, mut content) = (passage.time, Content::Changes);
        while let Some(record) = scene.step(&mut passage, u64::MAX).map_err(|fault| fault.at(0))? {
            if scene.leaves_loose_copy(record) {
                content = Content::LooseChanges;
            }
        }
        chunk::write(&mut self.out, content, (start, passage.end), &passage.bytes)?;
        self.end = passage.end;
        self.bytes_since_keyframe += passage.bytes.len() + COST_OF_A_CHUNK;
        if self.bytes_since_keyframe >= FEWEST_BYTES_BETWEEN_KEYFRAMES.max(2 * self.keyframe_bytes) {
            let keyframe = scribe::keyframe(scene);
            (self.bytes_since_keyframe, self.keyframe_bytes) = (0, keyframe.len());
            chunk::write(&mut self.out, Content::Keyframe, (self.end, self.end), &keyframe)?;
        }
        Ok(())
    }
}

impl<W> fmt::Debug for DemoWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DemoWriter").field("microseconds", &self.end).finish_non_exhaustive()
    }
}
