//! What an impl block declares, and the rules for it that depend on its struct, its other blocks or its bases.

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    block::Function,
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
    let mut declared: Vec<_> =
        block.part.iter().map(name_of).map(|part| under(None, Declaration::Part(&part))).collect();
    for Method { function, kind, .. } in &block.methods {
        let name = name_of(&function.signature.ident);
        declared.extend(member(kind, &name).map(|member| under(Some(function), member)));
        if let Kind::Rpc { validator: Some(validator), .. } = kind {
            declared.push(under(None, Declaration::Called(&name_of(&validator.name))));
        }
    }
    for function in block.methods.iter().map(|method| &method.function).chain(block.block.functions()) {
        let called = unhooked::called_by(function.body.stream());
        declared.extend(called.iter().map(|name| under(None, Declaration::Called(name))));
    }
    declared
}

/// The items that check the rules.
pub fn expand(block: &Methods, private: &TokenStream) -> TokenStream {
    let class = &block.block.header.self_ty;
    let class_name = last_name(class);
    let is_plain_function = |method: &&Method| matches!(method.kind, Kind::Function(Local { exec: false, .. }));
    let never_sent = block.methods.iter().filter(is_plain_function).map(|method| &method.function);
    let rules = (never_sent.chain(block.block.functions()).map(|function| (function, unhooked::rule(function))))
        .chain(block.methods.iter().map(|method| (&method.function, is_new(method, &class_name))));
    let checks = rules.filter_map(|(function, rule)| {
        let (conditions, check) = (function.conditions(), rule?.expand(class, private));
        Some(quote!(#(#conditions)* #check))
    });
    let is_listed = block.part.iter().map(|part| parts::is_listed(part, &class_name).expand(class, private));
    is_listed.chain(checks).collect()
}

fn member<'a>(kind: &Kind, name: &'a str) -> Option<Declaration<'a>> {
    match kind {
        Kind::Event { .. } => None,
        Kind::Function(Local { exec: true, .. }) => Some(Declaration::Command(name)),
        Kind::Function(_) | Kind::Rpc { .. } => Some(Declaration::Method(name)),
    }
}

/// No base has a method of this name, since the type of a handle would then choose between the two. A command may
/// replace a command, because the console asks the actor's own class.
fn is_new(method: &Method, class: &str) -> Option<Rule> {
    let ident = &method.function.signature.ident;
    let name = name_of(ident);
    let (as_method, as_command) =
        (Declaration::Method(&name).is_inherited(), Declaration::Command(&name).is_inherited());
    Some(Rule {
        condition: match member(&method.kind, &name)? {
            Declaration::Command(_) => quote!(!#as_method),
            _ => quote!(!#as_method && !#as_command),
        },
        span: ident.span(),
        message: format!(
            "a base of `{class}` already has `{name}`, and calls and functions cannot be overridden; rename this one, \
             or put what differs in a trait that the base lists in `implements(..)`"
        ),
    })
}

/// A declaration that is there only when `function` is compiled.
fn under(function: Option<&Function>, declaration: Declaration) -> TokenStream {
    let conditions = function.into_iter().flat_map(Function::conditions);
    quote!(#(#conditions)* #declaration)
}
