//! How a struct's derive and its `#[actor]` impl blocks find each other.
//!
//! An inherent item whose bounds fail gives way to a trait's item of the same name, so either may be missing.

use std::marker::PhantomData;

use crate::class::{ClassBuilder, Declarations, Declares};

/// Implemented by each `#[actor]` impl block, with a [`Part`] or [`OnlyOneActorBlockMayOmitPart`].
pub trait Block<P>: Sized {
    /// Its share of the class's [`Declarations`].
    const DECLARED: &'static [u64];

    /// Adds its calls, events and commands.
    fn describe(class: &mut ClassBuilder<Self>);
}

/// The block whose `part` has this hash.
#[derive(Debug)]
pub struct Part<const NAME: u64>;

/// The block without a `part`. A second one conflicts with the first, and the compiler's message shows this name.
#[derive(Debug)]
pub struct OnlyOneActorBlockMayOmitPart;

/// The block `P` of the class `T`, or an empty one.
#[derive(Debug)]
pub struct BlockOf<T, P>(PhantomData<fn(T, P)>);

impl<T: Block<P>, P> BlockOf<T, P> {
    pub const DECLARED: &'static [u64] = T::DECLARED;

    pub fn describe(class: &mut ClassBuilder<T>) {
        T::describe(class);
    }
}

pub trait NoBlock<T> {
    const DECLARED: &'static [u64] = &[];

    fn describe(_: &mut ClassBuilder<T>) {}
}

impl<T, P> NoBlock<T> for BlockOf<T, P> {}

/// What `T` declares, unless it has a mistake or is no actor.
#[derive(Debug)]
pub struct ClassOf<T>(PhantomData<T>);

impl<T: Declares> ClassOf<T> {
    pub const DECLARED: Option<&'static Declarations> = T::DECLARED;
}

pub trait NoDeclarations {
    const DECLARED: Option<&'static Declarations> = None;
}

impl<T> NoDeclarations for ClassOf<T> {}

/// As a supertrait of [`Block`], `Declares` would have each mistake in the struct reported again.
pub fn is_actor<T: Declares>() {}
