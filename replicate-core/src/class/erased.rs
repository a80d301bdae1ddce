//! Game code and actors, with their types erased.

use std::any::Any;

/// Game code that works on the part of an actor that declared it, `depth` bases down.
pub(crate) struct Hook<F: ?Sized + 'static> {
    pub depth: u32,
    pub run: &'static F,
}

impl<F: ?Sized> Hook<F> {
    /// Code of the class itself.
    pub fn own(run: &'static F) -> Self {
        Self { depth: 0, run }
    }

    /// The same code, as a derived class finds it.
    pub fn inherited(self) -> Self {
        Self { depth: self.depth + 1, run: self.run }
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
        write!(f, "Hook at depth {}", self.depth)
    }
}

/// From an actor's part to a `V`: its `#[actor(base)]` field, a trait that it implements, or itself.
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

#[inline]
pub(super) fn typed<T: 'static>(part: &dyn Any) -> &T {
    part.downcast_ref().expect("a class's table is used with its own actors")
}

#[inline]
pub(super) fn typed_mut<T: 'static>(part: &mut dyn Any) -> &mut T {
    part.downcast_mut().expect("a class's table is used with its own actors")
}
