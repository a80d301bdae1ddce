//! One count of traffic. It reads updates back to size their values, so that the code that writes them need not.

use std::cmp::Reverse;
use std::{mem, ptr};

use replicate_core::__private::engine::{BitReader, Class, Direction, PropertyWords, builtin};
use rustc_hash::FxHashMap;

use super::report::{ClassTraffic, MemberKind, MemberTraffic, Traffic};
use crate::protocol::update::{read_mask, read_property};

#[derive(Debug, Default)]
pub struct Tally {
    totals: Traffic,
    /// By the class's address.
    classes: FxHashMap<usize, ClassTally>,
    mask: Vec<usize>,
}

#[derive(Debug)]
struct ClassTally {
    /// Its members are the built-in values, the fields, the calls and their replies, in that order.
    traffic: ClassTraffic,
    first_call: usize,
    growth: Growth,
}

/// What a class has gained since metrics last read it, which they do on a schedule of their own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Growth {
    pub openings: u64,
    /// By [`MemberKind`].
    pub bits: [u64; 4],
}

/// Movement, and the built-in values that follow the fields.
const BUILT_IN: usize = 1 + builtin::TRAILING.len();

impl Tally {
    pub fn totals(&mut self) -> &mut Traffic {
        &mut self.totals
    }

    pub fn opening(&mut self, class: &Class) {
        let class = self.of(class);
        class.traffic.openings += 1;
        class.growth.openings += 1;
    }

    /// The answers to a class's calls are counted after those, in the same order.
    pub fn call(&mut self, class: &Class, index: usize, bits: usize) {
        let class = self.of(class);
        class.add(class.first_call + index, bits);
    }

    pub fn update(&mut self, class: &Class, mut input: BitReader<'_>, is_absolute: bool) {
        let mut mask = mem::take(&mut self.mask);
        read_mask(&mut input, &class.layout, &mut mask);
        self.values(class, &mask, &mut input, is_absolute);
        self.mask = mask;
    }

    pub fn take(&mut self) -> Traffic {
        let mut traffic = mem::take(&mut self.totals);
        traffic.classes = self.classes.values_mut().filter_map(ClassTally::take).collect();
        traffic.classes.sort_by(|a, b| b.bytes().total_cmp(&a.bytes()).then(a.name.cmp(b.name)));
        traffic
    }

    #[cfg(feature = "metrics")]
    pub fn take_growth(&mut self, mut each: impl FnMut(&'static str, Growth)) {
        self.classes.values_mut().for_each(|class| each(class.traffic.name, mem::take(&mut class.growth)));
    }

    fn of(&mut self, class: &Class) -> &mut ClassTally {
        self.classes.entry(ptr::from_ref(class).addr()).or_insert_with(|| {
            let values = ["movement"].into_iter().chain(builtin::TRAILING);
            let values =
                values.chain(class.fields.iter().map(|field| field.name)).map(|name| (name, MemberKind::Field));
            let calls = class.calls.iter().map(|call| match call.spec.direction {
                Direction::Server => (call.spec.name, MemberKind::CallToServer),
                _ => (call.spec.name, MemberKind::CallToClient),
            });
            let replies = class.calls.iter().map(|call| (call.spec.name, MemberKind::Reply));
            let members =
                values.chain(calls).chain(replies).map(|(name, kind)| MemberTraffic { name, kind, count: 0, bits: 0 });
            let traffic = ClassTraffic { name: class.name, openings: 0, members: members.collect() };
            ClassTally { traffic, first_call: BUILT_IN + class.fields.len(), growth: Growth::default() }
        })
    }

    pub fn values(&mut self, class: &Class, mask: &[usize], input: &mut BitReader<'_>, is_absolute: bool) {
        let (layout, tally) = (&class.layout, self.of(class));
        if is_absolute {
            // Whether the receiver owns the actor.
            input.read_bit();
        }
        // The length of a difference does not depend on what it is from.
        let anything = PropertyWords::default();
        for &index in mask {
            let (property, before) = (&layout.properties[index], input.remaining());
            read_property(layout, property, (!is_absolute).then_some((&anything, 0)), input);
            if input.has_failed() {
                return;
            }
            let member = match property.field {
                Some(field) => BUILT_IN + field,
                None if index == 0 => 0,
                None => 1 + index - layout.first_trailing(),
            };
            tally.add(member, before - input.remaining());
        }
    }
}

impl ClassTally {
    fn add(&mut self, member: usize, bits: usize) {
        let member = &mut self.traffic.members[member];
        member.count += 1;
        member.bits += bits as u64;
        self.growth.bits[member.kind as usize] += bits as u64;
    }

    /// Takes its traffic, if it has had any.
    fn take(&mut self) -> Option<ClassTraffic> {
        let counted = self.traffic.members.iter_mut().filter(|member| member.count > 0);
        let mut members: Vec<_> =
            counted.map(|member| mem::replace(member, MemberTraffic { count: 0, bits: 0, ..*member })).collect();
        members.sort_by_key(|member| Reverse(member.bits));
        let openings = mem::take(&mut self.traffic.openings);
        (openings > 0 || !members.is_empty()).then_some(ClassTraffic { name: self.traffic.name, openings, members })
    }
}
