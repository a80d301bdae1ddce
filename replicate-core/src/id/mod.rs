//! Names for actors that mean the same on every machine.

mod actor_ref;
mod run;
pub(crate) mod translation;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

pub use actor_ref::ActorRef;
pub(crate) use run::{Run, in_transit};

const INDEX_BITS: u32 = 26;
const GENERATION_BITS: u32 = 20;
/// Where the index and the generation are.
const SERIAL: u64 = ((1 << INDEX_BITS) - 1) | ((1 << GENERATION_BITS) - 1) << 32;
/// All that travels. The bits between hold a [`RunTag`], and `LOADED`.
const IDENTITY: u64 = SERIAL | 3 << 62;
/// Marks an id that was saved and read back, and so means something in its own run alone.
const LOADED: u64 = 1 << 61;
const TAG: u64 = !IDENTITY & !LOADED;

/// Set in the index of an actor that a client predicts. No world has so many slots.
const PREDICTED: u32 = 1 << (INDEX_BITS - 1);
/// One move or call predicts this many spawns at most.
pub(crate) const MAX_ORDINALS: u32 = 32;

/// Who gave an id out. Each origin counts by itself, so a client's ids never meet the server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// No actor.
    None,
    /// Spawned by the server.
    Server,
    /// Spawned by a client, and known only there.
    Client,
    /// Placed in a map. The index is its place, and the generation counts the maps loaded.
    Placed,
}

/// Tells a world from the others in its process. The default is no world's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunTag(u16);

impl RunTag {
    const COUNT: u16 = 1 << TAG.count_ones();
    const LOW_BITS: u32 = 32 - INDEX_BITS;

    /// The tag, in the bits that an id has to spare.
    fn spread(self) -> u64 {
        let tag = u64::from(self.0);
        (tag << INDEX_BITS | tag >> Self::LOW_BITS << (32 + GENERATION_BITS)) & TAG
    }

    /// The reverse of [`spread`](Self::spread).
    fn within(bits: u64) -> Self {
        let tag = bits & TAG;
        Self((tag as u32 >> INDEX_BITS) as u16 | (tag >> (32 + GENERATION_BITS) << Self::LOW_BITS) as u16)
    }
}

/// An untyped handle: an origin, a generation and an index.
///
/// It also remembers which world it came from, so that it can be saved. That is never sent, and counts in a comparison
/// only once the id has been saved and read back.
#[derive(Clone, Copy, Default)]
pub struct ActorId(u64);

impl ActorId {
    /// No actor.
    pub const NONE: Self = Self(0);
    /// What a refused spawn gives. It passes for `NONE`, except where it is given as an owner, parent or instigator.
    pub(crate) const REFUSED: Self = Self(1);
    pub(crate) const LAST_GENERATION: u32 = (1 << GENERATION_BITS) - 2;

    /// A generation past the last, as an old demo may have, starts over. No world has an index that does not fit.
    #[inline]
    pub(crate) fn new(origin: Origin, generation: u32, index: u32) -> Self {
        if origin == Origin::None || index >> INDEX_BITS != 0 {
            return Self::NONE;
        }
        Self((origin as u64) << 62 | u64::from(generation % (Self::LAST_GENERATION + 1)) << 32 | u64::from(index))
    }

    /// The id that a client and its server each give to one of the spawns under a ticket, unless that is beyond them.
    pub(crate) fn predicted(connection: u64, ticket: u64, ordinal: u32) -> Option<Self> {
        let generation = (connection % u64::from(Self::LAST_GENERATION)) as u32;
        (ticket < u64::from(PREDICTED / MAX_ORDINALS) && ordinal < MAX_ORDINALS)
            .then(|| Self::new(Origin::Server, generation, PREDICTED | (ticket as u32 * MAX_ORDINALS + ordinal)))
    }

    /// The ticket's number and the ordinal in a [`predicted`](Self::predicted) id.
    #[inline]
    pub(crate) fn prediction(self) -> Option<(u64, u32)> {
        self.index().checked_sub(PREDICTED).map(|serial| ((serial / MAX_ORDINALS).into(), serial % MAX_ORDINALS))
    }

    /// The reverse of [`bits`](Self::bits).
    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        Self::new(Self(bits).origin(), (bits << 2 >> 34) as u32, bits as u32)
    }

    /// The id as a number: the origin in the top 2 bits, the generation in the next 30, and the index in the low 32.
    #[inline]
    pub fn bits(self) -> u64 {
        self.0 & IDENTITY
    }

    /// Who gave it out.
    #[inline]
    pub fn origin(self) -> Origin {
        [Origin::None, Origin::Server, Origin::Client, Origin::Placed][(self.0 >> 62) as usize]
    }

    pub(crate) fn generation(self) -> u32 {
        (self.bits() << 2 >> 34) as u32
    }

    #[inline]
    pub(crate) fn index(self) -> u32 {
        self.bits() as u32
    }

    /// The same id, as one of this world's.
    #[inline]
    pub(crate) fn in_run(self, run: RunTag) -> Self {
        if self.origin() == Origin::None { self } else { Self(self.bits() | run.spread()) }
    }

    /// What this world may send for it: nothing, if it was saved in another.
    #[inline]
    pub(crate) fn sent_from(self, run: RunTag) -> Self {
        if self.0 & LOADED == 0 || self.run() == run || run == RunTag::default() { self } else { Self::NONE }
    }

    fn run(self) -> RunTag {
        RunTag::within(self.0)
    }

    fn loaded_in(self, run: RunTag) -> Self {
        if self == Self::NONE { self } else { Self(self.in_run(run).0 | LOADED) }
    }
}

impl PartialEq for ActorId {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let differing = self.0 ^ other.0;
        differing & IDENTITY == 0 && (differing & TAG == 0 || (self.0 | other.0) & LOADED == 0)
    }
}

impl Eq for ActorId {}

impl PartialOrd for ActorId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for ActorId {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let by_run = || if self == other { Ordering::Equal } else { self.run().cmp(&other.run()) };
        self.bits().cmp(&other.bits()).then_with(by_run)
    }
}

impl Hash for ActorId {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}

impl fmt::Debug for ActorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.origin() {
            Origin::None => return f.write_str("NONE"),
            Origin::Server => "",
            Origin::Client => "local",
            Origin::Placed => "placed",
        };
        write!(f, "{prefix}#{}v{}", self.index(), self.generation())
    }
}
