//! The option lists inside attributes.
//!
//! A list is screened first, so that a slip in one option neither hides the others nor causes a second error. Darling
//! then sorts what is left into a struct of [`Setting`]s, whose values the model reads.

mod setting;

use darling::{
    FromMeta,
    ast::{MetaNameValueInvalidExpr, NestedMeta},
};
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::{
    Attribute, Expr, Ident, Meta, MetaNameValue, Path, Token,
    parse::{ParseStream, Parser},
    spanned::Spanned,
};

pub use setting::{Number, Setting};

use crate::{
    errors::Errors,
    suggest,
    syntax::{name_of, shown},
};

/// The options of one attribute.
pub trait Options: FromMeta + Default {
    /// Where the options stand, for messages.
    const PLACE: &str;
    const KEYS: &[&str];
    /// Words that people bring from elsewhere, each group with what to write instead.
    const HINTS: &[(&[&str], &str)];

    /// The options that are there, in the order of the keys.
    fn given(&self) -> impl Iterator<Item = &Setting>;
}

/// Declares a struct with one optional [`Setting`] for each key. A key that is a keyword is written `field = "key"`.
macro_rules! options {
    (@key $field:ident) => { stringify!($field) };
    (@key $field:ident $key:literal) => { $key };
    (
        $(#[$doc:meta])* $name:ident in $place:literal { $($field:ident $(= $key:literal)?),* $(,)? } hints $hints:expr
    ) => {
        $(#[$doc])*
        #[derive(darling::FromMeta, Default)]
        pub struct $name {
            $($(#[darling(rename = $key)])? pub $field: Option<$crate::options::Setting>,)*
        }

        impl $crate::options::Options for $name {
            const PLACE: &str = $place;
            const KEYS: &[&str] = &[$($crate::options::options!(@key $field $($key)?)),*];
            const HINTS: &[(&[&str], &str)] = $hints;

            fn given(&self) -> impl Iterator<Item = &$crate::options::Setting> {
                [$(&self.$field),*].into_iter().flatten()
            }
        }
    };
}
pub(crate) use options;

/// Reads the options of several attributes of one name as a single list.
pub fn from_attributes<'a, T: Options>(attributes: impl IntoIterator<Item = &'a Attribute>, errors: &mut Errors) -> T {
    let mut items = Vec::new();
    for attribute in attributes {
        match &attribute.meta {
            Meta::Path(_) => {}
            Meta::List(list) => items.extend(split(list.tokens.clone(), errors)),
            Meta::NameValue(pair) => {
                let name = shown(&pair.path);
                errors.at(pair, format!("options go in parentheses: `#[{name}(..)]`"));
            }
        }
    }
    sort(items, errors)
}

/// Reads the arguments of an attribute macro.
pub fn from_tokens<T: Options>(tokens: TokenStream, errors: &mut Errors) -> T {
    sort(split(tokens, errors), errors)
}

/// The attributes called `name`.
pub fn named<'a>(attributes: &'a [Attribute], name: &'a str) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(move |attribute| attribute.path().is_ident(name))
}

/// Splits a list at its commas. A malformed item is reported and skipped.
fn split(tokens: TokenStream, errors: &mut Errors) -> Vec<NestedMeta> {
    let mut items = Vec::new();
    let parser = |input: ParseStream| {
        while !input.is_empty() {
            let start = input.span();
            let item = input.parse::<NestedMeta>();
            let rest = until_comma(input)?;
            match item {
                // Darling would refuse this for an `Option` field, and the reader of the value has a better message.
                Ok(NestedMeta::NameValueInvalidExpr(MetaNameValueInvalidExpr { path, eq_token, value, .. })) => {
                    let pair = MetaNameValue { path, eq_token, value: Expr::Verbatim(value) };
                    items.push(NestedMeta::Meta(pair.into()));
                }
                Ok(item) if rest.is_empty() => items.push(item),
                Ok(item) => report_leftover(&item, rest, errors),
                Err(_) => errors.push(syn::Error::new(start, "expected the name of an option")),
            }
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(())
    };
    if let Err(error) = parser.parse2(tokens) {
        errors.push(error);
    }
    items
}

fn until_comma(input: ParseStream) -> syn::Result<TokenStream> {
    let mut tokens = TokenStream::new();
    while !input.is_empty() && !input.peek(Token![,]) {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    Ok(tokens)
}

fn report_leftover(item: &NestedMeta, rest: TokenStream, errors: &mut Errors) {
    let next = rest.into_iter().next();
    let message = match (item, next.as_ref()) {
        (NestedMeta::Meta(Meta::Path(key)), Some(next))
            if key.is_ident("if") || !matches!(next, TokenTree::Ident(_)) =>
        {
            format!("a value follows `=`: write `{} = ..`", shown(key))
        }
        (_, Some(TokenTree::Ident(word))) if word == "and" => "write `&&` for `and`".to_owned(),
        (_, Some(TokenTree::Ident(word))) if word == "or" => "write `||` for `or`".to_owned(),
        _ => "expected `,` between options".to_owned(),
    };
    errors.at(next, message);
}

/// Several options in Unreal's letter case are one mistake. They are reported together, and put right.
fn correct_case<T: Options>(items: &mut [NestedMeta], errors: &mut Errors) {
    let miscased = items.iter_mut().filter_map(key_of).filter_map(|path| {
        let word = name_of(path.get_ident()?);
        let key = T::KEYS.iter().find(|key| **key != word && suggest::fold(key) == suggest::fold(&word))?;
        Some((path, *key))
    });
    let (paths, keys): (Vec<_>, Vec<_>) = miscased.unzip();
    if paths.len() > 1 {
        errors.at(quote!(#(#paths)*), format!("options are in lower case: write `{}`", keys.join("` and `")));
        paths.into_iter().zip(keys).for_each(|(path, key)| *path = Ident::new(key, path.span()).into());
    }
}

fn sort<T: Options>(mut items: Vec<NestedMeta>, errors: &mut Errors) -> T {
    correct_case::<T>(&mut items, errors);
    let mut seen = Vec::new();
    let mut kept = Vec::new();
    for mut item in items {
        let Some(path) = key_of(&mut item) else {
            errors.at(&item, format!("expected an option of {}: {}", T::PLACE, suggest::one_of(T::KEYS)));
            continue;
        };
        let Some(key) = recognise::<T>(path, errors) else { continue };
        if seen.contains(&key) {
            errors.at(item, format!("`{key}` is given twice; remove one"));
        } else {
            seen.push(key);
            kept.push(item);
        }
    }
    T::from_list(&kept).unwrap_or_else(|error| {
        errors.push(error.into());
        T::default()
    })
}

fn key_of(item: &mut NestedMeta) -> Option<&mut Path> {
    match item {
        NestedMeta::Meta(Meta::Path(path)) => Some(path),
        NestedMeta::Meta(Meta::List(list)) => Some(&mut list.path),
        NestedMeta::Meta(Meta::NameValue(pair)) => Some(&mut pair.path),
        NestedMeta::NameValueInvalidExpr(_) | NestedMeta::Lit(_) => None,
    }
}

/// The key that `path` spells. Any other word is reported.
fn recognise<T: Options>(path: &mut Path, errors: &mut Errors) -> Option<&'static str> {
    let word = path.get_ident().map_or_else(|| shown(&*path), name_of);
    if let Some(key) = T::KEYS.iter().find(|key| **key == word) {
        // Drops the `r#` of `r#if`.
        *path = Ident::new(key, path.get_ident()?.span()).into();
        return Some(key);
    }
    let folded = suggest::fold(&word);
    let hint = T::HINTS.iter().find(|(words, _)| words.iter().any(|known| suggest::fold(known) == folded));
    let advice = hint.map_or_else(|| suggest::advice(&word, T::KEYS), |(_, hint)| (*hint).to_owned());
    errors.at(path, format!("`{word}` is not an option of {}; {advice}", T::PLACE));
    None
}
