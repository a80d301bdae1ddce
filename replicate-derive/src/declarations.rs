//! Rules that need more than one macro's view: a struct, its impl blocks and its bases cannot see each other.
//!
//! Each macro lists what it declares in a constant, as hashes. A rule is an assertion about those lists, which the
//! compiler evaluates.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use crate::{
    probe::tiers,
    syntax::{generated_at, relocated},
};

/// One fact about a class.
#[derive(Clone, Copy, Hash)]
pub enum Declaration<'a> {
    /// A field, replicated or not.
    Field(&'a str),
    /// An `#[rpc]`, or a `#[function]` without `exec`.
    Method(&'a str),
    /// A `#[function(exec)]`.
    Command(&'a str),
    /// A method that an attribute hooks up, or that another method calls.
    Called(&'a str),
    /// A method that a `notify` names.
    Handler(&'a str),
    /// A `virtual` method.
    Virtual(&'a str),
    /// A word in the attribute of the `virtual` method of this name, or that attribute's own name.
    Word(&'a str, &'a str),
    /// Any `virtual` method.
    AnyVirtual,
    /// The struct is a component.
    Component,
    /// An impl block with this `part`.
    Part(&'a str),
    /// A name in the struct's `parts(..)`.
    ListedPart(&'a str),
    /// `kind = pawn` or `vehicle`.
    PawnKind,
    /// `is_static` or `no_delete`.
    KeptByClients,
}

impl Declaration<'_> {
    /// The condition that the class itself declares it.
    pub fn is_own(self) -> TokenStream {
        quote!(__declared.has(#self))
    }

    /// The condition that the class or one of its bases declares it.
    pub fn is_known(self) -> TokenStream {
        quote!((__declared.has(#self) || __declared.inherits(#self)))
    }

    /// The condition that one of the class's bases declares it.
    pub fn is_inherited(self) -> TokenStream {
        quote!(__declared.inherits(#self))
    }
}

impl ToTokens for Declaration<'_> {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        // One build of the macros expands every crate of a program, so the hash need not be stable beyond it.
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish().to_tokens(tokens);
    }
}

/// A condition on the class's declarations, and the error to show at `span` unless it holds.
pub struct Rule {
    pub condition: TokenStream,
    pub span: Span,
    pub message: String,
}

impl Rule {
    /// An item that checks the rule, unless the struct has a mistake already.
    pub fn expand(&self, class: impl ToTokens, private: &TokenStream) -> TokenStream {
        let Self { condition, message, .. } = self;
        let span = generated_at(self.span);
        let failure = relocated(quote_spanned!(span=> ::core::panic!(#message)), span);
        let tiers = tiers(private);
        quote! {
            #[allow(deprecated)]
            const _: () = {
                #tiers
                match #private::ClassOf::<#class>::DECLARED {
                    ::core::option::Option::Some(__declared) if !(#condition) => #failure,
                    _ => {}
                }
            };
        }
    }
}
