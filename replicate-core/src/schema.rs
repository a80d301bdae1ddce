//! What two machines must agree on about their classes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::wire::{Shape, ValueLimits};

/// Every replicated class, sorted by name. A class's id is its index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema(pub Vec<ClassSchema>);

/// One class, with all that it inherits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassSchema {
    /// The name that it goes by on the wire.
    pub name: String,
    /// The step of its location and velocity, if it has chosen one.
    pub location_precision: Option<f64>,
    /// The step of its rotation, if it has chosen one.
    pub rotation_precision: Option<u16>,
    /// Replicated fields: the bases' first, each class's in declaration order.
    pub fields: Vec<FieldSchema>,
    /// Replicated functions: the bases' first, each class's by name.
    pub calls: Vec<CallSchema>,
}

/// A field or function's name, with the class that declares it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemberName {
    /// The declaring class.
    pub class: String,
    /// The member.
    pub name: String,
}

impl fmt::Display for MemberName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class, self.name)
    }
}

/// One replicated field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldSchema {
    /// What it is called.
    pub name: MemberName,
    /// Its type and quantising.
    pub shape: Shape,
    /// In what pieces it travels.
    pub form: Form,
}

/// In what pieces a field travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// As one.
    Whole,
    /// Each element of an array as a field of its own.
    Array,
    /// A list, set or map, by the elements that change.
    Collection,
}

/// One replicated function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallSchema {
    /// What it is called.
    pub name: MemberName,
    /// Where it runs.
    pub direction: Direction,
    /// What is promised about its arrival.
    pub delivery: Delivery,
    /// Its own limit on the size of its arguments.
    pub max_size: Option<u32>,
    /// Its arguments' names, which need not agree, and types.
    pub arguments: Vec<(String, Shape)>,
}

/// Where a replicated function runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    /// On the server.
    Server,
    /// On the owning client.
    Client,
    /// On the server and every client that has the actor.
    Multicast,
    /// In a demo's playback.
    Demo,
}

impl ValueLimits {
    /// How large a call's arguments may be.
    pub fn call_bytes(&self, direction: Direction, max_size: Option<u32>) -> usize {
        match (direction, max_size) {
            (Direction::Server, Some(own)) => own as usize,
            (Direction::Server, None) => self.server_call_bytes,
            (_, own) => own.map_or(self.value_bytes, |own| self.value_bytes.min(own as usize)),
        }
    }
}

/// What is promised about a call's arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Delivery {
    /// Exactly once and in order.
    Reliable,
    /// At most once.
    Unreliable,
    /// At most once, and never after a later call of the same function on the same actor.
    Sequenced,
}

/// The first thing on which two schemas disagree, to be told from either side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    /// What differs.
    pub subject: String,
    /// What it is on the client.
    pub client: String,
    /// What it is on the server.
    pub server: String,
}

impl Difference {
    /// `subject` is one thing on the client and another on the server.
    pub fn new(subject: impl fmt::Display, client: impl fmt::Display, server: impl fmt::Display) -> Self {
        Self { subject: subject.to_string(), client: client.to_string(), server: server.to_string() }
    }

    fn of_shapes(subject: String, client: &Shape, server: &Shape) -> Option<Self> {
        (client != server).then(|| match client.to_string() == server.to_string() {
            true => Self::new(subject, format!("`{client:#}`"), format!("`{server:#}`")),
            false => Self::new(subject, format!("`{client}`"), format!("`{server}`")),
        })
    }

    fn of_values<T: PartialEq + fmt::Debug>(subject: String, client: T, server: T) -> Option<Self> {
        let text = |value: T| format!("{value:?}").to_lowercase();
        (client != server).then(|| Self::new(subject, text(client), text(server)))
    }

    /// Compares two lists of names.
    fn of_names(what: &str, client: Vec<String>, server: Vec<String>) -> Option<Self> {
        if let Some(name) = client.iter().find(|name| !server.contains(name)) {
            return Some(Self::new(format!("{what} `{name}`"), "present", "missing"));
        }
        if let Some(name) = server.iter().find(|name| !client.contains(name)) {
            return Some(Self::new(format!("{what} `{name}`"), "missing", "present"));
        }
        let place = (0..client.len().max(server.len())).find(|&place| client.get(place) != server.get(place))?;
        let quoted = |names: &[String]| names.get(place).map_or("missing".into(), |name| format!("`{name}`"));
        Some(Self::new(format!("{what} number {}", place + 1), quoted(&client), quoted(&server)))
    }
}

impl Schema {
    /// The first difference between this, a client's schema, and the server's.
    pub fn difference(&self, server: &Self) -> Option<Difference> {
        let names = |schema: &Self| schema.0.iter().map(|class| class.name.clone()).collect();
        Difference::of_names("the class", names(self), names(server))
            .or_else(|| self.0.iter().zip(&server.0).find_map(|(client, server)| client.difference(server)))
    }
}

impl ClassSchema {
    fn difference(&self, server: &Self) -> Option<Difference> {
        let fields = |class: &Self| class.fields.iter().map(|field| field.name.to_string()).collect();
        let calls = |class: &Self| class.calls.iter().map(|call| call.name.to_string()).collect();
        let setting = |name: &str, of: fn(&Self) -> Option<f64>| {
            let text = |class| of(class).map_or("the default".into(), |step| format!("{step:?}"));
            let subject = format!("the `{name}` of `{}`", self.name);
            (of(self) != of(server)).then(|| Difference::new(subject, text(self), text(server)))
        };
        Difference::of_names(&format!("in `{}`, the field", self.name), fields(self), fields(server))
            .or_else(|| self.fields.iter().zip(&server.fields).find_map(|(client, server)| client.difference(server)))
            .or_else(|| Difference::of_names(&format!("in `{}`, the call", self.name), calls(self), calls(server)))
            .or_else(|| self.calls.iter().zip(&server.calls).find_map(|(client, server)| client.difference(server)))
            .or_else(|| setting("location_precision", |class| class.location_precision))
            .or_else(|| setting("rotation_precision", |class| class.rotation_precision.map(f64::from)))
    }
}

impl FieldSchema {
    /// The shape of each piece in which it travels: an array's or a collection's element, or the whole.
    pub fn piece(&self) -> Shape {
        match (self.form, &self.shape) {
            (Form::Array, Shape::Array(item, _)) | (Form::Collection, Shape::List(item)) => (**item).clone(),
            (Form::Collection, Shape::Map(key, value)) => Shape::Tuple(vec![(**key).clone(), (**value).clone()]),
            (_, whole) => whole.clone(),
        }
    }

    fn difference(&self, server: &Self) -> Option<Difference> {
        Difference::of_shapes(format!("`{}`", self.name), &self.shape, &server.shape)
            .or_else(|| Difference::of_values(format!("the form of `{}`", self.name), self.form, server.form))
    }
}

impl CallSchema {
    fn difference(&self, server: &Self) -> Option<Difference> {
        let of = |what: &str| format!("the {what} of `{}`", self.name);
        Difference::of_values(of("direction"), self.direction, server.direction)
            .or_else(|| Difference::of_values(of("delivery"), self.delivery, server.delivery))
            .or_else(|| Difference::of_values(of("`max_size`"), self.max_size, server.max_size))
            .or_else(|| Difference::of_values(of("argument count"), self.arguments.len(), server.arguments.len()))
            .or_else(|| {
                self.arguments.iter().zip(&server.arguments).find_map(|((name, client), (_, server))| {
                    Difference::of_shapes(of(&format!("argument `{name}`")), client, server)
                })
            })
    }
}
