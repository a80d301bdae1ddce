//! The numbers inside handles.

use std::fmt;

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

/// An untyped handle: an origin, a generation and an index.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActorId(u64);

impl ActorId {
    /// No actor.
    pub const NONE: Self = Self(0);
    /// What a refused spawn gives. It passes for `NONE`, except where it is given as an owner, parent or instigator.
    pub(crate) const REFUSED: Self = Self(1);
    pub(crate) const LAST_GENERATION: u32 = (1 << 30) - 1;

    pub(crate) fn new(origin: Origin, generation: u32, index: u32) -> Self {
        Self::from_bits((origin as u64) << 62 | u64::from(generation & Self::LAST_GENERATION) << 32 | u64::from(index))
    }

    /// The reverse of [`bits`](Self::bits).
    pub fn from_bits(bits: u64) -> Self {
        Self(if bits >> 62 == 0 { 0 } else { bits })
    }

    /// The id as a number.
    pub fn bits(self) -> u64 {
        self.0
    }

    /// Who gave it out.
    pub fn origin(self) -> Origin {
        [Origin::None, Origin::Server, Origin::Client, Origin::Placed][(self.0 >> 62) as usize]
    }

    pub(crate) fn generation(self) -> u32 {
        (self.0 >> 32) as u32 & Self::LAST_GENERATION
    }

    pub(crate) fn index(self) -> u32 {
        self.0 as u32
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
