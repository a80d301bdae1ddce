//! How a struct's derive and its `#[actor]` impl blocks find each other, when neither can see the other.
//!
//! Each block adds a hidden function, and the derive calls it. The unnamed block is optional: a trait in the library
//! supplies an empty function of that name. A named part must exist on both sides, so that no calls vanish unnoticed.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Ident, Type};

use crate::{
    stand_in::{StandIn, StandIns},
    syntax::{last_name, name_of},
};

/// The function that describes a block. Two unnamed blocks collide on it, and the compiler shows its name.
pub fn describer(part: Option<&Ident>) -> Ident {
    match part {
        Some(part) => format_ident!("__actor_part_{}", name_of(part), span = here(part)),
        None => format_ident!("__one_actor_block_may_be_unnamed_so_give_the_other_a_part"),
    }
}

/// The function by which a struct says that it lists a part.
pub fn listing(part: &Ident) -> Ident {
    format_ident!("__lists_part_{}", name_of(part), span = here(part))
}

/// For the derive: the statements that add every block to `__class`.
pub fn describe_all(parts: &[Ident], class: &Ident, private: &TokenStream, stand_ins: &mut StandIns) -> TokenStream {
    let unnamed = describer(None);
    let mut calls = quote!(Self::#unnamed(__class););
    for part in parts {
        let name = describer(Some(part));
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

/// For a block: a statement that compiles only if the struct lists `part`.
pub fn require_listed(part: &Ident, class: &Type) -> TokenStream {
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
