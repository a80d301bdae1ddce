//! Shapes as Rust-like text. A shape may come from a peer or a file, so the text is bounded and printable.

use std::collections::BTreeMap;
use std::fmt;

use super::{Kind, Member, Node, SerdeShape};
use crate::serde_bridge::error::printable;

const MAX_SHORT_BYTES: usize = 256;
const MAX_EXPANDED_BYTES: usize = 16 * 1024;
const MAX_NAME_CHARS: usize = 100;
const MAX_DEPTH: usize = 32;

impl fmt::Display for SerdeShape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut writer = Writer::new(self, MAX_SHORT_BYTES);
        writer.reference(0);
        formatter.pad(&writer.text)
    }
}

impl SerdeShape {
    /// The short name followed by each named type within it, such as
    /// `Option<Hit> where struct Hit { damage: u16, part: Part }, enum Part { Head, Limb(u8) }`.
    ///
    /// Different types with one name are told apart as `Pair`, `Pair#2`. The text is cut at 16 KiB.
    pub fn expanded(&self) -> String {
        let mut writer = Writer::new(self, MAX_EXPANDED_BYTES);
        writer.reference(0);
        let mut defined = 0;
        while let Some(&(index, node)) = writer.mentioned.get(defined) {
            writer.push(if defined == 0 { " where " } else { ", " });
            writer.push(if node.kind == Kind::Enum { "enum " } else { "struct " });
            writer.type_name(index, node);
            writer.body(node);
            defined += 1;
        }
        writer.text
    }
}

struct Writer<'a> {
    shape: &'a SerdeShape,
    text: String,
    limit: usize,
    full: bool,
    /// The unnamed nodes being written, to stop at a type that contains itself.
    open: Vec<u32>,
    /// Named types, in order of first mention.
    mentioned: Vec<(u32, &'a Node)>,
    namesakes: BTreeMap<String, Vec<u32>>,
}

impl<'a> Writer<'a> {
    fn new(shape: &'a SerdeShape, limit: usize) -> Self {
        let (text, open, mentioned, namesakes) = Default::default();
        Self { shape, text, limit, full: false, open, mentioned, namesakes }
    }

    fn push(&mut self, text: &str) {
        if !self.full {
            self.full = self.text.len() + text.len() > self.limit;
            self.text.push_str(if self.full { ".." } else { text });
        }
    }

    fn type_name(&mut self, index: u32, node: &'a Node) {
        let name = printable(&node.name, MAX_NAME_CHARS);
        self.push(&name);
        let namesakes = self.namesakes.entry(name).or_default();
        let rank = namesakes.iter().position(|&other| other == index).unwrap_or_else(|| {
            namesakes.push(index);
            self.mentioned.push((index, node));
            namesakes.len() - 1
        });
        if rank > 0 {
            self.push(&format!("#{}", rank + 1));
        }
    }

    /// Writes a type as a field would mention it.
    fn reference(&mut self, index: u32) {
        match self.shape.node(index) {
            None => self.push("?"),
            Some(node) if !node.name.is_empty() => self.type_name(index, node),
            Some(node) => self.within(index, |writer| writer.unnamed(node)),
        }
    }

    fn within(&mut self, index: u32, write: impl FnOnce(&mut Self)) {
        if self.open.len() == MAX_DEPTH || self.open.contains(&index) {
            return self.push("..");
        }
        self.open.push(index);
        write(self);
        self.open.pop();
    }

    fn unnamed(&mut self, node: &'a Node) {
        let members = node.members.as_slice();
        match (node.kind, members) {
            (Kind::Opaque, _) => self.push("?"),
            (Kind::Unit, _) => self.push("()"),
            (Kind::String, _) => self.push("String"),
            (Kind::Bytes, _) => self.push("Bytes"),
            (Kind::Handle, _) => self.push("ActorRef"),
            (Kind::Option, _) => self.list("Option<", members, ">", Self::field),
            (Kind::Seq, _) => self.list("Vec<", members, ">", Self::field),
            (Kind::Map, _) => self.list("Map<", members, ">", Self::field),
            (Kind::Tuple, [_]) => self.list("(", members, ",)", Self::field),
            (Kind::Tuple, [first, _, _, ..]) if members.iter().all(|member| member.node == first.node) => {
                self.list("[", &members[..1], &format!("; {}]", members.len()), Self::field);
            }
            (Kind::Newtype | Kind::Tuple | Kind::Struct | Kind::Enum, _) => self.body(node),
            (primitive, _) => self.push(&format!("{primitive:?}").to_ascii_lowercase()),
        }
    }

    /// Writes what follows the name of a struct, an enum or a variant.
    fn body(&mut self, node: &'a Node) {
        match node.kind {
            Kind::Unit => {}
            Kind::Struct | Kind::Enum if node.members.is_empty() => self.push(" {}"),
            Kind::Struct => self.list(" { ", &node.members, " }", Self::field),
            Kind::Enum => self.list(" { ", &node.members, " }", Self::variant),
            Kind::Opaque => self.push("(?)"),
            _ => self.list("(", &node.members, ")", Self::field),
        }
    }

    fn list(&mut self, open: &str, members: &'a [Member], close: &str, write: fn(&mut Self, &'a Member)) {
        self.push(open);
        for (position, member) in members.iter().enumerate() {
            if self.full {
                return;
            }
            self.push(if position == 0 { "" } else { ", " });
            write(self, member);
        }
        self.push(close);
    }

    fn field(&mut self, field: &'a Member) {
        if !field.name.is_empty() {
            self.push(&printable(&field.name, MAX_NAME_CHARS));
            self.push(": ");
        }
        self.reference(field.node);
    }

    fn variant(&mut self, variant: &'a Member) {
        self.push(&printable(&variant.name, MAX_NAME_CHARS));
        if let Some(contents) = self.shape.node(variant.node) {
            self.within(variant.node, |writer| writer.body(contents));
        }
    }
}
