//! What the operators of expressions do.

use crate::scenario::Value;

/// The longest text or list that an expression may build.
pub(super) const MAX_LENGTH: usize = 4 << 20;
pub(super) const TOO_LARGE: &str = "the scenario builds a value that is too large";

pub(super) fn binary(operator: &str, left: &Value, right: &Value) -> Result<Value, String> {
    use Value::{Int, List, Text};
    let fits = |length: usize| if length > MAX_LENGTH { Err(TOO_LARGE) } else { Ok(()) };
    Ok(match (operator, left, right) {
        ("==", ..) => (left == right).into(),
        ("!=", ..) => (left != right).into(),
        ("in", ..) => contains(right, left)?.into(),
        ("not in", ..) => (!contains(right, left)?).into(),
        ("+", Text(a), Text(b)) => fits(a.len() + b.len()).map(|()| Text([&a[..], b].concat()))?,
        ("+", List(a), List(b)) => {
            fits(left.weight(0) + right.weight(0)).map(|()| List([&a[..], b].concat()))?
        }
        ("*", Text(text), Int(count @ 0..)) => {
            let count = usize::try_from(*count).unwrap_or(usize::MAX);
            fits(text.len().saturating_mul(count)).map(|()| Text(text.repeat(count)))?
        }
        ("<", ..) => (left.int()? < right.int()?).into(),
        ("<=", ..) => (left.int()? <= right.int()?).into(),
        (">", ..) => (left.int()? > right.int()?).into(),
        (">=", ..) => (left.int()? >= right.int()?).into(),
        _ => {
            let result = arithmetic(operator, left.int()?, right.int()?);
            Int(result.ok_or_else(|| format!("{left} {operator} {right} has no value"))?)
        }
    })
}

fn arithmetic(operator: &str, a: i128, b: i128) -> Option<i128> {
    match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        "%" => a.checked_rem(b),
        "&" => Some(a & b),
        "|" => Some(a | b),
        _ => Some(a ^ b),
    }
}

fn contains(whole: &Value, part: &Value) -> Result<bool, String> {
    match whole {
        Value::Text(text) => Ok(memchr::memmem::find(text, &part.spelled()).is_some()),
        Value::Map(map) => Ok(map.contains_key(&part.string())),
        _ => Ok(whole.list()?.contains(part)),
    }
}

/// A negative position counts from the end.
fn position(index: &Value, length: usize) -> Result<i128, String> {
    index.int().map(|index| if index < 0 { index + length as i128 } else { index })
}

/// A key that is absent gives null, as does any key of null.
pub(super) fn index(whole: &Value, index: &Value) -> Result<Value, String> {
    match (whole, index) {
        (Value::Map(map), _) => Ok(map.get(&index.string()).cloned().unwrap_or_default()),
        (Value::Null, Value::Text(_)) => Ok(Value::Null),
        _ => {
            let items = whole.list()?;
            let item =
                usize::try_from(position(index, items.len())?).ok().and_then(|it| items.get(it));
            item.cloned().ok_or_else(|| format!("{whole} has no item {index}"))
        }
    }
}

pub(super) fn slice(whole: &Value, from: &Value, to: &Value) -> Result<Value, String> {
    let range = |length: usize| {
        let end = |end: &Value, default| match end {
            Value::Null => Ok(default),
            _ => position(end, length).map(|it| it.clamp(0, length as i128) as usize),
        };
        let from = end(from, 0)?;
        Ok::<_, String>(from..end(to, length)?.max(from))
    };
    match whole {
        Value::Text(text) => Ok(Value::Text(text[range(text.len())?].to_vec())),
        _ => whole.list().and_then(|items| Ok(Value::List(items[range(items.len())?].to_vec()))),
    }
}

pub(super) fn join(items: &[Value], separator: &[u8]) -> Result<Vec<u8>, String> {
    if items.len().saturating_mul(separator.len()) > MAX_LENGTH {
        return Err(TOO_LARGE.to_owned());
    }
    Ok(items.iter().map(Value::spelled).collect::<Vec<_>>().join(separator))
}
