//! How a struct's derive and its `#[actor]` impl blocks find each other, when neither can see the other.
//!
//! The unnamed block is optional: it implements a trait, which the derive probes for. A named part adds a hidden
//! function that the derive calls, and must exist on both sides, so that no calls vanish unnoticed.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Ident, Type};

use crate::{
    stand_in::{StandIn, StandIns},
    syntax::{last_name, name_of},
};

/// The function that describes a part.
fn describer(part: &Ident) -> Ident {
    format_ident!("__actor_part_{}", name_of(part), span = here(part))
}

/// The function by which a struct says that it lists a part.
pub fn listing(part: &Ident) -> Ident {
    format_ident!("__lists_part_{}", name_of(part), span = here(part))
}

/// For the derive: the statements that add every block to `__class`.
pub fn describe_all(parts: &[Ident], class: &Ident, private: &TokenStream, stand_ins: &mut StandIns) -> TokenStream {
    let mut calls = quote!((&&#private::Probe::<Self>::NEW).describe_block(__class););
    for part in parts {
        let name = describer(part);
        calls.extend(quote_spanned!(here(part)=> Self::#name(__class);));
        stand_ins.add(StandIn {
            name,
            signature: quote!((_: &mut #private::ClassBuilder<Self>)),
            message: format!("`{class}` lists the part `{part}`, but has no such impl block"),
            note: format!("add `#[actor(part = {part})] impl {class} {{ .. }}`, or remove `{part}` from `parts(..)`"),
        });
    }
    calls
}

/// For a block: the impl by which the derive finds `rows`, the statements that add the block to `__class`.
pub fn describe_block(part: Option<&Ident>, class: &Type, rows: &TokenStream, private: &TokenStream) -> TokenStream {
    let Some(part) = part else {
        return quote! {
            #[allow(deprecated)]
            impl #private::OnlyOneActorBlockMayOmitPart for #class {
                fn describe(__class: &mut #private::ClassBuilder<Self>) { #rows }
            }
        };
    };
    let (name, is_listed) = (describer(part), require_listed(part, class));
    quote! {
        #[allow(deprecated)]
        impl #class {
            #[doc(hidden)]
            pub fn #name(__class: &mut #private::ClassBuilder<Self>) { #is_listed #rows }
        }
    }
}

/// A statement that compiles only if the struct lists `part`.
fn require_listed(part: &Ident, class: &Type) -> TokenStream {
    let (name, class_name) = (listing(part), last_name(class));
    let mut stand_ins = StandIns::default();
    stand_ins.add(StandIn {
        name: name.clone(),
        signature: quote!(()),
        message: format!("`{class_name}` does not list the part `{part}`"),
        note: format!("add `#[actor(parts({part}))]` to the struct, below its derive"),
    });
    let stand_ins = stand_ins.expand(class);
    quote_spanned!(here(part)=> { #stand_ins Self::#name(); })
}

fn here(part: &Ident) -> Span {
    Span::call_site().located_at(part.span())
}
