//! The macros on mangled input. Their messages are pinned in `ui-tests`, and their behaviour in the other crates.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;
use syn::parse_quote;

const ROUNDS: usize = 1500;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

fn count(tokens: &TokenStream) -> usize {
    let inside = |token| if let TokenTree::Group(group) = token { count(&group.stream()) } else { 0 };
    tokens.clone().into_iter().map(|token| 1 + inside(token)).sum()
}

/// Puts `replacement` in place of the token that `countdown` reaches zero on.
fn replace(tokens: TokenStream, countdown: &mut isize, replacement: &TokenStream) -> TokenStream {
    let each = |token| {
        *countdown -= 1;
        match token {
            _ if *countdown == -1 => replacement.clone(),
            TokenTree::Group(group) => {
                TokenTree::Group(Group::new(group.delimiter(), replace(group.stream(), countdown, replacement))).into()
            }
            token => token.into(),
        }
    };
    tokens.into_iter().map(each).collect()
}

/// Whether the compiler would parse an item. Unlike syn, it refuses a field called `_`.
fn is_rust(input: &TokenStream) -> bool {
    syn::parse2(input.clone())
        .is_ok_and(|item| matches!(item, syn::Item::Impl(_)) || !input.to_string().contains(" _ :"))
}

/// Expands copies of `sample` with a token or two replaced. Each must give code that parses, or an error.
fn mangle(sample: &TokenStream, expand: impl Fn(TokenStream) -> TokenStream) {
    let spares = quote! {
        [] [_] [self] [Self] [r#if] [r#type] [crate] [é] [0] [-1] [1e999] [0x10] [99999999999999999999999] [""] ["{"]
        ["é ("] ["r#"] ['x'] [true] [,] [=] [..] [&] [&mut] [()] [(,)] [a::b] [<T>] [async] [mut] [notify] [exec]
    };
    let spares: Vec<_> = spares.into_iter().map(|spare| syn::parse2::<Group>(spare.into()).unwrap().stream()).collect();
    let has_error = |output: &TokenStream| output.to_string().contains("compile_error");
    assert!(!has_error(&expand(sample.clone())));
    let (mut random, mut refused) = (Random(1), 0);
    for _ in 0..ROUNDS {
        let input = (0..=random.below(2)).fold(sample.clone(), |tokens, _| {
            let mut place = random.below(count(&tokens).max(1)) as isize;
            replace(tokens, &mut place, &spares[random.below(spares.len())])
        });
        let output = expand(input.clone());
        if has_error(&output) {
            refused += 1;
        } else if is_rust(&input) {
            syn::parse2::<syn::File>(output).unwrap_or_else(|error| panic!("{error}, in the expansion of {input}"));
        }
    }
    assert!((ROUNDS / 2..ROUNDS).contains(&refused), "{refused} of {ROUNDS} were refused");
}

#[test]
fn a_mangled_actor_never_panics() {
    let sample = quote! {
        #[actor(name = "A", kind = pawn, parts(a), implements(T), crate = net, hidden = true, life_span = 1.0)]
        struct A {
            #[actor(base)] b: B,
            #[replicated(if = "Level.NetMode == NM_Client", notify = f, notify_host)] c: u8,
            #[replicated(if = matches!(role, r if self.c > 0), notify, precision = 0.5, range = 0..=1)] d: f32,
            #[component(if = net_owner)] e: E,
        }
    };
    mangle(&sample, |input| {
        crate::class::derive(input, parse_quote!(::net), crate::class::Derived::Actor)
            .unwrap_or_else(|e| e.to_compile_error())
    });
}

#[test]
fn a_mangled_value_never_panics() {
    let sample = quote!(
        #[net(crate = net)]
        enum V<T> {
            A,
            B(#[net(precision = 0.5, range = 0..=1)] f32),
            C { t: T },
        }
    );
    mangle(&sample, |input| {
        crate::net_value::derive(input, parse_quote!(::net)).unwrap_or_else(|e| e.to_compile_error())
    });
}

#[test]
fn a_mangled_impl_block_never_panics() {
    let sample = quote! {
        impl A {
            #[rpc(server, reliable, validate, rate = 1)]
            fn f(&mut self, _: &mut Context<Self>, #[net(range = 0..=1)] a: &[u8], (b, c): (u8, u8)) -> Option<u8> {}
            #[event(simulated)]
            fn tick(&mut self, cx: &mut Context<Self>, dt: f32) {}
            #[event]
            fn is_relevant_to(&self, view: &View) -> Option<bool> {}
            #[function(exec)]
            fn g(&self, cx: &Context<Self>, text: &str) {}
            #[function(virtual)]
            fn h(&mut self, cx: &mut Context<Self>, a: u8) { super.i(cx, a) }
            #[rpc(override, server, state = S::T(_))]
            fn j(&mut self, cx: &mut Context<Self>, a: u8) { super.j(cx, a) }
        }
    };
    mangle(&sample, |input| crate::methods::actor(quote!(part = a, server_cfg(test)), input, parse_quote!(::net)));
}
