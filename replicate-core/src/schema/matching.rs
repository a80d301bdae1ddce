//! Pairs the fields and calls of a class as it was stored with those that it has now, by name.

use super::convert::Conversion;
use super::{CallSchema, ClassSchema, Direction, FieldSchema, Form, MemberName};
use crate::wire::Shape;

/// Where a stored field or call is now, or why it is nowhere: the end of a sentence that starts with its name.
pub type Match = Result<Target, String>;

/// A field or call of the class as it is now.
#[derive(Debug)]
pub struct Target {
    /// Its place in the class.
    pub index: usize,
    /// What stored values need, unless they are as they were.
    pub conversion: Option<Conversion>,
    /// A field's form now, if its stored pieces have to be put together, converted as one and cut again.
    pub recut: Option<Form>,
}

impl ClassSchema {
    /// A match for each of this class's fields. `reads_serde` says whether stored serde values are in today's format.
    pub fn match_fields(&self, now: &Self, reads_serde: bool) -> Vec<Match> {
        let places = places(&self.fields, &now.fields, |field| &field.name);
        let pair = |(was, place): (&FieldSchema, Option<usize>)| {
            let (index, now) = place.map(|index| (index, &now.fields[index])).ok_or(GONE)?;
            let is_by_element = was.form == now.form && !matches!(was.form, Form::Struct(_));
            let [from, to] = [was, now].map(|field| if is_by_element { field.element() } else { field.shape.clone() });
            let conversion = Conversion::new(from, to).ok_or_else(|| changed(&was.shape, &now.shape))?;
            let recut = (!is_by_element && (was.form != now.form || conversion.is_needed())).then(|| now.form.clone());
            target(index, conversion, recut, reads_serde)
        };
        self.fields.iter().zip(places).map(pair).collect()
    }

    /// As [`match_fields`](Self::match_fields), for calls that were to run where they are read back.
    pub fn match_calls(&self, now: &Self, reads_serde: bool) -> Vec<Match> {
        let places = places(&self.calls, &now.calls, |call| &call.name);
        let shape = |call: &CallSchema| Shape::Tuple(call.arguments.iter().map(|(_, shape)| shape.clone()).collect());
        let pair = |(was, place): (&CallSchema, Option<usize>)| {
            let (index, now) = place.map(|index| (index, &now.calls[index])).ok_or(GONE)?;
            if now.direction == Direction::Server {
                return Err("goes to the server now".into());
            }
            let conversion = Conversion::new(shape(was), shape(now));
            target(index, conversion.ok_or_else(|| changed(&shape(was), &shape(now)))?, None, reads_serde)
        };
        self.calls.iter().zip(places).map(pair).collect()
    }
}

impl FieldSchema {
    /// The shape of each piece in which it travels: an array's or a collection's element, or the whole.
    fn element(&self) -> Shape {
        match (&self.form, &self.shape) {
            (Form::Array, Shape::Array(item, _)) | (Form::Collection, Shape::List(item)) => (**item).clone(),
            (Form::Collection, Shape::Map(key, value)) => Shape::Tuple(vec![(**key).clone(), (**value).clone()]),
            (_, whole) => whole.clone(),
        }
    }
}

const GONE: &str = "is gone";

fn target(index: usize, conversion: Conversion, recut: Option<Form>, reads_serde: bool) -> Match {
    if !reads_serde && conversion.source().any(&|shape| matches!(shape, Shape::Serde(_))) {
        return Err("holds serde values in a format that this release does not read".into());
    }
    Ok(Target { index, conversion: (conversion.is_needed() || recut.is_some()).then_some(conversion), recut })
}

pub(crate) fn changed(was: &Shape, now: &Shape) -> String {
    let [was, now] = was.contrast(now);
    format!("was {was} and is {now}")
}

/// The place in `new` of each member of `old`, none twice. One that has moved to a base or a derived class is found too.
pub(crate) fn places<T>(old: &[T], new: &[T], name_of: fn(&T) -> &MemberName) -> Vec<Option<usize>> {
    let (mut places, mut is_taken) = (vec![None; old.len()], vec![false; new.len()]);
    for needs_same_class in [true, false] {
        for (place, was) in places.iter_mut().zip(old.iter().map(name_of)).filter(|(place, _)| place.is_none()) {
            let fits = |now: &MemberName| now.name == was.name && (now.class == was.class || !needs_same_class);
            *place = (0..new.len()).find(|&at| !is_taken[at] && fits(name_of(&new[at])));
            place.iter().for_each(|&at| is_taken[at] = true);
        }
    }
    places
}
