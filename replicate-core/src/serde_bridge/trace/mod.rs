//! Finds a type's structure by driving its `Deserialize`.
//!
//! Each run follows a route of fields and variants to one place, notes what the type asks for there, and stops.
//! Fields that come before the route's are filled with made-up values.

mod probe;
mod samples;

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::probe::{Finding, Request, Run, Step};
use self::samples::Samples;
use super::columns::MAX_VARIANTS;
use super::error::{SerdeError, TOO_MANY_VARIANTS, contain_panic};
use super::shape::{Kind, Member, Node, SerdeShape};

/// Real types stay far below this; it stops a `Deserialize` that invents types as it goes.
const MAX_NODES: usize = 1 << 16;

const SKIPPED_VARIANT: &str = "`#[serde(skip)]` on a variant makes each later one arrive as another; move the skipped \
    variants to the end";

/// Finds the structure of `T`, the same on every platform. `T`'s `Deserialize` runs many times on made-up values.
///
/// A part of a tuple or map that comes after a value for which no acceptable sample was found is left opaque, and
/// printed as `?`.
///
/// # Errors
/// [`SerdeError::Unsupported`] if any part of `T` is one that bitcode cannot carry.
pub fn trace<T: Serialize + DeserializeOwned>() -> Result<SerdeShape, SerdeError> {
    let drive = |run: &mut Run| run.start(PhantomData::<T>);
    Tracer { drive, samples: Samples::default(), nodes: Vec::new(), unexplored: Vec::new(), known: BTreeMap::new() }
        .trace()
}

struct Tracer {
    drive: fn(&mut Run) -> Result<(), SerdeError>,
    samples: Samples,
    nodes: Vec<Node>,
    /// Nodes that have no members yet, and the way to each.
    unexplored: Vec<(u32, Request, Vec<Step>)>,
    known: BTreeMap<Request, u32>,
}

impl Tracer {
    fn trace(mut self) -> Result<SerdeShape, SerdeError> {
        let finding = self.follow(&[]);
        let root = self.add(finding, Vec::new())?;
        let mut enums = Vec::new();
        while !self.unexplored.is_empty() {
            for (node, request, route) in std::mem::take(&mut self.unexplored) {
                self.nodes[node as usize].members = self.members(&request, &route)?;
                if request.kind == Kind::Enum {
                    enums.push((request, route, self.nodes[node as usize].members.len()));
                }
            }
        }
        // Last, because it varies the samples, which could change what the shape leaves opaque.
        enums.into_iter().try_for_each(|(request, route, count)| self.check_numbering(&request, &route, count))?;
        Ok(SerdeShape::canonical(&self.nodes, root))
    }

    /// serde counts skipped variants when it writes an enum, and not when it reads one. If it has, the last variant
    /// that can be read is written under too great an index.
    fn check_numbering(&mut self, request: &Request, route: &[Step], count: usize) -> Result<(), SerdeError> {
        let Some(last) = count.checked_sub(1) else { return Ok(()) };
        let Finding::Written(variants) = self.follow(&[route, &[Step::Variant(last), Step::Fill]].concat()) else {
            return Ok(());
        };
        let own = variants.iter().filter(|(of, _, name)| *of == request.name && request.names.contains(name));
        let indices: Vec<_> = own.map(|&(_, index, _)| index as usize).collect();
        // Another enum in the value may have the same names, so the right index anywhere clears this one.
        if indices.iter().any(|&index| index > last) && !indices.contains(&last) {
            return Err(SerdeError::Unsupported(format!("in `{}`: {SKIPPED_VARIANT}", request.name)));
        }
        Ok(())
    }

    /// Runs along `route` until it gets through, or no other samples are left to try.
    fn follow(&mut self, route: &[Step]) -> Finding {
        loop {
            let mut run = Run::new(route, &mut self.samples);
            // Most runs end in an error by design; what matters is what they found on the way.
            let _ = contain_panic(|| (self.drive)(&mut run));
            let finding = run.finding;
            match finding {
                Finding::Blocked if self.samples.vary_refused() => {}
                finding => return finding,
            }
        }
    }

    fn add(&mut self, finding: Finding, route: Vec<Step>) -> Result<u32, SerdeError> {
        let request = match finding {
            Finding::Request(request) => request,
            Finding::Unsupported(cause) => return Err(self.unsupported(cause, &route)),
            _ => Request::leaf(Kind::Opaque),
        };
        // A variant's visitor does not say which variant it is for.
        let is_variant = matches!(route.last(), Some(Step::Variant(_)));
        if !is_variant && let Some(&node) = self.known.get(&request) {
            return Ok(node);
        }
        if self.nodes.len() == MAX_NODES {
            return Err(SerdeError::unsupported("the type has too many different types within it"));
        }
        let node = self.nodes.len() as u32;
        self.nodes.push(Node { kind: request.kind, name: request.name.to_owned(), members: Vec::new() });
        if !is_variant {
            self.known.insert(request, node);
        }
        self.unexplored.push((node, request, route));
        Ok(node)
    }

    fn members(&mut self, request: &Request, route: &[Step]) -> Result<Vec<Member>, SerdeError> {
        let mut nodes = Vec::new();
        for index in 0..request.members {
            let step = if request.kind == Kind::Enum { Step::Variant(index) } else { Step::Member(index) };
            let mut way = [route, &[step]].concat();
            let mut finding = self.follow(&way);
            if matches!(finding, Finding::Blocked) && request.kind == Kind::Struct {
                way[route.len()] = Step::FieldAlone(index);
                finding = self.follow(&way);
            }
            if matches!(finding, Finding::Absent) {
                break;
            }
            nodes.push(self.add(finding, way)?);
        }
        if request.kind == Kind::Enum && nodes.len() > MAX_VARIANTS {
            return Err(self.unsupported(TOO_MANY_VARIANTS, &[route, &[Step::Variant(0)]].concat()));
        }
        let mut names = self.member_names(request, route, nodes.len()).into_iter();
        Ok(nodes.into_iter().map(|node| Member { name: names.next().unwrap_or_default(), node }).collect())
    }

    /// serde lists aliases among the names without marking them. A member that has some is called `new|old`.
    fn member_names(&mut self, request: &Request, route: &[Step], count: usize) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        let mut previous = None;
        for &name in request.names {
            let mut identity = None;
            if request.names.len() > count
                && let Finding::Identity(found) = self.follow(&[route, &[Step::Identify(name)]].concat())
            {
                identity = Some(found);
            }
            match names.last_mut() {
                Some(last) if identity.is_some() && identity == previous => *last = format!("{last}|{name}"),
                _ => names.push(name.to_owned()),
            }
            previous = identity;
        }
        names
    }

    /// Names the innermost struct or enum on `route`, and the member of it that is at fault.
    fn unsupported(&mut self, cause: &str, route: &[Step]) -> SerdeError {
        for (depth, step) in route.iter().enumerate().rev() {
            let (Step::Member(index) | Step::FieldAlone(index) | Step::Variant(index)) = *step else { continue };
            if let Finding::Request(owner) = self.follow(&route[..depth])
                && !owner.name.is_empty()
            {
                let member = owner.names.get(index).filter(|_| cause != TOO_MANY_VARIANTS);
                let separator = if owner.kind == Kind::Enum { "::" } else { "." };
                let member = member.map(|member| format!("{separator}{member}")).unwrap_or_default();
                return SerdeError::Unsupported(format!("in `{}{member}`: {cause}", owner.name));
            }
        }
        SerdeError::unsupported(cause)
    }
}
