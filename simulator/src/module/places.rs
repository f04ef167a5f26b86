//! Where instructions and variables are in the source.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;

use super::unwind::{self, Registers};
use super::{Location, Module, Symbol};
use crate::FlatAddress;
use crate::isa::Kind;
use crate::limits::STACK_BYTES;
use crate::memory::GlobalMemory;

/// No frame is smaller than 16 bytes.
const MOST_FRAMES: u32 = STACK_BYTES / 16;

impl Module {
    /// Whether an instruction belongs to one line. What the optimiser has merged from several has none.
    pub(crate) fn has_line(&self, pc: u32) -> bool {
        self.source.as_ref().and_then(|source| source.line(pc.checked_sub(self.slide())?)).is_some()
    }

    /// An instruction's place, and those of the inlined calls that lead to it.
    fn frames(&self, pc: u32) -> Vec<Location> {
        let inlined = self.source.as_ref().zip(pc.checked_sub(self.slide()));
        let mut frames =
            inlined.map_or(Vec::new(), |(source, at)| source.frames(at.into(), FlatAddress(pc)));
        let own = self.locate(pc);
        let [first, ..] = &mut frames[..] else { return vec![own] };
        (first.file, first.line) = (own.file, own.line);
        if let Some(last) = frames.last_mut() {
            last.function = own.function;
        }
        frames
    }

    /// A lane's calls, from the innermost. `read` gives a word of its stack. Recursion shows as one call.
    pub(crate) fn call_stack(
        &self,
        mut pc: u32,
        mut registers: Registers,
        read: impl Fn(u32) -> Option<u32>,
    ) -> Vec<Location> {
        let mut calls = vec![pc];
        for depth in 0..MOST_FRAMES {
            let caller = self.unwinder.caller(pc.wrapping_sub(self.slide()), &registers, &read);
            // The device library has no debug info. It makes no calls, so its return address is still in the register.
            let Some(caller) = caller.or((depth == 0).then_some(registers)) else { break };
            let Some(call) = unwind::call_of(&caller).filter(|&it| self.code.op(it).is_some())
            else {
                break;
            };
            (pc, registers) = (call, caller);
            calls.extend((!calls.contains(&pc)).then_some(pc));
        }
        let mut stack = Vec::from_iter(calls.into_iter().flat_map(|pc| self.frames(pc)));
        stack.dedup_by(|a, b| a.line.is_some() && (&a.function, a.line) == (&b.function, b.line));
        stack
    }

    /// A number for each barrier instruction, which is the same for the copies of one barrier in the source.
    pub(crate) fn barrier_places(&self) -> Arc<HashMap<u32, u64>> {
        let place = |pc: u32| {
            let mut hasher = DefaultHasher::new();
            for Location { file, line, .. } in self.frames(pc) {
                (file, line.unwrap_or(pc)).hash(&mut hasher);
            }
            (pc, hasher.finish())
        };
        let is_barrier = |&pc: &u32| {
            self.code.op(pc).is_some() && self.code.kind_under_breakpoint(pc) == Kind::Barrier
        };
        let barriers = self.image.text.clone().step_by(4).filter(is_barrier);
        self.barrier_places.get_or_init(|| Arc::new(barriers.map(place).collect())).clone()
    }

    /// The variable that holds `address`.
    pub(crate) fn variable(&self, address: u32) -> Option<&Symbol> {
        self.image
            .symbols
            .iter()
            .find(|symbol| !symbol.is_function && symbol.range.contains(&address))
    }

    /// The size of a variable's elements, if it is an array.
    pub(crate) fn element_bytes(&self, variable: &Symbol, memory: &GlobalMemory) -> Option<u32> {
        let name = format!("__lw_element.{}", variable.linkage_name);
        let address =
            self.image.symbols.iter().find(|symbol| symbol.linkage_name == name)?.range.start;
        let (region, mut word) =
            (memory.holding(address).filter(|it| it.end() - address >= 4)?, [0; 4]);
        region.bytes.read(address - region.start, &mut word);
        Some(u32::from_le_bytes(word)).filter(|&bytes| bytes > 0)
    }
}
