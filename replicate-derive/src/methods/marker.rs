//! What `#[rpc]`, `#[event]` or `#[function]` says about a method.

use proc_macro2::Span;
use syn::{Attribute, Ident, Path};

use super::attributes::{EventOptions, FunctionOptions, RpcOptions};
use crate::{
    errors::Errors,
    options::{self, Number, Setting},
    syntax::variant,
};

pub const MARKERS: [&str; 3] = ["rpc", "event", "function"];

pub enum Marker {
    Rpc(Box<Rpc>),
    Event { gate: Gate },
    Function { gate: Gate, exec: bool, or_default: bool },
}

/// The roles on which a body runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Gate {
    /// The authority and the autonomous proxy.
    Plain,
    Simulated,
    Authority,
}

pub struct Rpc {
    /// A variant of the library's `Direction`.
    pub direction: Ident,
    /// A variant of the library's `Delivery`.
    pub delivery: Ident,
    pub simulated: bool,
    /// Where the attribute asks for a validator.
    pub validate: Option<Span>,
    pub or_default: bool,
    pub rate: Option<Number>,
    pub max_size: Option<Number>,
}

impl Rpc {
    pub fn is_to_server(&self) -> bool {
        self.direction == "Server"
    }
}

/// Which marker `path` names: `rpc`, or the same behind the library's path.
pub fn name(path: &Path, root: &Path) -> Option<&'static str> {
    let (first, last) = (&path.segments.first()?.ident, &path.segments.last()?.ident);
    let is_ours = path.segments.len() == 1
        || first.to_string().starts_with("replicate")
        || root.segments.first().is_some_and(|library| library.ident == *first);
    MARKERS.into_iter().find(|marker| is_ours && last == marker)
}

/// Reads the marker called `name`. Gives `None` if it has a mistake.
pub fn read(name: &str, attribute: &Attribute, errors: &mut Errors) -> Option<Marker> {
    match name {
        "rpc" => {
            // A misspelt option is not missing as well.
            let options = errors.if_clean(|errors| options::from_attributes([attribute], errors))?;
            errors.if_clean(|errors| read_rpc(&options, attribute, errors))?.map(Box::new).map(Marker::Rpc)
        }
        "event" => errors.if_clean(|errors| {
            let options: EventOptions = options::from_attributes([attribute], errors);
            Marker::Event { gate: read_gate(options.simulated.as_ref(), options.authority.as_ref(), errors) }
        }),
        _ => errors.if_clean(|errors| {
            let options: FunctionOptions = options::from_attributes([attribute], errors);
            Marker::Function {
                gate: read_gate(options.simulated.as_ref(), options.authority.as_ref(), errors),
                exec: word(options.exec.as_ref(), errors).is_some(),
                or_default: word(options.or_default.as_ref(), errors).is_some(),
            }
        }),
    }
}

fn read_rpc(options: &RpcOptions, attribute: &Attribute, errors: &mut Errors) -> Option<Rpc> {
    let direction = one_of([&options.server, &options.client, &options.multicast, &options.demo], "direction", errors);
    let delivery = one_of([&options.reliable, &options.unreliable, &options.sequenced], "delivery", errors);
    let (directions, deliveries) =
        ("`server`, `client`, `multicast` or `demo`", "`reliable`, `unreliable` or `sequenced`");
    let missing = match (&direction, &delivery) {
        (None, None) => Some("say where this call runs and how it travels, as in `#[rpc(server, reliable)]`".into()),
        (None, Some(_)) => Some(format!("say where this call runs: add {directions}")),
        (Some(_), None) => Some(format!("say how this call travels: add {deliveries}")),
        (Some(_), Some(_)) => None,
    };
    if let Some(missing) = missing {
        errors.at(attribute, missing);
    }
    if options.rate.is_some() && direction.as_ref().is_some_and(|direction| direction != "server") {
        errors.at(&options.rate, "`rate` limits what clients send, so it is for `server` calls; remove it");
    }
    let rate = options.rate.as_ref().and_then(|setting| setting.positive("10", errors));
    let max_size = options.max_size.as_ref().and_then(|setting| setting.count("65_536", errors));
    let [simulated, validate, or_default] =
        [&options.simulated, &options.validate, &options.or_default].map(|setting| word(setting.as_ref(), errors));
    Some(Rpc {
        direction: variant(&direction?),
        delivery: variant(&delivery?),
        simulated: simulated.is_some(),
        validate,
        or_default: or_default.is_some(),
        rate,
        max_size,
    })
}

/// The name of the one word given out of `choices`.
fn one_of<const N: usize>(choices: [&Option<Setting>; N], what: &str, errors: &mut Errors) -> Option<String> {
    let mut given = choices.into_iter().flatten();
    let first = given.next()?;
    first.word(errors);
    for other in given {
        let (first, second) = (first.name(), other.name());
        errors.at(other, format!("a call has one {what}; keep either `{first}` or `{second}`"));
    }
    Some(first.name())
}

fn read_gate(simulated: Option<&Setting>, authority: Option<&Setting>, errors: &mut Errors) -> Gate {
    match (word(simulated, errors), word(authority, errors)) {
        (None, None) => Gate::Plain,
        (Some(_), None) => Gate::Simulated,
        (None, Some(_)) => Gate::Authority,
        (Some(_), Some(_)) => {
            errors.at(authority, "`simulated` runs on every role and `authority` on one; keep one of them");
            Gate::Authority
        }
    }
}

fn word(setting: Option<&Setting>, errors: &mut Errors) -> Option<Span> {
    setting?.word(errors)
}
