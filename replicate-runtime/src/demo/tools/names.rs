//! An actor's properties as named values.

use replicate_core::__private::engine::builtin::TRAILING;
use replicate_core::__private::engine::serde_bridge::Inspected;
use replicate_core::__private::engine::{Form, PropertyKind, Shape, Snapshot};

use super::values::{self, Values};
use crate::demo::header::RecordedClass;

pub type Entries = Vec<(String, Inspected)>;

pub fn entries<const N: usize>(pairs: [(&str, Inspected); N]) -> Entries {
    pairs.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

pub fn text(text: impl Into<String>) -> Inspected {
    Inspected::Text(text.into())
}

/// The game's own values among these properties, and the built-in ones.
pub fn named(
    class: &RecordedClass,
    state: &Snapshot,
    properties: impl Iterator<Item = usize>,
    values: Values,
) -> (Entries, Entries) {
    let (layout, mut fields, mut built_in) = (&class.layout, Vec::new(), Vec::new());
    // A struct is shown whole, however many of its pieces have changed.
    let mut last_struct = None;
    for index in properties {
        let property = &layout.properties[index];
        match (property.field, property.kind) {
            (Some(place), kind) => {
                let field = &class.schema.fields[place];
                // A derived class may have a field of the same name as its base's.
                let is_shared =
                    class.schema.fields.iter().filter(|other| other.name.name == field.name.name).count() > 1;
                let name = if is_shared { field.name.to_string() } else { field.name.name.clone() };
                if let Form::Struct(_) = field.form {
                    if last_struct.replace(place) != Some(place) {
                        fields.push((name, values.whole(&field.shape, state.whole(layout, place).reader())));
                    }
                    continue;
                }
                let (name, shape) = match (&field.form, &field.shape) {
                    (Form::Array, Shape::Array(item, _)) => {
                        (format!("{name}[{}]", index - layout.fields[place].start), &**item)
                    }
                    (_, shape) => (name, shape),
                };
                let value = match kind {
                    PropertyKind::Scalar(scalar) => values::scalar(&scalar, state.lanes(property)),
                    PropertyKind::List => values.collection(shape, state.list(property)),
                    PropertyKind::Blob | PropertyKind::Movement => values.whole(shape, state.blob(property).reader()),
                };
                fields.push((name, value));
            }
            (None, _) if index == layout.first_trailing() => {
                let word = state.words()[property.at];
                let role = ["None", "DumbProxy", "SimulatedProxy", "AutonomousProxy"][word as usize & 3];
                let flag = |bit: u32| Inspected::Bool(word >> bit & 1 != 0);
                built_in.extend(entries([("remote_role", text(role)), ("is_hidden", flag(2)), ("is_player", flag(3))]));
                built_in.push(("teleports".into(), Inspected::Unsigned((word >> 4 & 7).into())));
            }
            (None, _) if index == layout.expiry() => {
                let time = state.expiry(layout).time().map(|time| Inspected::F64(time.as_secs_f64()));
                built_in.push(("expires_at".into(), time.unwrap_or(Inspected::Null)));
            }
            (None, PropertyKind::Scalar(scalar)) => {
                built_in.push((
                    TRAILING[index - layout.first_trailing()].into(),
                    values::scalar(&scalar, state.lanes(property)),
                ));
            }
            (None, _) => {
                let [location, velocity, rotation] =
                    layout.movement.split(state.words()).map(|(scalar, lanes)| values::scalar(scalar, lanes));
                built_in.extend(entries([("location", location), ("velocity", velocity), ("rotation", rotation)]));
            }
        }
    }
    (fields, built_in)
}
