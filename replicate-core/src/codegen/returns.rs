//! What a marked method returns when its body does not run here.

use crate::error::NotRun;

/// The return type of a method that is never sent instead of being run.
#[diagnostic::on_unimplemented(
    message = "a call that does not run here has no `{Self}` to return",
    label = "not `()`, an `Option` or a `Result` whose error is `From<NotRun>`",
    note = "return one of those, or add `or_default` to return `Default::default()`"
)]
pub trait NotRunReturn {
    fn not_run(why: NotRun) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Nothing> NotRunReturn for T {
    fn not_run(_: NotRun) -> Self {
        T::default()
    }
}

#[diagnostic::do_not_recommend]
impl<T, E: From<NotRun>> NotRunReturn for Result<T, E> {
    fn not_run(why: NotRun) -> Self {
        Err(why.into())
    }
}

/// The return type of a call that may be sent instead of being run.
#[diagnostic::on_unimplemented(
    message = "a call that is sent has no `{Self}` to return, since nothing comes back",
    label = "not `()`, `Option<T>`, `Result<(), E>` or `Result<Option<T>, E>` with `E: From<NotRun>`",
    note = "return one of those, or add `or_default` to return the default, or `Ok` of it"
)]
pub trait SentReturn {
    fn sent(outcome: Result<(), NotRun>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Nothing> SentReturn for T {
    fn sent(_: Result<(), NotRun>) -> Self {
        T::default()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Nothing, E: From<NotRun>> SentReturn for Result<T, E> {
    fn sent(outcome: Result<(), NotRun>) -> Self {
        sent_or_default(outcome)
    }
}

/// A type whose default cannot be mistaken for a body's answer.
trait Nothing: Default {}

impl Nothing for () {}

impl<T> Nothing for Option<T> {}

/// The return type of such a call with `or_default`. `Impl` only keeps the two impls apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`or_default` finds no default for `{Self}`",
    label = "neither `Default`, nor a `Result<T, E>` with `T: Default` and `E: From<NotRun>`"
)]
pub trait DefaultReturn<Impl> {
    fn sent(outcome: Result<(), NotRun>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> DefaultReturn<()> for T {
    fn sent(_: Result<(), NotRun>) -> Self {
        T::default()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Default, E: From<NotRun>> DefaultReturn<NotRun> for Result<T, E> {
    fn sent(outcome: Result<(), NotRun>) -> Self {
        Ok(outcome.map(|()| T::default())?)
    }
}

/// The result of a `#[function]`, an `#[event]` or a multicast that did not run.
#[inline]
pub fn not_run<R: NotRunReturn>(why: NotRun) -> R {
    R::not_run(why)
}

/// The same, with `or_default`.
#[inline]
pub fn or_default<R: Default>(_: NotRun) -> R {
    R::default()
}

/// The result of any other call that did not run here. `outcome` says whether it was sent.
#[inline]
pub fn sent<R: SentReturn>(outcome: Result<(), NotRun>) -> R {
    R::sent(outcome)
}

/// The same, with `or_default`.
#[inline]
pub fn sent_or_default<R: DefaultReturn<Impl>, Impl>(outcome: Result<(), NotRun>) -> R {
    R::sent(outcome)
}
