//! Our own message for a function that the user has yet to write.
//!
//! A macro cannot see a type's other impl blocks. So it calls `Self::name`, and puts a trait in scope with a stand-in
//! of that name. The user's function wins if it exists; the stand-in has a bound that never holds, with our message.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Ident;

use crate::syntax::name_of;

#[derive(Default)]
pub struct StandIns(Vec<StandIn>);

pub struct StandIn {
    pub name: Ident,
    /// Everything between the name and the body.
    pub signature: TokenStream,
    pub message: String,
    /// What to write.
    pub note: String,
}

impl StandIns {
    pub fn add(&mut self, stand_in: StandIn) {
        if self.0.iter().all(|known| known.name != stand_in.name) {
            self.0.push(stand_in);
        }
    }

    /// The items that put the stand-ins in scope for `class`.
    pub fn expand(&self, class: impl ToTokens) -> TokenStream {
        if self.0.is_empty() {
            return TokenStream::new();
        }
        let (mut bounds, mut functions) = (TokenStream::new(), TokenStream::new());
        for StandIn { name, signature, message, note } in &self.0 {
            let bound = format_ident!("__has_{}", name_of(name).trim_start_matches('_'));
            let [message, note] = [message, note].map(|text| text.replace('{', "{{").replace('}', "}}"));
            let mut name = name.clone();
            name.set_span(Span::call_site());
            bounds.extend(quote! {
                #[diagnostic::on_unimplemented(message = #message, label = "asked for here", note = #note)]
                trait #bound {}
                // Without any impl, the compiler would advise writing one.
                #[diagnostic::do_not_recommend]
                impl #bound for () {}
            });
            functions.extend(quote!(fn #name #signature where Self: #bound { ::core::unreachable!() }));
        }
        quote! {
            #bounds
            trait __StandIns: ::core::marker::Sized { #functions }
            impl __StandIns for #class {}
        }
    }
}
