//! Unreal's spellings, which a quoted condition may use in any letter case.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::Path;

use super::{
    tokens::{is_punct, replace_names},
    variables::{self, VARIABLES},
};
use crate::{suggest, syntax::generated_at};

/// Each constant, with its enum and variant here.
const CONSTANTS: &[(&str, &str, &str)] = &[
    ("ROLE_None", "Role", "None"),
    ("ROLE_DumbProxy", "Role", "DumbProxy"),
    ("ROLE_SimulatedProxy", "Role", "SimulatedProxy"),
    ("ROLE_AutonomousProxy", "Role", "AutonomousProxy"),
    ("ROLE_Authority", "Role", "Authority"),
    ("NM_Standalone", "NetMode", "Standalone"),
    ("NM_DedicatedServer", "NetMode", "DedicatedServer"),
    ("NM_ListenServer", "NetMode", "ListenServer"),
    ("NM_Client", "NetMode", "Client"),
];

/// Unreal 5's named conditions, and what each is here.
const NAMED_CONDITIONS: &[(&str, &str)] = &[
    ("COND_None", "true"),
    ("COND_Never", "false"),
    ("COND_InitialOnly", "net_initial"),
    ("COND_OwnerOnly", "net_owner"),
    ("COND_SkipOwner", "!net_owner"),
    ("COND_SimulatedOnly", "remote_role == Role::SimulatedProxy"),
    ("COND_AutonomousOnly", "remote_role == Role::AutonomousProxy"),
    ("COND_SimulatedOrPhysics", "remote_role == Role::SimulatedProxy || self.physics"),
    ("COND_InitialOrOwner", "net_initial || net_owner"),
    ("COND_ReplayOrOwner", "demo_recording || net_owner"),
    ("COND_ReplayOnly", "demo_recording"),
    ("COND_SkipReplay", "!demo_recording"),
    ("COND_SimulatedOnlyNoReplay", "remote_role == Role::SimulatedProxy && !demo_recording"),
    ("COND_SimulatedOrPhysicsNoReplay", "(remote_role == Role::SimulatedProxy || self.physics) && !demo_recording"),
    ("COND_Custom", "self.active"),
    ("COND_Dynamic", "self.active"),
];

/// Replaces Unreal's spellings with ours.
pub fn translate(tokens: TokenStream, root: &Path) -> TokenStream {
    replace_names(tokens, &mut |ident, after| {
        let (word, span) = (ident.to_string(), ident.span());
        if is_level(&word)
            && let [dot, TokenTree::Ident(member), ..] = after
            && is_punct(dot, '.')
        {
            let variable = variables::by_unreal_name(&member.to_string()).filter(|variable| variable.on_level)?;
            return Some((Ident::new(variable.name, span).into_token_stream(), 2));
        }
        if let Some((_, kind, variant)) = constant(&word) {
            let [kind, variant] = [kind, variant].map(|name| Ident::new(name, generated_at(span)));
            return Some((quote_spanned!(span=> #root::#kind::#variant), 0));
        }
        let name = ["true", "false"].into_iter().find(|literal| literal.eq_ignore_ascii_case(&word));
        let name =
            name.or_else(|| Some(variables::by_unreal_name(&word).filter(|variable| !variable.on_level)?.name))?;
        Some((Ident::new(name, span).into_token_stream(), 0))
    })
}

pub fn is_level(word: &str) -> bool {
    ["Level", "WorldInfo"].iter().any(|level| level.eq_ignore_ascii_case(word))
}

/// Our spelling of a variable or constant of Unreal's.
pub fn in_rust(word: &str) -> Option<String> {
    match constant(word) {
        Some((_, kind, variant)) => Some(format!("{kind}::{variant}")),
        None => variables::by_unreal_name(word).map(|variable| variable.name.to_owned()),
    }
}

/// Our spelling of a `COND_` value.
pub fn named_condition(word: &str) -> Option<&'static str> {
    let word = suggest::fold(word);
    NAMED_CONDITIONS.iter().find(|(name, _)| suggest::fold(name) == word).map(|(_, ours)| *ours)
}

/// The variables that Unreal reaches through `Level.`.
pub fn level_members() -> Vec<&'static str> {
    VARIABLES.iter().filter(|variable| variable.on_level).filter_map(|variable| variable.unreal).collect()
}

/// The constants that start as `word` does, with `ROLE_` or `NM_`.
pub fn constants_like(word: &str) -> Vec<&'static str> {
    let prefix = |name: &str| name.split_once('_').map(|(prefix, _)| prefix.to_ascii_uppercase());
    CONSTANTS.iter().map(|(name, ..)| *name).filter(|name| prefix(name) == prefix(word)).collect()
}

fn constant(word: &str) -> Option<&'static (&'static str, &'static str, &'static str)> {
    CONSTANTS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(word))
}
