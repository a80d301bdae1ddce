//! `#[save]`, on a struct and on its fields.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Field, Member, Type};

use crate::{
    errors::Errors,
    options::{self, Setting, options},
    probe::probe,
    syntax::{bare_type, member_name},
};

options! {
    /// `#[save(..)]` on the struct.
    StructOptions in "`#[save]` on a struct" { all, skip, alias }
    hints &[(&["rename", "was", "name"], "give the old name, as in `alias = \"Old\"`"), (&["transient", "never"], "write `skip`")]
}

options! {
    /// `#[save(..)]` on a field.
    FieldOptions in "`#[save]` on a field" { skip, alias }
    hints &[
        (&["rename", "was", "name"], "give the old name, as in `alias = \"old\"`"),
        (&["transient", "never"], "write `skip`"),
        (&["all"], "it goes on the struct"),
        (&["default"], "a field that a save lacks keeps what `Default` gave it; remove this"),
        (&["precision", "range"], "a saved value is exact; these go in `#[replicated(..)]`"),
    ]
}

/// What a field is to its struct.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Plain,
    /// The state, and whether it is replicated and so known to have a codec.
    State(bool),
    Base,
    Component,
}

#[derive(Default)]
pub struct Saving<'a> {
    has_all: bool,
    is_skipped: bool,
    aliases: Vec<String>,
    /// Each with its name, and then its aliases.
    fields: Vec<(Member, &'a Type, Vec<String>)>,
    unsaved_state: Option<String>,
}

/// `alias = "old"`, or `alias("old", "older")`.
fn aliases(setting: Option<&Setting>, errors: &mut Errors) -> Vec<String> {
    let names = match setting {
        Some(setting) if setting.value().is_some() => setting.text("old", errors).map(|name| vec![name]),
        Some(setting) => setting.list("old names", "\"old\", \"older\"", errors),
        None => None,
    };
    names.iter().flatten().map(syn::LitStr::value).collect()
}

impl<'a> Saving<'a> {
    pub fn new(attributes: &[Attribute], is_component: bool, errors: &mut Errors) -> Self {
        let Some(attribute) = options::named(attributes, "save").next() else { return Self::default() };
        let read = |errors: &mut Errors| options::from_attributes(options::named(attributes, "save"), errors);
        let Some(StructOptions { all, skip, alias }) = errors.if_clean(read) else { return Self::default() };
        match (&all, &skip, &alias) {
            (None, None, None) => {
                errors.at(attribute, "write `#[save(all)]` to keep every field, or put `#[save]` on some")
            }
            (Some(all), Some(_), _) => errors.at(all, "`skip` leaves the whole actor out; keep one of the two"),
            (_, Some(setting), _) | (_, _, Some(setting)) if is_component => {
                errors.at(setting, "a component is saved with its actor, under the name of its field; move this there");
            }
            _ => {}
        }
        let [has_all, is_skipped] =
            [all, skip].map(|setting| setting.and_then(|setting| setting.word(errors)).is_some());
        Self { has_all, is_skipped, aliases: aliases(alias.as_ref(), errors), ..Self::default() }
    }

    /// Returns the field's name, and then its aliases.
    pub fn add(&mut self, member: &Member, field: &'a Field, used_as: Use, errors: &mut Errors) -> Vec<String> {
        let attribute = options::named(&field.attrs, "save").next();
        let FieldOptions { skip, alias } = options::from_attributes(options::named(&field.attrs, "save"), errors);
        let names: Vec<_> = [member_name(member)].into_iter().chain(aliases(alias.as_ref(), errors)).collect();
        let is_wanted = attribute.is_some() || self.has_all || used_as == Use::State(true);
        match (used_as, attribute) {
            (Use::Base, Some(attribute)) => {
                errors.at(attribute, "a base's own `#[save]` fields are kept already; remove this")
            }
            (Use::Component, Some(attribute)) if alias.is_none() || skip.is_some() => {
                errors.at(attribute, "a component's own `#[save]` fields are kept already; only an `alias` goes here");
            }
            (Use::Base | Use::Component, _) => {}
            _ if skip.is_some_and(|skip| skip.word(errors).is_some()) => {}
            _ if is_wanted && matches!(bare_type(&field.ty), Type::Reference(_)) => {
                errors.at(&field.ty, "a saved field owns its value; use an owned type, or mark it `#[save(skip)]`");
            }
            _ if is_wanted => self.fields.push((member.clone(), &field.ty, names.clone())),
            (Use::State(_), _) => self.unsaved_state = Some(member_name(member)),
            (Use::Plain, _) => {}
        }
        names
    }

    pub fn describe(&self, private: &TokenStream) -> TokenStream {
        let fields = self.fields.iter().map(|(member, ty, names)| {
            let codec = probe(ty, "value_codec", private);
            quote!(__class.saved(&[#(#names),*], #codec, |__a| &__a.#member, |__a| &mut __a.#member);)
        });
        let (names, state) = (&self.aliases, self.unsaved_state.iter());
        let aliases = (!names.is_empty()).then(|| quote!(__class.saved_as(&[#(#names),*]);));
        let skip = self.is_skipped.then(|| quote!(__class.never_saved();));
        quote!(#(#fields)* #aliases #skip #(__class.unsaved_state(#state);)*)
    }
}
