//! The path by which generated code names the library.

use syn::Path;

use crate::{errors::Errors, options::Setting};

/// The path given by `crate = ..`, or else the entry point's own.
pub fn read(setting: Option<&Setting>, default: Path, errors: &mut Errors) -> Path {
    setting.and_then(|setting| setting.path("the path of the library", "::my_net", errors)).unwrap_or(default)
}
