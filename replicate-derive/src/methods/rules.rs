//! What an impl block declares, and the rules for it that depend on its struct, its other blocks or its bases.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Ident;

use super::{
    block::Function,
    events::Runs,
    marker::Local,
    model::{Kind, Method, Methods},
    unhooked,
};
use crate::{
    declarations::{Declaration, Rule},
    parts,
    syntax::{last_name, name_of},
};

pub fn declarations(block: &Methods) -> Vec<TokenStream> {
    let part = block.part.iter().map(|part| Declaration::Part(&name_of(part)).into_token_stream());
    let mut declared: Vec<_> = part.collect();
    let mut called: Vec<_> =
        block.block.functions().flat_map(|plain| unhooked::called_by(plain.body.stream())).collect();
    for Method { function, kind, overriding, .. } in &block.methods {
        let (name, conditions) = (name_of(&function.signature.ident), function.conditions());
        called.extend(unhooked::called_by(function.body.stream()));
        let member = match kind {
            Kind::Event { .. } | Kind::Override => continue,
            Kind::Function(Local { exec: true, .. }) => Declaration::Command(&name),
            Kind::Function(_) => Declaration::Method(&name),
            Kind::Rpc { validator, .. } => {
                called.extend(validator.iter().map(|validator| name_of(&validator.name)));
                Declaration::Method(&name)
            }
        };
        let conditions: Vec<_> = conditions.collect();
        let more = overriding.iter().flat_map(|overriding| overriding.declarations(&name));
        declared.extend([member.into_token_stream()].into_iter().chain(more).map(|each| quote!(#(#conditions)* #each)));
    }
    declared.extend(called.iter().map(|name| Declaration::Called(name).into_token_stream()));
    declared
}

/// The items that check the rules.
pub fn expand(block: &Methods, private: &TokenStream) -> TokenStream {
    let class = &block.block.header.self_ty;
    let class_name = last_name(class);
    let marked = block.methods.iter().map(|Method { function, kind, .. }| match kind {
        Kind::Event { event, .. } => {
            (function, [(event.runs == Runs::OnSender).then(|| is_for_actors(function)), None])
        }
        Kind::Override => (function, [None, None]),
        Kind::Rpc { .. } => (function, [Some(is_new(function, false, &class_name)), None]),
        Kind::Function(Local { exec: true, .. }) => (function, [Some(is_new(function, true, &class_name)), None]),
        Kind::Function(_) => (function, [Some(is_new(function, false, &class_name)), unhooked::rule(function)]),
    });
    let plain = block.block.functions().map(|function| {
        // One that passes the call on to its base is a wrapper, and no attempt to override.
        let is_wrapper = || function.body.to_string().contains(&name_of(&function.signature.ident));
        let overrides = function.may_take_context() && !is_wrapper();
        (function, [overrides.then(|| is_new(function, false, &class_name)), unhooked::rule(function)])
    });
    let checks = marked.chain(plain).flat_map(|(function, rules)| {
        rules.into_iter().flatten().map(|rule| {
            let (conditions, check) = (function.conditions(), rule.expand(class, private));
            quote!(#(#conditions)* #check)
        })
    });
    let is_listed = block.part.iter().map(|part| parts::is_listed(part, &class_name).expand(class, private));
    let overriding = block.methods.iter().flat_map(|Method { function, overriding, .. }| {
        overriding.iter().flat_map(|overriding| overriding.rules(&function.signature.ident)).map(|rule| {
            let (conditions, check) = (function.conditions(), rule.expand(class, private));
            quote!(#(#conditions)* #check)
        })
    });
    let supers = block.supers.iter().map(|name| is_not_virtual(name).expand(class, private));
    is_listed.chain(checks).chain(overriding).chain(supers).collect()
}

fn is_for_actors(event: &Function) -> Rule {
    let is_component = Declaration::Component.is_own();
    let message = "a component goes wherever its actor does; handle this event there, or write `#[component(if = ..)]`";
    Rule { condition: quote!(!#is_component), span: event.signature.ident.span(), message: message.into() }
}

/// From any other method, it would be unclear whether the overrides were meant to run.
fn is_not_virtual(method: &Ident) -> Rule {
    let name = name_of(method);
    let is_virtual = Declaration::Virtual(&name).is_known();
    let message = format!(
        "only an override of `{name}` can reach it through `super`; to call it, write \
         `cx.as_base(self, |base: &mut Base, cx| base.{name}(cx, ..))`"
    );
    Rule { condition: quote!(!#is_virtual), span: method.span(), message }
}

/// No base has a call or function of this name, since the type of a handle would then choose between the two. A command
/// may replace a command, because the console asks the actor's own class.
fn is_new(function: &Function, is_command: bool, class: &str) -> Rule {
    let name = name_of(&function.signature.ident);
    let (as_method, as_command) =
        (Declaration::Method(&name).is_inherited(), Declaration::Command(&name).is_inherited());
    Rule {
        condition: if is_command { quote!(!#as_method) } else { quote!(!#as_method && !#as_command) },
        span: function.signature.ident.span(),
        message: format!(
            "a base of `{class}` already has `{name}`, which this would only hide; mark that one `virtual` and this one \
             `override`, or rename this one"
        ),
    }
}
