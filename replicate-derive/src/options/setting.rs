//! One option as it was written, and the kinds of value that it can hold.

use darling::FromMeta;
use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Expr, ExprLit, Ident, Lit, LitStr, Meta, Path, Token, parse::Parse, punctuated::Punctuated, spanned::Spanned,
};

use crate::{
    errors::Errors,
    suggest,
    syntax::{bare_expr, generated_at, literal_number, name_of, shown},
};

/// An option in any of its forms. Each reader reports a wrong form or value itself, and then returns `None`.
#[derive(Clone)]
pub struct Setting(Meta);

impl FromMeta for Setting {
    fn from_meta(item: &Meta) -> darling::Result<Self> {
        Ok(Self(item.clone()))
    }
}

impl ToTokens for Setting {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}

impl Setting {
    pub fn name(&self) -> String {
        shown(self.0.path())
    }

    pub fn key_span(&self) -> Span {
        self.0.path().span()
    }

    pub fn meta(&self) -> &Meta {
        &self.0
    }

    /// The expression after `=`. Tokens that are no expression are `Expr::Verbatim`.
    pub fn value(&self) -> Option<&Expr> {
        self.0.require_name_value().ok().map(|pair| &pair.value)
    }

    /// Reports that the option should have looked like its key followed by `example`.
    pub fn expected<T>(&self, what: &str, example: &str, errors: &mut Errors) -> Option<T> {
        let name = self.name();
        let message = format!("`{name}` takes {what}, as in `{name}{example}`");
        match self.value() {
            // A negative literal is one token to syn, whose span is the sign alone.
            Some(value) if example.starts_with(" =") && shown(value).starts_with(|c| c != '-') => {
                errors.at(value, message)
            }
            _ => errors.at(self, message),
        }
        None
    }

    /// A word with no value.
    pub fn word(&self, errors: &mut Errors) -> Option<Span> {
        if matches!(self.meta(), Meta::Path(_)) {
            return Some(self.key_span());
        }
        errors.at(self, format!("`{0}` takes no value; write `{0}` alone, or leave it out", self.name()));
        None
    }

    /// A bare word, or `= <bool>`.
    pub fn switch(&self, errors: &mut Errors) -> Option<TokenStream> {
        match (self.meta(), self.value().map(bare_expr)) {
            (Meta::Path(_), _) => Some(quote!(true)),
            (_, Some(Expr::Lit(ExprLit { lit: Lit::Bool(value), .. }))) => Some(value.to_token_stream()),
            (_, Some(Expr::Lit(_) | Expr::Verbatim(_)) | None) => {
                self.expected("`true`, `false` or no value", " = false", errors)
            }
            (_, Some(_)) => Some(self.value().to_token_stream()),
        }
    }

    /// `= <number>`, as a literal or a constant. A literal must be above zero.
    pub fn positive(&self, example: &str, errors: &mut Errors) -> Option<Number> {
        let Some(number) = self.value().and_then(Number::new) else {
            return self.expected("a number", &format!(" = {example}"), errors);
        };
        if number.literal.is_some_and(|value| value <= 0.0 || !(value as f32).is_normal()) {
            return self.expected("a finite number above zero", &format!(" = {example}"), errors);
        }
        Some(number)
    }

    /// As [`positive`](Self::positive), but zero will do.
    pub fn distance(&self, example: &str, errors: &mut Errors) -> Option<Number> {
        let zero = self.value().and_then(Number::new).filter(|number| number.literal == Some(0.0));
        zero.or_else(|| self.positive(example, errors))
    }

    /// `= <whole number>`, as a literal or a constant. A literal must be above zero, and fit 32 bits.
    pub fn count(&self, example: &str, errors: &mut Errors) -> Option<Number> {
        let whole = |value: f64| value.fract() == 0.0 && (1.0..=f64::from(u32::MAX)).contains(&value);
        match self.value().and_then(Number::new) {
            Some(number) if number.literal.is_none_or(whole) => Some(number),
            _ => self.expected("a whole number above zero", &format!(" = {example}"), errors),
        }
    }

    /// `= "text"`.
    pub fn text(&self, example: &str, errors: &mut Errors) -> Option<LitStr> {
        match self.value().map(bare_expr) {
            Some(Expr::Lit(ExprLit { lit: Lit::Str(text), .. })) => Some(text.clone()),
            _ => self.expected("a string", &format!(" = \"{example}\""), errors),
        }
    }

    /// `= some::path`. Quotes around it are accepted, since serde has taught everyone to write them.
    pub fn path(&self, what: &str, example: &str, errors: &mut Errors) -> Option<Path> {
        let path = match self.value().map(bare_expr) {
            Some(Expr::Path(path)) if path.qself.is_none() => Some(path.path.clone()),
            Some(Expr::Lit(ExprLit { lit: Lit::Str(text), .. })) => text.parse().ok(),
            _ => None,
        };
        path.or_else(|| self.expected(what, &format!(" = {example}"), errors))
    }

    /// `= name`.
    pub fn ident(&self, what: &str, example: &str, errors: &mut Errors) -> Option<Ident> {
        let path = self.path(what, example, errors)?;
        path.get_ident().cloned().or_else(|| self.expected(what, &format!(" = {example}"), errors))
    }

    /// `= name` or `= Enum::name`, from a fixed set.
    pub fn choice(&self, choices: &[&'static str], errors: &mut Errors) -> Option<&'static str> {
        let path = self.path(&suggest::one_of(choices), choices[0], errors)?;
        let word = name_of(&path.segments.last()?.ident);
        let found = choices.iter().copied().find(|choice| *choice == word);
        if found.is_none() {
            let advice = suggest::advice(word.trim_start_matches("ROLE_"), choices);
            errors.at(self.value(), format!("`{word}` is not a `{}`; {advice}", self.name()));
        }
        found
    }

    /// `(a, b)`, with at least one item.
    pub fn list<T: Parse>(&self, what: &str, example: &str, errors: &mut Errors) -> Option<Vec<T>> {
        let list = self.0.require_list().ok();
        match list.map(|list| list.parse_args_with(Punctuated::<T, Token![,]>::parse_terminated)) {
            Some(Ok(items)) if !items.is_empty() => Some(items.into_iter().collect()),
            _ => self.expected(what, &format!("({example})"), errors),
        }
    }
}

/// A number in an attribute: a literal, whose value the macro can check, or any constant expression.
#[derive(Clone)]
pub struct Number {
    expr: Expr,
    pub literal: Option<f64>,
}

impl Number {
    /// `None` for a literal that is no number.
    pub fn new(expr: &Expr) -> Option<Self> {
        let literal = literal_number(expr);
        (literal.is_some() || !matches!(bare_expr(expr), Expr::Lit(_) | Expr::Verbatim(_)))
            .then(|| Self { expr: expr.clone(), literal })
    }

    /// The number as the primitive type `ty`, so that `100` and `100.0` both do.
    pub fn cast(&self, ty: &str) -> TokenStream {
        let span = generated_at(self.expr.span());
        let (expr, ty) = (&self.expr, Ident::new(ty, span));
        match self.literal {
            Some(value) if value.is_finite() => {
                let value = Literal::f64_suffixed(value);
                quote_spanned!(span=> #value as ::core::primitive::#ty)
            }
            _ => quote_spanned!(span=> (#expr) as ::core::primitive::#ty),
        }
    }
}
