//! C expressions in a lane's innermost frame, for clients that cannot evaluate one across a warp.
//!
//! The language is variables, `$registers`, numbers, `[]`, `.`, `->`, and C's arithmetic, bit and comparison operators.

mod scope;
mod syntax;
mod types;
mod value;
mod variables;

use lanewise_plugin::process::{Encoding, Error, Result};

pub(crate) use scope::Scope;
pub(crate) use syntax::Expression;
use value::{Number, Storage, Type, Value};

impl Scope<'_> {
    /// The value of `expression`, as text.
    pub(super) fn show(self, expression: &Expression) -> Result<String> {
        self.evaluate(expression)?.show(self)
    }

    fn evaluate(self, expression: &Expression) -> Result<Value> {
        let number = |operand| self.evaluate(operand)?.number(self);
        match expression {
            Expression::Literal(literal) => Ok((*literal).into()),
            Expression::Variable(name) => variables::find(self, name),
            Expression::Register(name) => self.named_register(name),
            Expression::Member(whole, name) => self.evaluate(whole)?.member(name),
            Expression::Index(whole, index) => self.evaluate(whole)?.element(self, number(index)?),
            Expression::Binary(left, operator, right) => {
                Ok(Number::apply(number(left)?, operator, number(right)?)?.into())
            }
        }
    }

    fn named_register(self, name: &str) -> Result<Value> {
        let registers = &self.view.description().registers;
        let number =
            registers.iter().position(|it| it.name == name || it.alias.as_deref() == Some(name));
        let number =
            number.ok_or_else(|| Error::other(format!("there is no register `{name}`")))?;
        let size = registers[number].size as u32;
        let kind = if registers[number].encoding == Encoding::Float {
            Type::Float(size)
        } else {
            Type::Unsigned(size)
        };
        let bytes = self.view.register(Some(self.lane), number)?.to_le_bytes().into();
        Ok(Value { kind, place: Storage::Bytes(bytes) })
    }
}
