//! What is being inspected: a demo or a live server. Only the inspector's threads take its locks.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use serde::Serialize;

use super::feed::{Asker, Sample};
use super::period::{Account, Period};
use super::reel::{KEPT, Reel};
use super::tape::Tape;
use super::timeline::{Point, Timeline};
use super::viewer::Viewer;
use crate::demo::Demo;
use crate::demo::record_writer::micros;

pub struct Subject {
    title: String,
    is_cut_off: bool,
    viewer: Mutex<Viewer>,
    timeline: Mutex<Timeline>,
    /// Only a live server has one.
    asker: Option<Asker>,
    /// Once no more periods will come: what went wrong, if anything did.
    ending: OnceLock<Option<String>>,
}

/// The whole of it, as one client has seen it or as all have.
#[derive(Serialize)]
pub struct Overview<'a> {
    title: &'a str,
    is_live: bool,
    is_cut_off: bool,
    is_complete: bool,
    problem: Option<&'a str>,
    span: (u64, u64),
    clients: Vec<(u64, bool)>,
    points: Vec<Point>,
}

impl Subject {
    pub fn demo(title: String, demo: Demo) -> Self {
        Self { is_cut_off: demo.is_cut_off(), ..Self::new(title, Tape::Demo(Box::new(demo))) }
    }

    pub fn live(title: String, reel: Reel, asker: Asker) -> Self {
        Self { asker: Some(asker), ..Self::new(title, Tape::Live(Box::new(reel))) }
    }

    fn new(title: String, tape: Tape) -> Self {
        let (viewer, timeline) = (Mutex::new(Viewer::new(tape)), Mutex::default());
        Self { title, is_cut_off: false, viewer, timeline, asker: None, ending: OnceLock::new() }
    }

    pub fn viewer(&self) -> MutexGuard<'_, Viewer> {
        self.viewer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn timeline(&self) -> MutexGuard<'_, Timeline> {
        self.timeline.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn asker(&self) -> Option<&Asker> {
        self.asker.as_ref()
    }

    pub fn overview(&self, client: Option<u64>) -> Overview<'_> {
        let (span, ending) = (self.viewer().span().into_inner(), self.ending.get());
        let timeline = self.timeline();
        Overview {
            title: &self.title,
            is_live: self.asker.is_some(),
            is_cut_off: self.is_cut_off,
            is_complete: ending.is_some(),
            problem: ending.and_then(Option::as_deref),
            span,
            clients: timeline.clients(),
            points: timeline.points(client),
        }
    }

    pub fn take_in(&self, sample: Sample) {
        match sample {
            Sample::Restart(time) => self.viewer().splice(|reel| reel.restart(micros(time))),
            Sample::Records(segment) => self.viewer().splice(|reel| {
                if let Err(error) = reel.push(segment) {
                    self.ending.get_or_init(|| Some(error.to_string()));
                }
            }),
            Sample::Period(period, ledger) => {
                let accounts = ledger.into_traffic().map(|(peer, traffic)| Account::of(peer, &traffic)).collect();
                let oldest = period.span.end.saturating_sub(KEPT);
                let mut timeline = self.timeline();
                timeline.push(Period { accounts, ..period });
                timeline.forget_before(oldest);
            }
        }
    }

    /// Returns whether there is room for more.
    pub fn add_surveyed(&self, period: Period) -> bool {
        let mut timeline = self.timeline();
        timeline.push(period);
        !timeline.is_full()
    }

    pub fn finish_survey(&self, problem: Option<String>) {
        self.ending.get_or_init(|| problem);
    }
}
