//! `super.method(cx, ..)`, which is not Rust, and so is rewritten before the compiler looks for `super`.
//!
//! The arguments are evaluated first, since they may read `self`, which the base's code then borrows whole.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::{Expr, Ident, Path, Token, parse::Parser, punctuated::Punctuated};

use super::{
    block::{Function, with_content},
    overriding::{Overriding, Virtual},
    signature::Parameter,
};
use crate::errors::Errors;

/// Rewrites the calls in one method's body.
pub struct Supers<'a> {
    root: &'a Path,
    function: &'a Function,
    /// If the method is an override: which, and its arguments.
    own: Option<(&'a Overriding, &'a [Parameter])>,
    others: Vec<Ident>,
}

impl<'a> Supers<'a> {
    /// The new body, and the methods besides its own that it reaches through `super`.
    pub fn rewrite(
        function: &'a Function,
        own: Option<(&'a Overriding, &'a [Parameter])>,
        root: &'a Path,
        errors: &mut Errors,
    ) -> (Group, Vec<Ident>) {
        let mut supers = Self { root, function, own, others: Vec::new() };
        (supers.group(&function.body, errors), supers.others)
    }

    fn group(&mut self, group: &Group, errors: &mut Errors) -> Group {
        let is_super = |token: &TokenTree| matches!(token, TokenTree::Ident(word) if word == "super");
        let tokens: Vec<_> = group.stream().into_iter().collect();
        let (mut output, mut rest, mut has_changed) = (TokenStream::new(), &tokens[..], false);
        while let [first, later @ ..] = rest {
            rest = later;
            match (first, later) {
                (_, [TokenTree::Punct(dot), TokenTree::Ident(name), TokenTree::Group(arguments), after @ ..])
                    if is_super(first) && dot.as_char() == '.' && arguments.delimiter() == Delimiter::Parenthesis =>
                {
                    let arguments = self.group(arguments, errors);
                    output.extend(self.call(name, &arguments, errors));
                    (rest, has_changed) = (after, true);
                }
                (TokenTree::Group(inner), _) if mentions_super(inner) => {
                    output.extend([TokenTree::Group(self.group(inner, errors))]);
                    has_changed = true;
                }
                _ => output.extend([first.clone()]),
            }
        }
        if has_changed { with_content(group, output) } else { group.clone() }
    }

    fn call(&mut self, name: &Ident, arguments: &Group, errors: &mut Errors) -> TokenStream {
        let (root, signature) = (self.root, &self.function.signature);
        let given = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(arguments.stream());
        let given: Vec<_> = given.into_iter().flatten().collect();
        let own = self.own.filter(|_| *name == signature.ident);
        let (Some(receiver), [cx, given @ ..]) = (signature.receiver(), &given[..]) else {
            errors.at(
                arguments,
                format!("`super` passes `self` and the context on; write `super.{name}(cx, ..)` in a method"),
            );
            return quote!(::core::convert::identity::<fn() -> _>(|| ::core::unreachable!())());
        };
        let (this, values) = (receiver.self_token, (0..given.len()).map(|index| format_ident!("__value{index}")));
        let values: Vec<_> = values.collect();
        let (given, call) = match own {
            Some((overriding, parameters)) => {
                // The types give each argument the coercions that a call would.
                let types =
                    parameters.iter().map(|each| &each.ty).map(|ty| quote!(#ty)).chain(std::iter::repeat(quote!(_)));
                let given = given.iter().zip(types).map(|(value, ty)| quote!(::core::convert::identity::<#ty>(#value)));
                let (method, variant) =
                    (Virtual { name, arguments: parameters, root }, overriding.variant(&quote!(#root::__private)));
                let values: Vec<_> = values.iter().collect();
                (
                    quote!(#(#given,)*),
                    method.call(&quote!(#this, #cx), &quote!(After(#variant)), &signature.output, &values),
                )
            }
            None => {
                self.others.push(name.clone());
                let call =
                    quote!(#root::__private::with_base(#this, #cx, |__base, __cx| __base.#name(__cx, #(#values),*)));
                (quote!(#(#given,)*), call)
            }
        };
        quote!(::core::convert::identity(match (#given) { (#(#values,)*) => #call }))
    }
}

fn mentions_super(group: &Group) -> bool {
    group.stream().into_iter().any(|token| match token {
        TokenTree::Group(inner) => mentions_super(&inner),
        TokenTree::Ident(word) => word == "super",
        _ => false,
    })
}
