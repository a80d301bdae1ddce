//! Methods that are named as if the engine called them, when nothing would.
//!
//! A missing `#[event]`, `notify` or `validate` leaves a game that compiles and quietly does less, or a server that is
//! open. A method that the class's own blocks call is taken to be a helper.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

use super::{block::Function, events};
use crate::{
    declarations::{Declaration, Rule},
    syntax::name_of,
};

const HANDLER: &str = "on_rep_";
const VALIDATOR: &str = "validate_";

/// The rule that a method with such a name is hooked up or called.
pub fn rule(function: &Function) -> Option<Rule> {
    let signature = &function.signature;
    let name = name_of(&signature.ident);
    let declared = |declaration: Declaration| {
        let (own, inherited) = (declaration.is_own(), declaration.is_inherited());
        quote!(#own || #inherited)
    };
    let (is_expected, cure) = if let Some(field) = name.strip_prefix(HANDLER) {
        let cure = format!("write `#[replicated(notify)]` on `{field}`, in the class that has this method");
        (declared(Declaration::Field(field)), cure)
    } else if let Some(call) = name.strip_prefix(VALIDATOR) {
        let cure = format!("add `validate` to the `#[rpc]` of `{call}`, in the class that has this method");
        (declared(Declaration::Method(call)), cure)
    } else {
        (function.may_take_context() && events::looks_like_one(signature))
            .then(|| (quote!(true), "mark it `#[event]`".to_owned()))?
    };
    let is_called = Declaration::Called(&name).is_own();
    signature.receiver().map(|_| Rule {
        condition: quote!(#is_called || !(#is_expected)),
        span: signature.ident.span(),
        message: format!("the engine would never call `{name}`; {cure}, or else rename it"),
    })
}

/// The methods with such names that `body` reaches through `self.` or a path.
pub fn called_by(body: TokenStream) -> Vec<String> {
    let tokens: Vec<_> = body.into_iter().collect();
    let is = |token: &TokenTree, text: &str| !matches!(token, TokenTree::Group(_)) && token.to_string() == text;
    let mut called = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match (&tokens[..index], token) {
            (_, TokenTree::Group(group)) => called.extend(called_by(group.stream())),
            ([.., first, second], TokenTree::Ident(name))
                if (is(second, ".") && is(first, "self")) || (is(second, ":") && is(first, ":")) =>
            {
                let is_watched =
                    |name: &String| name.starts_with(HANDLER) || name.starts_with(VALIDATOR) || events::is_name(name);
                called.extend(Some(name_of(name)).filter(is_watched));
            }
            _ => {}
        }
    }
    called
}
