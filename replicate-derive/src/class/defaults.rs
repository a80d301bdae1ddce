//! Class defaults. Any may stand together, since relevancy has an order of precedence and most can change at run time.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Ident, Path};

use super::attributes::ClassOptions;
use crate::{
    errors::Errors,
    options::Setting,
    syntax::{generated_at, relocated, shown, variant},
};

const KINDS: &[&str] =
    &["pawn", "controller", "vehicle", "projectile", "matinee", "inventory", "pickup", "info", "team_info"];
const REMOTE_ROLES: &[&str] = &["SimulatedProxy", "AutonomousProxy", "DumbProxy", "None"];

/// One class default, named as in the attribute.
pub struct ClassDefault {
    pub name: Ident,
    pub value: TokenStream,
}

/// The defaults that are set. `kind` comes first, since the others override its presets.
pub fn read(options: &ClassOptions, root: &Path, errors: &mut Errors) -> Vec<ClassDefault> {
    let mut defaults = Vec::new();
    let mut add = |setting: &Option<Setting>, value: &mut dyn FnMut(&Setting) -> Option<TokenStream>| {
        if let Some(setting) = setting
            && let Some(value) = value(setting)
        {
            defaults.push(ClassDefault { name: Ident::new(&setting.name(), generated_at(setting.key_span())), value });
        }
    };
    add(&options.kind, &mut |setting| {
        let variant = variant(setting.choice(KINDS, errors)?);
        Some(quote!(#root::__private::Kind::#variant))
    });
    add(&options.remote_role, &mut |setting| {
        let variant = variant(remote_role(setting, errors)?);
        Some(quote!(#root::Role::#variant))
    });
    add(&options.smoothing, &mut |setting| {
        let variant = variant(setting.choice(&["interpolate", "extrapolate"], errors)?);
        Some(quote!(#root::__private::Smoothing::#variant))
    });
    add(&options.predicted, &mut |setting| setting.word(errors).map(|_| TokenStream::new()));
    for (setting, example) in [
        (&options.net_priority, "2.0"),
        (&options.net_update_frequency, "10.0"),
        (&options.cull_distance, "15_000.0"),
        (&options.life_span, "5.0"),
        (&options.lag_compensation, "0.5"),
    ] {
        add(setting, &mut |setting| Some(setting.positive(example, errors)?.cast("f32")));
    }
    add(&options.always_relevant_distance, &mut |setting| Some(setting.distance("2_000.0", errors)?.cast("f32")));
    add(&options.location_precision, &mut |setting| Some(setting.positive("0.01", errors)?.cast("f64")));
    add(&options.rotation_precision, &mut |setting| {
        let (step, span) = (setting.positive("256", errors)?.cast("f64"), generated_at(setting.key_span()));
        let root = relocated(&quote!(#root), span);
        Some(quote_spanned!(span=> const { #root::__private::Quantising::rotation_step(#step) }))
    });
    for setting in [
        &options.always_relevant,
        &options.only_relevant_to_owner,
        &options.only_owner_see,
        &options.hidden,
        &options.block_actors,
        &options.net_temporary,
        &options.persistent,
        &options.is_static,
        &options.no_delete,
        &options.client_authoritative,
        &options.replicate_movement,
    ] {
        add(setting, &mut |setting| setting.switch(errors));
    }
    defaults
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
