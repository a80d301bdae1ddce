//! A game's own fields, drawn between their updates.

use std::any::Any;

use super::clock::Arrival;
use super::interpolate::Interpolate;
use super::time::ServerTime;
use super::track::Track;

/// The received values of one copy's interpolated fields.
///
/// A field is known by its type and its offset from `origin`, the address of its actor.
#[derive(Default)]
pub struct FieldTracks(Vec<FieldTrack>);

struct FieldTrack {
    offset: usize,
    /// A [`Track`] of the field's type.
    track: Box<dyn Any + Send + Sync>,
    heap_bytes: usize,
}

fn offset<T>(value: &T, origin: usize) -> usize {
    std::ptr::from_ref(value).addr().wrapping_sub(origin)
}

/// Takes the values of an actor's interpolated fields, in the same order each time.
pub struct Samples<'a> {
    tracks: &'a mut FieldTracks,
    origin: usize,
    arrival: Option<&'a Arrival>,
    taken: usize,
}

impl Samples<'_> {
    pub fn add<F: Interpolate>(&mut self, value: &F) {
        self.tracks.sample(self.taken, (value, self.origin), self.arrival);
        self.taken += 1;
    }
}

impl FieldTracks {
    pub fn samples<'a>(&'a mut self, origin: usize, arrival: Option<&'a Arrival>) -> Samples<'a> {
        Samples { tracks: self, origin, arrival, taken: 0 }
    }

    /// Adds a field's value to the track at `place`, which is the next one if this is the first time. A new value that
    /// came with no update was set here, and nothing is drawn on the way to it.
    fn sample<F: Interpolate>(&mut self, place: usize, (value, origin): (&F, usize), arrival: Option<&Arrival>) {
        if self.0.len() == place {
            self.0.push(FieldTrack { offset: offset(value, origin), track: Box::<Track<F>>::default(), heap_bytes: 0 });
        }
        let track: &mut Track<F> = self.0[place].track.downcast_mut().expect("a copy's tracks are its class's");
        let (since, arrival) = match (track.last(), arrival) {
            (Some((_, last)), _) if last == value => return,
            (_, None) => return track.clear(),
            (Some(&(last, _)), Some(arrival)) => (arrival.change_began(last), arrival),
            (None, Some(arrival)) => (arrival.time, arrival),
        };
        track.push(since, arrival.time, value.clone());
        track.trim(arrival.view);
        self.0[place].heap_bytes = track.heap_bytes();
    }

    /// A field's value at a time, if it has a track and still holds what it last received.
    pub fn at<F: Interpolate>(&self, (value, origin): (&F, usize), time: ServerTime) -> Option<F> {
        let mut fields = self.0.iter().filter(|field| field.offset == offset(value, origin));
        let track = fields.find_map(|field| field.track.downcast_ref::<Track<F>>())?;
        track.last().filter(|(_, last)| last == value).and_then(|_| track.at(time))
    }

    pub fn heap_bytes(&self) -> usize {
        self.0.iter().map(|field| field.heap_bytes).sum()
    }
}
