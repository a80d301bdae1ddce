//! Several actors at once, for an actor's own code.

use super::Context;
use crate::error::AccessError;
use crate::world::{DirtyFlags, Handles, World};

impl<T: ?Sized> Context<'_, T> {
    /// Changes several other actors together, and gives back a result. `self` is still at hand meanwhile, and
    /// [`of`](Self::of) gives the context of any of them, so each can be passed to the others' methods.
    ///
    /// # Errors
    /// If one is [`Gone`](AccessError::Gone), or is [`Busy`](AccessError::Busy): it is this actor, is listed twice, or is
    /// running further up. `change` has not run then.
    pub fn update_many<H: Handles, R>(
        &mut self,
        handles: H,
        change: impl FnOnce(H::Mut<'_>, &mut Context<'_, T>) -> R,
    ) -> Result<R, AccessError> {
        let (index, part, origin, is_guarded) = (self.index, self.part, self.origin, self.is_clients_own());
        self.world.lend_together(&handles, Some((index, origin)), is_guarded, |actors, world, _| {
            change(actors, &mut Context::new(world, index, part, origin).retyped())
        })
    }

    /// As [`update_many`](Self::update_many), and each client applies all of it together: no frame shows one actor before
    /// it and another after it, and no notify runs until all have their new values.
    ///
    /// That covers this actor, and every one that `change` writes to, spawns or destroys, also through what it defers. A
    /// client still gets only the actors and fields that it may have. Their changes go reliably and at once, whatever the
    /// update frequency, so keep this for what must agree.
    ///
    /// ```
    /// # use replicate_core::{Classes, World, prelude::*};
    /// #[derive(Actor, Default)]
    /// struct Hero {
    ///     #[replicated]
    ///     gold: u32,
    /// }
    ///
    /// #[derive(Actor, Default)]
    /// struct Chest {
    ///     #[replicated]
    ///     gold: u32,
    /// }
    ///
    /// impl Chest {
    ///     fn give(&mut self, cx: &mut Context<Self>, hero: &mut Hero) -> u32 {
    ///         _ = cx.destroy(cx.this());
    ///         hero.gold += self.gold;
    ///         std::mem::take(&mut self.gold)
    ///     }
    /// }
    ///
    /// let mut world = World::new(Classes::new().with::<Hero>().with::<Chest>())?;
    /// let hero = world.spawn(Hero::default(), SpawnParams::default());
    /// let chest = world.spawn(Chest { gold: 30 }, SpawnParams::default());
    /// let found = world.update(hero, |hero, cx| cx.atomically(chest, |chest, cx| chest.give(&mut cx.of(chest), hero)))??;
    /// assert_eq!((found, world.get(hero)?.gold, world.contains(chest)), (30, 30, false));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As there.
    pub fn atomically<H: Handles, R>(
        &mut self,
        handles: H,
        change: impl FnOnce(H::Mut<'_>, &mut Context<'_, T>) -> R,
    ) -> Result<R, AccessError> {
        self.grouping(|cx| cx.update_many(handles, change))
    }

    /// Puts this actor in the tick's group, with all that `work` touches.
    pub(crate) fn grouping<R>(&mut self, work: impl FnOnce(&mut Context<'_, T>) -> R) -> R {
        let (index, part, origin) = (self.index, self.part, self.origin);
        self.world.grouping(|world: &mut World| {
            world.mark_dirty(index, DirtyFlags::WRITTEN);
            work(&mut Context::new(world, index, part, origin).retyped())
        })
    }
}
