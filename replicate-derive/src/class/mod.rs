//! `#[derive(Actor)]` and `#[derive(ActorComponent)]`.

mod attributes;
mod defaults;
mod expand;
mod inheritance;
mod model;
mod rules;
mod saving;

use proc_macro2::TokenStream;
use syn::{DeriveInput, Path};

pub use self::{attributes::ClassOptions, model::Derived};
use crate::errors::Errors;

pub fn derive(input: TokenStream, root: Path, derived: Derived) -> syn::Result<TokenStream> {
    let input: DeriveInput = syn::parse2(input)?;
    let mut errors = Errors::default();
    let class = model::Class::new(&input, root, derived, &mut errors);
    let code = expand::expand(&class, errors.is_empty());
    Ok(errors.before(code))
}
