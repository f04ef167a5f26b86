//! Matches what the server says against a step's patterns.

use super::halt::{Halt, Outcome, describe_reply};
use super::interpreter::Interpreter;
use super::session::{Heard, is_error, parse_json};
use super::stop::Stop;
use crate::scenario::{Answer, Form, Pattern, Value, check_shape};
use crate::traffic::excerpt;

fn has_form(form: Form, heard: &Heard) -> bool {
    match (form, heard) {
        (Form::Ack, Heard::Ack) | (Form::Nack, Heard::Nack) | (Form::Closed, Heard::Closed) => true,
        (Form::Any, Heard::Packet(_)) => true,
        (Form::Empty, Heard::Packet(reply)) => reply.is_empty(),
        (Form::Error, Heard::Packet(reply)) => is_error(reply),
        (Form::Hex, Heard::Packet(reply)) => !reply.is_empty() && hex::decode(reply).is_ok(),
        (Form::Json, Heard::Packet(reply)) => parse_json(reply).is_some(),
        (Form::Stop | Form::Exit, Heard::Packet(reply)) => {
            Stop::parse(reply).is_some_and(|stop| stop.is_exit() == (form == Form::Exit))
        }
        _ => false,
    }
}

impl Interpreter<'_, '_> {
    pub(super) fn await_answer(
        &mut self,
        answer: &Answer,
        request: Option<&[u8]>,
        says: Option<&str>,
    ) -> Outcome<()> {
        let with_acks =
            answer.patterns.iter().any(|it| matches!(it, Pattern::Form(Form::Ack | Form::Nack)));
        let with_acks = with_acks && request.is_none();
        let (_, heard) = self.session.hear(&[self.session.current], with_acks)?;
        let request = request.map(excerpt);
        let reply = if let Heard::Packet(reply) = &heard { Some(reply.as_slice()) } else { None };
        if answer.optional && reply == Some(b"") {
            let name = request.iter().flat_map(|it| it.split([':', ',', ';'])).next().unwrap_or("");
            return Err(Halt::NotApplicable(format!("the server does not implement `{name}`")));
        }
        let body = reply.and_then(parse_json);
        self.set("reply", reply.map(<[u8]>::to_vec).into());
        self.set("heard", heard.name().into());
        self.set("body", body.as_ref().into());

        let mut expected = Vec::new();
        for pattern in &answer.patterns {
            expected.extend(self.unmet(pattern, &heard, reply.unwrap_or_default())?);
        }
        let about =
            request.map_or("wrong answer".to_owned(), |it| format!("wrong reply to `{it}`"));
        let actual = match &heard {
            Heard::Packet(reply) => describe_reply(reply),
            Heard::Ack => Form::Ack.describe().to_owned(),
            Heard::Nack => Form::Nack.describe().to_owned(),
            Heard::Closed => "the server closed the connection".to_owned(),
        };
        if expected.len() == answer.patterns.len() {
            return Err(Halt::mismatch(says.map_or(about, str::to_owned), expected, actual));
        }
        match answer.shape.as_ref().zip(body) {
            Some((shape, body)) => check_shape(shape, &body, "the reply")
                .map_err(|message| Halt::mismatch(message, vec![shape.to_string()], actual)),
            None => Ok(()),
        }
    }

    /// Describes a pattern that the answer does not meet.
    fn unmet(&mut self, pattern: &Pattern, heard: &Heard, reply: &[u8]) -> Outcome<Option<String>> {
        let is_packet = matches!(heard, Heard::Packet(_));
        Ok(match pattern {
            Pattern::Form(form) => (!has_form(*form, heard)).then(|| form.describe().to_owned()),
            Pattern::Exact(expr) => {
                let text = self.eval(expr)?.spelled();
                let is_hex = text.iter().all(u8::is_ascii_hexdigit);
                let same = text == reply || (is_hex && text.eq_ignore_ascii_case(reply));
                (!(is_packet && same)).then(|| describe_reply(&text))
            }
            Pattern::Regex(text, regex) => {
                let Some(captures) = regex.captures(reply).filter(|_| is_packet) else {
                    return Ok(Some(text.clone()));
                };
                for name in regex.capture_names().flatten() {
                    self.set(
                        name,
                        Value::from(captures.name(name).map(|it| it.as_bytes().to_vec())),
                    );
                }
                None
            }
        })
    }
}
