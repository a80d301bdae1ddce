//! The values that actors leave for the engine, in one queue for each type.

use std::any::{Any, TypeId, type_name};
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::problem::{ProblemKind, Problems};

/// How many values of one type are kept until they are taken.
const MAX_EMITTED: usize = 4096;

struct Queue<E> {
    values: VecDeque<E>,
    /// Whether any have been dropped since the last were taken.
    has_overflowed: bool,
}

#[derive(Default)]
pub(super) struct Emitted {
    /// A `Queue<E>` for each type `E`.
    queues: FxHashMap<TypeId, Box<dyn Any + Send + Sync>>,
}

impl Emitted {
    fn queue<E: Send + Sync + 'static>(&mut self) -> &mut Queue<E> {
        let new = || Box::new(Queue::<E> { values: VecDeque::new(), has_overflowed: false }) as _;
        let queue = self.queues.entry(TypeId::of::<E>()).or_insert_with(new);
        queue.downcast_mut().expect("each queue is filed under its type")
    }

    pub fn push<E: Send + Sync + 'static>(&mut self, value: E, problems: &mut Problems) {
        let queue = self.queue();
        if queue.values.len() == MAX_EMITTED {
            queue.values.pop_front();
            if !std::mem::replace(&mut queue.has_overflowed, true) {
                let name = type_name::<E>();
                let detail =
                    format_args!("over {MAX_EMITTED} of `{name}` wait for `take_emitted`; the oldest are dropped");
                problems.report(ProblemKind::Overflow, ("World", "emit"), None, detail);
            }
        }
        queue.values.push_back(value);
    }

    pub fn take<E: Send + Sync + 'static>(&mut self) -> Vec<E> {
        let queue = self.queue();
        queue.has_overflowed = false;
        queue.values.drain(..).collect()
    }
}
