//! What the stub of a call with a `reply` does besides: every way out of it leads to one answer.

use std::ops::ControlFlow;

use super::{NO_BODY, Route};
use crate::arguments::ArgumentWriter;
use crate::context::Context;
use crate::error::Reject;
use crate::problem::ProblemKind;
use crate::reply::{NoReply, Reply, Ticket};
use crate::wire::{BitBuf, Codec, DecodeError, Decoder, Encoder, Quantising};
use crate::world::engine::Engine;
use crate::world::motion::{Cause, because};
use crate::world::{Answer, Caller, World};

const TOO_MANY: &str = "too many calls wait for their replies";

/// A call that has yet to be answered.
#[derive(Debug)]
#[must_use]
pub struct Asked<T, R, C> {
    route: Route,
    codec: C,
    handler: fn(&mut T, &mut Context<'_, T>, Reply<R>),
}

impl Route {
    /// As [`finish`](Self::finish). `Break` means that the answer is on its way already.
    pub fn ask<T: 'static, R: Send + 'static, C: Codec<R>>(
        self,
        cx: &mut Context<'_, T>,
        validation: Result<(), Reject>,
        write: &dyn Fn(&mut ArgumentWriter<'_>),
        codec: C,
        handler: fn(&mut T, &mut Context<'_, T>, Reply<R>),
    ) -> ControlFlow<Ticket, Asked<T, R, C>> {
        let asked = Asked { route: self, codec, handler };
        let outcome = match self.target.is_some() && cx.world_mut().requests().is_full() {
            true => Err(self.drop_for(cx, TOO_MANY)),
            false => match self.finish(cx, validation, write) {
                ControlFlow::Continue(()) => return ControlFlow::Continue(asked),
                ControlFlow::Break(outcome) => outcome,
            },
        };
        ControlFlow::Break(match outcome {
            Ok(()) => asked.await_server(cx),
            Err(why) => asked.answer(cx, Err(why.into())),
        })
    }
}

impl Route {
    /// As [`finish`](Self::finish), for a `predicted` call, whose body runs on its client as well. Its reply says which
    /// spawns the server has made.
    pub fn predict<T>(
        self,
        cx: &mut Context<'_, T>,
        validation: Result<(), Reject>,
        write: &dyn Fn(&mut ArgumentWriter<'_>),
    ) -> Option<Predicted> {
        if self.target.is_some() && cx.world_mut().requests().is_full() {
            self.drop_for(cx, TOO_MANY);
            return None;
        }
        let (outcome, index, world) = (self.finish(cx, validation, write), cx.index(), cx.world_mut());
        match (outcome, self.caller) {
            (ControlFlow::Continue(()), Some(Caller { connection, ticket: Some(ticket) })) => {
                Some(Predicted(Some(world.confirming(connection, ticket))))
            }
            (ControlFlow::Continue(()), _) => Some(Predicted(None)),
            (ControlFlow::Break(Ok(())), _) => {
                let ticket = world.ask_about_spawns(index, true);
                world.outbox().calls.last_mut().expect("the call has just been queued").ticket = Some(ticket);
                Some(Predicted(Some(Cause::guessing(index, Some(ticket)))))
            }
            (ControlFlow::Break(Err(why)), caller) => {
                world.outbox().replies.extend(caller.and_then(|caller| caller.reply(None, Err(why.into()))));
                None
            }
        }
    }
}

impl<T: 'static, R: Send + 'static, C: Codec<R>> Asked<T, R, C> {
    /// Runs the body as a group, whose state then reaches the caller ahead of the result.
    pub fn run(self, cx: &mut Context<'_, T>, body: impl FnOnce(&mut Context<'_, T>) -> R) -> Ticket {
        let result = cx.grouping(body);
        self.answer(cx, Ok(result))
    }

    /// As [`run`](Self::run), in a build from which `server_cfg` has left the body out.
    pub fn run_without_body(self, cx: &mut Context<'_, T>) -> Ticket {
        let why = self.route.drop_for(cx, NO_BODY);
        self.answer(cx, Err(why.into()))
    }

    fn answer(self, cx: &mut Context<'_, T>, result: Result<R, NoReply>) -> Ticket {
        let Some(caller @ Caller { ticket: Some(ticket), .. }) = self.route.caller else {
            let ticket = self.add_request(cx, |_, _| result);
            cx.world_mut().requests().answer(ticket, Ok(BitBuf::default()));
            return ticket;
        };
        let (index, slot) = (cx.index(), cx.slot());
        let call = slot.class.call_of(self.route.part, self.route.name).map(|call| (slot.class_id, call));
        let answer = result.and_then(|result| {
            encode(cx.world(), self.codec, &result).map_err(|error| {
                self.route.report(cx.world_mut(), index, ProblemKind::Unsendable, &format_args!("its result: {error}"));
                NoReply::Unsendable
            })
        });
        cx.world_mut().outbox().replies.extend(caller.reply(call, answer));
        ticket
    }

    /// Follows the call that has just been queued.
    fn await_server(self, cx: &mut Context<'_, T>) -> Ticket {
        let (route, codec, index) = (self.route, self.codec, cx.index());
        let ticket = self.add_request(cx, move |world, answer| {
            let (bits, mut guard) = (answer?, world.limits().guard());
            let mut input = Decoder::new(bits.reader(), &mut guard);
            codec.read(&Quantising::EXACT, &mut input).and_then(|result| input.check().map(|()| result)).map_err(
                |error| {
                    route.report(world, index, ProblemKind::Undecodable, &error);
                    NoReply::Unsendable
                },
            )
        });
        cx.world_mut().outbox().calls.last_mut().expect("the call has just been queued").ticket = Some(ticket);
        ticket
    }

    fn add_request(
        &self,
        cx: &mut Context<'_, T>,
        result: impl FnOnce(&mut World, Answer) -> Result<R, NoReply> + Send + 'static,
    ) -> Ticket {
        let (index, id, caster, handler) = (cx.index(), cx.slot().id, cx.caster::<T>(), self.handler);
        let call = cx.slot().class.call_of(self.route.part, self.route.name);
        cx.world_mut().requests().add(Some(index), call, move |world, ticket, answer| {
            let reply = Reply { ticket, result: result(world, answer) };
            _ = world.update_as(id, |_| caster, |this, cx| handler(this, cx, reply));
        })
    }
}

fn encode<R>(world: &World, codec: impl Codec<R>, result: &R) -> Result<BitBuf, DecodeError> {
    let (limits, mut bits) = (world.limits(), BitBuf::default());
    let mut flaws = limits.flaws();
    codec.write(result, &Quantising::EXACT, &mut Encoder::new(&mut bits, &mut flaws, limits.depth));
    flaws.error.or((bits.byte_len() > limits.value_bytes).then_some(DecodeError::TooLarge)).map_or(Ok(bits), Err)
}

/// A `predicted` call whose body is to run here.
#[derive(Debug)]
#[must_use]
pub struct Predicted(Option<Cause>);

impl Predicted {
    /// Runs the body as a group, whose state then reaches the caller ahead of the answer.
    pub fn run<T>(self, cx: &mut Context<'_, T>, body: impl FnOnce(&mut Context<'_, T>)) {
        match self.0 {
            Some(cause) => _ = cx.grouping(|cx| because(cx, cause, body)),
            None => body(cx),
        }
    }
}
