//! An actor's impl block, as far as it was written correctly.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Ident, ImplItem, Meta, Path, Type};

use super::{
    attributes::BlockOptions,
    block::{Block, Function, Item},
    events::{self, Event, Runs},
    marker::{self, Gate, MARKERS, Marker, Rpc},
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
    Event { event: &'static Event, gate: Gate },
    Function { gate: Gate, exec: bool, or_default: bool },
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
        for (mut function, (name, attribute)) in marked {
            let reader =
                Reader { function: &function, attribute: &attribute, class: &block.header.self_ty, plain: &plain };
            let read = if is_supported { errors.if_clean(|errors| reader.read(name, errors)).flatten() } else { None };
            function.strip_parameter_attributes();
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
    fn read(&self, name: &str, errors: &mut Errors) -> Option<(Vec<Parameter>, Kind)> {
        let signature = &self.function.signature;
        let marker = marker::read(name, self.attribute, errors);
        let event = if name == "event" { Some(events::find(signature, errors)?) } else { None };
        let is_verdict = event.is_some_and(|event| event.runs == Runs::AsVerdict);
        let usual = if is_verdict { "&self, view: &View" } else { "&mut self, cx: &mut Context<Self>" };
        let parameters = errors.if_clean(|errors| signature::parameters(signature, name, usual, errors))?;
        if !is_verdict {
            errors.if_clean(|errors| {
                signature::check_context(signature, &parameters, self.class, name == "rpc", errors)
            })?;
        }
        let arguments = parameters.get(1..).unwrap_or_default();
        signature::check_unquantised(if name == "rpc" { &parameters[..1] } else { &parameters }, errors);
        let kind = match marker? {
            Marker::Rpc(rpc) => {
                signature::check_concrete(signature, arguments, "an `#[rpc]`", errors);
                errors.if_clean(|errors| signature::check_rebuilt(arguments, errors))?;
                let validator =
                    rpc.validate.map(|span| Validator::find(&signature.ident, span, arguments, self.plain, errors));
                Kind::Rpc { validator, rpc }
            }
            Marker::Event { gate } => {
                let event = event?;
                errors.if_clean(|errors| signature::check_concrete(signature, arguments, "an event", errors))?;
                event.check_signature(signature, &parameters, errors);
                Kind::Event { event, gate: event.gate(gate, self.attribute, errors) }
            }
            Marker::Function { gate, exec, or_default } => {
                if exec {
                    signature::check_concrete(signature, arguments, "a console command", errors);
                    signature::check_rebuilt(arguments, errors);
                }
                Kind::Function { gate, exec, or_default }
            }
        };
        Some((parameters, kind))
    }
}
