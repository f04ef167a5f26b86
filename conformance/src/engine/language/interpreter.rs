//! Runs steps and evaluates expressions.

use std::collections::HashMap;

use super::answers;
use super::functions::{Arguments, function};
use super::operators;
use crate::engine::accelerator::Accelerator;
use crate::engine::connections::Connections;
use crate::engine::ending::{Blame, Ending, Outcome};
use crate::scenario::{Action, Answer, Case, Expr, Pattern, Scope, Step, Value};
use crate::traffic::excerpt;

/// How many steps and expressions one case may evaluate.
const MAX_WORK: usize = 2_000_000;
/// How deep verbs and expressions may nest.
const MAX_DEPTH: usize = 200;
/// The most that one value may weigh, in bytes.
const MAX_WEIGHT: usize = 32 << 20;

pub(in crate::engine) struct Interpreter<'a, 'w> {
    debugger: &'a mut Accelerator<'w>,
    variables: HashMap<String, Value>,
    case: &'a Case,
    scope: &'a Scope,
    work: usize,
    depth: usize,
}

/// Values gathered for a list, a template or a call.
#[derive(Default)]
struct Items {
    values: Vec<Value>,
    weight: usize,
}

impl Items {
    fn push(&mut self, value: Value) -> Outcome<()> {
        self.weight += value.weight(0);
        self.values.push(value);
        if self.weight > MAX_WEIGHT { Err(operators::TOO_LARGE.into()) } else { Ok(()) }
    }
}

impl<'a, 'w> Interpreter<'a, 'w> {
    pub(in crate::engine) fn new(case: &'a Case, debugger: &'a mut Accelerator<'w>) -> Self {
        let variables = HashMap::from([("it".to_owned(), case.it.clone())]);
        Self { debugger, variables, case, scope: &case.origin.scope, work: 0, depth: 0 }
    }

    pub(in crate::engine) fn run(&mut self, steps: &[Step]) -> Outcome<()> {
        steps.iter().try_for_each(|step| {
            let mut result = self.run_step(step);
            if let Some(clause) = &step.clause {
                result = result.blame(clause);
            }
            result.map_err(|ending| {
                ending.amend(|failure| {
                    // Inside a verb, the step to show is the scenario's own, which called it.
                    if self.depth == 0 && failure.place.is_none() {
                        failure.place = Some(self.case.place(Some(step)));
                    }
                })
            })
        })
    }

    fn run_step(&mut self, step: &Step) -> Outcome<()> {
        let before = self.connections().channel();
        if let Some(name) = &step.on {
            let channel = self.debugger.channel_named(name)?;
            self.connections().switch_to(channel);
        }
        let wanted = step.condition.as_ref().map_or(Ok(Value::Bool(true)), |it| self.eval(it));
        let result = wanted.and_then(|it| if it.is_true() { self.act(step) } else { Ok(()) });
        if step.on.is_some() {
            self.connections().switch_to(before);
        }
        result.and_then(|()| self.debugger.handle_stops())
    }

    fn connections(&mut self) -> &mut Connections<'w> {
        &mut self.debugger.client.connections
    }

    /// Waits for the server, and matches what it says. The patterns may use what it said.
    fn await_answer(
        &mut self,
        answer: &Answer,
        request: Option<&[u8]>,
        says: Option<&str>,
    ) -> Outcome<()> {
        let received = answers::receive(self.connections(), answer, request)?;
        self.variables.extend(received.variables());
        let mut unmet = Vec::new();
        for pattern in &answer.patterns {
            match pattern {
                Pattern::Form(form) => unmet.extend(received.unless_form(*form)),
                Pattern::Exact(expr) => {
                    unmet.extend(received.unless_text(&self.eval(expr)?.spelled()))
                }
                Pattern::Regex(text, regex) => match received.captures(regex) {
                    Some(groups) => self.variables.extend(groups),
                    None => unmet.push(text.clone()),
                },
            }
        }
        received.conclude(answer, unmet, says)
    }

    fn act(&mut self, step: &Step) -> Outcome<()> {
        match &step.action {
            Action::Send { packet, answer } => {
                let packet = self.eval(packet)?.spelled();
                self.connections().post(&packet)?;
                self.await_answer(answer, Some(&packet), step.says.as_deref())?;
            }
            Action::Receive(answer) => self.await_answer(answer, None, step.says.as_deref())?,
            Action::Post(packet) => {
                self.eval(packet).and_then(|it| self.connections().post(&it.spelled()))?
            }
            Action::Raw(bytes) => {
                self.eval(bytes).map(|it| self.connections().send_raw(&it.spelled()))?
            }
            Action::Check(expr) => {
                self.check(expr, step.says.as_deref().unwrap_or("a check does not hold"))?
            }
            Action::Needs(expr) => {
                if !self.eval(expr)?.is_true() {
                    return Err(Ending::NotApplicable(
                        step.says.as_ref().unwrap_or(&step.summary).clone(),
                    ));
                }
            }
            Action::Do(expr) => drop(self.eval(expr)?),
            Action::Let(name, expr) => self.eval(expr).map(|value| self.set(name, value))?,
            Action::For(name, items, body) => {
                for item in self.eval(items)?.list()? {
                    self.set(name, item.clone());
                    self.run(body)?;
                }
            }
            Action::While(condition, body) => {
                while self.eval(condition)?.is_true() {
                    self.run(body)?;
                }
            }
            Action::Group(body) => self.run(body)?,
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: Value) {
        self.variables.insert(name.to_owned(), value);
    }

    /// Fails with both sides of a comparison, so that the report shows what the server said.
    fn check(&mut self, expr: &Expr, says: &str) -> Outcome<()> {
        let mut message = says.to_owned();
        let (expected, actual) = match expr {
            Expr::Binary("and", sides) => {
                return sides.iter().try_for_each(|it| self.check(it, says));
            }
            Expr::Binary(operator, sides) if Expr::is_comparison(operator) => {
                let (left, right) = (self.eval(&sides[0])?, self.eval(&sides[1])?);
                if operators::binary(operator, &left, &right)?.is_true() {
                    return Ok(());
                }
                if let ("==", Some(place)) = (*operator, hidden_difference(&left, &right)) {
                    message = format!("{message} ({place})");
                }
                (
                    if *operator == "==" {
                        right.to_string()
                    } else {
                        format!("{operator} {right}")
                    },
                    left,
                )
            }
            _ => match self.eval(expr)? {
                value if value.is_true() => return Ok(()),
                value => ("true".to_owned(), value),
            },
        };
        Err(Ending::mismatch(message, vec![expected], actual.to_string()))
    }

    fn eval(&mut self, expr: &Expr) -> Outcome<Value> {
        self.work += 1;
        if self.work > MAX_WORK || self.depth > MAX_DEPTH {
            return Err("the scenario loops without end".into());
        }
        self.depth += 1;
        let value = self.eval_unmetered(expr);
        self.depth -= 1;
        value
    }

    fn eval_all(&mut self, exprs: &[Expr]) -> Outcome<Vec<Value>> {
        let mut items = Items::default();
        exprs.iter().try_for_each(|it| items.push(self.eval(it)?))?;
        Ok(items.values)
    }

    fn eval_unmetered(&mut self, expr: &Expr) -> Outcome<Value> {
        Ok(match expr {
            Expr::Literal(value) => value.clone(),
            Expr::Template(pieces) => self
                .eval_all(pieces)?
                .iter()
                .map(Value::spelled)
                .collect::<Vec<_>>()
                .concat()
                .into(),
            Expr::Variable(name) if name == "stop" => {
                self.connections().current().stop.as_ref().into()
            }
            Expr::Variable(name) => self.variables.get(name).cloned().unwrap_or_default(),
            Expr::List(items) => Value::List(self.eval_all(items)?),
            Expr::Call(name, arguments) => {
                self.eval_all(arguments).and_then(|it| self.call(name, it))?
            }
            Expr::Not(inner) => (!self.eval(inner)?.is_true()).into(),
            Expr::Binary(operator @ ("and" | "or"), sides) => match self.eval(&sides[0])? {
                left if left.is_true() == (*operator == "or") => left,
                _ => self.eval(&sides[1])?,
            },
            Expr::Binary(operator, sides) => {
                operators::binary(operator, &self.eval(&sides[0])?, &self.eval(&sides[1])?)?
            }
            Expr::Index(parts) => operators::index(&self.eval(&parts[0])?, &self.eval(&parts[1])?)?,
            Expr::Slice(parts) => self
                .eval_all(&**parts)
                .and_then(|it| Ok(operators::slice(&it[0], &it[1], &it[2])?))?,
            Expr::Choice(parts) => self
                .eval(&parts[1])
                .and_then(|it| self.eval(&parts[if it.is_true() { 0 } else { 2 }]))?,
            Expr::Each(name, parts) => self.comprehend(name, parts)?,
        })
    }

    fn comprehend(&mut self, name: &str, [each, source, filter]: &[Expr; 3]) -> Outcome<Value> {
        let (source, mut items) = (self.eval(source)?, Items::default());
        let shadowed = self.variables.remove(name);
        for item in source.list()? {
            self.set(name, item.clone());
            if self.eval(filter)?.is_true() {
                items.push(self.eval(each)?)?;
            }
        }
        self.set(name, shadowed.unwrap_or_default());
        Ok(Value::List(items.values))
    }

    fn call(&mut self, name: &str, arguments: Vec<Value>) -> Outcome<Value> {
        let function = function(name);
        let Some((verb, scope)) = self.scope.find(name, function.is_some()) else {
            let function = function.ok_or_else(|| format!("there is no function `{name}`"))?;
            return (function.call)(self.debugger, &Arguments(arguments));
        };
        let own = verb.takes.iter().cloned().zip(arguments).collect();
        let callers = std::mem::replace(&mut self.variables, own);
        let callers_scope = std::mem::replace(&mut self.scope, scope);
        let value = self
            .run(&verb.steps)
            .and_then(|()| verb.gives.as_ref().map_or(Ok(Value::Null), |it| self.eval(&it.value)));
        (self.variables, self.scope) = (callers, callers_scope);
        value
    }
}

/// Where two long values first differ, if they look alike once they are shortened.
fn hidden_difference(actual: &Value, expected: &Value) -> Option<String> {
    let (got, due) = (actual.spelled(), expected.spelled());
    let at = got.iter().zip(&due).position(|(a, b)| a != b)?;
    let part = |text: &[u8]| excerpt(&text[at..text.len().min(at + 16)]);
    (actual.to_string() == expected.to_string())
        .then(|| format!("from character {at} it has `{}`, not `{}`", part(&got), part(&due)))
}
