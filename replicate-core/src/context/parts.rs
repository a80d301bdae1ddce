//! From the code of one part of an actor to that of another: a base, an override or a component.

use std::any::{Any, TypeId, type_name};

use super::Context;
use crate::actor::Extends;
use crate::class::{Actor, Caster, PartId, typed_mut};
use crate::world::engine::Engine;
use crate::world::{SlotIndex, address_of};

impl<T: ?Sized> Context<'_, T> {
    /// This context, for the code of a base: `self.pawn.begin_play(&mut cx.upcast())`.
    ///
    /// That hands the base's code less than an override needs. So for a base with `virtual` methods it does not build;
    /// write `super.begin_play(cx)`, or use [`as_base`](Self::as_base).
    ///
    /// ```compile_fail,E0080
    /// # use replicate_core::prelude::*;
    /// #[derive(Actor, Default)]
    /// struct Pawn;
    ///
    /// #[actor]
    /// impl Pawn {
    ///     #[function(virtual)]
    ///     fn die(&mut self, _: &mut Context<Self>) {}
    /// }
    ///
    /// #[derive(Actor, Default)]
    /// struct Tank(#[actor(base)] Pawn);
    ///
    /// let crash: fn(&mut Tank, &mut Context<Tank>) = |tank, cx| tank.0.die(&mut cx.upcast());
    /// ```
    pub fn upcast<Base: ?Sized>(&mut self) -> Context<'_, Base>
    where
        T: Extends<Base>,
    {
        const {
            assert!(
                !<T as Extends<Base>>::__IS_VIRTUAL,
                "this base has `virtual` methods; write `super.method(cx, ..)`, or `cx.as_base(self, |base, cx| ..)`"
            );
        }
        self.reborrowed()
    }

    /// This context as that of a `U`, if the actor is one. A trait's method needs it to call its own class's stubs.
    pub fn downcast<U: ?Sized + 'static>(&mut self) -> Option<Context<'_, U>> {
        self.caster::<U>().map(|_| self.reborrowed())
    }

    /// The context for the code of a component: `self.health.hurt(&mut cx.of(&self.health), 5)`. Inside
    /// [`atomically`](Self::atomically) or [`update_many`](Self::update_many), it also gives that of any of their actors.
    ///
    /// # Panics
    /// If `part` is in none of those. Also if it has no size and could be either of two actors; reach such an actor with
    /// [`update`](Self::update).
    #[track_caller]
    pub fn of<U: ?Sized + 'static>(&mut self, part: &U) -> Context<'_, U> {
        let within = |&(index, origin): &(SlotIndex, usize)| {
            let (class, offset) = (self.world.slots()[index].class, address_of(part).wrapping_sub(origin));
            class
                .casters::<U>()
                .find(|caster| class.offset_of(caster.part()) == offset)
                .map(|caster| (index, caster.part(), origin))
        };
        let own = (self.index, self.origin);
        let mut found = [&own].into_iter().chain(self.world.lent_together()).filter_map(within);
        let Some((index, id, origin)) = found.next() else {
            panic!("this `{}` is not a part of {:?}", type_name::<U>(), self.slot());
        };
        let is_clear = size_of_val(part) > 0 || found.all(|(other, ..)| other == index);
        assert!(
            is_clear,
            "two of these actors are a `{}`, which has no fields to tell them apart by",
            type_name::<U>()
        );
        drop(found);
        Context::new(self.world, index, id, origin).retyped()
    }

    /// How to see this actor as a `U`: as the part whose code this is, if that is one.
    pub(crate) fn caster<U: ?Sized + 'static>(&self) -> Option<Caster<U>> {
        self.slot().class.casters::<U>().min_by_key(|caster| caster.part() != self.part)
    }

    /// The part of the actor that is an `A`.
    #[inline]
    pub(crate) fn part_of<A: 'static>(&self) -> PartId {
        self.slot().class.find_part(self.part, TypeId::of::<A>()).unwrap_or(self.part)
    }

    /// Types cannot tell one pawn's `self` from another's.
    #[track_caller]
    fn check_is_for<A: 'static>(&self, actor: &A) {
        assert!(
            address_of(actor).wrapping_sub(self.origin) == self.slot().class.offset_of(self.part_of::<A>()),
            "a `{}` was called with the context of another actor or component, {:?}; use the context that came with it",
            type_name::<A>(),
            self.slot(),
        );
    }

    #[inline]
    #[track_caller]
    pub(crate) fn debug_check_is_for<A: 'static>(&self, actor: &A) {
        if cfg!(debug_assertions) {
            self.check_is_for(actor);
        }
    }
}

impl<T: 'static> Context<'_, T> {
    /// Runs code for one of the actor's bases, whose `virtual` methods reach their overrides from there:
    /// `cx.as_base(self, |pawn: &mut Pawn, cx| pawn.hurt(cx, 5))`.
    ///
    /// # Panics
    /// If `this` is not the `self` that came with the context.
    #[track_caller]
    pub fn as_base<Base: Actor, R>(
        &mut self,
        this: &mut T,
        code: impl FnOnce(&mut Base, &mut Context<'_, Base>) -> R,
    ) -> R
    where
        T: Extends<Base>,
    {
        let (class, own, base) = (self.slot().class, self.part_of::<T>(), self.part_of::<Base>());
        if class.is_overridden_base(base) {
            return self.lend_again(this, |_| (base, ()), |(), base, cx| code(typed_mut(base), &mut cx.retyped()));
        }
        code(typed_mut(class.class_of(own).part_mut(this, PartId(base.0 - own.0))), &mut self.reborrowed())
    }

    /// Goes on with the part that `choose` picks by the whole actor.
    #[track_caller]
    pub(crate) fn lend_again<X, R>(
        &mut self,
        this: &mut T,
        choose: impl FnOnce(&dyn Any) -> (PartId, X),
        code: impl FnOnce(X, &mut dyn Any, Context<'_>) -> R,
    ) -> R {
        self.check_is_for(this);
        let Some(result) = self.world.lend_again((self.index, self.part_of::<T>()), this, choose, code) else {
            panic!("`{}` has `virtual` methods; reach it through `cx.as_base(self, ..)`", type_name::<T>());
        };
        result
    }
}
