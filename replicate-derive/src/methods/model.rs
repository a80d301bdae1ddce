//! An actor's impl block, as far as it was written correctly.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Ident, ImplItem, Meta, Path, Type};

use super::{
    attributes::BlockOptions,
    block::{Block, Function, Item},
    events::{self, Event, Runs},
    marker::{self, Local, MARKERS, RoleFilter, Rpc},
    signature::{self, Parameter},
    validator::Validator,
};
use crate::{
    errors::Errors,
    options::{self, Setting},
};

pub struct Methods {
    /// The block with its unmarked items, and with the marked methods that have a mistake.
    pub block: Block,
    pub methods: Vec<Method>,
    /// The path of the library in generated code.
    pub root: Path,
    pub part: Option<Ident>,
    /// The predicate under which the bodies of `server` calls are compiled.
    pub server_cfg: Option<TokenStream>,
    /// False if the block cannot describe a class at all.
    pub is_supported: bool,
}

/// A marked method.
pub struct Method {
    /// As it was written, less our attributes.
    pub function: Function,
    /// The context and then the arguments.
    pub parameters: Vec<Parameter>,
    pub kind: Kind,
}

pub enum Kind {
    Rpc { rpc: Box<Rpc>, validator: Option<Validator> },
    Event { event: &'static Event, roles: RoleFilter },
    Function(Local),
}

impl Method {
    pub fn arguments(&self) -> &[Parameter] {
        &self.parameters[1..]
    }
}

impl Methods {
    pub fn new(options: TokenStream, mut block: Block, default_root: Path, errors: &mut Errors) -> Self {
        let options: BlockOptions = options::from_tokens(options, errors);
        let root = crate::root::read(options.root.as_ref(), default_root, errors);
        let part = options.part.as_ref().map(|setting| setting.ident("a name", "combat", errors));
        let is_supported = errors.if_clean(|errors| check_header(&block, errors)).is_some() && part != Some(None);

        let mut marked = Vec::new();
        for mut item in std::mem::take(&mut block.items) {
            let marker = take_marker(&mut item, &root, errors);
            match (item, marker) {
                (Item::Function(function), Some(marker)) => marked.push((*function, marker)),
                (item, _) => block.items.push(item),
            }
        }
        let plain: Vec<&Function> = block.functions().collect();
        let (mut methods, mut broken) = (Vec::new(), Vec::new());
        for (function, (name, attribute)) in marked {
            let reader =
                Reader { function: &function, attribute: &attribute, class: &block.header.self_ty, plain: &plain };
            let read = if is_supported { errors.if_clean(|errors| reader.read(name, errors)).flatten() } else { None };
            let function = function.without_net_attributes();
            match read {
                Some((parameters, kind)) => methods.push(Method { function, parameters, kind }),
                None => broken.push(Item::Function(Box::new(function.without_async()))),
            }
        }
        let server_cfg = options.server_cfg.as_ref().and_then(|setting| read_cfg(setting, errors));
        let is_to_server = |method: &Method| matches!(&method.kind, Kind::Rpc { rpc, .. } if rpc.is_to_server());
        if server_cfg.is_some() && broken.is_empty() && !methods.iter().any(is_to_server) {
            errors.at(
                options.server_cfg,
                "`server_cfg` leaves out the bodies of `server` calls, and this block has none; to leave out another \
                 method, put `#[cfg(..)]` on it",
            );
        }
        block.items.extend(broken);
        Self { block, methods, root, part: part.flatten(), server_cfg, is_supported }
    }
}

fn check_header(block: &Block, errors: &mut Errors) {
    if let Some((name, _)) = &block.header.trait_ {
        errors.at(
            name,
            "`#[actor]` goes on the actor's own impl block, not a trait's; move the marked methods there, and call \
             them from this one",
        );
    } else if !block.header.generics.params.is_empty() {
        errors.at(&block.header.generics, "an actor cannot be generic; write a struct and an impl block for each type");
    }
}

fn read_cfg(setting: &Setting, errors: &mut Errors) -> Option<TokenStream> {
    match setting.meta() {
        Meta::List(list) if !list.tokens.is_empty() => Some(list.tokens.clone()),
        _ => setting.expected("a `cfg` predicate", "(feature = \"server\")", errors),
    }
}

/// Removes an item's markers, and returns the one that counts.
fn take_marker(item: &mut Item, root: &Path, errors: &mut Errors) -> Option<(&'static str, Attribute)> {
    let (attributes, is_function) = match item {
        Item::Function(function) => (&mut function.attributes, true),
        Item::Other(other) => match &mut **other {
            ImplItem::Const(constant) => (&mut constant.attrs, false),
            ImplItem::Macro(call) => (&mut call.attrs, false),
            _ => return None,
        },
    };
    let mut found = None;
    for attribute in std::mem::take(attributes) {
        match (marker::name(attribute.path(), root), &found) {
            (None, _) if hides_marker(&attribute) => {
                errors.at(attribute, "`#[actor]` cannot see into `cfg_attr`; put `#[cfg(..)]` on the whole method");
            }
            (None, _) => attributes.push(attribute),
            (Some(name), _) if !is_function => errors.at(attribute, format!("`#[{name}]` goes on a method")),
            (Some(name), None) => found = Some((name, attribute)),
            (Some(name), Some((first, _))) if name == *first => {
                errors.at(attribute, format!("a method has one `#[{name}]`; put all its options in the first"));
            }
            (Some(name), Some((first, _))) => errors.at(
                attribute,
                format!("a method cannot be both `#[{first}]` and `#[{name}]`; write two, and call one from the other"),
            ),
        }
    }
    found
}

fn hides_marker(attribute: &Attribute) -> bool {
    let Meta::List(list) = &attribute.meta else { return false };
    let after_predicate = list.tokens.clone().into_iter().skip_while(|token| token.to_string() != ",");
    let mut names = after_predicate.filter(|token| matches!(token, TokenTree::Ident(_)));
    list.path.is_ident("cfg_attr") && names.any(|name| MARKERS.contains(&name.to_string().as_str()))
}

/// Reads one marked method.
struct Reader<'a> {
    function: &'a Function,
    attribute: &'a Attribute,
    class: &'a Type,
    /// The block's unmarked methods.
    plain: &'a [&'a Function],
}

impl Reader<'_> {
    fn read(&self, marker: &str, errors: &mut Errors) -> Option<(Vec<Parameter>, Kind)> {
        match marker {
            "rpc" => self.rpc(errors),
            "event" => self.event(errors),
            _ => self.local(errors),
        }
    }

    fn rpc(&self, errors: &mut Errors) -> Option<(Vec<Parameter>, Kind)> {
        let signature = &self.function.signature;
        let rpc = errors.if_clean(|errors| marker::read_rpc(self.attribute, errors)).flatten();
        let parameters = self.parameters("rpc", errors)?;
        let (rpc, arguments) = (Box::new(rpc?), &parameters[1..]);
        signature::check_concrete(signature, arguments, "an `#[rpc]`", errors);
        errors.if_clean(|errors| signature::check_rebuilt(arguments, errors))?;
        let validator = rpc.validate.map(|span| Validator::find(&signature.ident, span, arguments, self.plain, errors));
        Some((parameters, Kind::Rpc { rpc, validator }))
    }

    fn event(&self, errors: &mut Errors) -> Option<(Vec<Parameter>, Kind)> {
        let signature = &self.function.signature;
        let written = errors.if_clean(|errors| marker::read_event(self.attribute, errors));
        let event = events::find(signature, errors)?;
        let parameters = match event.runs {
            Runs::OnSender => signature::parameters(signature, "event", "&self, view: &View", errors)?,
            _ => self.parameters("event", errors)?,
        };
        let (written, arguments) = (written?, parameters.get(1..).unwrap_or_default());
        errors.if_clean(|errors| signature::check_concrete(signature, arguments, "an event", errors))?;
        event.check_signature(signature, &parameters, errors);
        Some((parameters, Kind::Event { event, roles: event.roles(written, self.attribute, errors) }))
    }

    fn local(&self, errors: &mut Errors) -> Option<(Vec<Parameter>, Kind)> {
        let local = marker::read_function(self.attribute, errors);
        let parameters = self.parameters("function", errors)?;
        if local.exec {
            signature::check_concrete(&self.function.signature, &parameters[1..], "a console command", errors);
            signature::check_rebuilt(&parameters[1..], errors);
        }
        Some((parameters, Kind::Function(local)))
    }

    /// The context and then the arguments.
    fn parameters(&self, marker: &str, errors: &mut Errors) -> Option<Vec<Parameter>> {
        let signature = &self.function.signature;
        let parameters = signature::parameters(signature, marker, "&mut self, cx: &mut Context<Self>", errors)?;
        errors
            .if_clean(|errors| signature::check_context(signature, &parameters, self.class, marker == "rpc", errors))?;
        Some(parameters)
    }
}
