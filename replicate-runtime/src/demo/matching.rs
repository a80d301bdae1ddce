//! Pairs a demo's classes, fields and calls with those of the game as it is now, by name.

use std::collections::BTreeSet;
use std::fmt;

use replicate_core::__private::engine::{
    CallSchema, Class, Direction, MemberName, Shape, motion, sending, serde_bridge,
};
use replicate_core::{Printable, World};

use super::header::{Header, RecordedClass};

/// Something in a demo that the game no longer has as it was, and that playback therefore leaves out.
///
/// The names come from the demo. `Display` escapes their control characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Unmatched {
    /// No class has this name, so its actors are absent.
    Class(String),
    /// This field, as `Class.field`, is gone or has another type. If it is there, it keeps its default.
    #[non_exhaustive]
    Field {
        /// Which field.
        name: String,
        /// What has become of it.
        cause: String,
    },
    /// This function, as `Class.function`, is gone or has other arguments, so its calls do not run.
    #[non_exhaustive]
    Call {
        /// Which function.
        name: String,
        /// What has become of it.
        cause: String,
    },
    /// The game has no map of this name, so only the placed actors that were recorded are there.
    MapMissing(String),
    /// The map of this name has other placed actors now. Recorded ones take the places that they had.
    MapChanged(String),
}

impl fmt::Display for Unmatched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Class(name) => write!(f, "the class `{}` is gone", Printable(name)),
            Self::Field { name, cause } => write!(f, "the field `{}` {}", Printable(name), Printable(cause)),
            Self::Call { name, cause } => write!(f, "the call `{}` {}", Printable(name), Printable(cause)),
            Self::MapMissing(name) => write!(f, "the map \"{}\" is missing", Printable(name)),
            Self::MapChanged(name) => write!(f, "the map \"{}\" has changed", Printable(name)),
        }
    }
}

/// Where each part of a recorded class goes in one of the game's.
#[derive(Debug)]
pub struct Pairing {
    pub id: u32,
    pub class: &'static Class,
    /// By recorded unit: the game's.
    pub units: Vec<Option<usize>>,
    /// By recorded call: the game's.
    pub calls: Vec<Option<usize>>,
    /// By recorded field, and by recorded call: what its values were and are, if they have to be converted.
    pub field_shapes: Vec<Option<(Shape, Shape)>>,
    pub call_shapes: Vec<Option<(Shape, Shape)>>,
}

/// A pairing for each of the demo's classes that the game has, and what has none.
pub fn pair(header: &Header, world: &World) -> (Vec<Option<Pairing>>, Vec<Unmatched>) {
    let mut matcher = Matcher { reads_serde: header.serde_format == serde_bridge::FORMAT, unmatched: BTreeSet::new() };
    let pairings = header.classes.iter().map(|recorded| {
        let name = &recorded.schema.name;
        let Some((id, (class, _))) = sending::classes(world).enumerate().find(|(_, (class, _))| class.name == name)
        else {
            matcher.unmatched.insert(Unmatched::Class(name.clone()));
            return None;
        };
        let (units, calls) = (matcher.units(recorded, class), matcher.calls(recorded, class));
        let differing = |shapes: Option<(Shape, Shape)>| shapes.filter(|(was, now)| was != now);
        let field_shapes = recorded.schema.fields.iter().zip(&recorded.layout.fields).map(|(field, range)| {
            let now = units[range.clone()].first().and_then(|&unit| class.layout.units[unit?].field);
            differing(now.map(|now| (field.piece(), class.schema.fields[now].piece())))
        });
        let call_shapes = recorded
            .schema
            .calls
            .iter()
            .zip(&calls)
            .map(|(call, now)| differing(now.map(|now| (shape(call), shape(&class.schema.calls[now])))));
        let (field_shapes, call_shapes) = (field_shapes.collect(), call_shapes.collect());
        Some(Pairing { id: id as u32, class, units, calls, field_shapes, call_shapes })
    });
    (pairings.collect(), matcher.unmatched.into_iter().collect())
}

struct Matcher {
    reads_serde: bool,
    /// A set, since every derived class repeats what its base has lost.
    unmatched: BTreeSet<Unmatched>,
}

impl Matcher {
    fn units(&mut self, recorded: &RecordedClass, class: &Class) -> Vec<Option<usize>> {
        let (old, new) = (&recorded.layout, &class.layout);
        let mut units = vec![None; old.units.len()];
        units[0] = Some(0);
        units[old.first_trailing()..].iter_mut().zip(new.first_trailing()..).for_each(|(unit, new)| *unit = Some(new));
        let places = places(&recorded.schema.fields, &class.schema.fields, |field| &field.name);
        for ((field, range), place) in recorded.schema.fields.iter().zip(&old.fields).zip(places) {
            let now = place.map(|place| &class.schema.fields[place]);
            let cause = match place.zip(now) {
                None => "is gone".into(),
                Some((_, now)) if field.form != now.form || !field.piece().converts_to(&now.piece()) => {
                    changed(&field.shape, &now.shape)
                }
                Some(_) if !self.reads_serde && holds_serde(&field.shape) => OTHER_SERDE.into(),
                Some((place, _)) => {
                    let kept = new.fields[place].clone();
                    units[range.clone()].iter_mut().zip(kept.clone()).for_each(|(unit, new)| *unit = Some(new));
                    if kept.len() >= range.len() {
                        continue;
                    }
                    format!("has only the first {} of its {} elements", kept.len(), range.len())
                }
            };
            self.unmatched.insert(Unmatched::Field { name: field.name.to_string(), cause });
        }
        units
    }

    fn calls(&mut self, recorded: &RecordedClass, class: &Class) -> Vec<Option<usize>> {
        let places = places(&recorded.schema.calls, &class.schema.calls, |call| &call.name);
        let pair = |(call, place): (&CallSchema, Option<usize>)| {
            let cause = match place.map(|place| &class.schema.calls[place]) {
                // These are never recorded, so nothing is lost with them.
                _ if call.direction == Direction::Server => return None,
                // Nobody predicts in a demo.
                _ if call.name.name == motion::CORRECTION => return None,
                None => "is gone".into(),
                Some(now) if now.direction == Direction::Server => "goes to the server now".into(),
                Some(now) if !shape(call).converts_to(&shape(now)) => changed(&shape(call), &shape(now)),
                Some(_) if !self.reads_serde && holds_serde(&shape(call)) => OTHER_SERDE.into(),
                Some(_) => return place,
            };
            self.unmatched.insert(Unmatched::Call { name: call.name.to_string(), cause });
            None
        };
        recorded.schema.calls.iter().zip(places).map(pair).collect()
    }
}

const OTHER_SERDE: &str = "holds serde values in a format that this release does not read";

fn changed(was: &Shape, now: &Shape) -> String {
    match was.to_string() == now.to_string() {
        true => format!("was `{was:#}` and is `{now:#}`"),
        false => format!("was `{was}` and is `{now}`"),
    }
}

/// The place in `new` of each member of `old`, none twice. One that has moved to a base or a derived class is found too.
fn places<T>(old: &[T], new: &[T], name_of: fn(&T) -> &MemberName) -> Vec<Option<usize>> {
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

fn shape(call: &CallSchema) -> Shape {
    Shape::Tuple(call.arguments.iter().map(|(_, shape)| shape.clone()).collect())
}

fn holds_serde(shape: &Shape) -> bool {
    match shape {
        Shape::Scalar(_) | Shape::String | Shape::Recursive(_) => false,
        Shape::Option(inner) | Shape::Array(inner, _) | Shape::List(inner) => holds_serde(inner),
        Shape::Map(key, value) => holds_serde(key) || holds_serde(value),
        Shape::Tuple(items) | Shape::Enum(_, items) => items.iter().any(holds_serde),
        Shape::Struct(_, fields) => fields.iter().any(|(_, shape)| holds_serde(shape)),
        Shape::Serde(_) => true,
    }
}
