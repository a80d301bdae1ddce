//! Types, as a demo's header spells them.

use replicate_core::__private::engine::serde_bridge::SerdeShape;
use replicate_core::__private::engine::{Scalar, Shape};

use super::bytes::{Input, Put};
use super::error::Fault;

/// Reading, comparing and printing a shape each take stack for every level.
const DEEPEST: u32 = 128;

pub fn write(shape: &Shape, out: &mut Vec<u8>) {
    let all = |shapes: &[Shape], out: &mut Vec<u8>| {
        out.count(shapes.len());
        shapes.iter().for_each(|shape| write(shape, out));
    };
    match shape {
        Shape::Scalar(scalar) => write_scalar(scalar, out),
        Shape::String => out.push(7),
        Shape::Option(inner) => {
            out.push(8);
            write(inner, out);
        }
        Shape::Tuple(items) => {
            out.push(9);
            all(items, out);
        }
        Shape::Array(item, len) => {
            out.push(10);
            write(item, out);
            out.number((*len).into());
        }
        Shape::List(item) => {
            out.push(11);
            write(item, out);
        }
        Shape::Map(key, value) => {
            out.push(12);
            write(key, out);
            write(value, out);
        }
        Shape::Struct(name, fields) => {
            out.push(13);
            out.text(name);
            write_named(fields, out);
        }
        Shape::Enum(name, variants) => {
            out.push(14);
            out.text(name);
            all(variants, out);
        }
        Shape::Recursive(name) => {
            out.push(15);
            out.text(name);
        }
        Shape::Serde(shape) => {
            let rows = shape.rows();
            out.push(16);
            out.count(rows.len());
            for (kind, name, members) in rows {
                out.push(kind);
                out.text(&name);
                out.count(members.len());
                for (name, row) in members {
                    out.text(&name);
                    out.number(row.into());
                }
            }
        }
    }
}

/// Writes a struct's fields, or a call's arguments.
pub fn write_named(shapes: &[(String, Shape)], out: &mut Vec<u8>) {
    out.count(shapes.len());
    for (name, shape) in shapes {
        out.text(name);
        write(shape, out);
    }
}

fn write_scalar(scalar: &Scalar, out: &mut Vec<u8>) {
    let steps = |range: Option<(i64, i64)>, out: &mut Vec<u8>| {
        out.push(range.is_some().into());
        range.into_iter().flat_map(<[i64; 2]>::from).for_each(|end| out.signed(end));
    };
    match *scalar {
        Scalar::Bool => out.push(0),
        Scalar::Int { bits, signed, range } => {
            out.extend([1, bits, signed.into()]);
            steps(range, out);
        }
        Scalar::Float { bits, range } => {
            out.extend([2, bits, range.is_some().into()]);
            range.into_iter().flat_map(<[f64; 2]>::from).for_each(|end| out.float(end));
        }
        Scalar::Steps { bits, precision, range } => {
            out.extend([3, bits]);
            out.float(precision);
            steps(range, out);
        }
        Scalar::Vector { precision, range } => {
            out.push(4);
            out.float(precision);
            steps(range, out);
        }
        Scalar::Handle => out.push(6),
        Scalar::FineVector { range } => {
            out.extend([17, range.is_some().into()]);
            range.into_iter().flat_map(<[f64; 2]>::from).for_each(|end| out.float(end));
        }
        Scalar::Location => out.push(18),
        Scalar::Rotator => out.push(19),
        Scalar::CoarseRotator { precision } => {
            out.push(20);
            out.number(precision.into());
        }
    }
}

pub fn read(input: &mut Input<'_>, depth: u32) -> Result<Shape, Fault> {
    if depth > DEEPEST {
        return Err("a type is nested too deeply".into());
    }
    let inner = |input: &mut Input<'_>| read(input, depth + 1);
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
        16 => {
            let member = |input: &mut Input<'_>| Ok((input.text()?, input.small()?));
            let rows = input.list(|input| Ok((input.byte()?, input.text()?, input.list(member)?)))?;
            Shape::Serde(SerdeShape::from_rows(rows).ok_or("a serde type is of no known kind")?)
        }
        code => Shape::Scalar(read_scalar(code, input)?),
    })
}

pub fn read_named(input: &mut Input<'_>, depth: u32) -> Result<Vec<(String, Shape)>, Fault> {
    input.list(|input| Ok((input.text()?, read(input, depth)?)))
}

fn read_scalar<'a>(code: u8, input: &mut Input<'a>) -> Result<Scalar, Fault> {
    fn range<'a, T>(
        input: &mut Input<'a>,
        end: fn(&mut Input<'a>) -> Result<T, Fault>,
    ) -> Result<Option<(T, T)>, Fault> {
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
        17 => Scalar::FineVector { range: range(input, Input::float)? },
        18 => Scalar::Location,
        19 => Scalar::Rotator,
        20 => Scalar::CoarseRotator { precision: input.small()? },
        _ => return Err("a type is of no known kind".into()),
    })
}
