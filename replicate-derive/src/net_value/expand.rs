//! The code for a `NetValue`: its shape, and each field written and read in turn.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Generics, parse_quote};

use super::model::{Body, Field, Value, Variant};
use crate::{
    probe::{probe, tiers},
    syntax::{member_name, name_of},
};

/// The bodies of the trait's three functions.
struct Functions {
    shape: TokenStream,
    write: TokenStream,
    read: TokenStream,
}

/// The same three, for the fields of a struct or variant. `write` expects them bound by `pattern`.
struct FieldCode {
    pattern: TokenStream,
    code: Functions,
}

pub fn expand(value: &Value) -> TokenStream {
    let (root, ident) = (&value.root, &value.input.ident);
    let (name, private) = (name_of(ident), quote!(#root::__private));
    let generics = bounded(value);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let Functions { shape, write, read } = match &value.body {
        Some(Body::Struct(fields)) => {
            let FieldCode { pattern, code } = fields_code(&name, &quote!(Self), fields, &private);
            let write = code.write;
            Functions { write: quote!(let #pattern = self; #write), ..code }
        }
        Some(Body::Enum(variants)) => enum_code(&name, variants, &private),
        // An error has been reported; this only keeps the type's uses from raising more.
        None => {
            let never = quote!(::core::unreachable!());
            Functions { shape: never.clone(), write: never.clone(), read: never }
        }
    };
    let verifications = (value.fields().filter(|_| generics.params.is_empty()))
        .filter_map(|field| field.quantising.verification(field.ty, &private));
    let record = match &value.body {
        Some(Body::Struct(fields)) if !fields.is_empty() => {
            let functions = record_code(fields, &private);
            quote! {
                #[doc(hidden)]
                #[allow(deprecated)]
                impl #impl_generics #private::Record for #ident #type_generics #where_clause { #functions }
            }
        }
        _ => TokenStream::new(),
    };
    let tiers = tiers(&private);
    quote! {
        const _: () = {
            #tiers
            #(#verifications)*

            #[automatically_derived]
            #[allow(deprecated)]
            impl #impl_generics #root::NetValue for #ident #type_generics #where_clause {
                fn __shape(_: &#private::Quantising, __shapes: &mut #private::Shapes) -> #private::Shape {
                    __shapes.named::<Self>(#name, |__shapes| #shape)
                }

                fn __write(&self, _: &#private::Quantising, __out: &mut #private::Encoder<'_>) {
                    #write
                }

                fn __read(
                    _: &#private::Quantising,
                    __input: &mut #private::Decoder<'_>,
                ) -> ::core::result::Result<Self, #private::DecodeError> {
                    #read
                }
            }
            #record
        };
    }
}

/// The type's generics, with every type parameter a `NetValue`.
fn bounded(value: &Value) -> Generics {
    let (root, mut generics) = (&value.root, value.input.generics.clone());
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#root::NetValue));
    }
    if value.body.is_none() {
        generics.make_where_clause().predicates.push(parse_quote! {
            for<'__any> Self: ::core::marker::Send + ::core::marker::Sync + 'static
        });
    }
    generics
}

/// The functions by which a struct travels field by field, where it is in a replicated field.
fn record_code(fields: &[Field], private: &TokenStream) -> TokenStream {
    let members: Vec<_> = fields.iter().map(|field| &field.member).collect();
    let types = fields.iter().map(|field| field.ty);
    let options: Vec<_> = fields.iter().map(|field| field.quantising.expand(field.ty, private)).collect();
    let codec = |Field { ty, .. }: &Field| {
        let whole = probe(ty, "value_codec", private);
        quote!((&&#private::Probe::<#ty>::NEW).member_codec(#whole))
    };
    let codecs: Vec<_> = fields.iter().map(codec).collect();
    let result = |ty| quote!(::core::result::Result<#ty, #private::DecodeError>);
    let (joined, patched) = (result(quote!(Self)), result(quote!(())));
    quote! {
        fn forms() -> ::std::vec::Vec<#private::Form> {
            ::std::vec![#(#private::FieldCodec::<#types>::form(#codecs)),*]
        }
        fn split(&self, __out: &mut impl #private::PieceWriter) {
            #(#private::FieldCodec::split(#codecs, &self.#members, &#options, __out);)*
        }
        fn join(__input: &mut impl #private::PieceReader) -> #joined {
            ::core::result::Result::Ok(Self { #(#members: #private::FieldCodec::join(#codecs, &#options, __input)?),* })
        }
        fn patch(&mut self, __input: &mut impl #private::PieceReader) -> #patched {
            #(#private::FieldCodec::patch(#codecs, &mut self.#members, &#options, __input)?;)*
            ::core::result::Result::Ok(())
        }
    }
}

fn enum_code(name: &str, variants: &[Variant], private: &TokenStream) -> Functions {
    let count = variants.len() as u32;
    let (mut shapes, mut writes, mut reads) = (Vec::new(), Vec::new(), Vec::new());
    for (index, variant) in (0..count).zip(variants) {
        let ident = variant.ident;
        let FieldCode { pattern, code: Functions { shape, write, read } } =
            fields_code(&name_of(ident), &quote!(Self::#ident), &variant.fields, private);
        shapes.push(shape);
        writes.push(quote!(#pattern => { __out.variant(#index, #count); #write }));
        // The decoder has checked the index against the count.
        reads.push(if index + 1 == count { quote!(_ => #read) } else { quote!(#index => #read) });
    }
    Functions {
        shape: quote!(#private::Shape::enumeration(#name, [#(#shapes),*])),
        write: quote!(match self { #(#writes)* }),
        read: quote!(match __input.variant(#count)? { #(#reads),* }),
    }
}

fn fields_code(name: &str, constructor: &TokenStream, fields: &[Field], private: &TokenStream) -> FieldCode {
    let names = fields.iter().map(|field| member_name(&field.member));
    let members: Vec<_> = fields.iter().map(|field| &field.member).collect();
    let types: Vec<_> = fields.iter().map(|field| field.ty).collect();
    let bindings: Vec<_> = (0..fields.len()).map(|index| format_ident!("__field{index}")).collect();
    let codecs: Vec<_> = fields.iter().map(|field| probe(field.ty, "value_codec", private)).collect();
    let options: Vec<_> = fields.iter().map(|field| field.quantising.expand(field.ty, private)).collect();
    let code = Functions {
        shape: quote! {
            #private::Shape::structure(#name, [
                #((#names, #private::Codec::<#types>::shape(#codecs, &#options, __shapes))),*
            ])
        },
        write: quote!(#(#private::Codec::write(#codecs, #bindings, &#options, __out);)*),
        read: quote! {
            ::core::result::Result::Ok(#constructor {
                #(#members: #private::Codec::read(#codecs, &#options, __input)?),*
            })
        },
    };
    FieldCode { pattern: quote!(#constructor { #(#members: #bindings),* }), code }
}
