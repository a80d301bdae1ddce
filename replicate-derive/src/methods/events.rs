//! The events that the engine calls, and their signatures.

use syn::{ReturnType, Signature, Type};

use super::{
    marker::RoleFilter,
    signature::{Parameter, Passing},
};
use crate::{
    errors::Errors,
    suggest,
    syntax::{bare_type, name_of, shown},
};

pub struct Event {
    pub name: &'static str,
    /// The name and type of what follows the context.
    argument: Option<(&'static str, &'static str)>,
    pub runs: Runs,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Runs {
    /// On the roles that its attribute names.
    ByRole,
    /// Where the actor's state allows, unless it is marked `authority`.
    ByState,
    /// On every copy that receives an update.
    OnReceivers,
    /// On the sender, as a question: it has no context and no role.
    OnSender,
}

const EVENTS: &[Event] = &[
    Event { name: "begin_play", argument: None, runs: Runs::ByRole },
    Event { name: "tick", argument: Some(("dt", "f32")), runs: Runs::ByRole },
    Event { name: "destroyed", argument: None, runs: Runs::ByRole },
    Event { name: "loaded", argument: None, runs: Runs::ByRole },
    Event { name: "state_code", argument: Some(("dt", "f32")), runs: Runs::ByState },
    Event { name: "torn_off", argument: None, runs: Runs::OnReceivers },
    Event { name: "post_net_receive", argument: None, runs: Runs::OnReceivers },
    Event { name: "replicated_event", argument: Some(("field", "&'static str")), runs: Runs::OnReceivers },
    Event { name: "spawn_settled", argument: Some(("outcome", "SpawnOutcome")), runs: Runs::OnReceivers },
    Event { name: "is_relevant_to", argument: None, runs: Runs::OnSender },
];

/// What other engines call the events.
const OTHER_NAMES: &[(&str, &[&str])] = &[
    ("begin_play", &["post_begin_play", "pre_begin_play", "post_net_begin_play", "start", "ready", "spawned"]),
    ("tick", &["update", "fixed_update", "process"]),
    ("destroyed", &["end_play", "on_destroy"]),
    ("loaded", &["post_load", "on_load", "restored"]),
    ("is_relevant_to", &["is_net_relevant_for"]),
];

pub fn is_name(name: &str) -> bool {
    EVENTS.iter().any(|event| event.name == name)
}

/// Whether a method has an event's name, and as many parameters.
pub fn looks_like_one(signature: &Signature) -> bool {
    let fits = |event: &Event| signature.inputs.len() == 2 + usize::from(event.argument.is_some());
    // `loaded` is too common a word for that.
    EVENTS.iter().any(|event| signature.ident == event.name && fits(event) && event.name != "loaded")
}

/// The event that a method's name says it handles.
pub fn find(signature: &Signature, errors: &mut Errors) -> Option<&'static Event> {
    let name = name_of(&signature.ident);
    let event = EVENTS.iter().find(|event| event.name == name);
    if event.is_none() {
        let names: Vec<_> = EVENTS.iter().map(|event| event.name).collect();
        let known = OTHER_NAMES.iter().find(|(_, others)| others.contains(&name.as_str())).map(|(ours, _)| *ours);
        let advice = match known.or_else(|| suggest::nearest(&name, names.iter().copied())) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if name.starts_with("on_rep") => "a notify handler needs no attribute; remove `#[event]`".into(),
            None => {
                format!("for a method of your own write `#[function]`, or else name it {}", suggest::one_of(&names))
            }
        };
        errors.at(&signature.ident, format!("the engine has no event `{name}`; {advice}"));
    }
    event
}

impl Event {
    /// The roles on which its body runs, given what the attribute says.
    pub fn roles(&self, written: RoleFilter, attribute: &syn::Attribute, errors: &mut Errors) -> RoleFilter {
        let name = self.name;
        match (self.runs, written) {
            (Runs::OnReceivers, RoleFilter::Authority) => {
                errors
                    .at(attribute, format!("`{name}` runs on the copies that receive updates; write `#[event]` alone"));
            }
            (Runs::OnSender, RoleFilter::Authority | RoleFilter::Simulated) => {
                errors.at(
                    attribute,
                    format!("`{name}` is asked wherever the actor is sent from; write `#[event]` alone"),
                );
            }
            (Runs::ByState, RoleFilter::Simulated) => errors.at(
                attribute,
                format!(
                    "`{name}` runs on proxies in the states that `State::is_simulated` names; write `#[event]` alone"
                ),
            ),
            _ => {}
        }
        if self.runs == Runs::ByRole || written == RoleFilter::Authority { written } else { RoleFilter::Simulated }
    }

    /// Checks what can be told from the spelling. Aliases are left for the compiler to check.
    pub fn check_signature(&self, signature: &Signature, parameters: &[Parameter], errors: &mut Errors) {
        let is_question = self.runs == Runs::OnSender;
        let expected = match self.argument {
            _ if is_question => "&self, view: &View) -> Option<bool>".to_owned(),
            Some((name, ty)) => format!("&mut self, cx: &mut Context<Self>, {name}: {ty})"),
            None => "&mut self, cx: &mut Context<Self>)".to_owned(),
        };
        let message = format!("this event is `fn {}({expected}`", self.name);
        let count = 1 + usize::from(self.argument.is_some());
        let output = match &signature.output {
            ReturnType::Type(_, ty) if shown(ty) != "()" => Some(&**ty),
            _ => None,
        };
        let writes = matches!(
            signature.receiver().map(|receiver| &receiver.kind),
            Some(syn::ReceiverKind::Reference(_, _, Some(_)))
        );
        if let Some(extra) = parameters.get(count) {
            errors.at(&extra.ty, message);
        } else if parameters.len() < count || (is_question && output.is_none()) {
            errors.at(&signature.ident, message);
        } else if is_question && writes {
            errors.at(signature.receiver(), message);
        } else if is_question
            && (parameters[0].passing() != Passing::Shared || shown(&parameters[0].ty).contains("Context"))
        {
            errors.at(&parameters[0].ty, message);
        } else if let Some((_, ty)) = self.argument.filter(|_| is_builtin(&parameters[1].ty))
            && shown(&parameters[1].ty) != ty
        {
            errors.at(&parameters[1].ty, message);
        } else if let Some(output) = output.filter(|output| !is_question || is_builtin(output)) {
            errors.at(output, message);
        }
    }
}

/// Whether a type is plainly not an alias.
fn is_builtin(ty: &Type) -> bool {
    const BUILTIN: [&str; 10] = ["bool", "f32", "f64", "i32", "i64", "u32", "u64", "usize", "String", "Duration"];
    matches!(bare_type(ty), Type::Path(_)) && BUILTIN.contains(&crate::syntax::last_name(ty).as_str())
}
