//! C expressions in a lane's innermost frame, for breakpoint conditions, and for clients that cannot evaluate one across a warp.
//!
//! The language is variables, `$registers`, numbers, `[]`, `.`, `->`, and C's arithmetic, bit and comparison operators.
//! An expression is parsed, then bound to the variables at one pc, and then evaluated in any lane that stands there.

mod location;
mod number;
mod scope;
mod syntax;
mod types;
mod value;
mod variables;

use lanewise_plugin::process::Result;
use lanewise_simulator::FlatAddress;

use crate::view::View;
use number::Number;
pub(crate) use scope::Scope;
pub(crate) use syntax::Expression;
use value::Value;
use variables::Variable;

/// An expression whose names have been looked up.
#[derive(Debug)]
pub(crate) struct Bound {
    tree: Expression<Variable>,
    /// Whether C++, whose rules of lookup are far more, might mean another variable by one of the names.
    pub(crate) is_ambiguous: bool,
}

impl Expression {
    pub(crate) fn bind(&self, view: &View, pc: FlatAddress) -> Result<Bound> {
        let mut is_ambiguous = false;
        let tree = self.map_names(&mut |name| {
            variables::find(view, pc, name).inspect(|it| is_ambiguous |= it.is_ambiguous)
        })?;
        Ok(Bound { tree, is_ambiguous })
    }
}

impl Scope<'_> {
    /// The value of `expression`, as text.
    pub(crate) fn show(self, expression: &Bound) -> Result<String> {
        self.evaluate(&expression.tree)?.show(self)
    }

    pub(crate) fn holds(self, condition: &Bound) -> Result<bool> {
        Ok(self.number(&condition.tree)?.is_true())
    }

    fn evaluate(self, expression: &Expression<Variable>) -> Result<Value> {
        match expression {
            Expression::Literal(_) | Expression::Binary(..) => {
                return Ok(self.number(expression)?.into());
            }
            Expression::Name(it) => Value { kind: it.kind.clone(), place: it.location.of(self)? },
            Expression::Member(whole, name) => self.evaluate(whole)?.member(name)?,
            Expression::Index(whole, index) => {
                self.evaluate(whole)?.element(self, self.number(index)?)?
            }
        }
        .referent(self)
    }

    fn number(self, expression: &Expression<Variable>) -> Result<Number> {
        match expression {
            Expression::Literal(literal) => Ok(*literal),
            Expression::Binary(left, operator, right) => match (self.number(left)?, *operator) {
                (left, "&&") if !left.is_true() => Ok(false.into()),
                (left, "||") if left.is_true() => Ok(true.into()),
                (left, _) => left.apply(operator, self.number(right)?),
            },
            _ => self.evaluate(expression)?.number(self),
        }
    }
}
