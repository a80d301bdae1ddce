//! Records that can be read from any time on: a demo's, or a live server's recent ones. Times are microseconds.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::reel::Reel;
use crate::demo::record_writer::micros;
use crate::demo::state::{DemoState, Record};
use crate::demo::{Demo, DemoError};

pub enum Tape {
    Demo(Box<Demo>),
    Live(Box<Reel>),
}

impl Tape {
    pub fn span(&self) -> RangeInclusive<u64> {
        match self {
            Self::Demo(demo) => 0..=micros(demo.length()),
            Self::Live(reel) => reel.span(),
        }
    }

    pub fn keyframe_before(&self, time: u64) -> u64 {
        match self {
            Self::Demo(demo) => micros(demo.keyframe_before(Duration::from_micros(time))),
            Self::Live(reel) => reel.keyframe_before(time),
        }
    }

    /// Empties the state, and has the records that follow build it from the last keyframe up to `time`.
    pub fn rewind(&mut self, time: u64) -> Result<(), DemoError> {
        match self {
            Self::Demo(demo) => demo.rewind(Duration::from_micros(time))?,
            Self::Live(reel) => reel.rewind(time),
        }
        Ok(())
    }

    /// Applies the next record, unless there is no more up to the time `until`.
    #[inline]
    pub fn step(&mut self, until: u64) -> Result<Option<Record>, DemoError> {
        match self {
            Self::Demo(demo) => demo.step(until),
            Self::Live(reel) => reel.step(until),
        }
    }

    pub fn state(&self) -> &DemoState {
        match self {
            Self::Demo(demo) => demo.state(),
            Self::Live(reel) => reel.state(),
        }
    }

    /// The time of the last frame that was read, and when there may be another.
    pub fn frames(&self) -> (u64, u64) {
        match self {
            Self::Demo(demo) => (micros(demo.frame_time()), micros(demo.next_time())),
            Self::Live(reel) => reel.frames(),
        }
    }
}
