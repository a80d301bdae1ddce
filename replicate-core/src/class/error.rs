//! What is wrong with a class, where the compiler cannot tell.

/// Why a set of classes cannot be replicated.
///
/// ```
/// # use replicate_core::{Classes, World, prelude::*};
/// const TICKS: f32 = 0.0;
///
/// #[derive(Actor, Default)]
/// #[actor(net_update_frequency = TICKS)]
/// struct Clock;
///
/// let error = World::new(Classes::new().with::<Clock>()).unwrap_err();
/// assert_eq!(error.to_string(), "`Clock` cannot have `net_update_frequency = 0`: it must be above zero");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClassError {
    /// Two types go by one name.
    #[error("two classes are called `{0}`; give one of them `#[actor(name = \"..\")]`")]
    DuplicateName(&'static str),
    /// A field or argument cannot travel as it is declared.
    #[error("`{class}.{member}` cannot be sent: {cause}")]
    #[non_exhaustive]
    Unsendable {
        /// The class that declares it.
        class: &'static str,
        /// The field or function.
        member: &'static str,
        /// What is wrong with it.
        cause: String,
    },
    /// An option of a class, or of one of its calls, is a number that means nothing there.
    #[error("`{item}` cannot have `{option} = {value}`: it must be {expected}")]
    #[non_exhaustive]
    InvalidOption {
        /// The class, or `Class.call`.
        item: String,
        /// The option's name.
        option: &'static str,
        /// Its value.
        value: String,
        /// What it should be.
        expected: &'static str,
    },
}
