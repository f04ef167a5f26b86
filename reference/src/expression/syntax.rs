//! Parses an expression. Unary operators and `->` are rewritten in terms of the rest.

use std::str::FromStr;

use lanewise_plugin::process::{Error, Result};

use super::value::Number;

/// This also bounds the depth of the tree.
const MAX_LENGTH: usize = 512;

/// Binary operators, loosest first.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Debug)]
pub(crate) enum Expression {
    Literal(Number),
    Variable(String),
    Register(String),
    Member(Box<Self>, String),
    Index(Box<Self>, Box<Self>),
    Binary(Box<Self>, &'static str, Box<Self>),
}

impl Expression {
    fn integer(value: i64) -> Box<Self> {
        Box::new(Self::Literal(Number::Integer(value)))
    }
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() > MAX_LENGTH {
            return Err(Error::other(format!("an expression has at most {MAX_LENGTH} characters")));
        }
        let mut parser = Parser(text.trim_start());
        let expression = parser.binary(0)?;
        if parser.0.is_empty() { Ok(expression) } else { Err(parser.unexpected()) }
    }
}

/// The text that is left.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn binary(&mut self, loosest: usize) -> Result<Expression> {
        let mut left = self.unary()?;
        while let Some((level, operator)) =
            self.next_operator().filter(|&(level, _)| level >= loosest)
        {
            self.eat(operator);
            left = Expression::Binary(left.into(), operator, self.binary(level + 1)?.into());
        }
        Ok(left)
    }

    fn next_operator(&self) -> Option<(usize, &'static str)> {
        let all = LEVELS
            .iter()
            .enumerate()
            .flat_map(|(level, operators)| operators.iter().map(move |&it| (level, it)));
        all.filter(|(_, operator)| self.0.starts_with(operator))
            .max_by_key(|(_, operator)| operator.len())
    }

    fn unary(&mut self) -> Result<Expression> {
        for (prefix, left, operator) in [("-", 0, "-"), ("!", 0, "=="), ("~", -1, "^")] {
            if self.eat(prefix) {
                return Ok(Expression::Binary(
                    Expression::integer(left),
                    operator,
                    self.unary()?.into(),
                ));
            }
        }
        if self.eat("*") {
            return Ok(Expression::Index(self.unary()?.into(), Expression::integer(0)));
        }
        let mut whole = self.primary()?;
        loop {
            whole = if self.eat("[") {
                Expression::Index(whole.into(), self.closed_by("]")?.into())
            } else if self.eat(".") {
                Expression::Member(whole.into(), self.word(false)?.into())
            } else if self.eat("->") {
                Expression::Member(
                    Expression::Index(whole.into(), Expression::integer(0)).into(),
                    self.word(false)?.into(),
                )
            } else {
                return Ok(whole);
            };
        }
    }

    fn primary(&mut self) -> Result<Expression> {
        if self.eat("(") {
            self.closed_by(")")
        } else if self.eat("$") {
            Ok(Expression::Register(self.word(false)?.into()))
        } else if self.0.starts_with(|first: char| first.is_ascii_digit()) {
            literal(self.word(true)?).map(Expression::Literal)
        } else {
            Ok(Expression::Variable(self.word(false)?.into()))
        }
    }

    fn closed_by(&mut self, bracket: &str) -> Result<Expression> {
        let inner = self.binary(0)?;
        if self.eat(bracket) { Ok(inner) } else { Err(self.unexpected()) }
    }

    fn word(&mut self, with_points: bool) -> Result<&'a str> {
        let ends = |it: char| !(it.is_alphanumeric() || it == '_' || with_points && it == '.');
        let word = self
            .0
            .split(ends)
            .next()
            .filter(|word| !word.is_empty())
            .ok_or_else(|| self.unexpected())?;
        self.eat(word);
        Ok(word)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.0.strip_prefix(token).map(|rest| self.0 = rest.trim_start()).is_some()
    }

    fn unexpected(&self) -> Error {
        match self.0 {
            "" => Error::other("the expression ends too soon"),
            rest => Error::other(format!("the expression cannot be read from `{rest}`")),
        }
    }
}

fn literal(word: &str) -> Result<Number> {
    let integer = word
        .strip_prefix("0x")
        .map_or_else(|| word.parse(), |digits| i64::from_str_radix(digits, 16));
    let float = || match word.strip_suffix('f') {
        Some(single) => single.parse().ok().map(Number::Float),
        None => word.parse().ok().map(Number::Double),
    };
    integer
        .ok()
        .map(Number::Integer)
        .or_else(float)
        .ok_or_else(|| Error::other(format!("`{word}` is not a number")))
}
