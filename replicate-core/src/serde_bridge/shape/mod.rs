//! The structure of a serde type, as handshakes compare it and demo files keep it.

mod text;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The newtype name that marks a `u64` as a reference to an actor.
///
/// Such a type serialises by `serialize_newtype_struct(HANDLE, &u64)` and deserialises by
/// `deserialize_newtype_struct(HANDLE, visitor)`, where the visitor takes `visit_u64`.
pub const HANDLE: &str = "$replicate::ActorRef";

/// The structure of a serde type: names, fields, variants and the types within them.
///
/// Types that look the same to serde, such as a `Vec` and a `VecDeque`, have equal shapes. `Display` gives a short
/// Rust-like name. A shape read from a file may be nonsense, but is safe to print, compare and inspect with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SerdeShape {
    /// The type itself, then every distinct type within it, breadth first. The table is flat so that recursive types
    /// need nothing special, and decoding a shape takes five levels of nesting whatever it describes.
    pub(crate) nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Node {
    pub kind: Kind,
    /// Empty for all but structs and enums.
    pub name: String,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Member {
    /// Empty for all but named fields and variants.
    pub name: String,
    pub node: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Kind {
    /// A part that tracing could not reach.
    Opaque,
    Unit,
    Bool,
    U8,
    U16,
    U32,
    U64,
    U128,
    I8,
    I16,
    I32,
    I64,
    I128,
    F32,
    F64,
    Char,
    String,
    Bytes,
    Handle,
    /// One member.
    Option,
    /// One member.
    Seq,
    /// Two members: key and value.
    Map,
    /// One member.
    Newtype,
    Tuple,
    Struct,
    /// A member for each variant: an unnamed `Unit`, `Newtype`, `Tuple` or `Struct`.
    Enum,
}

impl Node {
    pub(super) fn has_member(&self, name: &str) -> bool {
        self.members.iter().any(|member| member.is_called(name))
    }
}

impl Member {
    /// A member that has aliases is called `new|old`.
    #[inline]
    pub(super) fn is_called(&self, name: &str) -> bool {
        self.name == name || self.name.split('|').any(|alias| alias == name)
    }
}

impl Kind {
    /// As an error message names it.
    pub(super) fn described(self) -> String {
        match self {
            Self::Unit => "nothing".into(),
            Self::Handle => "an `ActorRef`".into(),
            Self::Option => "an `Option`".into(),
            Self::Seq => "a sequence".into(),
            Self::Tuple | Self::Struct => "a struct or tuple".into(),
            Self::Enum => "an enum".into(),
            Self::String | Self::Map => format!("a {self:?}").to_ascii_lowercase(),
            _ => format!("`{self:?}`").to_ascii_lowercase(),
        }
    }
}

impl SerdeShape {
    /// The one table that stands for `nodes[root]`, however often `nodes` repeats a type and in whatever order.
    pub(super) fn canonical(nodes: &[Node], root: u32) -> Self {
        let classes = equivalence_classes(nodes);
        let mut numbers = BTreeMap::from([(classes[root as usize], 0)]);
        let mut table = vec![nodes[root as usize].clone()];
        let mut next = 0;
        while next < table.len() {
            for member in 0..table[next].members.len() {
                let old = table[next].members[member].node as usize;
                let number = *numbers.entry(classes[old]).or_insert_with(|| {
                    table.push(nodes[old].clone());
                    table.len() as u32 - 1
                });
                table[next].members[member].node = number;
            }
            next += 1;
        }
        Self { nodes: table }
    }

    pub(super) fn node(&self, index: u32) -> Option<&Node> {
        self.nodes.get(index as usize)
    }
}

/// Numbers the nodes so that only those alike at every depth share a number: all start alike, and each round tells
/// apart the ones that differ a level further down.
fn equivalence_classes(nodes: &[Node]) -> Vec<usize> {
    let mut classes = vec![0; nodes.len()];
    loop {
        let mut seen = BTreeMap::new();
        let mut refined = Vec::with_capacity(nodes.len());
        for Node { kind, name, members } in nodes {
            let members: Vec<_> = members.iter().map(|member| (&member.name, classes[member.node as usize])).collect();
            let fresh = seen.len();
            refined.push(*seen.entry((kind, name, members)).or_insert(fresh));
        }
        if refined == classes {
            return classes;
        }
        classes = refined;
    }
}
