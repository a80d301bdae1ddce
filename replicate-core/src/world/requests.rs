//! The calls made here that wait for their replies. Each is answered once: at the end of a tick, when all that has
//! arrived has been applied, or else just before its actor goes.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, PoisonError};

use super::{SlotIndex, World};
use crate::reply::{NoReply, Ticket, nth_ticket};
use crate::wire::BitBuf;

/// More calls than this do not wait for a server's answers at once.
const MAX_WAITING: usize = 4096;

/// What the server has said: the bits of a result, or why there is none.
pub type Answer = Result<BitBuf, NoReply>;
type Deliver = Box<dyn FnOnce(&mut World, Answer) + Send>;

struct Request {
    /// The actor that it ends with, if any.
    actor: Option<SlotIndex>,
    call: Option<usize>,
    answer: Option<Answer>,
    /// Never locked: the mutex only spares the closure from having to be `Sync`.
    deliver: Mutex<Deliver>,
}

#[derive(Default)]
pub(crate) struct Requests {
    all: BTreeMap<Ticket, Request>,
    /// Those that have their answers, in the order in which they got them.
    answered: VecDeque<Ticket>,
    made: u64,
}

impl Requests {
    pub fn is_full(&self) -> bool {
        self.all.len() >= MAX_WAITING
    }

    /// Adds a request of an actor's `call`, whose answer `deliver` is to have.
    pub fn add(
        &mut self,
        actor: Option<SlotIndex>,
        call: Option<usize>,
        deliver: impl FnOnce(&mut World, Ticket, Answer) + Send + 'static,
    ) -> Ticket {
        let ticket = nth_ticket(self.made);
        self.made += 1;
        let deliver = Mutex::new(Box::new(move |world: &mut World, answer| deliver(world, ticket, answer)) as Deliver);
        self.all.insert(ticket, Request { actor, call, answer: None, deliver });
        ticket
    }

    /// Gives a request its answer, unless it has one. Returns its actor and its call if so.
    pub fn answer(&mut self, ticket: Ticket, answer: Answer) -> Option<(SlotIndex, usize)> {
        let request = self.all.get_mut(&ticket).filter(|request| request.answer.is_none())?;
        request.answer = Some(answer);
        self.answered.push_back(ticket);
        request.actor.zip(request.call)
    }

    /// Gives up on all that have no answer.
    pub fn abandon(&mut self) {
        for (&ticket, request) in self.all.iter_mut().filter(|(_, request)| request.answer.is_none()) {
            request.answer = Some(Err(NoReply::Disconnected));
            self.answered.push_back(ticket);
        }
    }

    pub(super) fn forget(&mut self, actor: SlotIndex) {
        self.all.retain(|_, request| request.actor != Some(actor));
    }
}

impl World {
    pub(crate) fn requests(&mut self) -> &mut Requests {
        &mut self.requests
    }

    /// Those that handlers ask for meanwhile wait for the next tick, so that one which always asks again cannot hang it.
    #[inline]
    pub(super) fn deliver_replies(&mut self) {
        for _ in 0..self.requests.answered.len() {
            self.requests.answered.pop_front().into_iter().for_each(|ticket| self.deliver(ticket));
        }
    }

    /// Answers all of an actor's requests, with what has arrived or without.
    pub(super) fn deliver_last_replies(&mut self, actor: SlotIndex) {
        let own = self.requests.all.iter().filter(|(_, request)| request.actor == Some(actor));
        own.map(|(&ticket, _)| ticket).collect::<Vec<_>>().into_iter().for_each(|ticket| self.deliver(ticket));
    }

    fn deliver(&mut self, ticket: Ticket) {
        if let Some(Request { answer, deliver, .. }) = self.requests.all.remove(&ticket) {
            deliver.into_inner().unwrap_or_else(PoisonError::into_inner)(self, answer.unwrap_or(Err(NoReply::Gone)));
        }
    }
}
