//! The methods that a block gives to timers by name. A save keeps such a timer under that name.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::ReceiverKind;

use super::{
    block::Function,
    model::{Method, Methods},
};
use crate::syntax::name_of;

/// The names that end the arguments of a timer's setter, behind `::`.
fn given_to_timers(body: TokenStream, found: &mut Vec<String>) {
    let mut is_setter = false;
    for token in body {
        if let TokenTree::Group(group) = &token {
            let arguments: Vec<_> =
                group.stream().into_iter().filter(|token| is_setter && token.to_string() != ",").collect();
            if let [.., TokenTree::Punct(colon), TokenTree::Ident(name)] = &arguments[..]
                && colon.as_char() == ':'
            {
                found.push(name_of(name));
            }
            given_to_timers(group.stream(), found);
        }
        is_setter = matches!(&token, TokenTree::Ident(name) if name == "set_timer" || name == "set_repeating_timer");
    }
}

pub fn describe(block: &Methods) -> TokenStream {
    let has_stub = |method: &&Method| method.overriding.as_ref().is_none_or(|it| it.state().is_none());
    let mut names = Vec::new();
    for function in block.block.functions().chain(block.methods.iter().map(|method| &method.function)) {
        given_to_timers(function.body.stream(), &mut names);
    }
    let fits = |Function { signature, .. }: &&Function| {
        let is_mutable =
            matches!(signature.receiver().map(|receiver| &receiver.kind), Some(ReceiverKind::Reference(_, _, Some(_))));
        is_mutable
            && signature.inputs.len() == 2
            && signature.generics.params.is_empty()
            && names.contains(&name_of(&signature.ident))
    };
    let functions = block.block.functions().chain(block.methods.iter().filter(has_stub).map(|method| &method.function));
    let rows = functions.filter(fits).map(|function| {
        let (conditions, method) = (function.conditions(), &function.signature.ident);
        let name = name_of(method);
        quote!(#(#conditions)* __class.timer(#name, Self::#method);)
    });
    rows.collect()
}
