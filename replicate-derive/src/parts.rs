//! How a struct's derive and its `#[actor]` impl blocks find each other, when neither can see the other.
//!
//! Each block implements the library's `Block` trait, with its part as the parameter, and the derive probes for that.
//! The unnamed block is optional. A named part must exist on both sides, so that no calls vanish unnoticed.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Ident;

use crate::{
    declarations::{Declaration, Rule},
    syntax::name_of,
};

/// The type that stands for a part, or for the unnamed block.
pub fn marker(part: Option<&Ident>, private: &TokenStream) -> TokenStream {
    let Some(name) = part.map(name_of) else { return quote!(#private::OnlyOneActorBlockMayOmitPart) };
    let part = Declaration::Part(&name);
    quote!(#private::Part<#part>)
}

/// For the derive: a part that the struct lists has a block.
pub fn has_block(part: &Ident, class: &Ident) -> Rule {
    let message = format!(
        "`{class}` lists the part `{part}`, but has no such impl block; add `#[actor(part = {part})] impl {class}`, or \
         remove `{part}` from `parts(..)`"
    );
    Rule { condition: Declaration::Part(&name_of(part)).is_own(), span: part.span(), message }
}

/// For a block: the struct lists its part.
pub fn is_listed(part: &Ident, class: &str) -> Rule {
    let message = format!(
        "`{class}` does not list the part `{part}`; add `#[actor(parts({part}))]` to the struct, below its derive"
    );
    Rule { condition: Declaration::ListedPart(&name_of(part)).is_own(), span: part.span(), message }
}
