//! An actor's impl block, as far as it was written correctly.

use proc_macro2::{TokenStream, TokenTree};
use quote::format_ident;
use syn::{Attribute, Ident, ImplItem, Meta, Path, ReturnType, Type, parse_quote};

use super::{
    attributes::BlockOptions,
    block::{Block, Function, Item},
    events::{self, Event, Runs},
    marker::{self, Local, MARKERS, RoleFilter, Rpc},
    overriding::{self, Overriding, Virtual},
    signature::{self, Parameter},
    supers::Supers,
    validator::Validator,
};
use crate::{
    errors::Errors,
    options::{self, Setting},
    syntax::generated_at,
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
    /// The methods that bodies reach through `super`, other than overrides their own.
    pub supers: Vec<Ident>,
}

/// A marked method.
pub struct Method {
    /// As it was written, less our attributes.
    pub function: Function,
    /// The context and then the arguments.
    pub parameters: Vec<Parameter>,
    pub kind: Kind,
    pub overriding: Option<Overriding>,
}

pub enum Kind {
    Rpc {
        rpc: Box<Rpc>,
        validator: Option<Validator>,
    },
    Event {
        event: &'static Event,
        roles: RoleFilter,
    },
    Function(Local),
    /// Another body for a `virtual` call or function, whose options it has.
    Override,
}

impl Method {
    pub fn arguments(&self) -> &[Parameter] {
        &self.parameters[1..]
    }

    /// Whether `server_cfg` applies to its body.
    pub fn is_to_server(&self) -> bool {
        match &self.kind {
            Kind::Rpc { rpc, .. } => rpc.is_to_server(),
            _ => self.overriding.as_ref().is_some_and(|overriding| overriding.has_word("server")),
        }
    }

    pub fn has_reply(&self) -> bool {
        match &self.kind {
            Kind::Rpc { rpc, .. } => rpc.reply.is_some(),
            _ => self.overriding.as_ref().is_some_and(|overriding| overriding.has_word("reply")),
        }
    }

    /// Whether its body is in a hidden method, and not in its stub.
    pub fn is_split(&self) -> bool {
        self.overriding.is_some() || self.has_reply() || matches!(&self.kind, Kind::Rpc { rpc, .. } if rpc.is_predicted)
    }

    /// What its body returns.
    pub fn result(&self) -> Type {
        match &self.function.signature.output {
            ReturnType::Type(_, ty) => (**ty).clone(),
            ReturnType::Default => parse_quote!(()),
        }
    }

    /// What its stub returns.
    pub fn stub_output(&self, root: &Path) -> ReturnType {
        if self.has_reply() { parse_quote!(-> #root::Ticket) } else { self.function.signature.output.clone() }
    }

    /// The name of the hidden method that has its body, where the stub does not.
    pub fn body_name(&self) -> Ident {
        let name = &self.function.signature.ident;
        let state = self.overriding.as_ref().and_then(Overriding::state_hash).map(|hash| format!("_in_{hash}"));
        format_ident!("__body_{}{}", name, state.unwrap_or_default(), span = generated_at(name.span()))
    }

    pub fn as_virtual<'a>(&'a self, root: &'a Path) -> Virtual<'a> {
        Virtual { name: &self.function.signature.ident, arguments: self.arguments(), root }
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
                Some((parameters, kind, overriding)) => methods.push(Method { function, parameters, kind, overriding }),
                // Its name may be taken, and its `super` has no meaning without it.
                None if is_override(name, &attribute) => {}
                None => broken.push(Item::Function(Box::new(function.without_async()))),
            }
        }
        let server_cfg = options.server_cfg.as_ref().and_then(|setting| read_cfg(setting, errors));
        let has_no_direction = |method: &&Method| {
            let directions = ["function", "server", "client", "multicast", "demo"];
            method
                .overriding
                .as_ref()
                .is_some_and(|overriding| !directions.iter().any(|word| overriding.has_word(word)))
        };
        if let Some(method) = methods.iter().find(has_no_direction).filter(|_| server_cfg.is_some()) {
            let message =
                "`server_cfg` cannot see where this call runs; repeat its direction, as in `#[rpc(override, server)]`";
            errors.at(&method.function.signature.ident, message);
        } else if server_cfg.is_some() && errors.is_empty() && !methods.iter().any(Method::is_to_server) {
            errors.at(
                options.server_cfg,
                "`server_cfg` leaves out the bodies of `server` calls, and this block has none; to leave out another \
                 method, put `#[cfg(..)]` on it",
            );
        }
        block.items.extend(broken);
        let supers = rewrite_supers(&mut methods, &mut block, &root, errors);
        Self { block, methods, root, part: part.flatten(), server_cfg, is_supported, supers }
    }
}

/// Returns the methods that bodies reach through `super`.
fn rewrite_supers(methods: &mut [Method], block: &mut Block, root: &Path, errors: &mut Errors) -> Vec<Ident> {
    let mut supers = Vec::new();
    let marked = methods.iter_mut().map(|Method { function, parameters, overriding, .. }| {
        let overriding = overriding.as_ref().filter(|overriding| overriding.is_override());
        (function, overriding.map(|overriding| (overriding, &parameters[1..])))
    });
    let plain = block.items.iter_mut().filter_map(|item| match item {
        Item::Function(function) => Some((&mut **function, None)),
        Item::Other(_) => None,
    });
    for (function, own) in marked.chain(plain) {
        let (body, others) = Supers::rewrite(function, own, root, errors);
        function.body = body;
        supers.extend(others);
    }
    supers
}

/// Looks ahead, and leaves any mistakes to the reading that follows.
fn is_override(marker: &str, attribute: &Attribute) -> bool {
    marker::read_overriding(marker, attribute, &mut Errors::default())
        .is_some_and(|overriding| overriding.is_override())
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
    fn read(&self, marker: &str, errors: &mut Errors) -> Option<(Vec<Parameter>, Kind, Option<Overriding>)> {
        let (parameters, kind) = match marker {
            _ if is_override(marker, self.attribute) => (self.parameters("function", errors)?, Kind::Override),
            "rpc" => errors.if_clean(|errors| self.rpc(errors))??,
            "event" => self.event(errors)?,
            _ => errors.if_clean(|errors| self.local(errors))??,
        };
        let overriding = marker::read_overriding(marker, self.attribute, errors);
        if overriding.is_some() {
            overriding::check_signature(&self.function.signature, &parameters, errors);
        }
        Some((parameters, kind, overriding))
    }

    fn rpc(&self, errors: &mut Errors) -> Option<(Vec<Parameter>, Kind)> {
        let signature = &self.function.signature;
        let rpc = errors.if_clean(|errors| marker::read_rpc(self.attribute, errors)).flatten();
        let parameters = self.parameters("rpc", errors)?;
        let (rpc, arguments) = (Box::new(rpc?), &parameters[1..]);
        signature::check_concrete(signature, arguments, "an `#[rpc]`", errors);
        errors.if_clean(|errors| signature::check_rebuilt(arguments, errors))?;
        if let (Some(_), ReturnType::Type(_, ty)) = (&rpc.reply, &signature.output)
            && signature::has_borrows(ty)
        {
            errors.at(ty, "a reply arrives with nothing to borrow from; return an owned type, such as `String`");
        }
        if rpc.is_predicted
            && let ReturnType::Type(_, ty) = &signature.output
        {
            errors.at(ty, "a `predicted` call runs on two machines, and has no one result; remove its return type");
        }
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
