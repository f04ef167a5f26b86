//! Looks for the cause of a failure, once a case is over.

use lanewise_protocol::frame::Frame;

use super::connections::Connections;
use super::ending::clause;
use crate::contract::Level;
use crate::outcome::{CaseResult, Finding};
use crate::traffic::{Act, Side};

pub(super) fn explain_by_a_spare_reply(connections: &mut Connections, result: &mut CaseResult) {
    let events = connections.events().len();
    if is_one_reply_behind(connections) {
        let message = "the server sent one packet too many, so its replies are one request behind";
        result.add(Finding::new(clause::UNASKED, Level::Must, message.to_owned(), events));
    }
}

/// Whether a packet that nobody asked for has put each later reply one request behind.
///
/// The rules cannot tell, since the spare packet passes for the next reply. But then two
/// identical requests get different replies: the one that was still due, and the first's own.
fn is_one_reply_behind(connections: &mut Connections) -> bool {
    if !seems_idle(connections) {
        return false;
    }
    let Ok(first) = connections.ask("vMustReplyEmpty") else { return false };
    !first.is_empty() && connections.ask("vMustReplyEmpty").is_ok_and(|second| second.is_empty())
}

/// Whether the current connection is open, and has had as many replies as requests.
fn seems_idle(connections: &Connections) -> bool {
    let mut unanswered = 0;
    for event in connections.events().iter().filter(|it| it.channel == connections.channel()) {
        match (event.side, &event.act) {
            (Side::Client, Act::Sent(Frame::Packet(_))) => unanswered += 1,
            (Side::Server, Act::Sent(Frame::Packet(packet))) => {
                let is_output = packet.payload.starts_with(b"O") && packet.payload != b"OK";
                unanswered -= i32::from(!is_output);
            }
            (Side::Client, Act::Sent(Frame::Nack | Frame::Junk(_))) => return false,
            _ => {}
        }
    }
    unanswered == 0 && connections.all().get(connections.channel().0).is_some_and(|it| !it.gone)
}
