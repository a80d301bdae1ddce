//! Class defaults. Nearly any may stand together, since relevancy has an order of precedence and most can change at run time.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Ident, Path};

use super::attributes::ClassOptions;
use crate::{
    errors::Errors,
    options::{Options, Setting},
    syntax::{generated_at, relocated, shown, variant},
};

const KINDS: &[&str] =
    &["pawn", "controller", "vehicle", "projectile", "matinee", "inventory", "pickup", "info", "team_info"];
const REMOTE_ROLES: &[&str] = &["SimulatedProxy", "AutonomousProxy", "DumbProxy", "None"];

/// A builder call for each default that is set, named as the option is.
pub fn read(options: &ClassOptions, root: &Path, errors: &mut Errors) -> Vec<TokenStream> {
    if let (Some(_), Some(client_moved)) = (&options.predicted, &options.client_moved) {
        let message = "with `predicted` the server works out where the actor is, and with `client_moved` its owner says; keep one";
        errors.at(Ident::new("client_moved", client_moved.key_span()), message);
    }
    let set = |setting: &Setting| {
        let (name, value) =
            (Ident::new(&setting.name(), generated_at(setting.key_span())), value(setting, root, errors)?);
        Some(quote!(__class.#name(#value);))
    };
    options.given().filter_map(set).collect()
}

/// `None` for a mistake, and for the options that are no class defaults.
fn value(setting: &Setting, root: &Path, errors: &mut Errors) -> Option<TokenStream> {
    let named = |kind: TokenStream, word: Option<&str>| word.map(variant).map(|variant| quote!(#root::#kind::#variant));
    let mut positive = |example, ty| Some(setting.positive(example, errors)?.cast(ty));
    match setting.name().as_str() {
        "name" | "parts" | "implements" | "crate" => None,
        "kind" => named(quote!(__private::Kind), setting.choice(KINDS, errors)),
        "remote_role" => named(quote!(Role), remote_role(setting, errors)),
        "smoothing" => named(quote!(__private::Smoothing), setting.choice(&["interpolate", "extrapolate"], errors)),
        "predicted" => setting.word(errors).map(|_| TokenStream::new()),
        "net_priority" => positive("2.0", "f32"),
        "net_update_frequency" => positive("10.0", "f32"),
        "cull_distance" => positive("15_000.0", "f32"),
        "life_span" => positive("5.0", "f32"),
        "client_moved" => positive("600.0", "f32"),
        "platform" => positive("500.0", "f32"),
        "lag_compensation" => positive("0.5", "f32"),
        "location_precision" => positive("0.01", "f64"),
        "rotation_precision" => {
            let (step, span) = (positive("256", "f64")?, generated_at(setting.key_span()));
            let root = relocated(root, span);
            Some(quote_spanned!(span=> const { #root::__private::Quantising::rotation_step(#step) }))
        }
        "always_relevant_distance" => Some(setting.distance("2_000.0", errors)?.cast("f32")),
        // The rest are flags.
        _ => setting.switch(errors),
    }
}

fn remote_role(setting: &Setting, errors: &mut Errors) -> Option<&'static str> {
    if setting.value().is_some_and(|value| shown(value).ends_with("Authority")) {
        errors.at(
            setting.value(),
            "a client's copy cannot be the authority; use `AutonomousProxy` for an actor that its owner controls",
        );
        return None;
    }
    setting.choice(REMOTE_ROLES, errors)
}
