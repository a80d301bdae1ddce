//! A value's recent history, to be read at any time in between.

use std::collections::VecDeque;

use super::interpolate::Interpolate;
use super::time::ServerTime;

/// A server could send updates whose times never get old.
const MAX_SAMPLES: usize = 1024;

/// Values with their times, oldest first.
#[derive(Debug)]
pub struct Track<T>(VecDeque<(ServerTime, T)>);

impl<T> Default for Track<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: Clone> Track<T> {
    pub fn last(&self) -> Option<&(ServerTime, T)> {
        self.0.back()
    }

    pub fn heap_bytes(&self) -> usize {
        self.0.capacity() * size_of::<(ServerTime, T)>()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds a value, which the last one began to turn into no earlier than `since`.
    pub fn push(&mut self, since: ServerTime, time: ServerTime, value: T) {
        while self.0.pop_back_if(|(last, _)| *last >= time).is_some() {}
        if let Some((_, held)) = self.0.back().filter(|(last, _)| *last < since && since < time) {
            self.0.push_back((since, held.clone()));
        }
        self.0.push_back((time, value));
    }

    /// Forgets what is not needed to read `time` or later.
    pub fn trim(&mut self, time: ServerTime) {
        while self.0.len() > MAX_SAMPLES || self.0.get(1).is_some_and(|(next, _)| *next <= time) {
            self.0.pop_front();
        }
    }

    /// Puts one earlier value in place of all but the last.
    pub fn lead_in(&mut self, time: ServerTime, value: T) {
        self.0.drain(..self.0.len().saturating_sub(1));
        if self.0.front().is_some_and(|(first, _)| time < *first) {
            self.0.push_front((time, value));
        }
    }

    /// The value at a time. Before the first and after the last it is exactly theirs.
    pub fn at(&self, time: ServerTime) -> Option<T>
    where
        T: Interpolate,
    {
        self.mapped_at(time, T::clone)
    }

    /// Likewise, between what `map` makes of the values.
    pub fn mapped_at<U: Interpolate>(&self, time: ServerTime, map: impl Fn(&T) -> U) -> Option<U> {
        let next = self.0.partition_point(|(at, _)| *at <= time);
        let sample = |place: usize| self.0.get(place).map(|(at, value)| (*at, map(value)));
        match (next.checked_sub(1).and_then(sample), sample(next)) {
            (Some((start, from)), Some((end, to))) if from != to => {
                Some(from.interpolate(&to, ((time - start) / (end - start)) as f32))
            }
            (last, next) => last.or(next).map(|(_, value)| value),
        }
    }
}
