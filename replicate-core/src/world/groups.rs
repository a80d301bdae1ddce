//! Several actors at once, and changes that clients apply together.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::slice::IterMut;

use super::loans::Loan;
use super::{DirtyFlags, SlotIndex, World};
use crate::class::{Class, PartId};
use crate::context::Context;
use crate::error::AccessError;
use crate::id::{ActorId, ActorRef};

/// The actors that [`Context::atomically`] or [`Context::update_many`] is to lend: one [`ActorRef`], a tuple of up to six,
/// a `Vec`, or `()` for none. They are lent in the same arrangement, each as `&mut`.
pub trait Handles {
    /// The actors.
    type Mut<'a>;

    #[doc(hidden)]
    fn __list(&self, wanted: &mut Vec<Wanted>);

    #[doc(hidden)]
    fn __cast<'a>(&self, loans: &mut IterMut<'a, Loan>) -> Self::Mut<'a>;
}

/// An actor, and how to find the part of it that its handle names.
#[derive(Debug)]
pub struct Wanted(ActorId, fn(&'static Class) -> Option<PartId>);

impl<T: ?Sized + 'static> Handles for ActorRef<T> {
    type Mut<'a> = &'a mut T;

    fn __list(&self, wanted: &mut Vec<Wanted>) {
        wanted.push(Wanted(ActorId::of(*self), |class| Some(class.caster::<T>()?.part())));
    }

    fn __cast<'a>(&self, loans: &mut IterMut<'a, Loan>) -> &'a mut T {
        let cast = |loan: &'a mut Loan| Some(loan.class().caster::<T>()?.of_part(loan.part().0));
        loans.next().and_then(cast).expect("each handle has been lent as its type")
    }
}

impl<H: Handles> Handles for Vec<H> {
    type Mut<'a> = Vec<H::Mut<'a>>;

    fn __list(&self, wanted: &mut Vec<Wanted>) {
        self.iter().for_each(|each| each.__list(wanted));
    }

    fn __cast<'a>(&self, loans: &mut IterMut<'a, Loan>) -> Self::Mut<'a> {
        self.iter().map(|each| each.__cast(loans)).collect()
    }
}

impl Handles for () {
    type Mut<'a> = ();

    fn __list(&self, _: &mut Vec<Wanted>) {}

    fn __cast(&self, _: &mut IterMut<'_, Loan>) {}
}

macro_rules! tuples {
    ($(($($Type:ident $place:tt),*))*) => {$(
        impl<$($Type: Handles),*> Handles for ($($Type,)*) {
            type Mut<'a> = ($($Type::Mut<'a>,)*);

            fn __list(&self, wanted: &mut Vec<Wanted>) {
                $(self.$place.__list(wanted);)*
            }

            fn __cast<'a>(&self, loans: &mut IterMut<'a, Loan>) -> Self::Mut<'a> {
                ($(self.$place.__cast(loans),)*)
            }
        }
    )*};
}

tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

impl World {
    /// As [`Context::update_many`]. The context is that of the first actor.
    ///
    /// # Errors
    /// As there. With no actor at all, it is [`Gone`](AccessError::Gone).
    pub fn update_many<H: Handles, R>(
        &mut self,
        handles: H,
        change: impl FnOnce(H::Mut<'_>, &mut Context<'_>) -> R,
    ) -> Result<R, AccessError> {
        self.lend_together(&handles, None, false, |actors, world, first| {
            let (index, origin) = first.ok_or(AccessError::Gone)?;
            Ok(change(actors, &mut Context::new(world, index, PartId::WHOLE, origin)))
        })?
    }

    /// As [`Context::atomically`]. The context is that of the first actor.
    ///
    /// # Errors
    /// As [`update_many`](Self::update_many).
    pub fn atomically<H: Handles, R>(
        &mut self,
        handles: H,
        change: impl FnOnce(H::Mut<'_>, &mut Context<'_>) -> R,
    ) -> Result<R, AccessError> {
        self.batch(|world| world.grouping(|world| world.update_many(handles, change)))
    }

    /// Lends `code` the actors, and gives it the slot and the origin of the first. `own` is those of an actor that is
    /// running already. With `is_guarded`, what is written to others' proxies is undone.
    pub(crate) fn lend_together<H: Handles, R>(
        &mut self,
        handles: &H,
        own: Option<(SlotIndex, usize)>,
        is_guarded: bool,
        code: impl FnOnce(H::Mut<'_>, &mut Self, Option<(SlotIndex, usize)>) -> R,
    ) -> Result<R, AccessError> {
        let mut wanted = Vec::new();
        handles.__list(&mut wanted);
        let guarded =
            wanted.iter().filter(|_| is_guarded).filter_map(|&Wanted(id, _)| Some((id, self.state_to_guard(id)?)));
        let guarded: Vec<_> = guarded.collect();
        let result = self.batch(|world| {
            let (mut loans, outer) = (Vec::new(), world.together.len());
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                world.take_out_all(&wanted, &mut loans)?;
                world.together.extend(loans.iter_mut().map(|loan| (loan.index(), loan.part().1)).chain(own));
                let first = world.together.get(outer).copied();
                Ok(code(handles.__cast(&mut loans.iter_mut()), world, first))
            }));
            world.together.truncate(outer);
            loans.into_iter().for_each(|loan| world.put_back(loan));
            outcome.unwrap_or_else(|panic| resume_unwind(panic))
        });
        guarded.iter().for_each(|(id, before)| self.undo_writes(*id, before));
        result
    }

    fn take_out_all(&mut self, wanted: &[Wanted], loans: &mut Vec<Loan>) -> Result<(), AccessError> {
        for &Wanted(id, find) in wanted {
            let index = self.slots.find(id).ok_or(AccessError::Gone)?;
            let part = find(self.slots[index].class).ok_or(AccessError::Gone)?;
            loans.push(self.take_out(index, part).ok_or(AccessError::Busy)?);
            self.note_write(index);
        }
        Ok(())
    }

    /// The slots and origins of the actors that are lent together.
    pub(crate) fn lent_together(&self) -> &[(SlotIndex, usize)] {
        &self.together
    }

    /// Puts every actor that `work` writes to, spawns or destroys in this tick's group, also through what it defers.
    pub(crate) fn grouping<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        self.marking(DirtyFlags::GROUPING, work)
    }

    pub(super) fn marking<R>(&mut self, marks: DirtyFlags, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.marks, marks);
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self)));
        self.marks = outer;
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Most actors move all the time, so movement counts as a group's news only if the group has made it.
    #[inline]
    pub(crate) fn note_move(&mut self, index: SlotIndex) {
        if !self.marks.is_empty() {
            self.mark_dirty(index, DirtyFlags::MOVED);
        }
    }
}
