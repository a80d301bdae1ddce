//! The method that `validate` calls before a body runs.

use proc_macro2::Span;
use quote::format_ident;
use syn::{FnArg, Ident, ReceiverKind, ReturnType, Type};

use super::{block::Function, signature::Parameter};
use crate::{
    errors::Errors,
    suggest,
    syntax::{bare_type, name_of, shown},
};

pub struct Validator {
    /// Its span is where the attribute asks for it.
    pub name: Ident,
    /// The signature that it should have, for messages.
    pub expected: String,
    /// Whether it is in the same impl block as the call.
    pub is_in_block: bool,
}

pub fn name_for(call: &Ident) -> String {
    format!("validate_{}", name_of(call))
}

impl Validator {
    /// Finds and checks the validator of `call` among the block's unmarked methods.
    pub fn find(call: &Ident, span: Span, arguments: &[Parameter], plain: &[&Function], errors: &mut Errors) -> Self {
        let name = name_for(call);
        let arguments_text: String = arguments
            .iter()
            .map(|argument| format!(", {}: &{}", argument.name(), shown(argument.referent())))
            .collect();
        let expected = format!("fn {name}(&self, cx: &Context<Self>{arguments_text}) -> Result<(), Reject>");
        let found = plain.iter().find(|function| function.signature.ident == name);
        if let Some(found) = found {
            check(found, arguments.len(), &expected, errors);
        }
        Self { name: format_ident!("{name}", span = span), expected, is_in_block: found.is_some() }
    }

    /// A method of the block that may be this validator, misspelt. `taken` are the names of other calls' validators.
    pub fn lookalike(&self, plain: &[&Function], taken: &[String]) -> Option<String> {
        let names: Vec<_> = plain.iter().map(|function| name_of(&function.signature.ident)).collect();
        let free = names.iter().filter(|name| !taken.contains(name)).map(String::as_str);
        suggest::nearest(&self.name.to_string(), free).map(str::to_owned)
    }
}

fn check(validator: &Function, arguments: usize, expected: &str, errors: &mut Errors) {
    let signature = &validator.signature;
    let message = format!("this validator should be `{expected}`");
    let is_shared = |input: &FnArg| match input {
        FnArg::Receiver(receiver) => {
            !matches!(receiver.kind, ReceiverKind::Value | ReceiverKind::Reference(_, _, Some(_)))
        }
        FnArg::Typed(typed) => {
            matches!(bare_type(&typed.ty), Type::Reference(reference) if reference.mutability.is_none())
        }
    };
    if signature.receiver().is_none() || signature.inputs.len() != arguments + 2 {
        errors.at(&signature.ident, message);
    } else if let Some(input) = signature.inputs.iter().find(|input| !is_shared(input)) {
        errors.at(input, message);
    } else {
        match &signature.output {
            ReturnType::Default => errors.at(&signature.ident, message),
            ReturnType::Type(_, ty) if shown(ty) == "bool" => errors.at(ty, message),
            ReturnType::Type(..) => {}
        }
    }
}
