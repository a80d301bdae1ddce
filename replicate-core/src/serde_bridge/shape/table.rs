//! A serde shape as plain rows, for files that must outlive any change to how it is held in memory.

use super::{Kind, Member, Node, SerdeShape};

/// A kind's number, a type's name, and each member's name and row.
pub type ShapeRow = (u8, String, Vec<(String, u32)>);

/// A kind's number is its place here. Files hold these numbers, so add new kinds at the end.
const KINDS: [Kind; 26] = {
    use Kind::*;
    [
        Opaque, Unit, Bool, U8, U16, U32, U64, U128, I8, I16, I32, I64, I128, F32, F64, Char, String, Bytes, Handle,
        Option, Seq, Map, Newtype, Tuple, Struct, Enum,
    ]
};

impl SerdeShape {
    /// The type itself, then every type within it.
    pub fn rows(&self) -> Vec<ShapeRow> {
        let row = |node: &Node| {
            let kind = KINDS.iter().position(|&kind| kind == node.kind).expect("every kind has a number");
            let members = node.members.iter().map(|member| (member.name.clone(), member.node));
            (kind as u8, node.name.clone(), members.collect())
        };
        self.nodes.iter().map(row).collect()
    }

    /// The reverse of [`rows`](Self::rows), unless a kind is unknown.
    pub fn from_rows(rows: Vec<ShapeRow>) -> Option<Self> {
        let node = |(kind, name, members): ShapeRow| {
            let members = members.into_iter().map(|(name, node)| Member { name, node }).collect();
            Some(Node { kind: *KINDS.get(usize::from(kind))?, name, members })
        };
        Some(Self { nodes: rows.into_iter().map(node).collect::<Option<_>>()? })
    }
}
