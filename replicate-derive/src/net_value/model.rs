//! A struct or enum that derives `NetValue`.

use syn::{Attribute, Data, DeriveInput, Fields, Ident, Member, Path, Type};

use crate::{
    errors::Errors,
    options::{self, options},
    quantising::Quantising,
    syntax::bare_type,
};

options! {
    /// `#[net(..)]` on the type.
    ValueOptions in "`#[net]` on a type" { root = "crate" }
    hints &[(&["precision", "range"], "it goes on a field")]
}

pub struct Value<'a> {
    pub input: &'a DeriveInput,
    /// The path of the library in generated code.
    pub root: Path,
    /// `None` for a type that cannot travel, which gets only a stand-in impl.
    pub body: Option<Body<'a>>,
}

pub enum Body<'a> {
    Struct(Vec<Field<'a>>),
    Enum(Vec<Variant<'a>>),
}

pub struct Variant<'a> {
    pub ident: &'a Ident,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub member: Member,
    pub ty: &'a Type,
    pub quantising: Quantising,
}

impl<'a> Value<'a> {
    pub fn new(input: &'a DeriveInput, default_root: Path, errors: &mut Errors) -> Self {
        let options: ValueOptions = options::from_attributes(options::named(&input.attrs, "net"), errors);
        refuse_replicated(&input.attrs, errors);
        let root = crate::root::read(options.root.as_ref(), default_root, errors);
        Self { input, root, body: errors.if_clean(|errors| read_body(input, errors)).flatten() }
    }

    /// The fields of the struct, or of all variants.
    pub fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        let (own, variants): (&[_], &[_]) = match &self.body {
            Some(Body::Struct(fields)) => (fields, &[]),
            Some(Body::Enum(variants)) => (&[], variants),
            None => (&[], &[]),
        };
        own.iter().chain(variants.iter().flat_map(|variant| &variant.fields))
    }
}

fn read_body<'a>(input: &'a DeriveInput, errors: &mut Errors) -> Option<Body<'a>> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        errors.at(lifetime, "a value that arrives has nothing to borrow from; use owned fields, such as `String`");
        return None;
    }
    match &input.data {
        Data::Struct(data) => return Some(Body::Struct(read_fields(&data.fields, errors))),
        Data::Enum(data) if data.variants.is_empty() => {
            errors.at(&input.ident, "an enum without variants has no value to send; add a variant");
        }
        Data::Enum(data) => {
            let variants = data.variants.iter().map(|variant| {
                for attribute in options::named(&variant.attrs, "net") {
                    errors.at(attribute, "`#[net]` goes on a field; move it inside this variant");
                }
                refuse_replicated(&variant.attrs, errors);
                Variant { ident: &variant.ident, fields: read_fields(&variant.fields, errors) }
            });
            return Some(Body::Enum(variants.collect()));
        }
        Data::Union(data) => errors.at(data.union_token, "a union does not say which field it holds; use an enum"),
    }
    None
}

fn read_fields<'a>(fields: &'a Fields, errors: &mut Errors) -> Vec<Field<'a>> {
    let read = |(member, field): (Member, &'a syn::Field)| {
        refuse_replicated(&field.attrs, errors);
        if let Type::Reference(_) = bare_type(&field.ty) {
            errors
                .at(&field.ty, "a value that arrives has nothing to borrow from; use an owned type, such as `String`");
        }
        Field { member, ty: &field.ty, quantising: Quantising::from_attributes(&field.attrs, errors) }
    };
    fields.members().zip(fields).map(read).collect()
}

fn refuse_replicated(attributes: &[Attribute], errors: &mut Errors) {
    for attribute in options::named(attributes, "replicated") {
        errors.at(attribute, "every field of a `NetValue` travels; remove this, or quantise with `#[net(..)]`");
    }
}
