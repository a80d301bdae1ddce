//! `virtual`, `override` and `state`: what they say, and the code that lets an actor's class and state pick the body.
//!
//! Each body is moved to a hidden method, and is listed in the class as a function pointer. The stub of the `virtual`
//! method decides where the call runs, and then asks the library for the first body. An override's stub only leads there.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Expr, Ident, ReceiverKind, ReturnType, Signature};

use super::signature::{self, Parameter, Passing};
use crate::{
    declarations::{Declaration, Rule},
    errors::Errors,
    options::Setting,
    syntax::{generated_at, name_of, relocated, shown},
};

/// The options that an override may repeat, as long as its base has them too.
const REPEATABLE: [&str; 10] =
    ["server", "client", "multicast", "demo", "reliable", "unreliable", "sequenced", "simulated", "authority", "reply"];

/// A method's place among the bodies of one name.
pub enum Dispatch {
    Virtual,
    Override {
        /// The pattern of the states that it is for.
        state: Option<Box<Expr>>,
    },
}

/// What a `virtual` or `override` method's attribute says.
pub struct Overriding {
    pub dispatch: Dispatch,
    /// The attribute's name and its repeatable options, each where it was written.
    words: Vec<(String, Span)>,
}

impl Overriding {
    /// Reads the options of the attribute `marker`.
    pub fn read<'a>(marker: &Ident, given: impl Iterator<Item = &'a Setting>, errors: &mut Errors) -> Option<Self> {
        let given: Vec<_> = given.collect();
        let [is_virtual, overrides, state] =
            ["virtual", "override", "state"].map(|name| given.iter().copied().find(|setting| setting.name() == name));
        is_virtual.into_iter().chain(overrides).for_each(|setting| _ = setting.word(errors));
        let (repeatable, others): (Vec<&Setting>, Vec<_>) =
            given.iter().partition(|setting| REPEATABLE.contains(&setting.name().as_str()));
        let words = repeatable.iter().map(|setting| (setting.name(), setting.key_span()));
        let words = [(marker.to_string(), marker.span())].into_iter().chain(words).collect();
        if overrides.is_none() {
            if state.is_some() {
                errors.at(state, "a state's body replaces that of a `virtual` method; add `override`");
            }
            return is_virtual.map(|_| Self { dispatch: Dispatch::Virtual, words });
        }
        repeatable.iter().for_each(|setting| _ = setting.word(errors));
        for setting in others.into_iter().filter(|setting| !["override", "state"].contains(&setting.name().as_str())) {
            errors.at(setting, format!("an override inherits its method's options; remove `{}`", setting.name()));
        }
        let pattern = |state: &Setting| {
            let pattern = state.value().filter(|value| is_pattern(value)).cloned().map(Box::new);
            pattern.or_else(|| state.expected("a pattern", " = Mode::Dead", errors))
        };
        Some(Self { dispatch: Dispatch::Override { state: state.and_then(pattern) }, words })
    }

    pub fn is_override(&self) -> bool {
        matches!(self.dispatch, Dispatch::Override { .. })
    }

    pub fn state(&self) -> Option<&Expr> {
        if let Dispatch::Override { state } = &self.dispatch { state.as_deref() } else { None }
    }

    pub fn has_word(&self, wanted: &str) -> bool {
        self.words.iter().any(|(word, _)| word == wanted)
    }

    /// Tells this body from the class's others of the same name.
    pub fn state_hash(&self) -> Option<TokenStream> {
        self.state().map(|state| Declaration::Virtual(&shown(state)).into_token_stream())
    }

    pub fn variant(&self, private: &TokenStream) -> TokenStream {
        self.state_hash()
            .map_or_else(|| quote!(#private::Variant::Plain), |hash| quote!(#private::Variant::State(#hash)))
    }

    pub fn declarations(&self, name: &str) -> Vec<TokenStream> {
        let words = self.words.iter().map(|(word, _)| Declaration::Word(name, word));
        let all = [Declaration::Virtual(name), Declaration::AnyVirtual].into_iter().chain(words);
        all.filter(|_| !self.is_override()).map(ToTokens::into_token_stream).collect()
    }

    pub fn rules(&self, method: &Ident) -> Vec<Rule> {
        let (name, span) = (&name_of(method), method.span());
        if !self.is_override() {
            let (is_component, is_handler) = (Declaration::Component.is_own(), Declaration::Handler(name).is_own());
            let is_simulated = self.has_word("simulated");
            return vec![
                Rule {
                    condition: quote!(!#is_component),
                    span,
                    message: "a component has no subclasses or states to override this; remove `virtual`".into(),
                },
                Rule {
                    condition: quote!(#is_simulated || !#is_handler),
                    span,
                    message: format!("as a notify, `{name}` has to run on every copy; add `simulated`"),
                },
            ];
        }
        // That there is such a method at all is checked with its signature.
        let is_virtual = Declaration::Virtual(name).is_known();
        let agrees = |(word, span): &(String, Span)| {
            let has_word = Declaration::Word(name, word).is_known();
            let message = format!("the `virtual` method `{name}` is not `{word}`, and an override cannot change that");
            Rule { condition: quote!(!#is_virtual || #has_word), span: *span, message }
        };
        let has_reply = Declaration::Word(name, "reply").is_known();
        let repeats_reply = (!self.has_word("reply") && self.state().is_none()).then(|| Rule {
            condition: quote!(!#has_reply),
            span,
            message: format!("`{name}` has a reply, so its stub returns a `Ticket`; write `#[rpc(override, reply)]`"),
        });
        self.words.iter().map(agrees).chain(repeats_reply).collect()
    }
}

fn is_pattern(value: &Expr) -> bool {
    let parsed = syn::parse::Parser::parse2(syn::Pat::parse_multi_with_leading_vert, value.to_token_stream());
    parsed.is_ok_and(|pattern| !matches!(pattern, syn::Pat::Lit(_) | syn::Pat::Wild(_)))
}

/// Checks that the actor can be handed from one class's body to another's, and that one function pointer suits all.
pub fn check_signature(signature: &Signature, parameters: &[Parameter], errors: &mut Errors) {
    let writes =
        matches!(signature.receiver().map(|receiver| &receiver.kind), Some(ReceiverKind::Reference(_, _, Some(_))));
    if !writes || parameters[0].passing() != Passing::Mutable {
        errors.at(
            signature.receiver(),
            "a `virtual` method takes `&mut self` and `&mut Context<Self>`; for one that only reads, list a trait in \
             `implements(..)`",
        );
    } else if signature.generics.lifetimes().next().is_some() {
        errors.at(&signature.generics, "a `virtual` method cannot name lifetimes; leave them out");
    } else if let ReturnType::Type(_, ty) = &signature.output
        && signature::borrows_briefly(ty)
    {
        errors.at(ty, "a `virtual` method cannot lend from the actor; return an owned value");
    } else {
        signature::check_concrete(signature, &parameters[1..], "a `virtual` method", errors);
    }
}

/// The pieces of code for one `virtual` or `override` method.
pub struct Virtual<'a> {
    pub name: &'a Ident,
    pub arguments: &'a [Parameter],
    pub root: &'a syn::Path,
}

impl Virtual<'_> {
    pub fn hash(&self) -> TokenStream {
        Declaration::Virtual(&name_of(self.name)).into_token_stream()
    }

    /// The type of the pointer to a function with this `output`.
    pub fn pointer(&self, output: &ReturnType) -> TokenStream {
        let (root, types) = (self.root, self.arguments.iter().map(|argument| &argument.ty));
        quote!(fn(&mut dyn ::core::any::Any, #root::Context<'_>, #(#types),*) #output)
    }

    /// Calls the function that is `wanted`, with these `values` as its arguments.
    pub fn call(
        &self,
        this_and_context: &TokenStream,
        wanted: &TokenStream,
        output: &ReturnType,
        values: &[&Ident],
    ) -> TokenStream {
        let (root, hash, pointer) = (self.root, self.hash(), self.pointer(output));
        quote! {
            #root::__private::dispatch(
                #this_and_context,
                (#hash, #root::__private::Wanted::#wanted),
                |__function: #pointer, __part, __cx| __function(__part, __cx, #(#values),*),
            )
        }
    }

    /// Lists `method` in the class.
    pub fn row(&self, method: &Ident, output: &ReturnType, variant: &TokenStream, state: Option<&Expr>) -> TokenStream {
        let (root, hash, pointer) = (self.root, self.hash(), self.pointer(output));
        let values: Vec<_> = (0..self.arguments.len()).map(|index| format_ident!("__value{index}")).collect();
        let applies = state.map_or_else(
            || quote!(::core::option::Option::None),
            |pattern| {
                let span = generated_at(syn::spanned::Spanned::span(pattern));
                let state = relocated(quote!(#root::__private::HasState::state(__this)), span);
                quote!(::core::option::Option::Some(|__this| ::core::matches!(*#state, #pattern)))
            },
        );
        quote! {
            __class.implementation::<#pointer>(#hash, #variant, #applies, |__part, __cx, #(#values),*| {
                let (__this, mut __cx) = #root::__private::receiver(__part, __cx);
                Self::#method(__this, &mut __cx, #(#values),*)
            });
        }
    }

    /// Has the compiler find the method that is overridden.
    pub fn check(&self, output: &ReturnType) -> TokenStream {
        let (root, hash, pointer, span) =
            (self.root, self.hash(), self.pointer(output), generated_at(self.name.span()));
        let class = quote_spanned!(span=> Self);
        quote!(#root::__private::has_virtual::<#class, #hash, #pointer, _>();)
    }
}
