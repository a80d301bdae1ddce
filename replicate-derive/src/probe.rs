//! Expressions that choose a codec from a concrete type, by method lookup in the library's tiers.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Ident, Type, spanned::Spanned};

use crate::syntax::generated_at;

/// Calls `method` on the probe for `ty`. If no tier takes the type, the error points at it.
///
/// The [`tiers`] must be in scope.
pub fn probe(ty: &Type, method: &str, private: &TokenStream) -> TokenStream {
    let span = generated_at(ty.span());
    let method = Ident::new(method, span);
    quote_spanned!(span=> (&&&&&&&#private::Probe::<#ty>::NEW).#method())
}

/// The item that puts the probes' traits in scope, without their names.
pub fn tiers(private: &TokenStream) -> TokenStream {
    quote!(#[allow(unused_imports)] use #private::tiers::*;)
}
