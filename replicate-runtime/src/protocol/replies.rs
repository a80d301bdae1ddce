//! Tickets, and the answers that bear them. They belong to a connection, so that a call is answered whatever has become
//! of its actor.

use replicate_core::__private::engine::bytes::code_of;
use replicate_core::__private::engine::{Answer, BitBuf, BitReader, NO_REPLIES, nth_ticket, ticket_number};
use replicate_core::Ticket;

pub fn write_ticket(ticket: Ticket, out: &mut BitBuf) {
    out.write_sized(ticket_number(ticket), 7);
}

pub fn read_ticket(input: &mut BitReader<'_>) -> Ticket {
    nth_ticket(input.read_sized(7))
}

pub fn write_reply(ticket: Ticket, answer: &Answer, out: &mut BitBuf) {
    write_ticket(ticket, out);
    out.write_bit(answer.is_ok());
    match answer {
        Ok(result) => {
            // With the length, a relay passes it on without the message's padding.
            out.write_golomb(result.len() as u64, 4);
            out.append(result.reader());
        }
        Err(failure) => out.write(code_of(*failure, &NO_REPLIES).into(), 3),
    }
}

/// Gives nothing if the message is malformed.
pub fn read_reply(input: &mut BitReader<'_>) -> Option<(Ticket, Answer)> {
    let ticket = read_ticket(input);
    let answer = if input.read_bit() {
        let (length, mut result) = (input.read_golomb(4), BitBuf::default());
        result.append(input.take(length));
        Ok(result)
    } else {
        Err(*NO_REPLIES.get(input.read(3) as usize)?)
    };
    (!input.has_failed()).then_some((ticket, answer))
}
