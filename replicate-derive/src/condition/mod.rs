//! `if = ..`: from a Rust expression, or a string in Unreal's spelling, to a closure over the actor and a view.

mod check;
mod reads;
mod tokens;
mod unreal;
mod variables;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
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
    body: Body,
    /// The values whose types must pass a test, or else the condition is polled.
    type_tests: Vec<(Body, Ident)>,
    /// As the user wrote it, to explain why a field is not sent.
    source: String,
}

/// An expression in which `self` and the variables are names of the macro's own.
struct Body {
    tokens: TokenStream,
    variables: Vec<&'static Variable>,
    reads: Reads,
}

impl Body {
    fn new(tokens: TokenStream) -> Self {
        let (mut reads, mut variables) = (Reads::Flags, Vec::<&Variable>::new());
        let tokens = tokens::replace_names(tokens, &mut |ident, _| {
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
        Self { tokens, variables, reads }
    }

    /// A closure over the actor and a view, which gives `result` and has the return type `output`.
    fn closure(&self, output: &TokenStream, result: &TokenStream) -> TokenStream {
        let span = Span::mixed_site();
        let this = Ident::new(THIS, span);
        let variables = self.variables.iter().map(|variable| Ident::new(variable.name, span));
        // Without `return`, a body such as `match .. {} && ..` would parse as a statement and a stray operator.
        quote_spanned!(span=> |#this, __view| #output { #(let #variables = __view.#variables();)* return #result; })
    }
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
        errors.if_clean(|errors| check::check(&expr, quoted, fields, errors))?;

        let mut body = Body::new(bare_expr(&expr).to_token_stream());
        let type_tests = reads::type_tests(&expr, fields).filter(|_| body.reads < Reads::World).unwrap_or_else(|| {
            body.reads = Reads::World;
            Vec::new()
        });
        let type_tests = type_tests.into_iter().map(|(value, test)| (Body::new(value), format_ident!("{test}")));
        Some(Self { body, type_tests: type_tests.collect(), source })
    }

    /// The call that gives a field's builder this condition.
    pub fn expand(&self, private: &TokenStream) -> TokenStream {
        let Self { body, source, .. } = self;
        let reads = format_ident!("{}", format!("{:?}", body.reads));
        let tests = self.type_tests.iter().map(|(value, test)| {
            let tokens = &value.tokens;
            let closure = value.closure(&TokenStream::new(), &quote!(#private::Probe::of(&#tokens)));
            quote!((&&&&#private::value_in_condition::<Self, _>(#closure)).#test())
        });
        let holds = body.closure(&quote!(-> ::core::primitive::bool), &body.tokens);
        let reads = quote!(if #(#tests &&)* true { #private::Reads::#reads } else { #private::Reads::World });
        quote!(.condition(#source, #reads, #holds))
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
