//! What the server said to a step, and whether that fits the step's patterns.

use regex::bytes::Regex;
use serde_json::Value as Json;

use crate::engine::connections::{Connections, Heard, is_error, parse_json};
use crate::engine::ending::{Ending, Outcome, describe_reply};
use crate::scenario::{Answer, Form, Pattern, Value, check_shape};
use crate::stop::StopReply;
use crate::traffic::excerpt;

pub(super) struct Received {
    heard: Heard,
    body: Option<Json>,
    request: Option<String>,
}

/// Waits for the answer to a `send`, which has a request, or to a `receive`.
pub(super) fn receive(
    connections: &mut Connections,
    answer: &Answer,
    request: Option<&[u8]>,
) -> Outcome<Received> {
    let is_ack = |it: &Pattern| matches!(it, Pattern::Form(Form::Ack | Form::Nack));
    let with_acks = request.is_none() && answer.patterns.iter().any(is_ack);
    let (_, heard) = connections.hear(&[connections.channel()], with_acks)?;
    let mut received = Received { heard, body: None, request: request.map(excerpt) };
    if answer.optional && received.reply() == Some(b"") {
        let name = received.request.iter().flat_map(|it| it.split([':', ',', ';'])).next();
        let name = name.unwrap_or("");
        return Err(Ending::NotApplicable(format!("the server does not implement `{name}`")));
    }
    received.body = received.reply().and_then(parse_json);
    Ok(received)
}

impl Received {
    fn reply(&self) -> Option<&[u8]> {
        if let Heard::Packet(reply) = &self.heard { Some(reply) } else { None }
    }

    /// The values of the scenario's `reply`, `heard` and `body`.
    pub(super) fn variables(&self) -> [(String, Value); 3] {
        let heard = match self.heard {
            Heard::Ack => "ack",
            Heard::Nack => "nack",
            Heard::Closed => "closed",
            Heard::Packet(_) => "packet",
        };
        let reply = self.reply().map(<[u8]>::to_vec);
        [("reply", reply.into()), ("heard", heard.into()), ("body", self.body.as_ref().into())]
            .map(|(name, value)| (name.to_owned(), value))
    }

    /// Describes the form, unless the answer has it.
    pub(super) fn unless_form(&self, form: Form) -> Option<String> {
        let fits = match (form, &self.heard) {
            (Form::Ack, Heard::Ack) | (Form::Nack, Heard::Nack) | (Form::Closed, Heard::Closed) => {
                true
            }
            (Form::Any, Heard::Packet(_)) => true,
            (Form::Empty, Heard::Packet(reply)) => reply.is_empty(),
            (Form::Error, Heard::Packet(reply)) => is_error(reply),
            (Form::Hex, Heard::Packet(reply)) => !reply.is_empty() && hex::decode(reply).is_ok(),
            (Form::Json, _) => self.body.is_some(),
            (Form::Stop | Form::Exit, Heard::Packet(reply)) => {
                StopReply::parse(reply).is_some_and(|stop| stop.is_exit() == (form == Form::Exit))
            }
            _ => false,
        };
        (!fits).then(|| form.describe().to_owned())
    }

    /// Describes the text, unless it is the reply. Hex digits match in either case.
    pub(super) fn unless_text(&self, text: &[u8]) -> Option<String> {
        let is_hex = text.iter().all(u8::is_ascii_hexdigit);
        let is_same = |reply| text == reply || (is_hex && text.eq_ignore_ascii_case(reply));
        (!self.reply().is_some_and(is_same)).then(|| describe_reply(text))
    }

    /// The named groups, if the reply matches.
    pub(super) fn captures(&self, regex: &Regex) -> Option<Vec<(String, Value)>> {
        let captures = regex.captures(self.reply()?)?;
        let group = |name: &str| {
            (name.to_owned(), captures.name(name).map(|it| it.as_bytes().to_vec()).into())
        };
        Some(regex.capture_names().flatten().map(group).collect())
    }

    /// Fails if every pattern is `unmet`, or the JSON has the wrong shape.
    pub(super) fn conclude(
        self,
        answer: &Answer,
        unmet: Vec<String>,
        says: Option<&str>,
    ) -> Outcome<()> {
        let actual = match &self.heard {
            Heard::Packet(reply) => describe_reply(reply),
            Heard::Ack => Form::Ack.describe().to_owned(),
            Heard::Nack => Form::Nack.describe().to_owned(),
            Heard::Closed => "the server closed the connection".to_owned(),
        };
        if unmet.len() == answer.patterns.len() {
            let about = self
                .request
                .map_or("wrong answer".to_owned(), |it| format!("wrong reply to `{it}`"));
            return Err(Ending::mismatch(says.map_or(about, str::to_owned), unmet, actual));
        }
        match answer.shape.as_ref().zip(self.body) {
            Some((shape, body)) => check_shape(shape, &body, "the reply")
                .map_err(|message| Ending::mismatch(message, vec![shape.to_string()], actual)),
            None => Ok(()),
        }
    }
}
