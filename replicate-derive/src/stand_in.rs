//! Our own message for a method that the user has yet to write.
//!
//! A macro cannot see a type's other impl blocks. So it calls `Self::name`, and puts a trait in scope with a stand-in
//! of that name. The user's method wins if it exists; the stand-in has a bound that never holds, with our message.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Ident;

use crate::syntax::name_of;

/// The items that put a stand-in in scope for `class`. `signature` is everything between the name and the body, and
/// `note` says what to write.
pub fn stand_in(class: impl ToTokens, name: &Ident, signature: &TokenStream, message: &str, note: &str) -> TokenStream {
    let bound = format_ident!("__has_{}", name_of(name).trim_start_matches('_'));
    let [message, note] = [message, note].map(|text| text.replace('{', "{{").replace('}', "}}"));
    let mut name = name.clone();
    name.set_span(Span::call_site());
    quote! {
        #[diagnostic::on_unimplemented(message = #message, label = "asked for here", note = #note)]
        trait #bound {}
        // Without any impl, the compiler would advise writing one.
        #[diagnostic::do_not_recommend]
        impl #bound for () {}
        trait __StandIn: ::core::marker::Sized {
            fn #name #signature where Self: #bound { ::core::unreachable!() }
        }
        impl __StandIn for #class {}
    }
}
