//! The path by which generated code names the library.

use syn::Path;

use crate::{errors::Errors, options::Setting};

/// The path given by `crate = ..`, or else the entry point's own.
pub fn read(setting: Option<&Setting>, default: Path, errors: &mut Errors) -> Path {
    let (what, example) = ("the path of the library", "::my_net");
    let mut read = |setting: &Setting| {
        let path = setting.path(what, example, errors)?;
        let is_module = path.segments.iter().all(|segment| segment.arguments.is_none() && segment.ident != "Self");
        if is_module { Some(path) } else { setting.expected(what, &format!(" = {example}"), errors) }
    };
    setting.and_then(&mut read).unwrap_or(default)
}
