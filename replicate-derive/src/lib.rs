//! The macros of replicate. Use them through `replicate-runtime` or `replicate-core`, which re-export them.
//!
//! Generated code must name the library, and a game may depend on either crate. So each macro has an entry point for
//! each, and each crate re-exports its own under the plain name.
//!
//! A macro is a pipeline: `attributes` lists the options, `model` reads and checks them, and `expand` writes a table
//! for the library to interpret. All mistakes are reported together, beside the code for whatever was right.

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

macro_rules! entry_points {
    ($library:ident: $derive_actor:ident as $Actor:ident, $derive_value:ident as $NetValue:ident, $actor:ident) => {
        #[doc = include_str!("../docs/derive_actor.md")]
        #[proc_macro_derive($Actor, attributes(actor, replicated, net))]
        pub fn $derive_actor(input: TokenStream) -> TokenStream {
            class::derive(input.into(), parse_quote!(::$library)).unwrap_or_else(Error::into_compile_error).into()
        }

        #[doc = include_str!("../docs/derive_net_value.md")]
        #[proc_macro_derive($NetValue, attributes(net, replicated))]
        pub fn $derive_value(input: TokenStream) -> TokenStream {
            net_value::derive(input.into(), parse_quote!(::$library)).unwrap_or_else(Error::into_compile_error).into()
        }

        #[doc = include_str!("../docs/actor.md")]
        #[proc_macro_attribute]
        pub fn $actor(options: TokenStream, item: TokenStream) -> TokenStream {
            methods::actor(options.into(), item.into(), parse_quote!(::$library)).into()
        }
    };
}

entry_points!(replicate_core: derive_actor as Actor, derive_net_value as NetValue, actor);
entry_points!(
    replicate_runtime: derive_runtime_actor as RuntimeActor, derive_runtime_value as RuntimeNetValue, runtime_actor
);

/// Makes a method of an `#[actor]` block a replicated function, which is sent to where it should run.
///
/// | Option | Meaning |
/// |---|---|
/// | `server`, `client`, `multicast` or `demo` | where it runs; one is required |
/// | `reliable`, `unreliable` or `sequenced` | how it travels; one is required |
/// | `simulated` | a `server` call on a proxy that this client does not own runs there, and is not absorbed |
/// | `validate` | calls `validate_<name>(&self, &Context<Self>, &args..) -> Result<(), Reject>` before the body |
/// | `or_default` | a call that does not run here returns `Default::default()` |
/// | `rate = 10`, `max_size = 65_536` | the most calls a second from one client, and the most bytes of arguments |
///
/// The method takes `&mut self`, `&mut Context<Self>` and up to 16 arguments, which `#[net(precision = .., range =
/// ..)]` quantises. It returns `()`, an `Option`, or a `Result` whose error is `From<NotRun>`.
#[proc_macro_attribute]
pub fn rpc(_options: TokenStream, item: TokenStream) -> TokenStream {
    methods::stray_marker("rpc", item.into()).into()
}

/// Makes a method of an `#[actor]` block the handler of the engine's event of the same name.
///
/// | Event | After `&mut self, cx: &mut Context<Self>` | Runs on |
/// |---|---|---|
/// | `begin_play`, `destroyed` | | the authority and the autonomous proxy |
/// | `tick` | `dt: f32` | the same |
/// | `state_code` | `dt: f32` | the same, and other proxies in a simulated state |
/// | `torn_off`, `post_net_receive` | | every receiver |
/// | `replicated_event` | `field: &'static str` | every receiver |
///
/// `#[event(simulated)]` widens the first three to all roles, and `#[event(authority)]` narrows the first four.
/// `fn is_relevant_to(&self, view: &View) -> Option<bool>` is the class's own verdict on relevancy.
#[proc_macro_attribute]
pub fn event(_options: TokenStream, item: TokenStream) -> TokenStream {
    methods::stray_marker("event", item.into()).into()
}

/// Makes a method of an `#[actor]` block run only on the authority and the autonomous proxy. It is never sent.
///
/// | Option | Meaning |
/// |---|---|
/// | `simulated` or `authority` | runs on every role, or on the authority alone |
/// | `exec` | also a console command, which `World::exec` runs from a line of text |
/// | `or_default` | a call that does not run here returns `Default::default()` |
#[proc_macro_attribute]
pub fn function(_options: TokenStream, item: TokenStream) -> TokenStream {
    methods::stray_marker("function", item.into()).into()
}
