//! The hidden function by which an impl block adds its calls, events and commands to the class.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Attribute, Expr, ExprLit, Ident, Lit, spanned::Spanned};

use super::{
    events::{Event, Runs},
    marker::{RoleFilter, Rpc},
    model::{Kind, Method, Methods},
    rules,
    signature::{Parameter, Passing},
    stub::argument_codec,
    timers,
};
use crate::{
    options::{self, Number},
    parts,
    probe::{probe, tiers},
    syntax::{bare_expr, generated_at, name_of, shown},
};

pub fn expand(block: &Methods) -> TokenStream {
    let (root, class) = (&block.root, &block.block.header.self_ty);
    let private = quote!(#root::__private);
    let rows = block.methods.iter().filter_map(|method| {
        let row = match &method.kind {
            Kind::Rpc { rpc, .. } => call(method, rpc, &private),
            Kind::Event { event: which, .. } => event(method, which),
            Kind::Function(local) if local.exec => command(method, local.roles, &private),
            Kind::Function(_) | Kind::Override => TokenStream::new(),
        };
        let (conditions, functions) = (method.function.conditions(), functions(method, block));
        (!row.is_empty() || functions.is_some()).then(|| quote!(#(#conditions)* { #row #functions }))
    });
    let virtuals =
        block.methods.iter().filter(|method| method.overriding.as_ref().is_some_and(|it| !it.is_override())).map(
            |method| {
                let (code, conditions) = (method.as_virtual(root), method.function.conditions());
                let (hash, pointer) = (code.hash(), code.pointer(&method.function.signature.output));
                quote! {
                    #(#conditions)*
                    #[doc(hidden)]
                    #[diagnostic::do_not_recommend]
                    impl #private::HasVirtual<#hash, #pointer, ()> for #class {}
                }
            },
        );
    let (part, declared) = (parts::marker(block.part.as_ref(), &private), rules::declarations(block));
    let (tiers, timers) = (tiers(&private), timers::describe(block));
    quote! {
        #[doc(hidden)]
        #[allow(deprecated)]
        impl #private::Block<#part> for #class {
            const DECLARED: &'static [::core::primitive::u64] = &[#(#declared),*];

            fn describe(__class: &mut #private::ClassBuilder<Self>) {
                #tiers
                #private::is_actor::<#class>();
                #(#rows)*
                #timers
            }
        }
        #(#virtuals)*
    }
}

/// The rows of a `virtual` or `override` method.
fn functions(method: &Method, block: &Methods) -> Option<TokenStream> {
    let (root, overriding, signature) = (&block.root, method.overriding.as_ref()?, &method.function.signature);
    let (code, private) = (method.as_virtual(root), quote!(#root::__private));
    let first = match overriding.is_override() {
        true => code.check(&signature.output),
        false => code.row(&signature.ident, &method.stub_output(root), &quote!(#private::Variant::Stub), None),
    };
    let body = code.row(&method.body_name(), &signature.output, &overriding.variant(&private), overriding.state());
    let predicate = block.server_cfg.iter().filter(|_| method.is_to_server());
    Some(quote!(#first #(#[cfg(#predicate)])* { #body }))
}

fn event(method: &Method, event: &Event) -> TokenStream {
    let (name, handler) = (format_ident!("{}", event.name), &method.function.signature.ident);
    // Each name has its parameter's place, so that a wrong type is blamed there.
    let values: Vec<_> = method.parameters.iter().enumerate().map(|(index, each)| value_name(index, each)).collect();
    let span = match &method.function.signature.output {
        syn::ReturnType::Type(_, ty) if event.runs == Runs::OnSender => ty.span(),
        _ => handler.span(),
    };
    let mut handler = handler.clone();
    handler.set_span(generated_at(span));
    let run = quote_spanned!(generated_at(span)=> |__this, #(#values),*| Self::#handler(__this, #(#values),*));
    quote!(__class.#name(#run);)
}

fn call(method: &Method, rpc: &Rpc, private: &TokenStream) -> TokenStream {
    let Rpc { direction, delivery, .. } = rpc;
    let name = name_of(&method.function.signature.ident);
    let (rate, max_size) = (optional(rpc.rate.as_ref(), "f32"), optional(rpc.max_size.as_ref(), "u32"));
    let names = method.arguments().iter().map(Parameter::name);
    let codecs: Vec<_> = method.arguments().iter().map(|argument| argument_codec(argument, private)).collect();
    let (bindings, run) = invocation(method);
    let reply = rpc.reply.as_ref().map(|_| {
        let (result, codec) = (method.result(), probe(&method.result(), "value_codec", private));
        quote!(.reply::<#result>(#codec))
    });
    let reply = reply.or(rpc.is_predicted.then(|| quote!(.predicted_call())));
    let verifications = method.arguments().iter().map(|each| each.quantising.verification(each.referent(), private));
    quote! {
        #(#verifications)*
        __class.call(
            #private::CallSpec {
                name: #name,
                direction: #private::Direction::#direction,
                delivery: #private::Delivery::#delivery,
                rate: #rate,
                max_size: #max_size,
            },
            |__this, __cx, __arguments| {
                #(let #bindings = __arguments.read(#codecs)?;)*
                __arguments.finish()?;
                let _ = #run;
                ::core::result::Result::Ok(())
            },
        )
        #(.argument(#names, #codecs))*
        #reply;
    }
}

fn command(method: &Method, roles: RoleFilter, private: &TokenStream) -> TokenStream {
    let name = name_of(&method.function.signature.ident);
    let arguments = method.arguments();
    let names: Vec<_> = arguments.iter().map(Parameter::name).collect();
    let described =
        names.iter().zip(arguments).map(|(name, argument)| format!(" <{name}: {}>", shown(argument.referent())));
    let usage = described.fold(name.clone(), |usage, argument| usage + &argument);
    let help = first_paragraph(&method.function.attributes);
    let parsers = arguments.iter().map(|argument| probe(argument.referent(), "console_parser", private));
    let is_last = (1..=arguments.len()).map(|position| position == arguments.len());
    let (roles, (bindings, run)) = (roles.path(private), invocation(method));
    quote! {
        __class.command(#name, #usage, #help, |__this, __cx, __words| {
            #(let #bindings = __words.argument(#names, #parsers, #is_last)?;)*
            __words.finish()?;
            #private::admit(__this, __cx, #roles)?;
            (&&&&&#private::Returned(#run)).console_reply()
        });
    }
}

/// The first paragraph of a doc comment, on one line.
fn first_paragraph(attributes: &[Attribute]) -> String {
    let lines = options::named(attributes, "doc").filter_map(|attribute| {
        match bare_expr(&attribute.meta.require_name_value().ok()?.value) {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        }
    });
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// A pattern to hold each rebuilt argument, and the call of the method with them.
fn invocation(method: &Method) -> (Vec<TokenStream>, TokenStream) {
    let (bindings, values): (Vec<_>, Vec<_>) = (method.arguments().iter().enumerate())
        .map(|(index, argument)| {
            let value = value_name(index, argument);
            match argument.passing() {
                Passing::Owned => (quote!(#value), quote!(#value)),
                Passing::Shared => (quote!(#value), quote!(&#value)),
                Passing::Mutable => (quote!(mut #value), quote!(&mut #value)),
            }
        })
        .unzip();
    let name = &method.function.signature.ident;
    (bindings, quote!(Self::#name(__this, __cx, #(#values),*)))
}

fn value_name(index: usize, parameter: &Parameter) -> Ident {
    format_ident!("__value{index}", span = generated_at(parameter.ty.span()))
}

fn optional(number: Option<&Number>, ty: &str) -> TokenStream {
    match number.map(|number| number.cast(ty)) {
        Some(number) => quote!(::core::option::Option::Some(#number)),
        None => quote!(::core::option::Option::None),
    }
}
