//! The syntax of expressions and templates: a small part of Python's.

use std::str::FromStr;

use super::Value;

/// The longest expression or template, which also bounds the depth of its tree.
const MAX_TOKENS: usize = 256;

/// Binary operators, loosest first. Within a level, a longer spelling comes before its prefix.
const LEVELS: [&[&str]; 6] = [
    &["or"],
    &["and"],
    &["==", "!=", "<=", ">=", "<", ">", "in", "not in"],
    &["&", "|", "^"],
    &["+", "-"],
    &["*", "/", "%"],
];
/// The level of the comparisons, which is also where `not` binds.
const COMPARISON: usize = 2;

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Literal(Value),
    /// Text with `{expressions}` in it, as its pieces.
    Template(Vec<Expr>),
    Variable(String),
    List(Vec<Expr>),
    Call(String, Vec<Expr>),
    Not(Box<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    /// `a[b]`, and `a.b`.
    Index(Box<[Expr; 2]>),
    /// `a[from:to]`.
    Slice(Box<[Expr; 3]>),
    /// `a if b else c`.
    Choice(Box<[Expr; 3]>),
    /// `[a for name in b if c]`.
    Each(String, Box<[Expr; 3]>),
}

impl Expr {
    pub(crate) fn is_comparison(operator: &str) -> bool {
        LEVELS[COMPARISON].contains(&operator)
    }

    /// Visits this expression and every one inside it.
    pub(crate) fn visit<'a>(&'a self, visitor: &mut dyn FnMut(&'a Self)) {
        visitor(self);
        let children: &[Self] = match self {
            Self::Literal(_) | Self::Variable(_) => &[],
            Self::Template(all) | Self::List(all) | Self::Call(_, all) => all,
            Self::Not(one) => std::slice::from_ref(one),
            Self::Binary(_, two) | Self::Index(two) => &**two,
            Self::Slice(three) | Self::Choice(three) | Self::Each(_, three) => &**three,
        };
        children.iter().for_each(|child| child.visit(visitor));
    }

    /// Parses text in which `{expression}` is replaced, and `{{` is a brace.
    pub(crate) fn template(text: &str) -> Result<Self, String> {
        Parser { rest: text, tokens: 0 }.text(None)
    }
}

impl FromStr for Expr {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: text, tokens: 0 };
        let expr = parser.expression()?;
        if parser.rest.trim().is_empty() { Ok(expr) } else { Err(parser.wanted("the end")) }
    }
}

struct Parser<'a> {
    rest: &'a str,
    tokens: usize,
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl Parser<'_> {
    fn wanted(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end of the expression"),
            rest => format!("expected {what} before `{}`", &rest[..rest.floor_char_boundary(20)]),
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(token);
        let after = after.filter(|after| !(token.ends_with(is_word) && after.starts_with(is_word)));
        after.inspect(|after| self.rest = after).is_some()
    }

    fn require(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(self.wanted(&format!("`{token}`"))) }
    }

    fn count_token(&mut self) -> Result<(), String> {
        self.tokens += 1;
        if self.tokens > MAX_TOKENS {
            return Err(format!("the expression has more than {MAX_TOKENS} parts"));
        }
        Ok(())
    }

    fn word(&mut self) -> Result<String, String> {
        self.count_token()?;
        let rest = self.rest.trim_start();
        let (word, after) = rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
        if word.is_empty() {
            return Err(self.wanted("a value"));
        }
        self.rest = after;
        Ok(word.to_owned())
    }

    fn expression(&mut self) -> Result<Expr, String> {
        self.count_token()?;
        let value = self.binary(0)?;
        if !self.eat("if") {
            return Ok(value);
        }
        let condition = self.binary(0)?;
        self.require("else")?;
        Ok(Expr::Choice(Box::new([value, condition, self.expression()?])))
    }

    fn binary(&mut self, level: usize) -> Result<Expr, String> {
        let Some(operators) = LEVELS.get(level) else { return self.postfix() };
        if level == COMPARISON && self.eat("not") {
            self.count_token()?;
            return Ok(Expr::Not(Box::new(self.binary(level)?)));
        }
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|it| self.eat(it)) {
            self.count_token()?;
            left = Expr::Binary(operator, Box::new([left, self.binary(level + 1)?]));
        }
        Ok(left)
    }

    fn postfix(&mut self) -> Result<Expr, String> {
        let mut value = self.primary()?;
        loop {
            if self.eat(".") {
                value = Expr::Index(Box::new([value, Expr::Literal(self.word()?.into())]));
            } else if self.eat("[") {
                let from = self.bound(':')?;
                value = if self.eat(":") {
                    Expr::Slice(Box::new([value, from, self.bound(']')?]))
                } else {
                    Expr::Index(Box::new([value, from]))
                };
                self.require("]")?;
            } else {
                return Ok(value);
            }
        }
    }

    /// An end of a slice, which may be left out.
    fn bound(&mut self, follower: char) -> Result<Expr, String> {
        self.count_token()?;
        if self.rest.starts_with(follower) {
            Ok(Expr::Literal(Value::Null))
        } else {
            self.expression()
        }
    }

    fn primary(&mut self) -> Result<Expr, String> {
        if self.eat("(") {
            let inner = self.expression()?;
            return self.require(")").map(|()| inner);
        } else if self.eat("[") {
            return self.list();
        } else if self.eat("'") {
            return self.text(Some('\''));
        }
        let sign = if self.eat("-") { -1 } else { 1 };
        let word = self.word()?;
        if sign < 0 || word.starts_with(|c: char| c.is_ascii_digit()) {
            let number =
                word.strip_prefix("0x").map_or(word.parse(), |it| i128::from_str_radix(it, 16));
            let number = number.map_err(|_| format!("`{word}` is not a number"))?;
            return Ok(Expr::Literal(Value::Int(sign * number)));
        }
        Ok(match word.as_str() {
            "null" => Expr::Literal(Value::Null),
            "true" | "false" => Expr::Literal(Value::Bool(word == "true")),
            _ if self.eat("(") => Expr::Call(word, self.items(Vec::new(), ")")?),
            _ => Expr::Variable(word),
        })
    }

    fn items(&mut self, mut items: Vec<Expr>, closer: &str) -> Result<Vec<Expr>, String> {
        while !self.eat(closer) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.wanted(&format!("`,` or `{closer}`")));
            }
            items.push(self.expression()?);
        }
        Ok(items)
    }

    fn list(&mut self) -> Result<Expr, String> {
        if self.eat("]") {
            return Ok(Expr::List(Vec::new()));
        }
        let first = self.expression()?;
        if !self.eat("for") {
            return self.items(vec![first], "]").map(Expr::List);
        }
        let name = self.word()?;
        self.require("in")?;
        let source = self.binary(0)?;
        let filter = if self.eat("if") { self.binary(0)? } else { Expr::Literal(true.into()) };
        self.require("]")?;
        Ok(Expr::Each(name, Box::new([first, source, filter])))
    }

    fn text(&mut self, quote: Option<char>) -> Result<Expr, String> {
        let mut pieces = Vec::new();
        loop {
            let end = self.rest.find(|c| c == '{' || Some(c) == quote).unwrap_or(self.rest.len());
            let (literal, rest) = self.rest.split_at(end);
            pieces.push(Expr::Literal(literal.into()));
            self.rest = rest;
            if self.eat("{{") {
                pieces.push(Expr::Literal("{".into()));
            } else if self.eat("{") {
                pieces.push(self.expression()?);
                self.require("}")?;
            } else {
                quote.map_or(Ok(()), |_| self.require("'"))?;
                return Ok(Expr::Template(pieces));
            }
        }
    }
}
