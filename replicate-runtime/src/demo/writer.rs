//! The slow side of a recording: keyframes, compression and writing.

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use super::chunk::{self, Content, SIGNATURE};
use super::error::VERSION;
use super::header::MAX_HEADER_BYTES;
use super::queue::{Job, Queue};
use super::state::{DemoState, Segment};
use super::{DemoError, record_writer};

/// A seek reads a keyframe and the changes since. So one is written when those changes reach this size, or twice the
/// last keyframe's if that is more, which keeps keyframes to a third of the records at most.
const MIN_BYTES_BETWEEN_KEYFRAMES: usize = 256 << 10;
/// What finding and unpacking a chunk costs a seek, in bytes of records.
const COST_OF_A_CHUNK: usize = 2 << 10;

/// Writes the demo of a [`Recording::manual`](super::Recording::manual).
pub struct DemoWriter<W> {
    queue: Abandonable,
    out: W,
    /// What the chunks so far leave, to write keyframes from.
    state: Option<DemoState>,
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
        Self { queue: Abandonable(queue), out, state: None, end: 0, bytes_since_keyframe: 0, keyframe_bytes: 0 }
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
                if bytes.len() > MAX_HEADER_BYTES {
                    return Err(DemoError::TooLarge(MAX_HEADER_BYTES));
                }
                self.state = Some(DemoState::new(header, usize::MAX));
                self.out.write_all(&[SIGNATURE, &VERSION.to_le_bytes()[..]].concat())?;
                chunk::write(&mut self.out, Content::Header, (0, 0), &bytes)
            }
            Job::Write(segment) => self.write_segment(segment),
            Job::End(Ok(())) if self.state.is_some() => {
                chunk::write(&mut self.out, Content::End, (self.end, self.end), &[])
            }
            Job::End(outcome) => outcome,
        }
    }

    fn write_segment(&mut self, mut segment: Segment) -> Result<(), DemoError> {
        let state = self.state.as_mut().expect("a recording begins with its header");
        let (start, mut content) = (segment.time, Content::Changes);
        while let Some(record) = state.step(&mut segment, u64::MAX).map_err(|fault| fault.at(0))? {
            if state.leaves_loose_copy(record) {
                content = Content::LooseChanges;
            }
        }
        chunk::write(&mut self.out, content, (start, segment.end), &segment.bytes)?;
        self.end = segment.end;
        self.bytes_since_keyframe += segment.bytes.len() + COST_OF_A_CHUNK;
        if self.bytes_since_keyframe >= MIN_BYTES_BETWEEN_KEYFRAMES.max(2 * self.keyframe_bytes) {
            let keyframe = record_writer::keyframe(state);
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
