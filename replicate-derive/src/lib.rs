//! The macros of replicate. Use them through `replicate-runtime` or `replicate-core`, which re-export them.
//!
//! Generated code must name the library, and a game may depend on either crate. So each macro has an entry point for
//! each, and each crate re-exports its own under the plain name.
//!
//! A macro is a pipeline: `attributes` lists the options, `model` reads and checks them, `rules` leaves to the compiler
//! what needs another macro's view, and `expand` writes a table for the library to interpret. All mistakes are reported
//! together, beside the code for whatever was right.

mod class;
mod condition;
mod declarations;
mod errors;
mod methods;
mod net_value;
mod options;
mod parts;
mod probe;
mod quantising;
mod root;
mod stand_in;
mod suggest;
mod syntax;
#[cfg(test)]
mod tests;

use proc_macro::TokenStream;
use syn::{Error, parse_quote};

// The second copy of each page is hidden from `cargo test`, so that its examples run once.
macro_rules! entry_points {
    (
        $library:ident, [$($shown:tt)*]:
        $derive_actor:ident as $Actor:ident, $derive_component:ident as $ActorComponent:ident,
        $derive_value:ident as $NetValue:ident, $actor:ident
    ) => {
        #[cfg_attr($($shown)*, doc = include_str!("../docs/derive_actor.md"))]
        #[proc_macro_derive($Actor, attributes(actor, component, replicated, net, save))]
        pub fn $derive_actor(input: TokenStream) -> TokenStream {
            class::derive(input.into(), parse_quote!(::$library), class::Derived::Actor)
                .unwrap_or_else(Error::into_compile_error)
                .into()
        }

        #[cfg_attr($($shown)*, doc = include_str!("../docs/derive_actor_component.md"))]
        #[proc_macro_derive($ActorComponent, attributes(actor, component, replicated, net, save))]
        pub fn $derive_component(input: TokenStream) -> TokenStream {
            class::derive(input.into(), parse_quote!(::$library), class::Derived::Component)
                .unwrap_or_else(Error::into_compile_error)
                .into()
        }

        #[cfg_attr($($shown)*, doc = include_str!("../docs/derive_net_value.md"))]
        #[proc_macro_derive($NetValue, attributes(net, replicated))]
        pub fn $derive_value(input: TokenStream) -> TokenStream {
            net_value::derive(input.into(), parse_quote!(::$library)).unwrap_or_else(Error::into_compile_error).into()
        }

        #[cfg_attr($($shown)*, doc = include_str!("../docs/actor.md"))]
        #[proc_macro_attribute]
        pub fn $actor(options: TokenStream, item: TokenStream) -> TokenStream {
            methods::actor(options.into(), item.into(), parse_quote!(::$library)).into()
        }
    };
}

entry_points!(
    replicate_core, [true]:
    derive_actor as Actor, derive_actor_component as ActorComponent, derive_net_value as NetValue, actor
);
entry_points!(
    replicate_runtime, [not(doctest)]:
    derive_runtime_actor as RuntimeActor, derive_runtime_component as RuntimeActorComponent,
    derive_runtime_value as RuntimeNetValue, runtime_actor
);

#[doc = include_str!("../docs/rpc.md")]
#[proc_macro_attribute]
pub fn rpc(_options: TokenStream, item: TokenStream) -> TokenStream {
    methods::stray_marker("rpc", item.into()).into()
}

#[doc = include_str!("../docs/event.md")]
#[proc_macro_attribute]
pub fn event(_options: TokenStream, item: TokenStream) -> TokenStream {
    methods::stray_marker("event", item.into()).into()
}

#[doc = include_str!("../docs/function.md")]
#[proc_macro_attribute]
pub fn function(_options: TokenStream, item: TokenStream) -> TokenStream {
    methods::stray_marker("function", item.into()).into()
}
