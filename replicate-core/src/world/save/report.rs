//! What a save or a load could not do, or could not keep.

use std::collections::BTreeMap;
use std::{fmt, io};

use crate::error::Refused;
use crate::problem::Printable;

/// Why nothing was saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is some other kind of file.
    #[error("it is not a save")]
    NotASave,
    /// A later release wrote it, in this format.
    #[error("it is a save of format {0}, which a later release wrote")]
    TooNew(u32),
    /// Its end is missing.
    #[error("the save is cut short")]
    CutShort,
    /// Its checksum does not match, or what it holds makes no sense.
    #[error("the save is damaged: {0}")]
    Damaged(&'static str),
    /// It is over 1 GiB, or its world has held over 4,194,304 actors at once.
    #[error("a save may have 1 GiB and 4,194,304 actors at most")]
    TooLarge,
    /// A world was given to `import`, or an export to `load`.
    #[error("{}", if *.is_world { "it is a whole world, for `load`" } else { "it is an export, for `import`" })]
    #[non_exhaustive]
    WrongKind {
        /// Which it is.
        is_world: bool,
    },
    /// It is of the map with this name. Travel there, and load it again.
    #[error("the save is of the map \"{}\", which is not loaded", Printable(.0))]
    OtherMap(String),
    /// The exported actor is of this class, which cannot be made here.
    #[error("the class `{}` is missing from `Classes`, or is never saved", Printable(.0))]
    UnknownClass(String),
    /// An actor's code is running. Have it `emit` a wish to save, and do that between ticks.
    #[error("an actor's code is running")]
    Busy,
    /// The server has clients, or is recording a demo.
    #[error("a server cannot load while it has clients or is recording")]
    InPlay,
    /// The world would not, for this reason.
    #[error(transparent)]
    Refused(#[from] Refused),
}

/// One kind of thing that was not kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lost<'a> {
    /// The class, or its field or timer, such as `Hero.gold`.
    pub subject: &'a str,
    /// The rest of a sentence about it, such as `is gone`.
    pub cause: &'a str,
    /// How many actors or values that concerns.
    pub count: u64,
}

/// All that a save or a load could not keep as it was. It is logged too. `Display` gives a line for each loss.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use = "it says what was not kept"]
pub struct SaveReport {
    counts: BTreeMap<(String, String), u64>,
}

impl SaveReport {
    /// Whether everything was kept.
    pub fn is_whole(&self) -> bool {
        self.counts.is_empty()
    }

    /// What was not, in the order of names.
    pub fn losses(&self) -> impl Iterator<Item = Lost<'_>> {
        self.counts.iter().map(|((subject, cause), &count)| Lost { subject, cause, count })
    }

    #[cold]
    pub(super) fn lose(&mut self, subject: impl fmt::Display, cause: impl fmt::Display, count: u64) {
        if count > 0 {
            *self.counts.entry((subject.to_string(), cause.to_string())).or_default() += count;
        }
    }

    pub(super) fn logged(self, occasion: &str) -> Self {
        self.losses().take(100).for_each(|lost| tracing::warn!("in {occasion}, {lost}"));
        self
    }
}

impl fmt::Display for Lost<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {} ({})", Printable(self.subject), Printable(self.cause), self.count)
    }
}

impl fmt::Display for SaveReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.losses().try_for_each(|lost| writeln!(f, "{lost}"))
    }
}
