//! Marked methods as they are compiled: the user's signature and body, behind a test of whether the body runs here.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{FnArg, Ident, Pat, ReturnType, Visibility, parse_quote, spanned::Spanned};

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
    syntax::{generated_at, last_name, name_of, relocated, shown},
};

pub fn expand(method: &Method, block: &Methods) -> TokenStream {
    let root = &block.root;
    let stub = Stub { method, block, private: quote!(#root::__private) };
    let front = match &method.kind {
        Kind::Event { event, .. } if event.runs == Runs::OnSender => method.function.to_token_stream(),
        Kind::Event { roles, .. } => stub.filtered(*roles, false),
        Kind::Function(local) => stub.filtered(local.roles, local.or_default),
        Kind::Rpc { rpc, validator } => stub.routed(rpc, validator.as_ref()),
        Kind::Override => stub.forwarding(),
    };
    let body = method.is_split().then(|| stub.hidden_body());
    quote!(#front #body)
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
        let predicate = self.block.server_cfg.as_ref().filter(|_| rpc.is_to_server());
        if rpc.is_predicted {
            let body = self.run_body();
            let stub = quote! {
                #route
                let __validation = #validation;
                if let ::core::option::Option::Some(__predicted) = __route.predict(#cx, __validation, #write) {
                    __predicted.run(#cx, |#cx| #body);
                }
            };
            return self.with_body(stub).into_token_stream();
        }
        if let Some(handler) = &rpc.reply {
            let body = self.run_body();
            let whole = self.asking(&route, &validation, handler, &quote!(run(#cx, |#cx| #body)));
            let Some(predicate) = predicate else { return whole };
            let bodiless =
                self.asking(&route, &quote!(::core::result::Result::Ok(())), handler, &quote!(run_without_body(#cx)));
            return quote!(#[cfg(#predicate)] #whole #[cfg(not(#predicate))] #bodiless);
        }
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
        let Some(predicate) = predicate else { return whole.into_token_stream() };
        let bodiless = self.with_body(quote!(#route let __outcome = __route.finish_without_body(#cx, #write); #answer));
        quote!(#[cfg(#predicate)] #whole #[cfg(not(#predicate))] #bodiless)
    }

    /// The stub of a call with a reply. `run` is the method that answers it, if that is to happen here.
    fn asking(&self, route: &TokenStream, validation: &TokenStream, handler: &Ident, run: &TokenStream) -> TokenStream {
        let (root, private, (_, cx)) = (&self.block.root, &self.private, self.this_and_context());
        let (result, class, write) = (self.method.result(), &self.block.block.header.self_ty, self.write_arguments());
        let (codec, tiers) = (probe(&result, "value_codec", private), tiers(private));
        let span = Span::call_site().located_at(handler.span());
        let handler = format_ident!("{}", handler, span = span);
        let stand_in = stand_in(
            class,
            &handler,
            &quote!(<__Reply>(&mut self, _: &mut #root::Context<'_, Self>, _: __Reply)),
            &format!("`{}` has no method `{handler}` for `reply` to call", last_name(class)),
            &format!("add `fn {handler}(&mut self, cx: &mut Context<Self>, reply: Reply<{}>)`", shown(&result)),
        );
        let handler = quote_spanned!(span=> { #stand_in Self::#handler });
        let stub = self.with_body(quote! {
            #route
            let __validation = #validation;
            match __route.ask::<Self, #result, _>(#cx, __validation, #write, { #tiers #codec }, #handler) {
                ::core::ops::ControlFlow::Break(__ticket) => __ticket,
                ::core::ops::ControlFlow::Continue(__asked) => __asked.#run,
            }
        });
        stub.into_token_stream()
    }

    /// Runs the body that is not in the stub: the only one, or the first for the actor's class and state.
    fn run_body(&self) -> TokenStream {
        if self.method.overriding.is_some() {
            return self.dispatch(&quote!(First), &self.method.function.signature.output);
        }
        let ((this, cx), body) = (self.this_and_context(), self.method.body_name());
        let values = self.method.arguments().iter().map(|argument| &argument.ident);
        quote!(Self::#body(#this, #cx, #(#values),*))
    }

    /// An override's stub, by which its own class calls the method. A state's has none, since its name is taken.
    fn forwarding(&self) -> TokenStream {
        if self.method.overriding.as_ref().is_some_and(|overriding| overriding.state().is_some()) {
            return TokenStream::new();
        }
        let stub = self.with_body(self.dispatch(&quote!(Stub), &self.method.stub_output(&self.block.root)));
        quote!(#[allow(dead_code)] #stub)
    }

    fn dispatch(&self, wanted: &TokenStream, output: &ReturnType) -> TokenStream {
        let (this, cx) = self.this_and_context();
        let values: Vec<_> = self.method.arguments().iter().map(|argument| &argument.ident).collect();
        self.method.as_virtual(&self.block.root).call(&quote!(#this, #cx), wanted, output, &values)
    }

    /// The method as it was written, under another name. Its signature is not its own to choose.
    fn hidden_body(&self) -> TokenStream {
        let mut function = self.method.function.clone();
        function
            .attributes
            .retain(|attribute| !["doc", "deprecated", "must_use"].iter().any(|name| attribute.path().is_ident(name)));
        (function.visibility, function.signature.ident) = (Visibility::Inherited, self.method.body_name());
        let predicate = self.block.server_cfg.iter().filter(|_| self.method.is_to_server());
        quote! {
            #(#[cfg(#predicate)])*
            #[allow(clippy::unused_self, clippy::needless_pass_by_value, clippy::unnecessary_wraps)]
            #function
        }
    }

    /// The method, with code of ours in place of its body.
    fn with_body(&self, body: TokenStream) -> Function {
        let mut function = self.named_parameters();
        function.body = with_content(&function.body, body);
        function.body.set_span(Span::call_site());
        function.signature.output = self.method.stub_output(&self.block.root);
        for input in &mut function.signature.inputs {
            if let FnArg::Typed(typed) = input
                && let Pat::Ident(name) = &mut *typed.pat
            {
                name.mutability = None;
            }
        }
        function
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
        if self.method.overriding.is_some() {
            let body = self.run_body();
            return self.with_body(quote!(#prelude #body));
        }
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
