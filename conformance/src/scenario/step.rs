//! One step of a scenario.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use super::pattern::{TYPES, unknown_type};
use super::{Expr, Form, Pattern};
use crate::yaml::parse_scalar;

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) action: Action,
    pub(crate) condition: Option<Expr>,
    pub(crate) on: Option<String>,
    pub(crate) clause: Option<String>,
    pub(crate) says: Option<String>,
    /// Its key and its text, for messages.
    pub(crate) summary: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Send { packet: Expr, answer: Answer },
    Post(Expr),
    Raw(Expr),
    Receive(Answer),
    Check(Expr),
    Needs(Expr),
    Do(Expr),
    Let(String, Expr),
    For(String, Expr, Vec<Step>),
    While(Expr, Vec<Step>),
    Group(Vec<Step>),
}

#[derive(Clone, Debug)]
pub(crate) struct Answer {
    pub(crate) patterns: Vec<Pattern>,
    pub(crate) shape: Option<Json>,
    pub(crate) optional: bool,
}

/// One action, and the keys that qualify it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Written {
    /// Sends this packet, and waits for the reply. `{expression}` is replaced, with numbers in hex.
    send: Option<Parsed<Template>>,
    /// The acceptable replies to `send`: text, `/regex/`, or a form such as `<error>`.
    expect: Option<Patterns>,
    /// The reply is JSON of this shape.
    shape: Option<Json>,
    /// An empty reply means that the case does not apply.
    #[serde(default)]
    optional: bool,
    /// Sends this packet, and does not wait.
    post: Option<Parsed<Template>>,
    /// Sends these bytes with no framing.
    raw: Option<Parsed<Template>>,
    /// Waits for one of these.
    receive: Option<Patterns>,
    /// Fails unless this expression is true.
    check: Option<Parsed<Expr>>,
    /// The case does not apply unless this expression is true.
    needs: Option<Parsed<Expr>>,
    /// Evaluates an expression.
    r#do: Option<Parsed<Expr>>,
    /// `name = expression`.
    r#let: Option<Parsed<Binding>>,
    /// `name in expression`: runs `steps` for each item.
    r#for: Option<Parsed<Binding>>,
    /// Runs `steps` while this expression is true.
    r#while: Option<Parsed<Expr>>,
    /// The body of a loop, or a group of steps.
    steps: Option<Vec<Step>>,
    /// Runs the step only if this expression is true.
    r#if: Option<Parsed<Expr>>,
    /// The connection: `host` or `device`.
    on: Option<String>,
    /// The clause that a failure here breaks. The default is the scenario's first.
    clause: Option<String>,
    /// What to say when the step fails.
    says: Option<String>,
}

impl Written {
    fn into_step(mut self) -> Result<Step, String> {
        if let Some(name) = self.shape.as_ref().and_then(unknown_type) {
            return Err(format!("a shape's types are {}, not {name}", TYPES.join(", ")));
        }
        let answers = self.expect.is_some() || self.shape.is_some() || self.optional;
        if answers && self.send.is_none() {
            return Err("`expect`, `shape` and `optional` go with `send`".to_owned());
        }
        let default = Pattern::Form(if self.shape.is_some() { Form::Json } else { Form::Any });
        let patterns = self.expect.map_or(vec![default], |it| it.0);
        let answer = Answer { patterns, shape: self.shape, optional: self.optional };
        let mut body = || self.steps.take().unwrap_or_default();
        let receive = |Patterns(patterns)| Answer { patterns, shape: None, optional: false };
        let actions = [
            self.send.map(|it| it.action("send", |it| Action::Send { packet: it.0, answer })),
            self.post.map(|it| it.action("post", |it| Action::Post(it.0))),
            self.raw.map(|it| it.action("raw", |it| Action::Raw(it.0))),
            self.receive.map(|it| ("receive".to_owned(), Action::Receive(receive(it)))),
            self.check.map(|it| it.action("check", Action::Check)),
            self.needs.map(|it| it.action("needs", Action::Needs)),
            self.r#do.map(|it| it.action("do", Action::Do)),
            self.r#let.map(|it| it.action("let", |it| Action::Let(it.0, it.1))),
            self.r#for.map(|it| it.action("for", |it| Action::For(it.0, it.1, body()))),
            self.r#while.map(|it| it.action("while", |it| Action::While(it, body()))),
            self.steps.map(|steps| ("steps".to_owned(), Action::Group(steps))),
        ];
        let mut actions = actions.into_iter().flatten();
        let (Some((summary, action)), None) = (actions.next(), actions.next()) else {
            return Err("a step has exactly one of send, post, raw, receive, check, needs, do, let, for, while and steps".to_owned());
        };
        if self.on.as_ref().is_some_and(|it| it != "host" && it != "device") {
            return Err("`on` is `host` or `device`".to_owned());
        }
        let condition = self.r#if.map(|it| it.value);
        Ok(Step { action, condition, on: self.on, clause: self.clause, says: self.says, summary })
    }
}

impl Step {
    /// Visits this step and every one inside it.
    pub(crate) fn visit<'a>(&'a self, visitor: &mut dyn FnMut(&'a Self)) {
        visitor(self);
        self.body().iter().for_each(|step| step.visit(visitor));
    }

    /// The steps directly inside it.
    pub(crate) fn body(&self) -> &[Self] {
        match &self.action {
            Action::For(.., body) | Action::While(_, body) | Action::Group(body) => body,
            _ => &[],
        }
    }
}

impl<'de> Deserialize<'de> for Step {
    /// Converts inside the visitor, so that an error points at this step and not at its list.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Keys;

        impl<'de> Visitor<'de> for Keys {
            type Value = Step;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a step, such as `send: qC`")
            }

            fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<Step, A::Error> {
                Written::deserialize(MapAccessDeserializer::new(keys))?
                    .into_step()
                    .map_err(de::Error::custom)
            }
        }

        deserializer.deserialize_map(Keys)
    }
}

impl JsonSchema for Step {
    fn schema_name() -> Cow<'static, str> {
        "Step".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Written::json_schema(generator)
    }
}

/// A scalar that is parsed as it is read, with the text that it came from.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "String", bound = "", inline, rename = "Text")]
pub(crate) struct Parsed<T> {
    pub(crate) value: T,
    text: String,
}

impl<T> Parsed<T> {
    fn action(self, key: &str, make: impl FnOnce(T) -> Action) -> (String, Action) {
        (format!("{key}: {}", self.text), make(self.value))
    }
}

impl<T: FromStr> FromStr for Parsed<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        Ok(Self { value: text.parse()?, text: text.to_owned() })
    }
}

impl<'de, T: FromStr<Err = String>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse_scalar(deserializer)
    }
}

struct Template(Expr);

impl FromStr for Template {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Expr::template(text).map(Self)
    }
}

struct Binding(String, Expr);

impl FromStr for Binding {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, rest) = text.split_at(text.find([' ', '=']).unwrap_or(0));
        let value = ["=", "in "].iter().find_map(|it| rest.trim_start().strip_prefix(it));
        let value = value.ok_or("write `let: name = value`, or `for: name in list`")?;
        Ok(Self(name.to_owned(), value.parse()?))
    }
}

/// One pattern, or a list of alternatives.
#[derive(JsonSchema)]
#[schemars(with = "Json", extend("type" = ["string", "array"], "items" = {"type": "string"}))]
struct Patterns(Vec<Pattern>);

impl<'de> Deserialize<'de> for Patterns {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany;

        impl<'de> Visitor<'de> for OneOrMany {
            type Value = Vec<Pattern>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a pattern (quote one that looks like a number), or a list of them")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                Ok(vec![text.parse().map_err(E::custom)?])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                let items = Vec::<Parsed<Pattern>>::deserialize(SeqAccessDeserializer::new(items))?;
                Ok(items.into_iter().map(|it| it.value).collect())
            }
        }

        deserializer.deserialize_any(OneOrMany).map(Self)
    }
}
