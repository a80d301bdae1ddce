//! `#[actor]` on an impl block, and the markers inside it.

mod attributes;
mod block;
mod describe;
mod events;
mod marker;
mod model;
mod overriding;
mod rules;
mod signature;
mod stub;
mod supers;
mod timers;
mod unhooked;
mod validator;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Path;

use self::{
    block::{Block, Function, Item},
    model::{Kind, Methods},
};
use crate::errors::Errors;

pub fn actor(options: TokenStream, item: TokenStream, root: Path) -> TokenStream {
    let mut errors = Errors::default();
    let block = match Block::parse(item.clone()) {
        Ok(block) => block,
        Err(error) => {
            errors.push(misplaced(&item).map_or(error, |message| syn::Error::new(Span::call_site(), message)));
            return errors.before(item);
        }
    };
    let methods = Methods::new(options, block, root, &mut errors);
    let others = methods.block.items.iter().map(|item| match item {
        Item::Function(function) => unmarked(function, &methods),
        Item::Other(other) => other.to_token_stream(),
    });
    let stubs = methods.methods.iter().map(|method| stub::expand(method, &methods));
    let description = methods.is_supported.then(|| describe::expand(&methods));
    // A method with a mistake is left unmarked, and would break a rule as well.
    let root = &methods.root;
    let checks = errors.is_empty().then(|| rules::expand(&methods, &quote!(#root::__private)));
    let block = methods.block.with_items(quote!(#(#stubs)* #(#others)*));
    errors.before(quote!(#block #description #checks))
}

/// A marker that reaches the compiler was not inside an `#[actor]` block, which would have removed it.
pub fn stray_marker(name: &str, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let message =
        format!("`#[{name}]` works on a method written inside an `#[actor]` block; add `#[actor]` above the `impl`");
    errors.push(syn::Error::new(Span::call_site(), message));
    let function = syn::parse2::<Function>(item.clone());
    errors.before(function.map_or(item, |function| function.without_net_attributes().into_token_stream()))
}

/// What to say if `item` is not an impl block at all.
fn misplaced(item: &TokenStream) -> Option<&'static str> {
    match syn::parse2(item.clone()).ok()? {
        syn::Item::Impl(_) => None,
        syn::Item::Struct(_) => Some("on a struct, `#[actor(..)]` goes below `#[derive(Actor)]`"),
        _ => Some("`#[actor]` goes on an actor's impl block, or on its struct below `#[derive(Actor)]`"),
    }
}

/// An unmarked method as it was written, unless it is a validator.
fn unmarked(function: &Function, methods: &Methods) -> TokenStream {
    let validated = methods.methods.iter().find_map(|method| match &method.kind {
        Kind::Rpc { rpc, validator: Some(validator) } if validator.name == function.signature.ident => Some(rpc),
        _ => None,
    });
    let Some(rpc) = validated else { return function.to_token_stream() };
    // It leaves a client's build with the body that it guards. Its signature is ours, so no lint should fault it.
    let predicate = methods.server_cfg.iter().filter(|_| rpc.is_to_server());
    quote! {
        #(#[cfg(#predicate)])*
        #[allow(clippy::trivially_copy_pass_by_ref, clippy::unused_self, clippy::ref_option)]
        #function
    }
}
