//! The code for `#[actor(base)]` and `implements(..)`.
//!
//! A subclass's own impl of a trait that a base lists must win, though its derive cannot name that trait. So each class
//! numbers the traits that it and its bases list, and offers each to any type that implements it. A subclass tries
//! every number.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, spanned::Spanned};

use super::model::{Class, Place};
use crate::{declarations::Declaration, syntax::generated_at};

/// How many numbers a subclass tries.
pub const MAX_INHERITED_TRAITS: usize = 32;

/// The statements that add the base and the traits to `__class`.
pub fn describe(class: &Class, private: &TokenStream) -> TokenStream {
    let own_step =
        class.options.predicted.is_none().then(|| quote!((&&#private::Probe::<Self>::NEW).replace_step(__class);));
    let base = class.base.iter().map(|Place { member, ty }| {
        let attempts =
            std::iter::repeat_n(quote!(let __trait = (&&__trait).reimplement(__class);), MAX_INHERITED_TRAITS);
        quote! {
            __class.base(#private::class_of::<#ty>(), ::core::mem::offset_of!(Self, #member), |__a| &__a.#member, |__a| &mut __a.#member);
            let __trait = #private::Probe::<(#ty, Self, ())>::NEW;
            #(#attempts)*
            #own_step
        }
    });
    let traits = class.implements.iter().map(|name| {
        let actor = Ident::new("__a", generated_at(name.span()));
        quote!(__class.implements::<dyn #name>(|#actor| #actor, |#actor| #actor);)
    });
    let may_be_claimed = class.options.client_moved.is_some() || class.base.is_some();
    let validator = may_be_claimed.then(|| quote!((&&#private::Probe::<Self>::NEW).validate_claims(__class);));
    quote!(#(#base)* #(#traits)* #validator)
}

/// The impls that allow upcasts, and that offer the listed traits, the virtual methods and the state to subclasses.
pub fn impls(class: &Class, private: &TokenStream) -> TokenStream {
    let (root, ident, traits) = (&class.root, &class.input.ident, &class.implements);
    // Numbers are nested tuples, since a constant could not be shifted past this class's own.
    let after = |count, first| (0..count).fold(first, |number, _| quote!((#number,)));
    let numbers = (0..traits.len()).map(|count| after(count, quote!(())));
    let shifted = after(traits.len(), quote!(__Number));
    let (base, base_member): (Vec<_>, Vec<_>) = class.base.iter().map(|base| (base.ty, &base.member)).unzip();
    let (state, state_member): (Vec<_>, Vec<_>) = class.state.iter().map(|state| (state.ty, &state.member)).unzip();
    let any_virtual = Declaration::AnyVirtual.is_known();
    quote! {
        impl #root::Extends<#ident> for #ident {}
        #(
            #[doc(hidden)]
            #[diagnostic::do_not_recommend]
            impl #private::HasState<#state, ()> for #ident {
                fn state(&self) -> &#state {
                    &self.#state_member
                }
            }
        )*
        #(
            impl #root::Extends<dyn #traits> for #ident {}

            #[doc(hidden)]
            impl<__Heir: #traits + 'static> #private::Lists<__Heir, #numbers> for #ident {
                fn implement(__class: &mut #private::ClassBuilder<__Heir>) {
                    __class.implements::<dyn #traits>(|__a| __a, |__a| __a);
                }
            }
        )*
        #(
            impl<__Base: #root::Actor> #root::Extends<__Base> for #ident where #base: #root::Extends<__Base> {
                const __IS_VIRTUAL: ::core::primitive::bool = match <__Base as #private::Declares>::DECLARED {
                    ::core::option::Option::Some(__declared) => #any_virtual,
                    ::core::option::Option::None => false,
                };
            }
            #[doc(hidden)]
            impl #private::HasBase<#base> for #ident where for<'__any> #base: #root::Actor + #root::Extends<#base> {}
            #[doc(hidden)]
            #[diagnostic::do_not_recommend]
            impl<const __METHOD: ::core::primitive::u64, __F, __Path> #private::HasVirtual<__METHOD, __F, (__Path,)> for #ident
            where
                #base: #private::HasVirtual<__METHOD, __F, __Path>,
            {}
            #[doc(hidden)]
            #[diagnostic::do_not_recommend]
            impl<__S, __Path> #private::HasState<__S, (__Path,)> for #ident where #base: #private::HasState<__S, __Path> {
                fn state(&self) -> &__S {
                    #private::HasState::state(&self.#base_member)
                }
            }

            #[doc(hidden)]
            impl<__Heir, __Number> #private::Lists<__Heir, #shifted> for #ident
            where
                #base: #private::Lists<__Heir, __Number>,
            {
                fn implement(__class: &mut #private::ClassBuilder<__Heir>) {
                    <#base as #private::Lists<__Heir, __Number>>::implement(__class);
                }
            }
        )*
    }
}
