//! Whether a condition's answer can change while its actor and its variables do not.
//!
//! Only forms that run no code of the game's are trusted. What `a.b`, `a[i]` or `a < b` runs depends on the type of
//! `a`, so each gives a question that the library answers by that type.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{BinOp, Block, Expr, ExprBinary, Macro, Member, Pat, PatIdent, Path, Stmt, UnOp, visit::Visit};

use super::{check::matches_parts, variables};
use crate::syntax::{bare_expr, member_name, name_of};

/// The method of the library's probe that must say yes to a value's type.
type Test = &'static str;

/// Its operators are the standard library's or ours.
const PLAIN: Test = "is_plain";
/// It may be the type of the variant that it is compared with, and has no state outside itself.
const COMPARABLE: Test = "is_comparable";
/// A field of it is not reached through the game's `Deref`.
const DIRECT: Test = "has_direct_fields";
/// It is a standard collection, an `Option` or a handle.
const CONTAINER: Test = "is_container";

/// The values whose types decide it, each with its test; or `None` if the answer can change whatever the types.
pub fn type_tests(expr: &Expr, fields: &[String]) -> Option<Vec<(TokenStream, Test)>> {
    let mut walk = Walk { fields, tests: Vec::new() };
    walk.value(expr, None)?;
    Some(walk.tests)
}

struct Walk<'a> {
    fields: &'a [String],
    tests: Vec<(TokenStream, Test)>,
}

impl Walk<'_> {
    /// Looks into `expr`, whose type must pass `test`. What plain values compute is plain, so only names are tested.
    fn value(&mut self, expr: &Expr, test: Option<Test>) -> Option<()> {
        match bare_expr(expr) {
            Expr::Lit(_) => return Some(()),
            Expr::Binary(binary) => return self.binary(binary),
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => return self.value(&unary.expr, Some(PLAIN)),
            Expr::Cast(cast) => return self.value(&cast.expr, None),
            Expr::Reference(reference) => return self.value(&reference.expr, test),
            Expr::Macro(call) => return self.macro_call(&call.mac),
            Expr::Block(block) => return self.block(&block.block, test),
            Expr::If(branch) => {
                self.value(&branch.cond, None)?;
                self.block(&branch.then_branch, test)?;
                return self.value(&branch.else_branch.as_ref()?.1, test);
            }
            Expr::Match(choice) => {
                self.value(&choice.expr, None)?;
                return choice.arms.iter().try_for_each(|arm| self.pattern(&arm.pat).and(self.value(&arm.body, test)));
            }
            Expr::MethodCall(call) => {
                let test = match name_of(&call.method).as_str() {
                    "len" | "is_empty" | "is_some" | "is_none" => CONTAINER,
                    "abs" | "contains" => PLAIN,
                    _ => return None,
                };
                return [&*call.receiver]
                    .into_iter()
                    .chain(&call.args)
                    .try_for_each(|each| self.value(each, Some(test)));
            }
            Expr::Path(name) if is_variable(&name.path) => return Some(()),
            Expr::Path(name) if test.is_none() || has_known_type(&name.path) => {}
            Expr::Field(access) => match bare_expr(&access.base) {
                Expr::Path(base) if base.path.is_ident("self") => self.own_field(&access.member)?,
                base => self.value(base, Some(DIRECT))?,
            },
            Expr::Index(index) => {
                self.value(&index.expr, Some(CONTAINER)).and(self.value(&index.index, Some(PLAIN)))?
            }
            _ => return None,
        }
        self.tests.extend(test.map(|test| (expr.to_token_stream(), test)));
        Some(())
    }

    fn binary(&mut self, ExprBinary { left, op, right, .. }: &ExprBinary) -> Option<()> {
        let test = match op {
            BinOp::And(_) | BinOp::Or(_) => None,
            BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)
                if is_variant(left) || is_variant(right) =>
            {
                let other = bare_expr(if is_variant(right) { left } else { right });
                let is_name = matches!(other, Expr::Path(_) | Expr::Field(_) | Expr::Index(_));
                return is_name.then(|| self.value(other, Some(COMPARABLE)))?;
            }
            _ => Some(PLAIN),
        };
        self.value(left, test).and(self.value(right, test))
    }

    /// Any other member of `self` is behind a `Deref`.
    fn own_field(&self, member: &Member) -> Option<()> {
        self.fields.contains(&member_name(member)).then_some(())
    }

    fn block(&mut self, block: &Block, test: Option<Test>) -> Option<()> {
        let [Stmt::Expr(only, None)] = &block.stmts[..] else { return None };
        self.value(only, test)
    }

    fn macro_call(&mut self, call: &Macro) -> Option<()> {
        let Some((value, pattern)) = matches_parts(call) else { return call.path.is_ident("cfg").then_some(()) };
        self.value(&value, None).and(self.pattern(&pattern))
    }

    /// Matching runs no code, but the type of a name that a pattern binds cannot be tested.
    fn pattern(&mut self, pattern: &Pat) -> Option<()> {
        struct Binds(bool);
        impl Visit<'_> for Binds {
            fn visit_pat_ident(&mut self, name: &PatIdent) {
                self.0 |= !is_capitalised(&name_of(&name.ident));
            }
        }
        let mut binds = Binds(false);
        binds.visit_pat(pattern);
        match pattern {
            _ if binds.0 => None,
            Pat::Guard(guarded) => self.value(&guarded.guard, None),
            _ => Some(()),
        }
    }
}

fn is_variable(path: &Path) -> bool {
    path.get_ident().is_some_and(|name| variables::by_name(&name_of(name)).is_some())
}

/// Whether a path is a constant or a static whose type needs no inference, as that of `Zero::ZERO` would.
fn has_known_type(path: &Path) -> bool {
    let (owner, name) = last_two(path);
    !name.contains(char::is_lowercase) && (owner == "Self" || !is_capitalised(&owner))
}

/// Whether an expression is spelled as a fixed value of an enum, or as a constant of one of our plain types.
fn is_variant(expr: &Expr) -> bool {
    match bare_expr(expr) {
        Expr::Call(call) => {
            is_variant(&call.func) && call.args.iter().all(|each| matches!(each, Expr::Lit(_)) || is_variant(each))
        }
        Expr::Path(path) => match last_two(&path.path) {
            (_, name) if name == "None" || name == "Some" => true,
            (owner, name) if name.contains(char::is_lowercase) => is_capitalised(&owner) && is_capitalised(&name),
            (owner, _) => ["ActorRef", "Vector", "Rotator", "Duration"].contains(&owner.as_str()),
        },
        _ => false,
    }
}

/// A path's last name, after the one before it, which may be empty.
fn last_two(path: &Path) -> (String, String) {
    let mut names = path.segments.iter().rev().map(|segment| name_of(&segment.ident));
    let name = names.next().unwrap_or_default();
    (names.next().unwrap_or_default(), name)
}

fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
