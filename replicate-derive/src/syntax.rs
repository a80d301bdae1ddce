//! Small questions about syntax that several stages ask.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, Ident, Lit, Member, Type, UnOp, ext::IdentExt};

/// Looks through parentheses, and through the invisible groups that `macro_rules!` puts around its arguments.
pub fn bare_expr(mut expr: &Expr) -> &Expr {
    loop {
        expr = match expr {
            Expr::Group(group) => &group.expr,
            Expr::Paren(paren) => &paren.expr,
            _ => return expr,
        };
    }
}

/// As [`bare_expr`], for a type.
pub fn bare_type(mut ty: &Type) -> &Type {
    loop {
        ty = match ty {
            Type::Group(group) => &group.elem,
            Type::Paren(paren) => &paren.elem,
            _ => return ty,
        };
    }
}

/// The value of a number literal, with its sign.
pub fn literal_number(expr: &Expr) -> Option<f64> {
    match bare_expr(expr) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) => int.base10_parse().ok(),
            Lit::Float(float) => float.base10_parse().ok(),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => literal_number(&unary.expr).map(|value| -value),
        _ => None,
    }
}

/// An identifier as people and the schema spell it: `r#type` is `type`.
pub fn name_of(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// A field's name, or its position in a tuple.
pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(ident) => name_of(ident),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// The enum variant for one of our option words: `TeamInfo` for `team_info`.
pub fn variant(word: &str) -> Ident {
    let name: String = word.split('_').map(|part| part[..1].to_uppercase() + &part[1..]).collect();
    Ident::new(&name, Span::call_site())
}

/// The last name in a type's path: `Pawn` for `crate::game::Pawn`.
pub fn last_name(ty: &Type) -> String {
    match bare_type(ty) {
        Type::Path(path) => path.path.segments.last().map(|last| name_of(&last.ident)).unwrap_or_default(),
        other => shown(other),
    }
}

/// A span that errors show at `span`, but that belongs to the macro: it cannot capture the user's local variables,
/// and the user's lints do not fire on it.
pub fn generated_at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// `tokens` with every span replaced, so that an error in them points at `span`. Names resolve as before.
pub fn relocated(tokens: impl ToTokens, span: Span) -> TokenStream {
    let relocate = |mut token: TokenTree| {
        let moved = token.span().located_at(span);
        if let TokenTree::Group(group) = &token {
            token = proc_macro2::Group::new(group.delimiter(), relocated(group.stream(), span)).into();
        }
        token.set_span(moved);
        token
    };
    tokens.into_token_stream().into_iter().map(relocate).collect()
}

/// Source text for a message, without the spaces that printing tokens puts inside types and paths.
pub fn shown(tokens: impl ToTokens) -> String {
    const TIGHTEN: [(&str, &str); 8] =
        [(" ::", "::"), (":: ", "::"), (" <", "<"), ("< ", "<"), (" >", ">"), ("& ", "&"), (" ,", ","), (" ;", ";")];
    let text = tokens.into_token_stream().to_string().replace('\n', " ");
    TIGHTEN.iter().fold(text, |text, (loose, tight)| text.replace(loose, tight))
}
