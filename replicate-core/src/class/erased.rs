//! Game code and actors, with their types erased.

use std::any::Any;

/// One struct within an actor: the actor's own, then its bases from the nearest on, then the components.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PartId(pub u32);

impl PartId {
    pub const WHOLE: Self = Self(0);

    /// The same part, as the class that holds its own as `holder` numbers it.
    pub fn within(self, holder: Self) -> Self {
        Self(self.0 + holder.0)
    }
}

/// Game code that works on the part of an actor that declared it.
pub(crate) struct Hook<F: ?Sized + 'static> {
    pub part: PartId,
    pub run: &'static F,
}

impl<F: ?Sized> Hook<F> {
    /// Code of the class itself.
    pub fn own(run: &'static F) -> Self {
        Self { part: PartId::WHOLE, run }
    }

    /// The same code, as the class that holds its own as `holder` finds it.
    pub fn within(self, holder: PartId) -> Self {
        Self { part: self.part.within(holder), run: self.run }
    }
}

impl<F: ?Sized> Clone for Hook<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: ?Sized> Copy for Hook<F> {}

impl<F: ?Sized> std::fmt::Debug for Hook<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Hook on {:?}", self.part)
    }
}

/// From an actor's part to a `V`: its base, a component, a trait that it implements, or itself.
pub(super) trait Projection<V: ?Sized>: Sync {
    fn get<'a>(&self, part: &'a dyn Any) -> &'a V;
    fn get_mut<'a>(&self, part: &'a mut dyn Any) -> &'a mut V;
}

pub(super) struct Accessors<T, V: ?Sized>(pub fn(&T) -> &V, pub fn(&mut T) -> &mut V);

impl<T: 'static, V: ?Sized> Projection<V> for Accessors<T, V> {
    fn get<'a>(&self, part: &'a dyn Any) -> &'a V {
        (self.0)(typed(part))
    }

    fn get_mut<'a>(&self, part: &'a mut dyn Any) -> &'a mut V {
        (self.1)(typed_mut(part))
    }
}

/// Classes live as long as the process, and share their rows with derived ones.
pub(super) fn forever<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// A name that is put together as a class is built.
pub(super) fn lasting(name: String) -> &'static str {
    name.leak()
}

#[inline]
pub(super) fn typed<T: 'static>(part: &dyn Any) -> &T {
    part.downcast_ref().expect("a class's table is used with its own actors")
}

#[inline]
pub(crate) fn typed_mut<T: 'static>(part: &mut dyn Any) -> &mut T {
    part.downcast_mut().expect("a class's table is used with its own actors")
}
