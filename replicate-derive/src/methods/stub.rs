//! Marked methods as they are compiled: the user's signature and body, behind a test of whether the body runs here.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{FnArg, Ident, Pat, ReturnType, parse_quote, spanned::Spanned};

use super::{
    block::{Function, with_content},
    events::Runs,
    marker::{RoleFilter, Rpc},
    model::{Kind, Method, Methods},
    signature::{Parameter, Passing},
    validator::{self, Validator},
};
use crate::{
    probe::{probe, tiers},
    stand_in::stand_in,
    syntax::{generated_at, last_name, name_of, relocated},
};

pub fn expand(method: &Method, block: &Methods) -> TokenStream {
    let root = &block.root;
    let stub = Stub { method, block, private: quote!(#root::__private) };
    match &method.kind {
        Kind::Event { event, .. } if event.runs == Runs::OnSender => method.function.to_token_stream(),
        Kind::Event { roles, .. } => stub.filtered(*roles, false),
        Kind::Function(local) => stub.filtered(local.roles, local.or_default),
        Kind::Rpc { rpc, validator } => stub.routed(rpc, validator.as_ref()),
    }
}

/// The codec and quantising of an argument, as two arguments of a call.
pub fn argument_codec(argument: &Parameter, private: &TokenStream) -> TokenStream {
    let codec = probe(argument.referent(), "argument_codec", private);
    let quantising = argument.quantising.expand(argument.referent(), private);
    quote!(#codec, #quantising)
}

struct Stub<'a> {
    method: &'a Method,
    block: &'a Methods,
    private: TokenStream,
}

impl Stub<'_> {
    fn filtered(&self, roles: RoleFilter, or_default: bool) -> TokenStream {
        let (root, private, (this, cx)) = (&self.block.root, &self.private, self.this_and_context());
        let roles = roles.path(private);
        let not_run = self.answer(if or_default { "or_default" } else { "not_run" }, quote!(#root::NotRun::Absorbed));
        self.behind(&quote!(if !#private::runs_here(#this, #cx, #roles) { return #not_run; })).into_token_stream()
    }

    fn routed(&self, rpc: &Rpc, validator: Option<&Validator>) -> TokenStream {
        let (private, (this, cx)) = (&self.private, self.this_and_context());
        let name = name_of(&self.method.function.signature.ident);
        let (direction, roles) = (&rpc.direction, rpc.roles.path(private));
        let route =
            quote!(let __route = #private::Route::of(#this, #cx, #name, #private::Direction::#direction, #roles););
        let write = self.write_arguments();
        let validation = match validator {
            Some(validator) => self.validation(validator),
            None => quote!(::core::result::Result::Ok(())),
        };
        // A multicast that is sent runs here too, so its body gives the result.
        let (outcome, function) = match (rpc.direction == "Multicast", rpc.or_default) {
            (true, false) => (quote!(::core::result::Result::Err(__outcome)), "not_run"),
            (true, true) => (quote!(::core::result::Result::Err(__outcome)), "or_default"),
            (false, false) => (quote!(__outcome), "sent"),
            (false, true) => (quote!(__outcome), "sent_or_default"),
        };
        let answer = self.answer(function, quote!(__outcome));
        let whole = self.behind(&quote! {
            #route
            let __validation = #validation;
            if let ::core::ops::ControlFlow::Break(#outcome) = __route.finish(#cx, __validation, #write) {
                return #answer;
            }
        });
        let Some(predicate) = self.block.server_cfg.as_ref().filter(|_| rpc.is_to_server()) else {
            return whole.into_token_stream();
        };
        let mut bodiless = self.named_parameters();
        let body = quote!(#route let __outcome = __route.finish_without_body(#cx, #write); #answer);
        bodiless.body = with_content(&bodiless.body, body);
        bodiless.body.set_span(Span::call_site());
        for input in &mut bodiless.signature.inputs {
            if let FnArg::Typed(typed) = input
                && let Pat::Ident(name) = &mut *typed.pat
            {
                name.mutability = None;
            }
        }
        quote!(#[cfg(#predicate)] #whole #[cfg(not(#predicate))] #bodiless)
    }

    fn this_and_context(&self) -> (TokenStream, &Ident) {
        let this = self.method.function.signature.receiver().map(|receiver| receiver.self_token);
        (this.into_token_stream(), &self.method.parameters[0].ident)
    }

    fn write_arguments(&self) -> TokenStream {
        let private = &self.private;
        let writes = self.method.arguments().iter().map(|argument| {
            let (codec, value) = (argument_codec(argument, private), &argument.ident);
            let borrow = (argument.passing() == Passing::Owned).then(|| quote!(&));
            quote!(__arguments.write(#codec, #borrow #value);)
        });
        let tiers = tiers(private);
        quote!(&|__arguments| { #tiers #(#writes)* })
    }

    /// Asks the validator, if the body is to run here.
    fn validation(&self, validator: &Validator) -> TokenStream {
        let (root, (this, cx)) = (&self.block.root, self.this_and_context());
        let (span, class) = (Span::call_site().located_at(validator.name.span()), &self.block.block.header.self_ty);
        let name = format_ident!("{}", validator.name, span = span);
        let stand_in = (!validator.is_in_block).then(|| {
            let types: Vec<_> = (0..self.method.arguments().len()).map(|index| format_ident!("__T{index}")).collect();
            let signature = quote! {
                <#(#types),*>(&self, _: &#root::Context<'_, Self>, #(_: #types),*)
                    -> ::core::result::Result<(), #root::Reject>
            };
            let message = format!("`{}` has no method `{name}` for `validate` to call", last_name(class));
            stand_in(class, &name, &signature, &message, &self.advice_on(validator))
        });
        let arguments = self.method.arguments().iter().map(|argument| &argument.ident);
        quote_spanned! {span=>
            if !__route.runs_here() {
                ::core::result::Result::<(), #root::Reject>::Ok(())
            } else {
                #stand_in
                Self::#name(#this, #cx, #(&#arguments),*)
            }
        }
    }

    fn advice_on(&self, missing: &Validator) -> String {
        let plain: Vec<_> = self.block.block.functions().collect();
        let taken: Vec<_> =
            self.block.methods.iter().map(|each| validator::name_for(&each.function.signature.ident)).collect();
        match missing.lookalike(&plain, &taken) {
            Some(misspelt) => format!("did you mean `{misspelt}` to be it?"),
            None => format!("add `{}`", missing.expected),
        }
    }

    /// What the stub returns in place of the body's result. An unfit return type is blamed.
    fn answer(&self, function: &str, outcome: TokenStream) -> TokenStream {
        let span = match &self.method.function.signature.output {
            ReturnType::Type(_, ty) => generated_at(ty.span()),
            ReturnType::Default => Span::mixed_site(),
        };
        let (private, function) = (relocated(&self.private, span), Ident::new(function, span));
        quote_spanned!(span=> #private::#function(#outcome))
    }

    /// The method, with `prelude` before its body.
    fn behind(&self, prelude: &TokenStream) -> Function {
        // Without `identity`, a lint calls `let _name = ..` pointless.
        let patterns = self.method.parameters.iter().filter_map(|Parameter { ident, pattern, .. }| {
            pattern
                .as_ref()
                .filter(|pattern| !matches!(pattern, Pat::Wild(_)))
                .map(|pattern| quote!(let #pattern = ::core::convert::identity(#ident);))
        });
        self.named_parameters().with_prelude(&quote!(#prelude #(#patterns)*))
    }

    /// The method, with a name in place of each pattern among its parameters.
    fn named_parameters(&self) -> Function {
        let mut function = self.method.function.clone();
        for (input, Parameter { ident, pattern, .. }) in
            function.signature.inputs.iter_mut().skip(1).zip(&self.method.parameters)
        {
            if let (FnArg::Typed(typed), Some(_)) = (input, pattern) {
                *typed.pat = parse_quote!(#ident);
            }
        }
        function
    }
}
