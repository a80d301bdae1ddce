//! What a class declares, for the rules that the compiler checks across its struct, its impl blocks and its bases.

/// An actor or a component.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an actor",
    label = "not an actor",
    note = "put `#[derive(Actor, Default)]` on the struct, or `#[derive(ActorComponent)]`"
)]
pub trait Declares {
    /// What it declares, unless it has a mistake.
    const DECLARED: Option<&'static Declarations> = None;
}

/// The macros' hashes of a class's fields, methods and options.
#[derive(Debug)]
pub struct Declarations {
    /// Those of the struct, and of each impl block.
    pub own: &'static [&'static [u64]],
    /// How many traits it lists in `implements`.
    pub traits: usize,
    /// Those of its base.
    pub base: Option<&'static Declarations>,
}

impl Declarations {
    /// Whether the class itself declares this.
    pub const fn has(&self, wanted: u64) -> bool {
        let mut lists = self.own;
        while let [list, later @ ..] = lists {
            let mut list = *list;
            while let [declared, rest @ ..] = list {
                if *declared == wanted {
                    return true;
                }
                list = rest;
            }
            lists = later;
        }
        false
    }

    /// Whether one of its bases does.
    pub const fn inherits(&self, wanted: u64) -> bool {
        matches!(self.base, Some(base) if base.has(wanted) || base.inherits(wanted))
    }

    /// How many traits its bases list together.
    pub const fn inherited_traits(&self) -> usize {
        if let Some(base) = self.base { base.traits + base.inherited_traits() } else { 0 }
    }
}
