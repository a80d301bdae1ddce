//! Finds a type's structure by driving its `Deserialize`.
//!
//! Each run follows a route of fields and variants to one place, notes what the type asks for there, and stops.
//! Fields that come before the route's are filled with made-up values.

mod probe;
mod samples;

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use self::probe::{Finding, Request, Run, Step};
use self::samples::Samples;
use super::columns::MAX_VARIANTS;
use super::error::{SerdeError, TOO_MANY_VARIANTS, contain_panic};
use super::shape::{Kind, Member, Node, SerdeShape};

/// Real types stay far below this; it stops a `Deserialize` that invents types as it goes.
const MAX_NODES: usize = 1 << 16;

/// Finds the structure of `T`, and makes up values that between them have each part of it. `T`'s `Deserialize` runs many
/// times.
///
/// A part of a tuple or map that comes after a value for which no acceptable sample was found is left opaque, and
/// printed as `?`.
///
/// # Errors
/// [`SerdeError::Unsupported`] if any part of `T` is one that bitcode cannot carry.
pub fn trace<T: DeserializeOwned>() -> Result<(SerdeShape, Vec<T>), SerdeError> {
    let mut values = Vec::new();
    let drive = &mut |run: &mut Run| run.start(PhantomData::<T>).map(|value| values.extend(value));
    let tracer =
        Tracer { drive, samples: Samples::default(), nodes: Vec::new(), routes: Vec::new(), known: BTreeMap::new() };
    Ok((tracer.trace()?, values))
}

struct Tracer<'a> {
    drive: &'a mut dyn FnMut(&mut Run) -> Result<(), SerdeError>,
    samples: Samples,
    nodes: Vec<Node>,
    /// By node: what the type asked for there, and the way to it.
    routes: Vec<(Request, Vec<Step>)>,
    known: BTreeMap<Request, u32>,
}

impl Tracer<'_> {
    fn trace(mut self) -> Result<SerdeShape, SerdeError> {
        let finding = self.follow(&[]);
        let root = self.add(finding, Vec::new())?;
        let mut explored = 0;
        while let Some((request, route)) = self.routes.get(explored).cloned() {
            self.nodes[explored].members = self.members(&request, &route)?;
            explored += 1;
        }
        let routes = std::mem::take(&mut self.routes);
        for samples in Samples::assortment() {
            self.samples = samples;
            for (_, route) in &routes {
                self.follow(&[route, &[Step::Fill][..]].concat());
            }
        }
        Ok(SerdeShape::canonical(&self.nodes, root))
    }

    /// Runs along `route` until it gets through, or no other samples are left to try.
    fn follow(&mut self, route: &[Step]) -> Finding {
        loop {
            let mut run = Run::new(route, &mut self.samples);
            // Most runs end in an error by design; what matters is what they found on the way.
            let _ = contain_panic(|| (self.drive)(&mut run));
            match run.into_finding() {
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
        self.routes.push((request, route));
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
                return SerdeError::unsupported(cause).within(format_args!("{}{member}", owner.name));
            }
        }
        SerdeError::unsupported(cause)
    }
}
