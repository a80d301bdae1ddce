//! Finds the mistakes in a condition.
//!
//! Names are checked here because rustc can only underline the whole of a quoted condition, and its suggestion would
//! replace all of it with one word.

use quote::ToTokens;
use syn::{
    BinOp, Expr, ExprCall, ExprField, Ident, Macro, Member, Pat, PatGuard, PatIdent, Token,
    parse::ParseStream,
    visit::{self, Visit},
};

use super::{
    unreal,
    variables::{self, VARIABLES},
};
use crate::{
    errors::Errors,
    suggest,
    syntax::{bare_expr, name_of},
};

/// Reports the mistakes in `expr`.
pub fn check(expr: &Expr, quoted: bool, fields: &[String], errors: &mut Errors) {
    let mut checker = Checker { quoted, fields, errors, locals: Vec::new(), names: Vec::new() };
    checker.visit_expr(expr);
    // A guard or an `if let` may come before the pattern that binds its names, so names are checked last.
    for ident in std::mem::take(&mut checker.names) {
        let name = name_of(&ident);
        if !checker.locals.contains(&name)
            && let Some(problem) = checker.problem_with(&name)
        {
            checker.errors.at(ident, problem);
            checker.locals.push(name);
        }
    }
}

struct Checker<'a> {
    quoted: bool,
    fields: &'a [String],
    errors: &'a mut Errors,
    /// Names that the condition binds itself, and names already reported.
    locals: Vec<String>,
    names: Vec<Ident>,
}

impl Visit<'_> for Checker<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Assign(assign) => self.errors.at(assign.eq_token, "a condition cannot assign; write `==` to compare"),
            Expr::Binary(binary) if assigns(binary.op) => {
                self.errors.at(binary.op, "a condition only reads; change the actor in an event or a call");
            }
            Expr::Try(attempt) => self.errors.at(
                attempt.question_token,
                "a condition is a `bool`, so `?` cannot leave it; use `.is_ok_and(..)` or `.is_some_and(..)`",
            ),
            _ => self.names.extend(single_name(expr).cloned()),
        }
        visit::visit_expr(self, expr);
    }

    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        self.locals.push(name_of(&pattern.ident));
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_expr_field(&mut self, access: &ExprField) {
        let (Some(base), Member::Named(member)) = (single_name(&access.base), &access.member) else {
            return visit::visit_expr_field(self, access);
        };
        let (base, name) = (name_of(base), name_of(member));
        if base == "self" {
            self.check_own_field(member, &name);
        } else if unreal::is_level(&base) && base.starts_with(char::is_uppercase) && base != base.to_uppercase() {
            let problem = match unreal::in_rust(&name).filter(|_| !self.quoted) {
                Some(ours) => format!("write `{ours}`; Unreal's `{base}.{name}` works only in a quoted condition"),
                None => format!("`{base}` has no `{name}`; {}", suggest::advice(&name, &unreal::level_members())),
            };
            self.errors.at(access, problem);
        } else {
            visit::visit_expr_field(self, access);
        }
    }

    fn visit_expr_call(&mut self, call: &ExprCall) {
        match bare_expr(&call.func) {
            Expr::Path(callee) => {
                if let Some(name) = callee.path.get_ident().filter(|name| variables::by_name(&name_of(name)).is_some())
                {
                    self.errors.at(call, format!("`{name}` is a variable; remove the parentheses"));
                }
            }
            callee => self.visit_expr(callee),
        }
        call.args.iter().for_each(|argument| self.visit_expr(argument));
    }

    fn visit_macro(&mut self, call: &Macro) {
        if let Some((value, pattern)) = matches_parts(call) {
            self.visit_expr(&value);
            self.visit_pat(&pattern);
        }
    }
}

impl Checker<'_> {
    /// Without quotes rustc's own message is exact, and also knows of fields behind `Deref`.
    fn check_own_field(&mut self, member: &Ident, name: &str) {
        if !self.quoted || self.fields.iter().any(|field| field == name) {
            return;
        }
        let advice = match (self.nearest_field(name), variables::by_name(name)) {
            (_, Some(_)) => format!("write `{name}` without `self.` for the variable"),
            (Some(field), _) => format!("did you mean `self.{field}`?"),
            _ => format!("a base's field is `self.<base>.{name}`, and a method is `self.{name}()`"),
        };
        self.errors.at(member, format!("this actor has no field `{name}`; {advice}"));
    }

    fn nearest_field(&self, name: &str) -> Option<&str> {
        suggest::nearest(name, self.fields.iter().map(String::as_str))
    }

    fn problem_with(&self, name: &str) -> Option<String> {
        if name == "self" || variables::by_name(name).is_some() {
            return None;
        }
        if let Some(ours) = unreal::named_condition(name).filter(|_| name.starts_with("COND_")) {
            return Some(format!("write `if = {ours}` for Unreal's `{name}`"));
        }
        let is_constant = name == name.to_uppercase();
        if let Some(ours) = unreal::in_rust(name).filter(|_| !is_constant) {
            return Some(match self.quoted {
                true => format!("write `{ours}`, or `Level.{name}`"),
                false => format!("write `{ours}`; Unreal's `{name}` works only in a quoted condition"),
            });
        }
        let constants = unreal::constants_like(name);
        if !constants.is_empty() && !is_constant && name.starts_with(char::is_uppercase) {
            return Some(format!("unknown constant `{name}`; {}", suggest::advice(name, &constants)));
        }
        let is_variable = !name.starts_with(char::is_uppercase);
        let field = self.fields.iter().find(|field| same_name(field, name));
        if let Some(field) = field.filter(|_| is_variable || (self.quoted && !is_constant)) {
            return Some(format!("`{field}` is a field of this actor; write `self.{field}`"));
        }
        is_variable.then(|| format!("a condition has no variable `{name}`; {}", self.advice_on(name)))
    }

    fn advice_on(&self, name: &str) -> String {
        let ours: Vec<_> = VARIABLES.iter().map(|variable| variable.name).collect();
        let theirs = VARIABLES.iter().filter(|variable| self.quoted && !variable.on_level).filter_map(|v| v.unreal);
        if let Some(meant) = suggest::nearest(name, ours.iter().copied().chain(theirs)) {
            format!("did you mean `{meant}`?")
        } else if let Some(field) = self.nearest_field(name) {
            format!("did you mean `self.{field}`?")
        } else if let Some(ours) = unreal::named_condition(&format!("COND_{name}")).or_else(|| habit(name)) {
            format!("did you mean `{ours}`?")
        } else {
            format!("the actor's fields need `self.`, and the variables are {}", suggest::one_of(&ours))
        }
    }
}

/// What people mean by names that other code has taught them.
fn habit(name: &str) -> Option<&'static str> {
    match name {
        "owner" | "is_owner" | "owned" => Some("net_owner"),
        "initial" | "once" => Some("net_initial"),
        "cx" | "ctx" | "context" => Some("world"),
        "this" => Some("self"),
        _ => None,
    }
}

/// Whether `name` is `field` as Rust or UnrealScript would spell it: `is_alive`, `IsAlive` or `bIsAlive`.
fn same_name(field: &str, name: &str) -> bool {
    let plain = name.strip_prefix('b').filter(|rest| rest.starts_with(char::is_uppercase)).unwrap_or(name);
    suggest::fold(field) == suggest::fold(plain)
}

fn single_name(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

fn assigns(operator: BinOp) -> bool {
    let comparison = matches!(operator, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Le(_) | BinOp::Ge(_));
    !comparison && operator.to_token_stream().to_string().ends_with('=')
}

/// The value and the pattern, with its guard, if `call` is a `matches!`.
pub fn matches_parts(call: &Macro) -> Option<(Expr, Pat)> {
    let parse = |input: ParseStream| {
        let value = input.parse()?;
        input.parse::<Token![,]>()?;
        let mut pattern = Pat::parse_multi_with_leading_vert(input)?;
        if let Some(if_token) = input.parse()? {
            pattern =
                Pat::Guard(PatGuard { attrs: Vec::new(), pat: Box::new(pattern), if_token, guard: input.parse()? });
        }
        input.parse::<Option<Token![,]>>()?;
        Ok((value, pattern))
    };
    call.path.segments.last().filter(|last| last.ident == "matches").and_then(|_| call.parse_body_with(parse).ok())
}
