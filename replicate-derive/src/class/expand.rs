//! The code for an actor's struct: one builder call for each class default and field.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Ident, parse_quote, spanned::Spanned};

use super::{
    inheritance,
    model::{Class, Derived, Field, Notify, Place, Row},
    rules,
};
use crate::{
    condition::Condition,
    parts,
    probe::{probe, tiers},
    stand_in::stand_in,
    syntax::{generated_at, relocated, shown},
};

/// A class that is not `is_sound` has a mistake already, and is spared the checks that might report it again.
pub fn expand(class: &Class, is_sound: bool) -> TokenStream {
    if !class.is_supported {
        return placeholder(class);
    }
    let Class { root, name, .. } = class;
    let (ident, private) = (&class.input.ident, quote!(#root::__private));
    let derived = derived_trait(class);
    let description = description(class, is_sound, &private);
    let declarations = is_sound.then(|| declarations(class, &private));
    let checks = rules::rules(class).map(|rule| rule.expand(ident, &private));
    let impls = inheritance::impls(class, &private);
    quote! {
        #[automatically_derived]
        #[allow(deprecated)]
        impl #root::#derived for #ident
        where
            #private::Checked<#ident, {
                #private::is_sync::<#private::Checked<#ident, { #private::is_send::<#ident>() }>>()
            }>: ::core::marker::Send + ::core::marker::Sync,
        {
            const __NAME: &'static ::core::primitive::str = #name;

            #description
        }
        #[allow(deprecated)]
        impl #private::Declares for #ident { #declarations }

        #impls
        #(#checks)*
    }
}

fn derived_trait(class: &Class) -> TokenStream {
    if class.derived == Derived::Actor { quote!(Actor) } else { quote!(ActorComponent) }
}

fn declarations(class: &Class, private: &TokenStream) -> TokenStream {
    let (own, blocks, traits) = (rules::declarations(class), blocks(class, private), class.implements.len());
    let base = match &class.base {
        Some(Place { ty, .. }) => quote!(#private::ClassOf::<#ty>::DECLARED),
        None => quote!(::core::option::Option::None),
    };
    let tiers = tiers(private);
    quote! {
        const DECLARED: ::core::option::Option<&'static #private::Declarations> = {
            #tiers
            ::core::option::Option::Some(&#private::Declarations {
                own: &[&[#(#own),*], #(#blocks::DECLARED),*],
                traits: #traits,
                base: #base,
            })
        };
    }
}

/// The probe for each impl block that the class may have.
fn blocks(class: &Class, private: &TokenStream) -> Vec<TokenStream> {
    let markers = [None].into_iter().chain(class.parts.iter().map(Some)).map(|part| parts::marker(part, private));
    markers.map(|marker| quote!(#private::BlockOf::<Self, #marker>)).collect()
}

/// Makes a type that cannot be an actor pass for one, so that its uses raise no further errors.
fn placeholder(class: &Class) -> TokenStream {
    let (root, ident, derived) = (&class.root, &class.input.ident, derived_trait(class));
    let mut generics = class.input.generics.clone();
    generics.make_where_clause().predicates.push(parse_quote! {
        for<'__any> Self: ::core::default::Default + ::core::marker::Send + ::core::marker::Sync + 'static
    });
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    quote! {
        impl #impl_generics #root::__private::Declares for #ident #type_generics #where_clause {}
        impl #impl_generics #root::#derived for #ident #type_generics #where_clause {
            const __NAME: &'static ::core::primitive::str = "";
            fn __describe(_: &mut #root::__private::ClassBuilder<Self>) {}
        }
    }
}

fn description(class: &Class, is_sound: bool, private: &TokenStream) -> TokenStream {
    let root = &class.root;
    let inheritance = inheritance::describe(class, private);
    let defaults = &class.defaults;
    let state = class
        .state
        .iter()
        .map(|Place { member, ty }| quote!(__class.state(|__a| <#ty as #root::State>::is_simulated(&__a.#member));));
    let fields = class.members.iter().map(|row| match row {
        Row::Field(each) => field(each, class, private),
        Row::Component(place, names, condition) => component(place, names, condition.as_ref(), private),
    });
    let local_fields = class.local_types.iter().filter(|_| is_sound).map(|ty| probe(ty, "local_field", private));
    let (blocks, saving) = (blocks(class, private), is_sound.then(|| class.saving.describe(private)));
    let tiers = tiers(private);
    quote! {
        fn __describe(__class: &mut #private::ClassBuilder<Self>) {
            #tiers
            #inheritance
            #(#defaults)*
            #(#state)*
            #(#fields)*
            #saving
            #(#local_fields;)*
            #(#blocks::describe(__class);)*
        }
    }
}

fn component(
    Place { member, ty }: &Place,
    names: &[String],
    condition: Option<&Condition>,
    private: &TokenStream,
) -> TokenStream {
    let condition = condition.map(|condition| condition.expand(private));
    quote! {
        __class.component(
            &[#(#names),*],
            (#private::component_of::<#ty>(), ::core::mem::offset_of!(Self, #member)),
            |__a| &__a.#member,
            |__a| &mut __a.#member,
        )
        #condition;
    }
}

fn field(field: &Field, class: &Class, private: &TokenStream) -> TokenStream {
    let (name, Place { member, ty }) = (field.place.name(), &field.place);
    let codec = probe(ty, "field_codec", private);
    let quantising = field.quantising.expand(ty, private);
    let condition = field.condition.as_ref().map(|condition| condition.expand(private));
    let notify = field.notify.as_ref().map(|notify| self::notify(notify, field, class, private));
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

/// A handler passes through the probe, whose message for a wrong signature is plainer than the compiler's own.
fn notify(notify: &Notify, field: &Field, class: &Class, private: &TokenStream) -> TokenStream {
    let (span, handler, stand_in) = match notify {
        Notify::Event => return quote!(.notify_event()),
        Notify::Path(function) => (generated_at(function.span()), quote!(#function), None),
        Notify::Method(method) => {
            let (span, mut method) = (Span::call_site().located_at(method.span()), method.clone());
            method.set_span(span);
            (span, quote_spanned!(span=> Self::#method), Some(missing_handler(&method, field, class)))
        }
    };
    let private = relocated(private, span);
    let (ty, root) = (field.place.ty, &class.root);
    let (option, news) = match field.notify_each {
        true => (
            "notify_each",
            quote_spanned!(span=> #root::ItemChange<<#ty as #private::Collection>::Id, <#ty as #private::Collection>::Content>),
        ),
        false => ("notify", quote!(#ty)),
    };
    let option = Ident::new(option, span);
    quote_spanned! {span=>
        .#option({
            #stand_in
            (&&#private::Handler::<Self, #news, _>::new(#handler)).notify_handler()
        })
    }
}

fn missing_handler(method: &Ident, field: &Field, class: &Class) -> TokenStream {
    let (root, class) = (&class.root, &class.input.ident);
    let news =
        if field.notify_each { "change: ItemChange<..>".into() } else { format!("old: {}", shown(field.place.ty)) };
    let signature = quote!(<__Old>(&mut self, _: &mut #root::Context<'_, Self>, _: __Old));
    let note = format!(
        "add `fn {method}(&mut self, cx: &mut Context<Self>, {news})`, as `pub(crate)` if it is in another module"
    );
    stand_in(class, method, &signature, &format!("`{class}` has no method `{method}` for `notify` to call"), &note)
}
