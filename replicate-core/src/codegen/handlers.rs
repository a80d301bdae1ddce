//! Checks the method that `notify` names, with a plainer message for a wrong signature than the compiler's own.

use std::marker::PhantomData;

use crate::class::OnRep;
use crate::context::Context;

/// Stands in method lookup for `H`, the function that `notify` names on a field of type `F` in the class `T`.
#[derive(Debug)]
pub struct Handler<T, F, H>(H, PhantomData<fn(T, F)>);

impl<T, F, H> Handler<T, F, H> {
    pub fn new(handler: H) -> Self {
        Self(handler, PhantomData)
    }
}

pub trait FittingHandler<T, F> {
    fn notify_handler(&self) -> OnRep<T, F>;
}

impl<T, F, H> FittingHandler<T, F> for &Handler<T, F, H>
where
    H: Fn(&mut T, &mut Context<'_, T>, F) + Copy + Sync + 'static,
{
    fn notify_handler(&self) -> OnRep<T, F> {
        Box::new(self.0)
    }
}

/// Holds for no class.
#[diagnostic::on_unimplemented(
    message = "the method that this `notify` calls has the wrong signature",
    label = "asked for here",
    note = "it must take `(&mut self, cx: &mut Context<Self>, old: {F})` and return nothing"
)]
pub trait HasHandlerFor<F> {}

pub trait UnfitHandler<T, F> {
    fn notify_handler(&self) -> OnRep<T, F>
    where
        T: HasHandlerFor<F>,
    {
        Box::new(|_, _, _| {})
    }
}

impl<T, F, H> UnfitHandler<T, F> for Handler<T, F, H> {}
