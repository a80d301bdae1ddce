//! Moves along a tape to the time that the page asks for, reading as little as it can.

use std::ops::RangeInclusive;

use replicate_core::__private::engine::ActorId;
use serde::Serialize;

use super::reel::Reel;
use super::roster::Roster;
use super::tape::Tape;
use super::trail::{self, Trail};
use crate::demo::DemoError;

pub struct Viewer {
    tape: Tape,
    /// Up to when the tape has been read, unless it has to be rewound.
    time: Option<u64>,
    trail: Option<Trail>,
}

/// The actors at one time.
#[derive(Serialize)]
pub struct Moment<'a> {
    time: u64,
    span: (u64, u64),
    roster: Roster<'a>,
    trail: Option<&'a Trail>,
}

impl Viewer {
    pub fn new(tape: Tape) -> Self {
        Self { tape, time: None, trail: None }
    }

    pub fn span(&self) -> RangeInclusive<u64> {
        self.tape.span()
    }

    /// Changes a live tape.
    pub fn splice(&mut self, change: impl FnOnce(&mut Reel)) {
        if let Tape::Live(reel) = &mut self.tape {
            let was_empty = reel.span().start() == reel.span().end();
            change(reel);
            self.time.take_if(|_| was_empty || reel.has_lost_place());
        }
    }

    /// The moment nearest to `time`, with the recent past of the actor that is `followed`.
    pub fn moment(&mut self, time: u64, followed: Option<ActorId>) -> Result<Moment<'_>, DemoError> {
        if followed != self.trail.as_ref().map(Trail::actor) {
            self.time.take_if(|_| followed.is_some());
            self.trail = followed.map(Trail::new);
        }
        let time = self.seek(time)?;
        let (span, roster) = (self.span().into_inner(), Roster::of(self.tape.state()));
        Ok(Moment { time, span, roster, trail: self.trail.as_ref() })
    }

    /// The time of the frame before or after `time`.
    pub fn step(&mut self, time: u64, is_forward: bool) -> Result<u64, DemoError> {
        let time = self.clamp(time);
        self.seek(time.saturating_sub((!is_forward).into()))?;
        let (before, after) = self.tape.frames();
        Ok(self.clamp(if is_forward { after.max(time) } else { before }))
    }

    fn clamp(&self, time: u64) -> u64 {
        time.clamp(*self.span().start(), *self.span().end())
    }

    fn seek(&mut self, time: u64) -> Result<u64, DemoError> {
        let time = self.clamp(time);
        let from = if self.trail.is_some() { time.saturating_sub(trail::LENGTH) } else { time };
        // It is put back only if reading succeeds.
        if self.time.take().is_none_or(|read| read > time || read < self.tape.keyframe_before(from)) {
            self.tape.rewind(from)?;
            self.trail = self.trail.as_ref().map(|trail| Trail::new(trail.actor()));
        }
        while let Some(record) = self.tape.step(time)? {
            if let Some(trail) = self.trail.as_mut().filter(|trail| trail.is_about(record)) {
                trail.note(record, self.tape.state(), self.tape.frames().0);
            }
        }
        self.trail.iter_mut().for_each(|trail| trail.forget_before(from));
        self.time = Some(time);
        Ok(time)
    }
}
