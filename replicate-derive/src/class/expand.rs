//! The code for an actor's struct: one builder call for each class default and field.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Ident, Type, parse_quote, spanned::Spanned};

use super::{
    defaults::ClassDefault,
    model::{Class, Field, Notify, Place},
};
use crate::{
    parts,
    probe::probe,
    stand_in::{StandIn, StandIns},
    syntax::{generated_at, relocated, shown},
};

pub fn expand(class: &Class) -> TokenStream {
    if !class.is_supported {
        return placeholder(class);
    }
    let Class { root, name, implements, .. } = class;
    let (ident, private) = (&class.input.ident, quote!(#root::__private));
    let description = description(class, &private);
    let listed_parts = class.parts.iter().map(parts::listing);
    let inherited = class.base.iter().map(|base| base.ty);
    quote! {
        #[automatically_derived]
        #[allow(deprecated)]
        impl #root::Actor for #ident {
            const __NAME: &'static ::core::primitive::str = #name;

            #description
        }

        impl #root::Extends<#ident> for #ident {}
        #(impl<__Base: #root::Actor> #root::Extends<__Base> for #ident where #inherited: #root::Extends<__Base> {})*
        #(impl #root::Extends<dyn #implements> for #ident {})*
        #(impl #ident { #[doc(hidden)] pub fn #listed_parts() {} })*
    }
}

/// Makes a type that cannot be an actor pass for one, so that its uses raise no further errors.
fn placeholder(class: &Class) -> TokenStream {
    let (root, ident) = (&class.root, &class.input.ident);
    let mut generics = class.input.generics.clone();
    generics.make_where_clause().predicates.push(parse_quote! {
        for<'__any> Self: ::core::default::Default + ::core::marker::Send + ::core::marker::Sync + 'static
    });
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    quote! {
        impl #impl_generics #root::Actor for #ident #type_generics #where_clause {
            const __NAME: &'static ::core::primitive::str = "";
            fn __describe(_: &mut #root::__private::ClassBuilder<Self>) {}
        }
    }
}

fn description(class: &Class, private: &TokenStream) -> TokenStream {
    let root = &class.root;
    let mut stand_ins = StandIns::default();
    let base = class
        .base
        .iter()
        .map(|Place { member, ty }| quote!(__class.base::<#ty>(|__a| &__a.#member, |__a| &mut __a.#member);));
    let defaults = class.defaults.iter().map(|ClassDefault { name, value }| quote!(__class.#name(#value);));
    let implements = class.implements.iter().map(|name| {
        let actor = Ident::new("__a", generated_at(name.span()));
        quote!(__class.implements::<dyn #name>(|#actor| #actor, |#actor| #actor);)
    });
    let state = class
        .state
        .iter()
        .map(|Place { member, ty }| quote!(__class.state(|__a| <#ty as #root::State>::is_simulated(&__a.#member));));
    let fields: Vec<_> = class.fields.iter().map(|each| field(each, class, private, &mut stand_ins)).collect();
    let blocks = parts::describe_all(&class.parts, &class.input.ident, private, &mut stand_ins);
    let stand_ins = stand_ins.expand(&class.input.ident);
    quote! {
        fn __describe(__class: &mut #private::ClassBuilder<Self>) {
            use #private::tiers::*;
            #stand_ins
            #(#base)*
            #(#defaults)*
            #(#implements)*
            #(#state)*
            #(#fields)*
            #blocks
        }
    }
}

fn field(field: &Field, class: &Class, private: &TokenStream, stand_ins: &mut StandIns) -> TokenStream {
    let (name, Place { member, ty }) = (field.place.name(), &field.place);
    let codec = probe(ty, "field_codec", private);
    let quantising = field.quantising.expand(ty, private);
    let condition = field.condition.as_ref().map(|condition| condition.expand(private));
    let notify = field.notify.as_ref().map(|notify| match notify {
        Notify::Method(method) => {
            stand_ins.add(missing_handler(method, field, class));
            let span = Span::call_site().located_at(method.span());
            let mut method = method.clone();
            method.set_span(span);
            checked_handler(&quote_spanned!(span=> Self::#method), ty, span, private)
        }
        Notify::Path(function) => checked_handler(&quote!(#function), ty, generated_at(function.span()), private),
        Notify::Event => quote!(.notify_event()),
    });
    let verification = field.quantising.verification(ty, private);
    let notify_host = field.notify_host.then(|| quote!(.notify_host()));
    let interpolate = field.interpolate.then(|| quote!(__class.interpolate::<#ty>(|__a| &__a.#member);));
    quote! {
        #verification
        #interpolate
        __class.field(#name, #codec, #quantising, |__a| &__a.#member, |__a| &mut __a.#member)
            #condition #notify #notify_host;
    }
}

/// Passes a handler through the probe, whose message for a wrong signature is plainer than the compiler's own.
fn checked_handler(handler: &TokenStream, field: &Type, span: Span, private: &TokenStream) -> TokenStream {
    let private = relocated(private, span);
    quote_spanned!(span=> .notify((&&#private::Handler::<Self, #field, _>::new(#handler)).notify_handler()))
}

fn missing_handler(method: &Ident, field: &Field, class: &Class) -> StandIn {
    let (root, class, ty) = (&class.root, &class.input.ident, shown(field.place.ty));
    StandIn {
        name: method.clone(),
        signature: quote!(<__Old>(&mut self, _: &mut #root::Context<'_, Self>, _: __Old)),
        message: format!("`{class}` has no method `{method}` for `notify` to call"),
        note: format!(
            "add `fn {method}(&mut self, cx: &mut Context<Self>, old: {ty})`, as `pub(crate)` if it is in another \
             module"
        ),
    }
}
