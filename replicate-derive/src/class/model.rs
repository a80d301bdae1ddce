//! An actor's struct, as far as it was written correctly.

use darling::FromMeta;
use proc_macro2::{Span, TokenStream};
use quote::format_ident;
use syn::{Data, DeriveInput, Ident, Member, Meta, Path, Type};

use super::{
    attributes::{ClassOptions, ComponentOptions, FieldOptions, RoleOptions},
    defaults,
    saving::{Saving, Use},
};
use crate::{
    condition::Condition,
    errors::Errors,
    options::{self, Options, Setting},
    quantising::Quantising,
    syntax::{bare_type, member_name, name_of, shown},
};

/// What the struct is.
#[derive(Clone, Copy, PartialEq)]
pub enum Derived {
    Actor,
    Component,
}

pub struct Class<'a> {
    pub derived: Derived,
    pub input: &'a DeriveInput,
    /// The path of the library in generated code.
    pub root: Path,
    /// The name on the wire.
    pub name: String,
    pub options: ClassOptions,
    /// The statements that set the class defaults.
    pub defaults: Vec<TokenStream>,
    pub parts: Vec<Ident>,
    pub implements: Vec<Path>,
    pub base: Option<Place<'a>>,
    pub state: Option<Place<'a>>,
    /// The replicated fields and the components, in order.
    pub members: Vec<Row<'a>>,
    pub saving: Saving<'a>,
    /// The types of the fields that are neither replicated nor the base.
    pub local_types: Vec<&'a Type>,
    /// The names of all its fields.
    pub field_names: Vec<String>,
    /// False for an enum, a union or a generic struct, which get only a stand-in impl.
    pub is_supported: bool,
}

/// A field of the struct.
#[derive(Clone)]
pub struct Place<'a> {
    pub member: Member,
    pub ty: &'a Type,
}

pub enum Row<'a> {
    Field(Box<Field<'a>>),
    /// With its name, and those that it had in older saves.
    Component(Place<'a>, Vec<String>, Option<Condition>),
}

/// A replicated field.
pub struct Field<'a> {
    pub place: Place<'a>,
    pub condition: Option<Condition>,
    pub notify: Option<Notify>,
    /// Whether the handler is called for each item.
    pub notify_each: bool,
    pub notify_host: bool,
    pub interpolate: bool,
    pub quantising: Quantising,
}

pub enum Notify {
    /// Calls this method. Its span is where the attribute asks for it.
    Method(Ident),
    /// Calls this function, which may be a trait's.
    Path(Path),
    /// Calls the `replicated_event` event.
    Event,
}

impl Place<'_> {
    pub fn name(&self) -> String {
        member_name(&self.member)
    }
}

impl<'a> Class<'a> {
    pub fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.members.iter().filter_map(|row| if let Row::Field(field) = row { Some(&**field) } else { None })
    }

    pub fn new(input: &'a DeriveInput, default_root: Path, derived: Derived, errors: &mut Errors) -> Self {
        let options: ClassOptions = options::from_attributes(options::named(&input.attrs, "actor"), errors);
        for attribute in options::named(&input.attrs, "replicated").chain(options::named(&input.attrs, "net")) {
            errors.at(attribute, "this goes on a field: mark each field that clients need with `#[replicated]`");
        }
        let root = crate::root::read(options.root.as_ref(), default_root, errors);
        let is_for_actors = |setting: &&Setting| !["parts", "implements", "crate"].contains(&setting.name().as_str());
        for setting in options.given().filter(|_| derived == Derived::Component).filter(is_for_actors) {
            errors.at(
                setting,
                format!("a component goes with its actor; put `{}` on the actor's struct", setting.name()),
            );
        }
        let mut class = Self {
            derived,
            input,
            name: read_name(options.name.as_ref(), errors).unwrap_or_else(|| name_of(&input.ident)),
            defaults: defaults::read(&options, &root, errors),
            parts: read_list(options.parts.as_ref(), "the names of impl blocks", "combat, movement", errors),
            implements: read_list(options.implements.as_ref(), "traits", "Damageable", errors),
            root,
            options,
            base: None,
            state: None,
            members: Vec::new(),
            saving: Saving::new(&input.attrs, derived == Derived::Component, errors),
            local_types: Vec::new(),
            field_names: Vec::new(),
            is_supported: false,
        };
        if let Some(fields) = supported_fields(input, errors) {
            class.is_supported = true;
            class.field_names = fields.members().map(|member| member_name(&member)).collect();
            for (member, field) in fields.members().zip(fields) {
                add_field(&mut class, Place { member, ty: &field.ty }, field, errors);
            }
        }
        class
    }
}

fn add_field<'a>(class: &mut Class<'a>, place: Place<'a>, field: &'a syn::Field, errors: &mut Errors) {
    for attribute in options::named(&field.attrs, "net") {
        errors.at(attribute, "on an actor's field, `precision` and `range` go in `#[replicated(..)]`");
    }
    if options::named(&field.attrs, "component").next().is_some() {
        return add_component(class, place, field, errors);
    }
    let is_base = read_role(class, &place, field, errors);
    let used_as = match &class.state {
        _ if is_base => Use::Base,
        Some(state) if state.member == place.member => {
            Use::State(options::named(&field.attrs, "replicated").next().is_some())
        }
        _ => Use::Plain,
    };
    class.saving.add(&place.member, field, used_as, errors);
    let Some(attribute) = options::named(&field.attrs, "replicated").next() else {
        return class.local_types.extend((!is_base).then_some(place.ty));
    };
    if is_base {
        return errors.at(attribute, "a base's replicated fields are inherited already; remove `#[replicated]`");
    }
    if let Type::Reference(_) = bare_type(place.ty) {
        return errors.at(place.ty, "a replicated field owns its value; use `String`, `Vec<T>` or `ActorRef<T>`");
    }
    let options: FieldOptions = options::from_attributes(options::named(&field.attrs, "replicated"), errors);
    let notify_host = options.notify_host.as_ref().and_then(|setting| setting.word(errors));
    let each = options.notify.as_ref().and_then(each_setting);
    let notify = match each.as_ref().or(options.notify.as_ref()) {
        Some(setting) => read_notify(setting, &place, errors),
        None => notify_host.and_then(|span| default_handler(&place, span, errors)),
    };
    class.members.push(Row::Field(Box::new(Field {
        condition: options
            .condition
            .and_then(|setting| Condition::parse(&setting, &class.field_names, &class.root, errors)),
        notify_each: each.is_some(),
        notify_host: notify_host.is_some() && notify.is_some(),
        notify,
        interpolate: options.interpolate.and_then(|setting| setting.word(errors)).is_some(),
        quantising: Quantising::new(options.precision, options.range, errors),
        place,
    })));
}

fn add_component<'a>(class: &mut Class<'a>, place: Place<'a>, field: &'a syn::Field, errors: &mut Errors) {
    for attribute in options::named(&field.attrs, "replicated") {
        errors.at(
            attribute,
            "a component's own `#[replicated]` fields are sent already; a condition goes in `#[component(if = ..)]`",
        );
    }
    for attribute in options::named(&field.attrs, "actor") {
        errors.at(attribute, "a component is neither a base nor a state; keep one of the two attributes");
    }
    let ComponentOptions { condition } = options::from_attributes(options::named(&field.attrs, "component"), errors);
    let condition = condition.and_then(|setting| Condition::parse(&setting, &class.field_names, &class.root, errors));
    let names = class.saving.add(&place.member, field, Use::Component, errors);
    class.members.push(Row::Component(place, names, condition));
}

/// Reads `#[actor(base)]` and `#[actor(state)]`, and returns whether the field is marked as a base.
fn read_role<'a>(class: &mut Class<'a>, place: &Place<'a>, field: &syn::Field, errors: &mut Errors) -> bool {
    let Some(attribute) = options::named(&field.attrs, "actor").next() else { return false };
    let read = |errors: &mut Errors| options::from_attributes(options::named(&field.attrs, "actor"), errors);
    let Some(RoleOptions { base, state }) = errors.if_clean(read) else { return false };
    if class.derived == Derived::Component {
        errors.at(
            attribute,
            "only an actor has a base or a state; one component holds another in a `#[component]` field",
        );
        return true;
    }
    let (setting, slot, instead) = match (&base, &state) {
        (Some(base), None) => (base, &mut class.base, "share behaviour through a trait and `implements(..)`"),
        (None, Some(state)) => (state, &mut class.state, "combine the two in one enum"),
        (Some(_), Some(state)) => {
            errors.at(state, "a base's state is inherited already; remove `state`");
            class.base.get_or_insert_with(|| place.clone());
            return true;
        }
        (None, None) => {
            errors.at(attribute, "write `#[actor(base)]` or `#[actor(state)]`; to send it, `#[replicated]`");
            return false;
        }
    };
    setting.word(errors);
    match slot {
        Some(first) => {
            let (role, first) = (setting.name(), first.name());
            errors.at(setting, format!("an actor has one {role}, and `{first}` is it already; {instead}"));
        }
        None => *slot = Some(place.clone()),
    }
    base.is_some()
}

fn supported_fields<'a>(input: &'a DeriveInput, errors: &mut Errors) -> Option<&'a syn::Fields> {
    match &input.data {
        Data::Struct(data) if input.generics.params.is_empty() => return Some(&data.fields),
        Data::Struct(_) => errors.at(
            &input.generics,
            "an actor cannot be generic, since client and server must agree on one list of fields; write a struct \
             for each type",
        ),
        Data::Enum(data) => errors.at(
            data.enum_token,
            "an actor is a struct; put this enum in a field of one, and derive `NetValue` to replicate it",
        ),
        Data::Union(data) => errors.at(data.union_token, "an actor is a struct, not a union"),
    }
    None
}

fn read_name(setting: Option<&Setting>, errors: &mut Errors) -> Option<String> {
    let literal = setting?.text("Pawn", errors)?;
    let name = literal.value();
    if name.is_empty() || name.contains(|c: char| c.is_whitespace() || c.is_control()) {
        errors.at(literal, "a class name is one word without spaces, as in `name = \"Pawn\"`");
        return None;
    }
    Some(name)
}

fn read_list<T>(setting: Option<&Setting>, what: &str, example: &str, errors: &mut Errors) -> Vec<T>
where
    T: syn::parse::Parse + quote::ToTokens + PartialEq,
{
    let mut distinct = Vec::new();
    for item in setting.and_then(|setting| setting.list::<T>(what, example, errors)).unwrap_or_default() {
        if distinct.contains(&item) {
            errors.at(&item, format!("`{}` is listed twice; remove one", shown(&item)));
        } else {
            distinct.push(item);
        }
    }
    distinct
}

/// The `each` or `each = <method>` inside `notify(..)`, which is then read as `notify` itself would be.
fn each_setting(notify: &Setting) -> Option<Setting> {
    let inner: Meta = notify.meta().require_list().ok()?.parse_args().ok()?;
    (inner.path().is_ident("each") && !matches!(inner, Meta::List(_))).then(|| Setting::from_meta(&inner).ok())?
}

fn read_notify(setting: &Setting, place: &Place, errors: &mut Errors) -> Option<Notify> {
    match setting.meta() {
        Meta::Path(_) => default_handler(place, setting.key_span(), errors),
        Meta::List(list) if list.parse_args::<Ident>().is_ok_and(|word| word == "event") => Some(Notify::Event),
        Meta::List(_) => {
            errors.at(
                setting,
                "write `notify`, `notify = <method>`, `notify(each)`, `notify(each = <method>)` or `notify(event)`",
            );
            None
        }
        Meta::NameValue(_) => {
            let path = setting.path("the name of a method", "on_change", errors)?;
            match path.segments.iter().collect::<Vec<_>>()[..] {
                [.., last] if syn::parse_str::<Ident>(&last.ident.to_string()).is_err() => {
                    setting.expected("the name of a method", " = on_change", errors)
                }
                [method] => Some(Notify::Method(method.ident.clone())),
                [owner, method] if owner.ident == "Self" => Some(Notify::Method(method.ident.clone())),
                _ => Some(Notify::Path(path)),
            }
        }
    }
}

fn default_handler(place: &Place, span: Span, errors: &mut Errors) -> Option<Notify> {
    if let Member::Unnamed(_) = place.member {
        errors.push(syn::Error::new(span, "a field without a name has no `on_rep_` method; write `notify = <method>`"));
        return None;
    }
    Some(Notify::Method(format_ident!("on_rep_{}", place.name(), span = span)))
}
