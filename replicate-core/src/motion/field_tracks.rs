//! A game's own fields, drawn between their updates.

use std::any::Any;

use super::clock::Arrival;
use super::interpolate::Interpolate;
use super::time::ServerTime;
use super::track::Track;

/// The received values of one copy's interpolated fields.
///
/// A field is known by its type and its address, which stays the same because its actor is boxed.
#[derive(Default)]
pub struct FieldTracks(Vec<FieldTrack>);

struct FieldTrack {
    address: usize,
    /// A [`Track`] of the field's type.
    track: Box<dyn Any + Send + Sync>,
    heap_bytes: usize,
}

fn address<T>(value: &T) -> usize {
    std::ptr::from_ref(value).addr()
}

impl FieldTracks {
    /// Adds a field's value to the track at `place`, which is the next one if this is the first time. A new value that
    /// came with no update was set here, and nothing is drawn on the way to it.
    pub fn sample<F: Interpolate>(&mut self, place: usize, value: &F, arrival: Option<&Arrival>) {
        if self.0.len() == place {
            self.0.push(FieldTrack { address: address(value), track: Box::<Track<F>>::default(), heap_bytes: 0 });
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
    pub fn at<F: Interpolate>(&self, value: &F, time: ServerTime) -> Option<F> {
        let mut fields = self.0.iter().filter(|field| field.address == address(value));
        let track = fields.find_map(|field| field.track.downcast_ref::<Track<F>>())?;
        track.last().filter(|(_, last)| last == value).and_then(|_| track.at(time))
    }

    pub fn heap_bytes(&self) -> usize {
        self.0.iter().map(|field| field.heap_bytes).sum()
    }
}
