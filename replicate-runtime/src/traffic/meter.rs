//! Counts traffic. It reads updates back to size their values, so that the code that writes them need not.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{mem, ptr};

use replicate_core::__private::engine::{BitReader, Class, Direction, PropertyWords, builtin};
use rustc_hash::FxHashMap;

use super::report::{ClassTraffic, MemberKind, MemberTraffic, Traffic};
use crate::protocol::update::{read_mask, read_property};

/// While it is off, each method is one branch. Clones count into the same tally.
#[derive(Clone, Debug, Default)]
pub struct Meter(Option<Arc<Mutex<Tally>>>);

#[derive(Debug, Default)]
struct Tally {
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

impl Meter {
    /// Turning it off forgets the tally. Clones must be made anew afterwards.
    pub fn switch(&mut self, on: bool) {
        self.0 = on.then(|| self.0.take().unwrap_or_default());
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    fn count(&self, add: impl FnOnce(&mut Tally)) {
        #[cold]
        #[inline(never)]
        fn locked(tally: &Mutex<Tally>, add: impl FnOnce(&mut Tally)) {
            add(&mut tally.lock().unwrap_or_else(PoisonError::into_inner));
        }
        if let Some(tally) = &self.0 {
            locked(tally, add);
        }
    }

    #[inline]
    pub fn time(&self, dt: Duration) {
        self.count(|tally| tally.totals.duration = tally.totals.duration.saturating_add(dt));
    }

    #[inline]
    pub fn sent(&self, packet: &[u8]) {
        self.count(|tally| tally.totals.bytes_sent += packet.len() as u64);
    }

    #[inline]
    pub fn received(&self, packet: &[u8]) {
        self.count(|tally| tally.totals.bytes_received += packet.len() as u64);
    }

    #[inline]
    pub fn opening(&self, class: &Class) {
        self.count(|tally| {
            let class = tally.of(class);
            class.traffic.openings += 1;
            class.growth.openings += 1;
        });
    }

    #[inline]
    pub fn call(&self, class: &Class, index: usize, argument_bits: usize) {
        self.count(|tally| {
            let class = tally.of(class);
            class.add(class.first_call + index, argument_bits);
        });
    }

    /// Counts the answer to a call.
    #[inline]
    pub fn reply(&self, class: &Class, index: usize, bits: usize) {
        self.count(|tally| {
            let tally = tally.of(class);
            tally.add(tally.first_call + class.calls.len() + index, bits);
        });
    }

    /// Counts an update, from its mask on.
    #[inline]
    pub fn update(&self, class: &Class, mut input: BitReader<'_>, is_absolute: bool) {
        self.count(|tally| {
            let mut mask = mem::take(&mut tally.mask);
            read_mask(&mut input, &class.layout, &mut mask);
            tally.values(class, &mask, &mut input, is_absolute);
            tally.mask = mask;
        });
    }

    /// Counts the values of an update whose mask has been read, and moves `input` past them if it is on.
    #[inline]
    pub fn values(&self, class: &Class, mask: &[usize], input: &mut BitReader<'_>, is_absolute: bool) {
        self.count(|tally| tally.values(class, mask, input, is_absolute));
    }

    /// Takes the tally, and starts another.
    pub fn take(&self) -> Traffic {
        let mut traffic = Traffic::default();
        self.count(|tally| {
            traffic = mem::take(&mut tally.totals);
            traffic.classes = tally.classes.values_mut().filter_map(ClassTally::take).collect();
        });
        traffic.classes.sort_by(|a, b| b.bytes().total_cmp(&a.bytes()).then(a.name.cmp(b.name)));
        traffic
    }

    /// Takes what each class has gained since the last call. This and [`take`](Self::take) do not disturb each other.
    #[cfg(feature = "metrics")]
    pub fn take_growth(&self, mut each: impl FnMut(&'static str, Growth)) {
        self.count(|tally| tally.classes.values_mut().for_each(|it| each(it.traffic.name, mem::take(&mut it.growth))));
    }
}

impl Tally {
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

    fn values(&mut self, class: &Class, mask: &[usize], input: &mut BitReader<'_>, is_absolute: bool) {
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
