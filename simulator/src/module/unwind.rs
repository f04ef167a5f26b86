//! Walking a lane's stack by the call frame information in `.debug_frame`.

use gimli::{
    BaseAddresses, CfaRule, DebugFrame, LittleEndian, RegisterRule, UnwindContext, UnwindSection,
};

use crate::isa::{RA, SP};

/// A lane's integer registers. Every address has 32 bits.
pub(crate) type Registers = [u32; 32];

pub(super) struct Unwinder {
    pub(super) section: Vec<u8>,
    pub(super) is_64_bit: bool,
}

impl Unwinder {
    /// The caller's registers, where `pc` is an address in the file. `read` gives a word of the stack.
    pub(super) fn caller(
        &self,
        pc: u32,
        registers: &Registers,
        read: impl Fn(u32) -> Option<u32>,
    ) -> Option<Registers> {
        let mut section = DebugFrame::new(&self.section, LittleEndian);
        section.set_address_size(if self.is_64_bit { 8 } else { 4 });
        let (bases, mut context) = (BaseAddresses::default(), UnwindContext::new());
        let row = section
            .unwind_info_for_address(&bases, &mut context, pc.into(), DebugFrame::cie_from_offset)
            .ok()?;
        let &CfaRule::RegisterAndOffset { register, offset } = row.cfa() else { return None };
        let frame = registers.get(usize::from(register.0))?.wrapping_add(offset as u32);
        let mut caller = *registers;
        for (register, rule) in row.registers() {
            if let (Some(value), &RegisterRule::Offset(offset)) =
                (caller.get_mut(usize::from(register.0)), rule)
            {
                // A frame that overflows the stack says that it has saved what it could not.
                *value = read(frame.wrapping_add(offset as u32)).unwrap_or(*value);
            }
        }
        caller[usize::from(SP)] = frame;
        Some(caller)
    }
}

/// The call that a function will return from, unless it is the kernel.
pub(super) fn call_of(registers: &Registers) -> Option<u32> {
    registers[usize::from(RA)].checked_sub(4)
}
