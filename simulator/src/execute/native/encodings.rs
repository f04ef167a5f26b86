//! Instructions on 256 bits that the assembler refuses or encodes wrongly, and so are spelt out here.

use dynasmrt::DynasmApi;

use super::assembler::Assembler;

/// The fields of a VEX encoding, as the processor's manual gives them.
#[derive(Clone, Copy)]
pub(super) struct Vex {
    /// 1 for `0F`, 2 for `0F38` and 3 for `0F3A`.
    map: u8,
    /// 0 for none, 1 for `66` and 2 for `F3`.
    prefix: u8,
    w: bool,
    opcode: u8,
}

const fn vex(map: u8, prefix: u8, w: bool, opcode: u8) -> Vex {
    Vex { map, prefix, w, opcode }
}

pub(super) const VFMADD213PD: Vex = vex(2, 1, true, 0xa8);
pub(super) const VFMSUB213PD: Vex = vex(2, 1, true, 0xaa);
pub(super) const VFNMADD213PD: Vex = vex(2, 1, true, 0xac);
pub(super) const VFNMSUB213PD: Vex = vex(2, 1, true, 0xae);
pub(super) const VPMOVMSKB: Vex = vex(1, 1, false, 0xd7);
pub(super) const VCVTPS2PD: Vex = vex(1, 0, false, 0x5a);
pub(super) const VCVTPD2PS: Vex = vex(1, 1, false, 0x5a);
pub(super) const VCVTDQ2PD: Vex = vex(1, 2, false, 0xe6);
/// These two are followed by an immediate byte.
pub(super) const VPBLENDD: Vex = vex(3, 1, false, 0x02);
pub(super) const VSHUFPS: Vex = vex(1, 0, false, 0xc6);
const VPGATHERDQ: Vex = vex(2, 1, true, 0x90);

impl Assembler<'_> {
    /// Everything up to the opcode. The top bits of `[reg, index, base]` go here.
    fn prefix(&mut self, vex: Vex, [reg, index, base]: [u8; 3], second: u8) {
        let tops = (reg >> 3 << 2 | index >> 3 << 1 | base >> 3) << 5;
        let rest = u8::from(vex.w) << 7 | (!second & 15) << 3 | 1 << 2 | vex.prefix;
        self.out.extend([0xc4, tops ^ 0xe0 | vex.map, rest, vex.opcode]);
    }

    /// An instruction on three registers. One that has no second operand takes zero there.
    pub(super) fn on_registers(
        &mut self,
        vex: Vex,
        [first, second, third]: [u8; 3],
        immediate: Option<u8>,
    ) {
        self.prefix(vex, [first, 0, third], second);
        self.out.push(0xc0 | (first % 8) << 3 | (third % 8));
        self.out.extend(immediate);
    }

    /// `vpgatherdq into, [base + indices], mask`.
    pub(super) fn gather_double_words(&mut self, into: u8, [base, indices]: [u8; 2], mask: u8) {
        self.prefix(VPGATHERDQ, [into, indices, base], mask);
        self.out.extend([(into % 8) << 3 | 4, (indices % 8) << 3 | (base % 8)]);
    }
}
