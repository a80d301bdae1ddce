//! Takes an actor out of its slot for game code, which is handed one part of it.
//!
//! Code that has a base as `&mut self` may call a virtual method, whose override needs the whole actor. So such a base
//! is moved out of the actor while its code runs, with a spare one in its place, and is moved back for the override.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use super::{DirtyFlags, SlotIndex, World};
use crate::actor::AnyActor;
use crate::class::{Class, PartId};
use crate::context::Context;

/// Where a value is in memory.
#[inline]
pub(crate) fn address_of<T: ?Sized>(value: &T) -> usize {
    std::ptr::from_ref(value).addr()
}

/// One part of an actor, which is out of its slot.
#[expect(missing_debug_implementations, reason = "games never hold one")]
pub struct Loan {
    index: SlotIndex,
    class: &'static Class,
    part: PartId,
    /// The actor; or the part alone, if that has been moved out.
    held: Box<dyn AnyActor>,
}

impl Loan {
    pub(super) fn index(&self) -> SlotIndex {
        self.index
    }

    pub(super) fn class(&self) -> &'static Class {
        self.class
    }

    /// The part, and the address that its actor would have if it were around it.
    #[inline]
    pub(super) fn part(&mut self) -> (&mut dyn Any, usize) {
        let (class, held) = (self.class, &mut *self.held);
        let part = if class.is_overridden_base(self.part) { held } else { class.part_mut(held, self.part) };
        let origin = address_of(part).wrapping_sub(class.offset_of(self.part));
        (part, origin)
    }

    #[inline]
    pub(super) fn run<R>(
        &mut self,
        world: &mut World,
        code: impl FnOnce(&mut dyn Any, Context<'_>) -> R,
    ) -> thread::Result<R> {
        let (index, id) = (self.index, self.part);
        let (part, origin) = self.part();
        catch_unwind(AssertUnwindSafe(|| code(part, Context::new(world, index, id, origin))))
    }
}

#[derive(Default)]
pub(super) struct Loans {
    /// The actors whose base has been moved out, and which base.
    hollow: Vec<(SlotIndex, PartId, Box<dyn AnyActor>)>,
    /// Defaults that take the place of what is moved. Each is made once.
    spares: Vec<Box<dyn AnyActor>>,
}

impl Loans {
    #[inline]
    fn open(&mut self, index: SlotIndex, class: &'static Class, part: PartId, actor: Box<dyn AnyActor>) -> Loan {
        let held = if class.is_overridden_base(part) { self.move_out(index, class, part, actor) } else { actor };
        Loan { index, class, part, held }
    }

    /// Gives the actor back whole.
    #[inline]
    fn close(&mut self, loan: Loan) -> Box<dyn AnyActor> {
        if loan.class.is_overridden_base(loan.part) { self.move_back(loan) } else { loan.held }
    }

    fn move_out(
        &mut self,
        index: SlotIndex,
        class: &Class,
        part: PartId,
        mut actor: Box<dyn AnyActor>,
    ) -> Box<dyn AnyActor> {
        let mut base = self.take_spare(class.class_of(part));
        exchange(class, &mut *actor, part, &mut *base);
        self.hollow.push((index, part, actor));
        base
    }

    fn move_back(&mut self, Loan { index, class, part, mut held }: Loan) -> Box<dyn AnyActor> {
        let mut actor = self.take_hollow(index, part).expect("an actor is hollow for as long as its base is lent");
        exchange(class, &mut *actor, part, &mut *held);
        self.spares.push(held);
        actor
    }

    fn take_spare(&mut self, class: &Class) -> Box<dyn AnyActor> {
        let place = self.spares.iter().rposition(|spare| (&**spare as &dyn Any).type_id() == class.type_id);
        place.map_or_else(class.create, |place| self.spares.swap_remove(place))
    }

    fn take_hollow(&mut self, index: SlotIndex, part: PartId) -> Option<Box<dyn AnyActor>> {
        let place = self.hollow.iter().rposition(|hollow| (hollow.0, hollow.1) == (index, part))?;
        Some(self.hollow.swap_remove(place).2)
    }
}

fn exchange(class: &Class, actor: &mut dyn AnyActor, part: PartId, other: &mut dyn Any) {
    (class.class_of(part).swap)(class.part_mut(actor, part), other);
}

impl World {
    /// Takes an actor out of its slot, unless it is out already.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn take_out(&mut self, index: SlotIndex, part: PartId) -> Option<Loan> {
        let slot = &mut self.slots[index];
        let actor = slot.actor.take()?;
        slot.loans = slot.loans.wrapping_add(1);
        self.mark_dirty(index, DirtyFlags::WRITTEN);
        Some(self.loans.open(index, self.slots[index].class, part, actor))
    }

    #[inline]
    pub(super) fn put_back(&mut self, loan: Loan) {
        let index = loan.index;
        self.slots[index].actor = Some(self.loans.close(loan));
    }

    /// Goes from the running code of an actor or one of its bases, `this`, to code for the one that `choose` picks by
    /// the whole actor. Gives `None` if `this` is still inside a subclass that is in use.
    pub(crate) fn lend_again<X, R>(
        &mut self,
        (index, part): (SlotIndex, PartId),
        this: &mut dyn Any,
        choose: impl FnOnce(&dyn Any) -> (PartId, X),
        code: impl FnOnce(X, &mut dyn Any, Context<'_>) -> R,
    ) -> Option<R> {
        let class = self.slots[index].class;
        let mut actor = match part {
            PartId::WHOLE => self.loans.take_spare(class),
            _ => self.loans.take_hollow(index, part)?,
        };
        exchange(class, &mut *actor, part, this);
        let (next, chosen) = choose(&*actor);
        let mut loan = self.loans.open(index, class, next, actor);
        let outcome = loan.run(self, |part, cx| code(chosen, part, cx));
        let mut actor = self.loans.close(loan);
        exchange(class, &mut *actor, part, this);
        match part {
            PartId::WHOLE => self.loans.spares.push(actor),
            _ => self.loans.hollow.push((index, part, actor)),
        }
        Some(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
