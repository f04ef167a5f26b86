//! Faults that come from giving a kernel a pointer to the host's memory.
//!
//! Such a pointer differs from run to run, and on the 32-bit device it may seem to lie anywhere. So the report names the
//! argument, and not the address.

use super::Reporter;
use crate::Arg;
use crate::limits::STACK_BYTES;

/// How far from an argument an access may be, and still be taken to use it.
const REACH: u64 = 16 << 20;
/// A pointer this close to an allocation was made from it.
const NEAR: u64 = 64 << 10;
const REMEDY: &str = "a kernel can reach only device, managed and pinned memory";

impl Reporter<'_> {
    /// How far `address` is from the nearest live or freed allocation.
    fn distance_from_memory(&self, address: u64) -> u64 {
        let Ok(flat) = u32::try_from(address) else { return u64::MAX };
        let regions = self.memory.below(flat).into_iter().chain(self.memory.above(flat));
        let ranges = regions.map(|it| it.start..it.end()).chain(self.memory.freed(flat).cloned());
        let distances = ranges
            .chain([self.kernel.shared.clone(), 0..STACK_BYTES])
            .map(|it| it.start.saturating_sub(flat).max(flat.saturating_sub(it.end)));
        distances.min().map_or(u64::MAX, u64::from)
    }

    /// Names the argument that leads to `address`, if it points into no allocation.
    pub(super) fn stray_argument(&self, address: u64) -> Option<String> {
        let pointer = |arg: &Arg| match *arg {
            Arg::Pointer(pointer) => Some(pointer.0.into()),
            // A CUDA program's pointers come as integers.
            Arg::I64(value) if value > u32::MAX.into() => Some(value as u64),
            _ => None,
        };
        let pointers = self
            .kernel
            .args
            .iter()
            .enumerate()
            .filter_map(|(index, it)| Some((index, pointer(it)?)));
        let strays = pointers.filter(|&(_, it)| self.distance_from_memory(it) > NEAR);
        let (index, stray) = strays.min_by_key(|&(_, it)| (it > address, it.abs_diff(address)))?;
        if stray.abs_diff(address) > REACH.min(self.distance_from_memory(address)) {
            return None;
        }
        let parameters = self.module.parameters(self.kernel.entry).unwrap_or_default();
        let name = parameters.get(index).map_or(String::new(), |(name, _)| format!(", `{name}`"));
        Some(format!(
            "through argument {}{name}, which points into no device allocation and so is taken for a host pointer: {REMEDY}",
            index + 1
        ))
    }

    pub(super) fn far_address(&self, address: u64) -> String {
        // A program's own memory lies far above what an index could reach from the device's.
        if !(1 << 44..1 << 48).contains(&address) {
            return format!(
                "at {address:#x}, which is in none of the global, shared and private spaces"
            );
        }
        self.stray_argument(address)
            .unwrap_or_else(|| format!("at {address:#x}, a host pointer: {REMEDY}"))
    }
}
