//! Packs a stored value that went through serde only because it holds a `Result`, as those in demo formats 1 and 2 did.

use crate::math::{Rotator, Vector};
use crate::role::Role;
use crate::serde_bridge::{Inspected, SerdeError, SerdeShape, inspect};
use crate::wire::{DecodeError, Decoder, Encoder, NetValue, Quantising, Scalar, Shape};

pub(super) fn converts(from: &SerdeShape, to: &Shape) -> bool {
    from.nodes.iter().any(|node| node.name == "Result")
        && to.any(&|shape| matches!(shape, Shape::Enum(name, _) if name == "Result"))
        && !to.any(&|shape| matches!(shape, Shape::Serde(_) | Shape::Recursive(_)))
}

pub(super) fn convert(
    from: &SerdeShape,
    to: &Shape,
    input: &mut Decoder<'_>,
    out: &mut Encoder<'_>,
) -> Result<(), DecodeError> {
    let value = inspect(from, &input.serde_bytes()?, input.guard())?;
    pack(&value, to, out).ok_or_else(|| SerdeError::malformed("the value is of another type"))
}

fn pack(value: &Inspected, shape: &Shape, out: &mut Encoder<'_>) -> Option<()> {
    let exact = &Quantising::EXACT;
    match (shape, value) {
        (Shape::Scalar(scalar), _) => pack_scalar(value, scalar, out)?,
        (Shape::String, Inspected::Text(text)) => out.bytes(text.as_bytes()),
        (Shape::Option(_), Inspected::Null) => out.variant(0, 2),
        (Shape::Option(inner), _) => {
            out.variant(1, 2);
            pack(if let Inspected::Present(value) = value { value } else { value }, inner, out)?;
        }
        (Shape::List(item), Inspected::List(items)) => {
            out.bits().write_golomb(items.len() as u64, 2);
            items.iter().try_for_each(|each| pack(each, item, out))?;
        }
        (Shape::Map(key, value), Inspected::Map(entries)) => {
            out.bits().write_golomb(entries.len() as u64, 2);
            entries.iter().try_for_each(|entry| pack(&entry.0, key, out).and(pack(&entry.1, value, out)))?;
        }
        (Shape::Enum(_, variants), _) => {
            let (name, content) = match value {
                Inspected::Text(name) => (name, &Inspected::Null),
                Inspected::Record(only) => only.first().map(|(name, content)| (name, content))?,
                _ => return None,
            };
            let index = variants.iter().position(|variant| matches!(variant, Shape::Struct(own, _) if own == name))?;
            out.variant(index as u32, variants.len() as u32);
            pack(content, &variants[index], out)?;
        }
        (Shape::Struct(_, fields), _) if matches!(&fields[..], [(name, _)] if name == "0") => {
            pack(value, &fields[0].1, out)?
        }
        (Shape::Struct(name, _), Inspected::Text(text)) if name == "char" => text.chars().next()?.__write(exact, out),
        (Shape::Struct(name, _), Inspected::Text(text)) if name == "Role" => {
            let roles = [Role::None, Role::DumbProxy, Role::SimulatedProxy, Role::AutonomousProxy, Role::Authority];
            roles.iter().find(|role| format!("{role:?}") == *text)?.__write(exact, out);
        }
        (Shape::Struct(name, _), Inspected::Unsigned(number)) if name == "u128" => number.__write(exact, out),
        (Shape::Struct(name, _), Inspected::Signed(number)) if name == "i128" => number.__write(exact, out),
        (Shape::Array(item, len), _) => {
            members(value, *len as usize)?.into_iter().try_for_each(|each| pack(each, item, out))?
        }
        (Shape::Tuple(_) | Shape::Struct(..), _) => {
            let shapes = shape.parts();
            members(value, shapes.len())?
                .into_iter()
                .zip(shapes)
                .try_for_each(|(each, shape)| pack(each, shape, out))?;
        }
        _ => return None,
    }
    Some(())
}

/// The fields of a struct, tuple or array, if it has so many.
fn members(value: &Inspected, count: usize) -> Option<Vec<&Inspected>> {
    let members: Vec<_> = match value {
        Inspected::Null => Vec::new(),
        Inspected::List(items) => items.iter().collect(),
        Inspected::Record(fields) => fields.iter().map(|(_, value)| value).collect(),
        _ => return None,
    };
    (members.len() == count).then_some(members)
}

fn pack_scalar(value: &Inspected, scalar: &Scalar, out: &mut Encoder<'_>) -> Option<()> {
    let lanes = match (scalar, value) {
        (Scalar::Bool, &Inspected::Bool(value)) => [value.into(), 0, 0],
        (Scalar::Int { .. }, &Inspected::Unsigned(number)) => scalar.quantise_int(number as i128, out.flaws()),
        (Scalar::Int { .. }, &Inspected::Signed(number)) => scalar.quantise_int(number, out.flaws()),
        (Scalar::Float { .. } | Scalar::Steps { .. }, &Inspected::F32(number)) => {
            scalar.quantise_float(number.into(), out.flaws())
        }
        (Scalar::Float { .. } | Scalar::Steps { .. }, &Inspected::F64(number)) => {
            scalar.quantise_float(number, out.flaws())
        }
        (Scalar::Handle, &Inspected::Handle(bits)) => scalar.pack(bits as i64),
        _ => match (scalar, &members(value, 3)?[..]) {
            (
                Scalar::Vector { .. } | Scalar::CodedVector { .. },
                [Inspected::F32(x), Inspected::F32(y), Inspected::F32(z)],
            ) => scalar.quantise_vector(Vector::new(*x, *y, *z), out.flaws()),
            (
                Scalar::Rotator | Scalar::CoarseRotator { .. },
                [Inspected::Signed(a), Inspected::Signed(b), Inspected::Signed(c)],
            ) => scalar.quantise_rotator(Rotator::new(*a as i32, *b as i32, *c as i32)),
            _ => return None,
        },
    };
    scalar.write(lanes, out.bits());
    Some(())
}
