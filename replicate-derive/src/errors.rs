//! Collects every mistake in an item, so that they are reported together.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

/// The mistakes found so far.
///
/// These are syn's errors because they underline a run of tokens on stable Rust, where darling's keep only the first.
#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    /// Reports a mistake, underlining `tokens`.
    pub fn at(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn push(&mut self, error: syn::Error) {
        self.0.push(error);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Runs `stage`, and gives its result only if it reported nothing.
    pub fn if_clean<T>(&mut self, stage: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let before = self.0.len();
        let result = stage(self);
        (self.0.len() == before).then_some(result)
    }

    /// The errors, then `code`. Code is emitted even beside errors, so that one mistake does not cause others.
    pub fn before(self, code: TokenStream) -> TokenStream {
        self.0.into_iter().map(syn::Error::into_compile_error).chain([code]).collect()
    }
}
