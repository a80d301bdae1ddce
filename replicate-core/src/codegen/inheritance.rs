//! Finds a subclass's own impls of the traits that its bases list.

use super::probe::Probe;
use crate::class::ClassBuilder;
use crate::world::motion::{Predict, ValidateClaim};

/// Holds if `Heir` implements the trait that has this `Number` among those that `Self` and its bases list. Numbers
/// are `()`, `((),)` and so on.
pub trait Lists<Heir, Number> {
    /// Has the actors of `class` seen as that trait through their own impl.
    fn implement(class: &mut ClassBuilder<Heir>);
}

pub trait Reimplement<Base, Heir, Number> {
    /// Tries one number, and gives the probe for the next.
    fn reimplement(&self, _: &mut ClassBuilder<Heir>) -> Probe<(Base, Heir, (Number,))> {
        Probe::NEW
    }
}

impl<Base: Lists<Heir, Number>, Heir, Number> Reimplement<Base, Heir, Number> for &Probe<(Base, Heir, Number)> {
    fn reimplement(&self, class: &mut ClassBuilder<Heir>) -> Probe<(Base, Heir, (Number,))> {
        Base::implement(class);
        Probe::NEW
    }
}

impl<Base, Heir, Number> Reimplement<Base, Heir, Number> for Probe<(Base, Heir, Number)> {}

/// Does for `Predict` what [`Reimplement`] does for listed traits.
pub trait OwnStep<Heir> {
    fn replace_step(&self, _: &mut ClassBuilder<Heir>) {}
}

impl<Heir: Predict> OwnStep<Heir> for &Probe<Heir> {
    fn replace_step(&self, class: &mut ClassBuilder<Heir>) {
        class.replace_step();
    }
}

impl<Heir> OwnStep<Heir> for Probe<Heir> {}

/// Likewise for `ValidateClaim`.
pub trait OwnValidator<T> {
    fn validate_claims(&self, _: &mut ClassBuilder<T>) {}
}

impl<T: ValidateClaim> OwnValidator<T> for &Probe<T> {
    fn validate_claims(&self, class: &mut ClassBuilder<T>) {
        class.validate_claims();
    }
}

impl<T> OwnValidator<T> for Probe<T> {}
