//! Coordinates as a user writes them: `block 3,1 thread 0-15`.

use std::ops::RangeInclusive;

use lanewise_plugin::process::{Error, Result};
use lanewise_simulator::Dim3;

use super::call::number;

/// The words after `block` and after `thread`.
pub(super) struct Named<'a> {
    pub(super) block: Option<&'a str>,
    pub(super) thread: Option<&'a str>,
}

/// `None` if the arguments have another form.
pub(super) fn block_and_thread<'a>(arguments: &[&'a str]) -> Option<Named<'a>> {
    match *arguments {
        [] => Some(Named { block: None, thread: None }),
        ["block", block] => Some(Named { block: Some(block), thread: None }),
        ["thread" | "lane", thread] => Some(Named { block: None, thread: Some(thread) }),
        ["block", block, "thread" | "lane", thread]
        | ["thread" | "lane", thread, "block", block] => {
            Some(Named { block: Some(block), thread: Some(thread) })
        }
        _ => None,
    }
}

fn axes(text: &str) -> Result<Vec<&str>> {
    let axes: Vec<_> = text.trim_matches(['(', ')']).split(',').collect();
    if axes.len() > 3 {
        Err(Error::other(format!("`{text}` has more than three coordinates")))
    } else {
        Ok(axes)
    }
}

/// The linear index of the point `text`, whose missing axes are 0.
pub(super) fn point(what: &str, text: &str, shape: Dim3) -> Result<u64> {
    let mut point = [0; 3];
    for (value, axis) in point.iter_mut().zip(axes(text)?) {
        *value = number(axis)?;
    }
    let [x, y, z] = point;
    shape.linear(Dim3 { x, y, z }).ok_or_else(|| outside(what, text, shape))
}

/// One range for each axis. A missing axis, or `*`, is all of it. With a shape, the ranges must reach into it.
pub(super) fn ranges(
    what: &str,
    text: Option<&str>,
    shape: Option<Dim3>,
) -> Result<[RangeInclusive<u32>; 3]> {
    let mut ranges = [const { 0..=u32::MAX }; 3];
    let text = text.unwrap_or("*");
    for (range, axis) in ranges.iter_mut().zip(axes(text)?).filter(|(_, axis)| *axis != "*") {
        let (first, last) = axis.split_once('-').unwrap_or((axis, axis));
        *range = number(first)?..=number(last)?;
        if range.start() > range.end() {
            return Err(Error::other(format!("the range `{axis}` is empty")));
        }
    }
    let [x, y, z] = ranges.each_ref().map(|range| *range.start());
    match shape {
        Some(shape) if shape.linear(Dim3 { x, y, z }).is_none() => Err(outside(what, text, shape)),
        _ => Ok(ranges),
    }
}

fn outside(what: &str, text: &str, Dim3 { x, y, z }: Dim3) -> Error {
    Error::other(format!(
        "there is no {what} {text}: x is 0-{}, y is 0-{} and z is 0-{}",
        x - 1,
        y - 1,
        z - 1
    ))
}
