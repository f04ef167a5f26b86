//! Parses an expression. Unary operators and `->` are rewritten in terms of the rest.

use std::str::FromStr;

use lanewise_plugin::process::{Error, Result};

use super::number::{Number, Rank};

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

/// `Name` is how a variable or a `$register` is known: at first, by its spelling.
#[derive(Debug)]
pub(crate) enum Expression<Name = String> {
    Literal(Number),
    Name(Name),
    Member(Box<Self>, String),
    Index(Box<Self>, Box<Self>),
    Binary(Box<Self>, &'static str, Box<Self>),
}

impl Expression {
    fn integer(value: i128) -> Box<Self> {
        Box::new(Self::Literal(Number::Integer(value, Rank::Int)))
    }

    pub(super) fn map_names<T>(
        &self,
        find: &mut impl FnMut(&str) -> Result<T>,
    ) -> Result<Expression<T>> {
        let mut map = |part: &Self| part.map_names(find).map(Box::new);
        Ok(match self {
            Self::Literal(number) => Expression::Literal(*number),
            Self::Name(name) => Expression::Name(find(name)?),
            Self::Member(whole, name) => Expression::Member(map(whole)?, name.clone()),
            Self::Index(whole, index) => Expression::Index(map(whole)?, map(index)?),
            Self::Binary(left, operator, right) => {
                Expression::Binary(map(left)?, operator, map(right)?)
            }
        })
    }
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() > MAX_LENGTH {
            return Err(Error::other(format!("an expression has at most {MAX_LENGTH} characters")));
        }
        if text.contains("--") || text.contains("++") {
            return Err(Error::other("an expression cannot change a variable"));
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
        for (prefix, left, operator) in [("-", -1, "*"), ("!", 0, "=="), ("~", -1, "^")] {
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
            Ok(Expression::Name(format!("${}", self.word(false)?)))
        } else if self.0.starts_with(|first: char| first.is_ascii_digit()) {
            let word = self.word(true)?;
            let number = literal(word).map(Expression::Literal);
            number.ok_or_else(|| Error::other(format!("`{word}` is not a number")))
        } else {
            Ok(match self.word(false)? {
                word @ ("true" | "false") => Expression::Literal((word == "true").into()),
                word => Expression::Name(word.into()),
            })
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

fn literal(word: &str) -> Option<Number> {
    let (digits, is_unsigned) =
        word.strip_suffix(['u', 'U']).map_or((word, false), |it| (it, true));
    let (digits, radix) = match digits.strip_prefix("0x") {
        Some(digits) => (digits, 16),
        None => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    if let Ok(value) = i128::from_str_radix(digits, radix) {
        let may_be =
            |rank: Rank| if rank.is_signed() { !is_unsigned } else { is_unsigned || radix != 10 };
        let mut ranks = [Rank::Int, Rank::Unsigned, Rank::Long, Rank::UnsignedLong].into_iter();
        let rank = ranks.find(|&rank| may_be(rank) && rank.wrap(value) == value)?;
        return Some(Number::Integer(value, rank));
    }
    match word.contains(['.', 'e']).then(|| word.strip_suffix('f'))? {
        Some(single) => single.parse().ok().map(Number::Float),
        None => word.parse().ok().map(Number::Double),
    }
}
