//! Which variable an access has missed, and by how much.

use std::ops::Range;

use super::{Reporter, bytes};
use crate::Module;
use crate::execute::LocalArray;
use crate::module::Symbol;

/// No more of a local array's name is read.
const NAME_BYTES: u32 = 256;

/// How unlikely it is that an access was meant for `range`. Indices run off the end more often than off the start.
pub(super) fn remoteness(address: u32, range: &Range<u32>) -> u64 {
    3 * u64::from(range.start.saturating_sub(address))
        + u64::from(address.saturating_sub(range.end))
}

pub(super) fn distance(address: u32, start: u32, end: u32) -> String {
    match address.checked_sub(end) {
        None if address < start => format!("{} before", bytes(start - address)),
        None => "across the end of".into(),
        Some(0) => "just past the end of".into(),
        Some(past) => format!("{} past the end of", bytes(past)),
    }
}

/// An array of several dimensions counts as one row of all its elements.
fn outside(
    name: &str,
    range: Range<u32>,
    element_bytes: Option<u32>,
    size: u32,
    address: u32,
) -> String {
    let (distance, length) = (distance(address, range.start, range.end), range.len() as u32);
    let Some(element) = element_bytes.filter(|&element| element > 0) else {
        return format!("{distance} `{name}`, which has {}", bytes(length));
    };
    // An access that starts inside is wrong in its last element.
    let wrong = if range.contains(&address) { address.wrapping_add(size - 1) } else { address };
    let index = i64::from(wrong.wrapping_sub(range.start) as i32).div_euclid(element.into());
    let (count, length) = (length / element, bytes(length));
    let elements = if count == 1 { "element" } else { "elements" };
    format!("{distance} `{name}`: that is index {index}, and it has {count} {elements} ({length})")
}

impl Reporter<'_> {
    /// The variable that holds `address`, in any module.
    pub(super) fn variable(&self, address: u32) -> Option<(&Module, &Symbol)> {
        self.modules.iter().find_map(|module| Some((module, module.variable(address)?)))
    }

    pub(super) fn outside_variable(
        &self,
        module: &Module,
        variable: &Symbol,
        size: u32,
        address: u32,
    ) -> String {
        let element_bytes = module.element_bytes(variable, self.memory);
        outside(variable.own_name(), variable.range.clone(), element_bytes, size, address)
    }

    pub(super) fn outside_local(&self, array: LocalArray, size: u32, address: u32) -> String {
        let LocalArray { start, bytes, element_bytes, name } = array;
        let mut text = Vec::new();
        if let Some(region) = self.memory.holding(name) {
            text.resize(NAME_BYTES.min(region.end() - name) as usize, 0);
            region.bytes.read(name - region.start, &mut text);
        }
        let name =
            String::from_utf8_lossy(text.split(|&byte| byte == 0).next().unwrap_or_default());
        outside(&name, start..start.saturating_add(bytes), Some(element_bytes), size, address)
    }

    pub(super) fn outside_shared(&self, size: u32, address: u32) -> String {
        let dynamic = self.module.dynamic_shared().map(|start| start..self.kernel.shared.end);
        let parts = self.kernel.shared_parts.iter().chain(&dynamic);
        let Some(part) = parts.min_by_key(|part| remoteness(address, part)) else {
            return "and the kernel has no shared memory".into();
        };
        match self.module.variable(part.start).filter(|_| Some(part) != dynamic.as_ref()) {
            Some(variable) => self.outside_variable(self.module, variable, size, address),
            None => format!(
                "{} the dynamic shared memory, of which the launch gave the block {}",
                distance(address, part.start, part.end),
                bytes(part.len() as u32)
            ),
        }
    }
}
