//! Finds the first thing on which a client's schema and a server's disagree.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{CallSchema, ClassSchema, FieldSchema, Schema};
use crate::wire::Shape;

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
        let [client, server] = (client != server).then(|| client.contrast(server))?;
        Some(Self { subject, client, server })
    }

    fn of_values<T: PartialEq + fmt::Debug>(subject: String, client: T, server: T) -> Option<Self> {
        let text = |value: T| format!("{value:?}").to_ascii_lowercase();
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
    fn difference(&self, server: &Self) -> Option<Difference> {
        Difference::of_shapes(format!("`{}`", self.name), &self.shape, &server.shape)
            .or_else(|| Difference::of_values(format!("the form of `{}`", self.name), &self.form, &server.form))
    }
}

impl CallSchema {
    fn difference(&self, server: &Self) -> Option<Difference> {
        let of = |what: &str| format!("the {what} of `{}`", self.name);
        Difference::of_values(of("direction"), self.direction, server.direction)
            .or_else(|| Difference::of_values(of("delivery"), self.delivery, server.delivery))
            .or_else(|| Difference::of_values(of("`max_size`"), self.max_size, server.max_size))
            .or_else(|| match (&self.reply, &server.reply) {
                (Some(client), Some(server)) => Difference::of_shapes(of("reply"), client, server),
                (client, server) => {
                    let [client, server] =
                        [client, server].map(|reply| if reply.is_some() { "present" } else { "missing" });
                    (client != server).then(|| Difference::new(of("reply"), client, server))
                }
            })
            .or_else(|| Difference::of_values(of("argument count"), self.arguments.len(), server.arguments.len()))
            .or_else(|| {
                self.arguments.iter().zip(&server.arguments).find_map(|((name, client), (_, server))| {
                    Difference::of_shapes(of(&format!("argument `{name}`")), client, server)
                })
            })
    }
}
