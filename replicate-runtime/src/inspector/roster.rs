//! Every actor of a moment, with what the list and the map need of it.

use replicate_core::__private::engine::serde_bridge::Inspected;
use replicate_core::__private::engine::{ActorId, Shape, builtin};
use replicate_core::Printable;
use serde::Serialize;

use super::name::Name;
use crate::demo::header::RecordedClass;
use crate::demo::state::{DemoActor, DemoState};
use crate::demo::tools::values::Values;

const MAX_LABEL_CHARS: usize = 40;

#[derive(Serialize)]
pub struct Roster<'a> {
    classes: Vec<&'a str>,
    actors: Vec<Entry>,
}

/// Its id, class, label, owner, room, location and yaw. There may be very many, so they go without names.
#[derive(Serialize)]
struct Entry(Name, usize, String, Option<Name>, u32, [f32; 3], i32);

impl<'a> Roster<'a> {
    pub fn of(state: &'a DemoState) -> Self {
        let (classes, values) = (&state.header().classes, Values::of(state.header()));
        let labels: Vec<_> = classes.iter().map(label_of).collect();
        let place = |name| builtin::TRAILING.iter().position(|&each| each == name).expect("it is a built-in value");
        let (owner, room) = (place("owner"), place("room"));
        let entry = |(&id, DemoActor { class, state, .. }): (&ActorId, &DemoActor)| {
            let layout = &classes[*class].layout;
            let trailing = |place| state.lanes(&layout.properties[layout.first_trailing() + place]);
            let owner = ActorId::from_bits(u64::from(trailing(owner)[1]) << 32 | u64::from(trailing(owner)[0]));
            let label =
                labels[*class].map(|at| values.whole(&Shape::String, state.blob(&layout.properties[at]).reader()));
            let label = match label {
                Some(Inspected::Text(text)) => {
                    Printable(&text.chars().take(MAX_LABEL_CHARS).collect::<String>()).to_string()
                }
                _ => String::new(),
            };
            let [location, _, rotation] = layout.movement.split(state.words());
            let (at, yaw) = (location.0.restore_vector(location.1), rotation.0.restore_rotator(rotation.1).yaw);
            let owner = (owner != ActorId::NONE).then(|| owner.into());
            Entry(id.into(), *class, label, owner, trailing(room)[0], [at.x, at.y, at.z], yaw)
        };
        Self {
            classes: classes.iter().map(|class| &*class.schema.name).collect(),
            actors: state.actors().iter().map(entry).collect(),
        }
    }
}

/// The property of a class's first text, which is often a name.
fn label_of(class: &RecordedClass) -> Option<usize> {
    let field = class.schema.fields.iter().position(|field| field.shape == Shape::String)?;
    Some(class.layout.fields[field].start)
}
