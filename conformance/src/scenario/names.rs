//! Checks the names that steps use, so that a slip is an error in the file and not a failed case.

use std::collections::BTreeSet;

use super::{Action, Expr, Pattern, Scenario, Scope, Step, Verb};
use crate::engine::{function, functions};
use crate::yaml::{LoadError, Source, did_you_mean};

/// The variables that the engine sets.
const VARIABLES: [&str; 5] = ["reply", "body", "heard", "stop", "it"];

/// The names in one scenario or verb.
#[derive(Default)]
pub(super) struct Names<'a> {
    clauses: Vec<&'a str>,
    defined: BTreeSet<&'a str>,
    /// Each expression, with the text of its step.
    used: Vec<(&'a str, &'a Expr)>,
}

impl<'a> Names<'a> {
    pub(super) fn of_scenario(scenario: &'a Scenario) -> Self {
        let mut names = Self::of(&scenario.steps);
        names.clauses.extend(scenario.clauses.iter().map(String::as_str));
        names
    }

    pub(super) fn of_verb(name: &'a str, verb: &'a Verb) -> Self {
        let mut names = Self::of(&verb.steps);
        names.defined.extend(verb.takes.iter().map(String::as_str));
        names.used.extend(verb.gives.iter().map(|it| (name, &it.value)));
        names
    }

    fn of(steps: &'a [Step]) -> Self {
        let mut names = Self { defined: VARIABLES.into(), ..Self::default() };
        steps.iter().for_each(|step| step.visit(&mut |step| names.add(step)));
        names
    }

    fn add(&mut self, step: &'a Step) {
        let mut exprs: Vec<_> = step.condition.iter().collect();
        self.clauses.extend(step.clause.as_deref());
        match &step.action {
            Action::Let(name, expr) | Action::For(name, expr, _) => {
                self.defined.insert(name);
                exprs.push(expr);
            }
            Action::Send { packet: expr, .. }
            | Action::Post(expr)
            | Action::Raw(expr)
            | Action::Check(expr)
            | Action::Needs(expr)
            | Action::Do(expr)
            | Action::While(expr, _) => exprs.push(expr),
            Action::Receive(_) | Action::Group(_) => {}
        }
        if let Action::Send { answer, .. } | Action::Receive(answer) = &step.action {
            for pattern in &answer.patterns {
                match pattern {
                    Pattern::Regex(_, regex) => {
                        self.defined.extend(regex.capture_names().flatten())
                    }
                    Pattern::Exact(expr) => exprs.push(expr),
                    Pattern::Form(_) => {}
                }
            }
        }
        let text = step.summary.split_once(": ").map_or("", |it| it.1);
        self.used.extend(exprs.into_iter().map(|expr| (text, expr)));
    }

    pub(super) fn check(
        mut self,
        known: &[&str],
        scope: &Scope,
        source: &Source,
    ) -> Result<(), LoadError> {
        if let Some(id) = self.clauses.iter().find(|id| !known.contains(id)) {
            let help = did_you_mean(id, known.iter().copied());
            return Err(source.mistake(id, format!("there is no clause {id}"), help));
        }
        let mut all = Vec::new();
        for (text, expr) in &self.used {
            expr.visit(&mut |expr| all.push((*text, expr)));
        }
        for (text, expr) in all {
            match expr {
                Expr::Each(name, _) => drop(self.defined.insert(name)),
                Expr::Variable(name) if !self.defined.contains(name.as_str()) => {
                    let help = did_you_mean(name, self.defined.iter().copied());
                    return Err(source.mistake(text, format!("nothing sets `{name}`"), help));
                }
                Expr::Call(name, arguments) => check_call(scope, name, arguments.len())
                    .map_err(|(message, help)| source.mistake(text, message, help))?,
                _ => {}
            }
        }
        Ok(())
    }
}

fn check_call(scope: &Scope, name: &str, count: usize) -> Result<(), (String, Option<String>)> {
    let function = function(name);
    let (fits, signature) = match (scope.find(name, function.is_some()), function) {
        (Some((verb, _)), _) => {
            (verb.takes.len() == count, format!("{name}({})", verb.takes.join(", ")))
        }
        (_, Some(function)) => (function.takes(count), function.signature.to_owned()),
        _ => {
            let builtins = functions().map(|it| it.name());
            let help = did_you_mean(
                name,
                scope
                    .verbs
                    .keys()
                    .chain(scope.outer.iter().flat_map(|it| it.verbs.keys()))
                    .map(String::as_str)
                    .chain(builtins.map(|it| it as &str)),
            );
            return Err((format!("there is no function `{name}`"), help));
        }
    };
    if fits { Ok(()) } else { Err((format!("`{signature}` is given {count} arguments"), None)) }
}
