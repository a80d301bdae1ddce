//! A value as the page shows it. It is spelled here, since JavaScript's numbers cannot hold every integer.

use std::fmt::{self, Write};

use replicate_core::__private::engine::serde_bridge::Inspected;
use replicate_core::Printable;
use serde::Serialize;

const MAX_BYTES: usize = 1000;
const MAX_NAME_CHARS: usize = 120;

#[derive(PartialEq, Serialize)]
pub struct Shown {
    text: String,
    /// What can be plotted: a number, or the parts of a vector.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    numbers: Vec<f64>,
    /// Whether the text is an actor's id.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_actor: bool,
}

impl Shown {
    pub fn of(value: &Inspected) -> Self {
        let mut text = Bounded(String::new());
        if spell(value, &mut text).is_err() {
            text.0.push('…');
        }
        let numbers = match value {
            Inspected::List(parts) if parts.len() <= 3 => parts.iter().map(number).collect(),
            _ => number(value).map(|number| vec![number]),
        };
        Self { text: text.0, numbers: numbers.unwrap_or_default(), is_actor: actor(value).is_some() }
    }
}

/// A name that can be copied often, however long a file has made it.
pub fn short(name: &str) -> String {
    name.chars().take(MAX_NAME_CHARS).collect()
}

fn number(value: &Inspected) -> Option<f64> {
    let number = match *value {
        Inspected::Bool(value) => value.into(),
        Inspected::Unsigned(value) => value as f64,
        Inspected::Signed(value) => value as f64,
        Inspected::F32(value) => value.into(),
        Inspected::F64(value) => value,
        _ => return None,
    };
    number.is_finite().then_some(number)
}

fn actor(value: &Inspected) -> Option<&str> {
    let Inspected::Record(fields) = value else { return None };
    if let [(name, Inspected::Text(id))] = &fields[..] { (name == "actor").then_some(id) } else { None }
}

/// Fails once it is full.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fits = text.floor_char_boundary(MAX_BYTES - self.0.len());
        self.0.push_str(&text[..fits]);
        if fits == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

fn spell(value: &Inspected, out: &mut Bounded) -> fmt::Result {
    match value {
        _ if let Some(id) = actor(value) => write!(out, "{}", Printable(id)),
        Inspected::Null => out.write_str("none"),
        Inspected::Present(value) => spell(value, out),
        Inspected::Bool(value) => write!(out, "{value}"),
        Inspected::Unsigned(value) => write!(out, "{value}"),
        Inspected::Signed(value) => write!(out, "{value}"),
        Inspected::F32(value) => write!(out, "{value:?}"),
        Inspected::F64(value) => write!(out, "{value:?}"),
        Inspected::Handle(bits) => write!(out, "{bits}"),
        Inspected::Text(text) => write!(out, "{}", Printable(&text[..text.floor_char_boundary(2 * MAX_BYTES)])),
        Inspected::Bytes(bytes) => write!(out, "{bytes:?}"),
        Inspected::List(items) => list(["[", "]"], items, out, spell),
        Inspected::Map(entries) => list(["{", "}"], entries, out, |(key, value), out| {
            spell(key, out)?;
            out.write_str(": ")?;
            spell(value, out)
        }),
        Inspected::Record(fields) => list(["{", "}"], fields, out, |(name, value), out| {
            write!(out, "{}: ", Printable(name))?;
            spell(value, out)
        }),
    }
}

fn list<T>(
    [opening, closing]: [&str; 2],
    items: &[T],
    out: &mut Bounded,
    each: impl Fn(&T, &mut Bounded) -> fmt::Result,
) -> fmt::Result {
    out.write_str(opening)?;
    for (place, item) in items.iter().enumerate() {
        out.write_str(if place == 0 { "" } else { ", " })?;
        each(item, out)?;
    }
    out.write_str(closing)
}
