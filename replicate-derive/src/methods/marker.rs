//! What `#[rpc]`, `#[event]` or `#[function]` says about a method.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Attribute, Ident, Path};

use super::{
    attributes::{EventOptions, FunctionOptions, RpcOptions},
    overriding::Overriding,
};
use crate::{
    errors::Errors,
    options::{self, Number, Options, Setting},
    syntax::variant,
};

pub const MARKERS: [&str; 3] = ["rpc", "event", "function"];

/// The roles on which a body runs.
#[derive(Clone, Copy, PartialEq)]
pub enum RoleFilter {
    /// The authority and the autonomous proxy.
    Default,
    Simulated,
    Authority,
}

impl RoleFilter {
    fn read(simulated: Option<&Setting>, authority: Option<&Setting>, errors: &mut Errors) -> Self {
        match (word(simulated, errors), word(authority, errors)) {
            (None, None) => Self::Default,
            (Some(_), None) => Self::Simulated,
            (None, Some(_)) => Self::Authority,
            (Some(_), Some(_)) => {
                errors.at(authority, "`simulated` runs on every role and `authority` on one; keep one of them");
                Self::Authority
            }
        }
    }

    /// The library's value of the same name.
    pub fn path(self, private: &TokenStream) -> TokenStream {
        match self {
            Self::Default => quote!(#private::RoleFilter::Default),
            Self::Simulated => quote!(#private::RoleFilter::Simulated),
            Self::Authority => quote!(#private::RoleFilter::Authority),
        }
    }
}

pub struct Rpc {
    /// A variant of the library's `Direction`.
    pub direction: Ident,
    /// A variant of the library's `Delivery`.
    pub delivery: Ident,
    pub roles: RoleFilter,
    /// Where the attribute asks for a validator.
    pub validate: Option<Span>,
    pub or_default: bool,
    pub rate: Option<Number>,
    pub max_size: Option<Number>,
    /// The method that is given its result.
    pub reply: Option<Ident>,
    /// Whether its body also runs on the client that sends it.
    pub is_predicted: bool,
}

impl Rpc {
    /// Whether its body runs on the server alone.
    pub fn is_to_server(&self) -> bool {
        self.direction == "Server" && !self.is_predicted
    }
}

/// `#[function]`.
pub struct Local {
    pub roles: RoleFilter,
    pub exec: bool,
    pub or_default: bool,
}

/// Which marker `path` names: `rpc`, or the same behind the library's path.
pub fn name(path: &Path, root: &Path) -> Option<&'static str> {
    let (first, last) = (&path.segments.first()?.ident, &path.segments.last()?.ident);
    let is_ours = path.segments.len() == 1
        || first.to_string().starts_with("replicate")
        || root.segments.first().is_some_and(|library| library.ident == *first);
    MARKERS.into_iter().find(|marker| is_ours && last == marker)
}

pub fn read_event(attribute: &Attribute, errors: &mut Errors) -> RoleFilter {
    let EventOptions { simulated, authority } = options::from_attributes([attribute], errors);
    RoleFilter::read(simulated.as_ref(), authority.as_ref(), errors)
}

/// Whether the method is `virtual` or an override. It is read apart from the rest, which an override leaves out.
pub fn read_overriding(marker: &str, attribute: &Attribute, errors: &mut Errors) -> Option<Overriding> {
    let name = &attribute.path().segments.last()?.ident;
    match marker {
        "rpc" => Overriding::read(name, options::from_attributes::<RpcOptions>([attribute], errors).given(), errors),
        "function" => {
            Overriding::read(name, options::from_attributes::<FunctionOptions>([attribute], errors).given(), errors)
        }
        _ => None,
    }
}

pub fn read_function(attribute: &Attribute, errors: &mut Errors) -> Local {
    let FunctionOptions { simulated, authority, exec, or_default, .. } = options::from_attributes([attribute], errors);
    Local {
        roles: RoleFilter::read(simulated.as_ref(), authority.as_ref(), errors),
        exec: word(exec.as_ref(), errors).is_some(),
        or_default: word(or_default.as_ref(), errors).is_some(),
    }
}

pub fn read_rpc(attribute: &Attribute, errors: &mut Errors) -> Option<Rpc> {
    // A misspelt option is not missing as well.
    let options: RpcOptions = errors.if_clean(|errors| options::from_attributes([attribute], errors))?;
    let direction = one_of([&options.server, &options.client, &options.multicast, &options.demo], "direction", errors);
    let delivery = one_of([&options.reliable, &options.unreliable, &options.sequenced], "delivery", errors);
    let missing = match (&direction, &delivery) {
        (None, None) => Some("say where this call runs and how it travels, as in `#[rpc(server, reliable)]`"),
        (None, Some(_)) => Some("say where this call runs: add `server`, `client`, `multicast` or `demo`"),
        (Some(_), None) => Some("say how this call travels: add `reliable`, `unreliable` or `sequenced`"),
        (Some(_), Some(_)) => None,
    };
    if let Some(missing) = missing {
        errors.at(attribute, missing);
    }
    if options.rate.is_some() && direction.as_ref().is_some_and(|direction| direction != "server") {
        errors.at(&options.rate, "`rate` limits what clients send, so it is for `server` calls; remove it");
    }
    if options.reply.is_some() && missing.is_none() && (options.server.is_none() || options.reliable.is_none()) {
        errors
            .at(&options.reply, "only a `server, reliable` call is sure of an answer; make it one, or remove `reply`");
    } else if options.reply.is_some() && options.or_default.is_some() {
        errors.at(
            &options.or_default,
            "with `reply`, the stub returns a `Ticket` and needs no default; remove `or_default`",
        );
    }
    if options.predicted.is_some() && missing.is_none() {
        if options.server.is_none() || options.reliable.is_none() {
            errors.at(
                &options.predicted,
                "only a `server, reliable` call can be predicted; make it one, or remove `predicted`",
            );
        } else if let Some(other) =
            options.reply.as_ref().or(options.is_virtual.as_ref()).or(options.or_default.as_ref())
        {
            let name = other.name();
            errors.at(
                other,
                format!("a `predicted` call cannot have `{name}`; remove it, or move that part to another method"),
            );
        }
    }
    Some(Rpc {
        is_predicted: word(options.predicted.as_ref(), errors).is_some(),
        reply: options.reply.and_then(|setting| setting.ident("the name of a method", "on_bought", errors)),
        rate: options.rate.and_then(|setting| setting.positive("10", errors)),
        max_size: options.max_size.and_then(|setting| setting.count("65_536", errors)),
        roles: RoleFilter::read(options.simulated.as_ref(), None, errors),
        validate: word(options.validate.as_ref(), errors),
        or_default: word(options.or_default.as_ref(), errors).is_some(),
        direction: variant(&direction?),
        delivery: variant(&delivery?),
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

fn word(setting: Option<&Setting>, errors: &mut Errors) -> Option<Span> {
    setting?.word(errors)
}
