//! A class's schema as files hold it. `docs/demo-format.md` gives the layout, which may only be added to.

use super::bytes::{Input, Malformed, Put, code_of};
use super::{CallSchema, ClassSchema, Delivery, Direction, FieldSchema, Form, MemberName};
use crate::serde_bridge::{Kind, Member, Node, SerdeShape};
use crate::wire::{Coding, Scalar, Shape};

/// Reading, comparing and printing a shape each take stack for every level.
const MAX_DEPTH: u32 = 128;

// A value's code is its place in one of these.
const DIRECTIONS: [Direction; 4] = [Direction::Server, Direction::Client, Direction::Multicast, Direction::Demo];
const DELIVERIES: [Delivery; 3] = [Delivery::Reliable, Delivery::Unreliable, Delivery::Sequenced];
const CODINGS: [Coding; 3] = [Coding::Direction, Coding::Location, Coding::Exact];
const KINDS: [Kind; 26] = {
    use Kind::*;
    [
        Opaque, Unit, Bool, U8, U16, U32, U64, U128, I8, I16, I32, I64, I128, F32, F64, Char, String, Bytes, Handle,
        Option, Seq, Map, Newtype, Tuple, Struct, Enum,
    ]
};

impl ClassSchema {
    /// Adds it to `out`, in the newest format.
    pub fn store(&self, out: &mut Vec<u8>) {
        out.text(&self.name);
        out.float(self.location_precision.unwrap_or(0.0));
        out.number(self.rotation_precision.unwrap_or(0).into());
        write_list(&self.fields, out, |field, out| {
            [&field.name.class, &field.name.name].into_iter().for_each(|name| out.text(name));
            write_form(&field.form, out);
            write_shape(&field.shape, out);
        });
        write_list(&self.calls, out, |call, out| {
            [&call.name.class, &call.name.name].into_iter().for_each(|name| out.text(name));
            out.extend([code_of(call.direction, &DIRECTIONS), code_of(call.delivery, &DELIVERIES)]);
            write_named(&call.arguments, out);
        });
    }

    /// Reads one that was stored in this demo format. It is not safe to lay out before `Schema::check_foreign`.
    pub fn load(input: &mut Input<'_>, format: u32) -> Result<Self, Malformed> {
        let member =
            |input: &mut Input<'_>| Ok::<_, Malformed>(MemberName { class: input.text()?, name: input.text()? });
        Ok(Self {
            name: input.text()?,
            location_precision: Some(input.float()?).filter(|&step| step != 0.0 || format == 1),
            rotation_precision: Some(if format == 1 { 256 } else { input.small()? }).filter(|&step| step != 0),
            fields: input.list(|input| {
                Ok(FieldSchema { name: member(input)?, form: read_form(input, 0)?, shape: read_shape(input, 0)? })
            })?,
            calls: input.list(|input| {
                let (name, direction) = (member(input)?, input.choice(&DIRECTIONS)?);
                let (delivery, arguments) = (input.choice(&DELIVERIES)?, read_named(input, 0)?);
                Ok(CallSchema { name, direction, delivery, max_size: None, arguments, reply: None })
            })?,
        })
    }
}

fn write_list<T>(items: &[T], out: &mut Vec<u8>, write: impl Fn(&T, &mut Vec<u8>)) {
    out.count(items.len());
    items.iter().for_each(|item| write(item, out));
}

fn write_form(form: &Form, out: &mut Vec<u8>) {
    match form {
        Form::Whole => out.push(0),
        Form::Array => out.push(1),
        Form::Collection => out.push(2),
        Form::Struct(forms) => {
            out.push(3);
            write_list(forms, out, write_form);
        }
    }
}

fn read_form(input: &mut Input<'_>, depth: u32) -> Result<Form, Malformed> {
    Ok(match input.byte()? {
        0 => Form::Whole,
        1 => Form::Array,
        2 => Form::Collection,
        3 if depth <= MAX_DEPTH => Form::Struct(input.list(|input| read_form(input, depth + 1))?),
        _ => return Err("a field's form is unknown, or is nested too deeply"),
    })
}

/// Writes a struct's fields, or a call's arguments.
fn write_named(shapes: &[(String, Shape)], out: &mut Vec<u8>) {
    write_list(shapes, out, |(name, shape), out| {
        out.text(name);
        write_shape(shape, out);
    });
}

fn read_named(input: &mut Input<'_>, depth: u32) -> Result<Vec<(String, Shape)>, Malformed> {
    input.list(|input| Ok((input.text()?, read_shape(input, depth)?)))
}

fn write_shape(shape: &Shape, out: &mut Vec<u8>) {
    out.push(match shape {
        Shape::Scalar(scalar) => return write_scalar(scalar, out),
        Shape::String => 7,
        Shape::Option(_) => 8,
        Shape::Tuple(_) => 9,
        Shape::Array(..) => 10,
        Shape::List(_) => 11,
        Shape::Map(..) => 12,
        Shape::Struct(..) => 13,
        Shape::Enum(..) => 14,
        Shape::Recursive(_) => 15,
        Shape::Serde(_) => 16,
    });
    if let Shape::Struct(name, _) | Shape::Enum(name, _) | Shape::Recursive(name) = shape {
        out.text(name);
    }
    match shape {
        Shape::Tuple(items) | Shape::Enum(_, items) => write_list(items, out, write_shape),
        Shape::Struct(_, fields) => write_named(fields, out),
        Shape::Serde(shape) => write_list(&shape.nodes, out, |node, out| {
            out.push(code_of(node.kind, &KINDS));
            out.text(&node.name);
            write_list(&node.members, out, |member, out| {
                out.text(&member.name);
                out.number(member.node.into());
            });
        }),
        _ => shape.parts().into_iter().for_each(|part| write_shape(part, out)),
    }
    if let Shape::Array(_, len) = *shape {
        out.number(len.into());
    }
}

fn read_shape(input: &mut Input<'_>, depth: u32) -> Result<Shape, Malformed> {
    if depth > MAX_DEPTH {
        return Err("a type is nested too deeply");
    }
    let inner = |input: &mut Input<'_>| read_shape(input, depth + 1);
    let member = |input: &mut Input<'_>| Ok(Member { name: input.text()?, node: input.small()? });
    let node = |input: &mut Input<'_>| {
        Ok(Node { kind: input.choice(&KINDS)?, name: input.text()?, members: input.list(member)? })
    };
    Ok(match input.byte()? {
        7 => Shape::String,
        8 => Shape::Option(inner(input)?.into()),
        9 => Shape::Tuple(input.list(inner)?),
        10 => Shape::Array(inner(input)?.into(), input.small()?),
        11 => Shape::List(inner(input)?.into()),
        12 => Shape::Map(inner(input)?.into(), inner(input)?.into()),
        13 => Shape::Struct(input.text()?, read_named(input, depth + 1)?),
        14 => Shape::Enum(input.text()?, input.list(inner)?),
        15 => Shape::Recursive(input.text()?),
        16 => Shape::Serde(SerdeShape { nodes: input.list(node)? }),
        code => Shape::Scalar(read_scalar(code, input)?),
    })
}

fn write_scalar(scalar: &Scalar, out: &mut Vec<u8>) {
    fn write_range<T>(range: Option<(T, T)>, out: &mut Vec<u8>, write: fn(&mut Vec<u8>, T)) {
        out.push(range.is_some().into());
        range.into_iter().flat_map(<[T; 2]>::from).for_each(|end| write(out, end));
    }
    match *scalar {
        Scalar::Bool => out.push(0),
        Scalar::Int { bits, signed, .. } => out.extend([1, bits, signed.into()]),
        Scalar::Float { bits, .. } => out.extend([2, bits]),
        Scalar::Steps { bits, precision, .. } => out.extend([3, bits].into_iter().chain(precision.to_le_bytes())),
        Scalar::Vector { precision, .. } => out.extend([4].into_iter().chain(precision.to_le_bytes())),
        Scalar::Handle => out.push(6),
        Scalar::CodedVector { coding, .. } => out.extend([17, code_of(coding, &CODINGS)]),
        Scalar::Rotator => out.push(18),
        Scalar::CoarseRotator { .. } => out.push(19),
    }
    match *scalar {
        Scalar::Int { range, .. } | Scalar::Steps { range, .. } | Scalar::Vector { range, .. } => {
            write_range(range, out, Put::signed);
        }
        Scalar::Float { range, .. } | Scalar::CodedVector { range, .. } => write_range(range, out, Put::float),
        Scalar::CoarseRotator { precision } => out.number(precision.into()),
        Scalar::Bool | Scalar::Handle | Scalar::Rotator => {}
    }
}

fn read_scalar<'a>(code: u8, input: &mut Input<'a>) -> Result<Scalar, Malformed> {
    fn range<'a, T>(
        input: &mut Input<'a>,
        end: fn(&mut Input<'a>) -> Result<T, Malformed>,
    ) -> Result<Option<(T, T)>, Malformed> {
        input.flag()?.then(|| Ok((end(input)?, end(input)?))).transpose()
    }
    Ok(match code {
        0 => Scalar::Bool,
        1 => Scalar::Int { bits: input.byte()?, signed: input.flag()?, range: range(input, Input::signed)? },
        2 => Scalar::Float { bits: input.byte()?, range: range(input, Input::float)? },
        3 => Scalar::Steps { bits: input.byte()?, precision: input.float()?, range: range(input, Input::signed)? },
        4 => Scalar::Vector { precision: input.float()?, range: range(input, Input::signed)? },
        5 => Scalar::BYTE_ROTATOR,
        6 => Scalar::Handle,
        17 => Scalar::CodedVector { coding: input.choice(&CODINGS)?, range: range(input, Input::float)? },
        18 => Scalar::Rotator,
        19 => Scalar::CoarseRotator { precision: input.small()? },
        _ => return Err("a type is of no known kind"),
    })
}
