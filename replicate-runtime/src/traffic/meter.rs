//! Counts traffic. It reads updates back to size their values, so that the code that writes them need not.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{mem, ptr};

use replicate_core::__private::engine::{BitReader, Class, Direction, UnitWords, builtin};
use rustc_hash::FxHashMap;

#[cfg(feature = "metrics")]
use super::growth::{Amounts, Growth};
use super::{ClassTraffic, MemberKind, MemberTraffic, Traffic};
use crate::protocol::update::{read_mask, read_unit};

/// While it is off, each method is one branch. Clones count into the same tally.
#[derive(Clone, Debug, Default)]
pub struct Meter(Option<Arc<Mutex<Tally>>>);

#[derive(Debug, Default)]
struct Tally {
    totals: Traffic,
    /// By the class's address.
    classes: FxHashMap<usize, ClassTally>,
    mask: Vec<usize>,
    #[cfg(feature = "metrics")]
    growth: Growth,
}

#[derive(Debug)]
struct ClassTally {
    /// Its members are the built-in values, the fields and the calls, in that order.
    traffic: ClassTraffic,
    first_call: usize,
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
        self.count(|tally| tally.of(class).traffic.openings += 1);
    }

    #[inline]
    pub fn call(&self, class: &Class, index: usize, argument_bits: usize) {
        self.count(|tally| {
            let ClassTally { traffic, first_call } = tally.of(class);
            add(&mut traffic.members[*first_call + index], argument_bits);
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
            traffic.classes = tally.classes.drain().map(|(_, class)| class.traffic).collect();
            #[cfg(feature = "metrics")]
            tally.growth.close_span(&traffic.classes);
        });
        for class in &mut traffic.classes {
            class.members.retain(|member| member.count > 0);
            class.members.sort_by_key(|member| Reverse(member.bits));
        }
        traffic.classes.sort_by(|a, b| b.bytes().total_cmp(&a.bytes()).then(a.name.cmp(b.name)));
        traffic
    }

    /// Takes what each class has gained since the last call. This and [`take`](Self::take) do not disturb each other.
    #[cfg(feature = "metrics")]
    pub fn take_growth(&self) -> FxHashMap<&'static str, Amounts> {
        let mut gains = FxHashMap::default();
        self.count(|tally| gains = tally.growth.take(tally.classes.values().map(|class| &class.traffic)));
        gains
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
            let members = values.chain(calls).map(|(name, kind)| MemberTraffic { name, kind, count: 0, bits: 0 });
            let traffic = ClassTraffic { name: class.name, openings: 0, members: members.collect() };
            ClassTally { traffic, first_call: BUILT_IN + class.fields.len() }
        })
    }

    fn values(&mut self, class: &Class, mask: &[usize], input: &mut BitReader<'_>, is_absolute: bool) {
        let (layout, members) = (&class.layout, &mut self.of(class).traffic.members);
        if is_absolute {
            // Whether the receiver owns the actor.
            input.read_bit();
        }
        // The length of a difference does not depend on what it is from.
        let anything = UnitWords::default();
        for &index in mask {
            let (unit, before) = (&layout.units[index], input.remaining());
            read_unit(layout, unit, (!is_absolute).then_some((&anything, 0)), input);
            if input.has_failed() {
                return;
            }
            let member = match unit.field {
                Some(field) => BUILT_IN + field,
                None if index == 0 => 0,
                None => 1 + index - layout.first_trailing(),
            };
            add(&mut members[member], before - input.remaining());
        }
    }
}

fn add(member: &mut MemberTraffic, bits: usize) {
    member.count += 1;
    member.bits += bits as u64;
}
