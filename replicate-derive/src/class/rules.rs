//! What a struct declares, and the rules for it that depend on its bases or its impl blocks.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::{
    attributes::ClassOptions,
    inheritance::MAX_INHERITED_TRAITS,
    model::{Class, Derived, Notify},
};
use crate::{
    declarations::{Declaration, Rule},
    options::Setting,
    parts,
    syntax::{name_of, shown},
};

pub fn declarations(class: &Class) -> Vec<TokenStream> {
    let handlers = class.fields().filter_map(|field| match field.notify.as_ref()? {
        Notify::Method(method) => Some(method),
        Notify::Path(path) => Some(&path.segments.last()?.ident),
        Notify::Event => None,
    });
    let ClassOptions { is_static, no_delete, .. } = &class.options;
    let is_kept = [is_static, no_delete].into_iter().flatten().any(|flag| !has_value(flag, "false"));
    (class.field_names.iter().map(|name| Declaration::Field(name).into_token_stream()))
        .chain(handlers.map(name_of).flat_map(|name| {
            [Declaration::Called(&name), Declaration::Handler(&name)].map(ToTokens::into_token_stream)
        }))
        .chain((class.derived == Derived::Component).then(|| Declaration::Component.into_token_stream()))
        .chain(class.parts.iter().map(|part| Declaration::ListedPart(&name_of(part)).into_token_stream()))
        .chain((is_pawn(&class.options) == Some(true)).then(|| Declaration::PawnKind.into_token_stream()))
        .chain(is_kept.then(|| Declaration::KeptByClients.into_token_stream()))
        .collect()
}

pub fn rules(class: &Class) -> impl Iterator<Item = Rule> {
    let parts = class.parts.iter().map(|part| parts::has_block(part, &class.input.ident));
    parts.chain(distance_is_for_pawns(&class.options)).chain(authority_is_for_kept_actors(&class.options)).chain(
        class.base.as_ref().map(|_| Rule {
            condition: quote!(__declared.inherited_traits() <= #MAX_INHERITED_TRAITS),
            span: class.input.ident.span(),
            message: format!("a class's bases may list at most {MAX_INHERITED_TRAITS} traits in `implements` together"),
        }),
    )
}

fn distance_is_for_pawns(options: &ClassOptions) -> Option<Rule> {
    Some(Rule {
        span: options.always_relevant_distance.as_ref()?.key_span(),
        condition: match is_pawn(options) {
            Some(_) => Declaration::PawnKind.is_own(),
            None => Declaration::PawnKind.is_inherited(),
        },
        message: "`always_relevant_distance` is for `kind = pawn` or `vehicle`; set one, or remove it".into(),
    })
}

fn authority_is_for_kept_actors(options: &ClassOptions) -> Option<Rule> {
    let flag =
        options.client_authoritative.as_ref().filter(|flag| flag.value().is_none() || has_value(flag, "true"))?;
    let (own, inherited) = (Declaration::KeptByClients.is_own(), Declaration::KeptByClients.is_inherited());
    Some(Rule {
        condition: quote!(#own || #inherited),
        span: flag.key_span(),
        message: "`client_authoritative` is for actors that clients keep from the map; add `no_delete`, or for a pawn \
                  that its owner moves, write `client_moved` or `predicted` instead"
            .into(),
    })
}

/// `None` if the struct names no kind.
fn is_pawn(options: &ClassOptions) -> Option<bool> {
    options.kind.as_ref().map(|kind| has_value(kind, "pawn") || has_value(kind, "vehicle"))
}

/// Whether a setting's value is `word`, perhaps in quotes or at the end of a path.
fn has_value(setting: &Setting, word: &str) -> bool {
    shown(setting.value()).trim_matches(['"', '(', ')']).rsplit("::").next() == Some(word)
}
