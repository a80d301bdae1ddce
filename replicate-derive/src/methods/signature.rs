//! The parameters of a marked method, and the rules that its signature must keep.

use quote::format_ident;
use syn::{
    FnArg, GenericArgument, Ident, Lifetime, Pat, PatType, PathArguments, PathSegment, ReceiverKind, Safety, Signature,
    Type, TypeImplTrait, TypeReference,
    spanned::Spanned,
    visit::{self, Visit},
};

use crate::{
    errors::Errors,
    options,
    quantising::Quantising,
    syntax::{bare_type, generated_at, last_name, name_of, shown},
};

/// The most arguments that a call can carry.
const MAX_ARGUMENTS: usize = 16;

/// A parameter after `self`.
pub struct Parameter {
    /// The name by which generated code reaches it: the user's own, or one in place of their pattern.
    pub ident: Ident,
    /// The user's pattern, if the name stands in for it.
    pub pattern: Option<Pat>,
    pub ty: Type,
    pub quantising: Quantising,
}

/// How a received value is handed to the method.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Owned,
    Shared,
    Mutable,
}

impl Parameter {
    fn new(index: usize, input: &PatType, is_sent: bool, errors: &mut Errors) -> Self {
        let span = generated_at(input.pat.span());
        let (ident, pattern) = match &*input.pat {
            // The stub uses every argument, and lints object to a use of the user's own `_name`.
            Pat::Ident(name) if name_of(&name.ident).starts_with('_') => {
                (format_ident!("{}", name.ident, span = span), Some((*input.pat).clone()))
            }
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => (name.ident.clone(), None),
            pattern => (format_ident!("arg{index}", span = span), Some(pattern.clone())),
        };
        if let Some(attribute) = options::named(&input.attrs, "cfg").next() {
            errors.at(attribute, "an argument cannot depend on `cfg`; put the `#[cfg]` on the whole method");
        }
        let quantising = Quantising::from_attributes(&input.attrs, errors);
        if let Some(origin) = quantising.origin.as_ref().filter(|_| !is_sent) {
            errors
                .at(origin, "only the arguments of an `#[rpc]` are sent, so only they are quantised; remove `#[net]`");
        }
        Self { ident, pattern, ty: (*input.ty).clone(), quantising }
    }

    /// The name in the schema and in messages. Marking a parameter as unused does not change it.
    pub fn name(&self) -> String {
        name_of(&self.ident).trim_start_matches('_').to_owned()
    }

    pub fn passing(&self) -> Passing {
        match bare_type(&self.ty) {
            Type::Reference(reference) if reference.mutability.is_some() => Passing::Mutable,
            Type::Reference(_) => Passing::Shared,
            _ => Passing::Owned,
        }
    }

    /// The type without its outer reference.
    pub fn referent(&self) -> &Type {
        match bare_type(&self.ty) {
            Type::Reference(reference) => bare_type(&reference.elem),
            _ => &self.ty,
        }
    }
}

/// The parameters after `self`, the context first. `usual` is how the first two should be written.
pub fn parameters(signature: &Signature, marker: &str, usual: &str, errors: &mut Errors) -> Option<Vec<Parameter>> {
    errors.if_clean(|errors| {
        check_qualifiers(signature, marker, errors);
        let name = &signature.ident;
        match signature.receiver() {
            None => errors.at(name, format!("`#[{marker}]` is for methods; write `fn {name}({usual}, ..)`")),
            Some(receiver) if !borrows(&receiver.kind) => {
                errors.at(receiver, "an actor stays in its world, so a method borrows it; write `&mut self`");
            }
            Some(_) => {}
        }
        let typed = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(typed) => Some(typed),
            FnArg::Receiver(_) => None,
        });
        typed
            .enumerate()
            .map(|(index, input)| Parameter::new(index, input, marker == "rpc" && index > 0, errors))
            .collect()
    })
}

fn borrows(receiver: &ReceiverKind) -> bool {
    match receiver {
        ReceiverKind::Reference(..) => true,
        ReceiverKind::Typed(_, ty) => matches!(bare_type(ty), Type::Reference(_)),
        _ => false,
    }
}

fn check_qualifiers(signature: &Signature, marker: &str, errors: &mut Errors) {
    if let Some(token) = signature.asyncness {
        let instead = match marker {
            "rpc" => "remove `async`, and send any answer back with another call",
            _ => "remove `async`, and spread long work over `tick`",
        };
        errors.at(token, format!("an `#[{marker}]` method runs to its end within one tick; {instead}"));
    }
    if let Some(token) = signature.constness {
        errors.at(token, format!("an `#[{marker}]` method looks at the actor's role as it runs; remove `const`"));
    }
    if let (Safety::Unsafe(token), false) = (&signature.safety, marker == "function") {
        errors.at(
            token,
            format!("the engine calls an `#[{marker}]` method, and can promise it nothing; remove `unsafe`"),
        );
    }
    if let Some(abi) = &signature.abi {
        errors.at(abi, format!("an `#[{marker}]` method is called from Rust; remove `extern`"));
    }
}

/// Checks that the parameter after `self` is the context of `class`.
pub fn check_context(
    signature: &Signature,
    parameters: &[Parameter],
    class: &Type,
    must_be_mutable: bool,
    errors: &mut Errors,
) {
    match parameters.iter().position(|parameter| context_segment(parameter).is_some()) {
        Some(0) => {
            let context = &parameters[0];
            let is_borrowed_well =
                context.passing() == Passing::Mutable || (context.passing() == Passing::Shared && !must_be_mutable);
            if !is_borrowed_well || !context_segment(context).is_some_and(|segment| is_for(segment, class)) {
                errors.at(&context.ty, "an actor's methods take its own context; write `&mut Context<Self>`");
            }
        }
        // A later `Context` that is not of this class is a type of the game's own.
        Some(late) if context_segment(&parameters[late]).is_some_and(|segment| is_for(segment, class)) => {
            errors.at(&parameters[late].ty, "the context comes first; move it to just after `self`");
        }
        // An alias of the context is left for the compiler to check.
        _ if parameters.first().is_some_and(may_be_context) => {}
        _ => errors.at(
            signature.receiver(),
            format!("`{}` needs its context: add `cx: &mut Context<Self>` after `self`", signature.ident),
        ),
    }
}

fn context_segment(parameter: &Parameter) -> Option<&PathSegment> {
    let Type::Path(path) = parameter.referent() else { return None };
    path.path.segments.last().filter(|last| last.ident == "Context")
}

fn is_for(context: &PathSegment, class: &Type) -> bool {
    let PathArguments::AngleBracketed(generics) = &context.arguments else { return false };
    let Some(GenericArgument::Type(actor)) = generics.args.last() else { return false };
    last_name(actor) == "Self" || last_name(actor) == last_name(class)
}

fn may_be_context(parameter: &Parameter) -> bool {
    let names = format!("{} {}", parameter.ident, shown(&parameter.ty)).to_lowercase();
    let is_named_so = ["cx", "ctx", "context", "self"].iter().any(|word| names.contains(word));
    parameter.passing() != Passing::Owned && (is_named_so || matches!(parameter.pattern, Some(Pat::Wild(_))))
}

/// Checks that a method which the engine calls has one concrete signature.
pub fn check_concrete(signature: &Signature, arguments: &[Parameter], what: &str, errors: &mut Errors) {
    let generics = &signature.generics;
    if generics.type_params().next().is_some() || generics.const_params().next().is_some() {
        errors.at(generics, format!("{what} cannot be generic; name the types, or take an enum of them"));
    }
    for argument in arguments {
        if let Some(opaque) = Borrows::within(&argument.ty).opaque {
            errors.at(opaque, format!("{what} cannot be generic; name the type, or take an enum"));
        }
    }
}

/// Checks arguments that are made anew, from a packet or from a typed line.
pub fn check_rebuilt(arguments: &[Parameter], errors: &mut Errors) {
    if let Some(extra) = arguments.get(MAX_ARGUMENTS) {
        let message = format!(
            "a call takes at most {MAX_ARGUMENTS} arguments, and this one has {}; gather some in a struct that derives \
             `NetValue`",
            arguments.len()
        );
        errors.at(&extra.ident, message);
    }
    for argument in arguments {
        let inner = Borrows::within(argument.referent());
        if let Some(reference) = inner.reference {
            let owned = match shown(&reference.elem).as_str() {
                "str" => "String".to_owned(),
                slice if slice.starts_with('[') && !slice.contains(';') => {
                    format!("Vec<{}>", &slice[1..slice.len() - 1])
                }
                other => other.to_owned(),
            };
            errors.at(reference, format!("only a whole argument can be borrowed; write `{owned}` here"));
        } else if let Some(lifetime) = inner.lifetime {
            errors.at(lifetime, "an argument that arrives has nothing to borrow from; use an owned type");
        } else if let Type::TraitObject(object) = argument.referent() {
            errors.at(
                object,
                "a trait object cannot be sent; for an actor write `ActorRef<dyn ..>`, or else take an enum",
            );
        } else if let Type::Reference(TypeReference { lifetime: Some(lifetime), .. }) = bare_type(&argument.ty)
            && lifetime.ident == "static"
        {
            errors.at(lifetime, "an argument that arrives lives only as long as the call; remove `'static`");
        }
    }
}

pub fn has_borrows(ty: &Type) -> bool {
    let found = Borrows::within(ty);
    found.reference.is_some() || found.lifetime.is_some()
}

/// Whether a type has a reference or a lifetime that is not `'static`.
pub fn borrows_briefly(ty: &Type) -> bool {
    let found = Borrows::within(ty);
    found.lifetime.is_some() || found.reference.is_some_and(|reference| reference.lifetime.is_none())
}

/// The first reference, lifetime and `impl Trait` inside a type.
#[derive(Default)]
struct Borrows<'a> {
    reference: Option<&'a TypeReference>,
    lifetime: Option<&'a Lifetime>,
    opaque: Option<&'a TypeImplTrait>,
}

impl<'a> Borrows<'a> {
    fn within(ty: &'a Type) -> Self {
        let mut found = Self::default();
        found.visit_type(ty);
        found
    }
}

impl<'a> Visit<'a> for Borrows<'a> {
    fn visit_type_reference(&mut self, reference: &'a TypeReference) {
        self.reference.get_or_insert(reference);
        visit::visit_type_reference(self, reference);
    }

    fn visit_lifetime(&mut self, lifetime: &'a Lifetime) {
        self.lifetime = self.lifetime.or((lifetime.ident != "static").then_some(lifetime));
    }

    fn visit_type_impl_trait(&mut self, opaque: &'a TypeImplTrait) {
        self.opaque.get_or_insert(opaque);
    }
}
