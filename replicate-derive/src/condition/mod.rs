//! `if = ..`: from a Rust expression, or a string in Unreal's spelling, to a closure over the actor and a view.

mod check;
mod tokens;
mod unreal;
mod variables;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprLit, Lit, LitStr, Path};

use self::variables::{Reads, Variable};

use crate::{
    errors::Errors,
    options::Setting,
    syntax::{bare_expr, generated_at},
};

/// The name that `self` becomes. A real `self` would not resolve in a condition passed through `macro_rules!`.
const THIS: &str = "this";

pub struct Condition {
    /// The expression, in which `self` and the variables are names of the macro's own.
    body: TokenStream,
    variables: Vec<&'static Variable>,
    reads: Reads,
    /// As the user wrote it, to explain why a field is not sent.
    source: String,
}

impl Condition {
    /// `fields` are the names of all the actor's fields; `root` is the path of the library.
    pub fn parse(setting: &Setting, fields: &[String], root: &Path, errors: &mut Errors) -> Option<Self> {
        let Some(value) = setting.value() else { return setting.expected("a condition", " = net_owner", errors) };
        let (expr, source, quoted) = match bare_expr(value) {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => {
                (unquote(text, root, errors)?, text.value().trim().to_owned(), true)
            }
            Expr::Verbatim(tokens) if tokens.is_empty() => {
                return setting.expected("a condition", " = net_owner", errors);
            }
            Expr::Verbatim(tokens) if let Err(error) = syn::parse2::<Expr>(tokens.clone()) => {
                errors.at(tokens, syntax_problem(&tokens.to_string(), &error));
                return None;
            }
            expr => (expr.clone(), expr.to_token_stream().to_string().replace('\n', " "), false),
        };
        let opaque = errors.if_clean(|errors| check::check(&expr, quoted, fields, errors))?;

        let mut reads = if opaque { Reads::World } else { Reads::Flags };
        let mut variables: Vec<&Variable> = Vec::new();
        let body = tokens::replace_names(bare_expr(&expr).to_token_stream(), &mut |ident, _| {
            let name = ident.to_string();
            let (name, needs) = if name == "self" {
                (THIS, Reads::Actor)
            } else {
                let variable = variables::by_name(&name)?;
                if variables.iter().all(|known| known.name != variable.name) {
                    variables.push(variable);
                }
                (variable.name, variable.reads)
            };
            reads = reads.max(needs);
            Some((Ident::new(name, generated_at(ident.span())).into_token_stream(), 0))
        });
        Some(Self { body, variables, reads, source })
    }

    /// The call that gives a field's builder this condition.
    pub fn expand(&self, private: &TokenStream) -> TokenStream {
        let (source, body, span) = (&self.source, &self.body, Span::mixed_site());
        let reads = match self.reads {
            Reads::Flags => quote!(Flags),
            Reads::Actor => quote!(Actor),
            Reads::World => quote!(World),
        };
        let this = Ident::new(THIS, span);
        let variables = self.variables.iter().map(|variable| Ident::new(variable.name, span));
        // Without `return`, a body such as `match .. {} && ..` would parse as a statement and a stray operator.
        quote_spanned! {span=>
            .condition(#source, #private::Reads::#reads, |#this, __view| -> ::core::primitive::bool {
                #(let #variables = __view.#variables();)*
                return #body;
            })
        }
    }
}

fn unquote(text: &LitStr, root: &Path, errors: &mut Errors) -> Option<Expr> {
    let source = text.value();
    let problem = match text.parse::<TokenStream>() {
        Ok(tokens) if tokens.is_empty() => {
            "this condition is empty; remove `if`, or write one such as `if = net_owner`".into()
        }
        Ok(tokens) => match syn::parse2(unreal::translate(tokens, root)) {
            Ok(expr) => return Some(expr),
            Err(error) => syntax_problem(&source, &error),
        },
        Err(_) => unbalanced(&source),
    };
    errors.at(text, problem);
    None
}

/// What to say of text that is not even tokens.
fn unbalanced(source: &str) -> String {
    let missing = [('(', ')'), ('[', ']'), ('{', '}')].into_iter().find_map(|(open, close)| {
        let (opened, closed) = (source.matches(open).count(), source.matches(close).count());
        (opened != closed).then_some(if opened > closed { close } else { open })
    });
    match missing {
        Some(bracket) => format!("this condition lacks a `{bracket}`"),
        None => "this condition has a quote that is never closed, or a character that Rust does not use".into(),
    }
}

fn syntax_problem(source: &str, error: &syn::Error) -> String {
    const SLIPS: [(&str, &str); 7] = [
        (" and ", "write `&&` for `and`"),
        (" or ", "write `||` for `or`"),
        (" not ", "write `!` for `not`"),
        ("^^", "write `!=` or `^` for `^^`"),
        ("===", "write `==` for `===`"),
        ("<>", "write `!=` for `<>`"),
        (";", "remove the `;`"),
    ];
    let padded = format!(" {source} ").to_lowercase();
    let advice = SLIPS.iter().find(|(slip, _)| padded.contains(slip));
    let advice = advice.map_or_else(|| error.to_string(), |(_, advice)| (*advice).to_owned());
    format!("this condition is not a Rust expression: {advice}")
}
