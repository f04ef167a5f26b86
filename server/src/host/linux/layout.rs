//! The x86-64 registers as each debugger expects them, and where the kernel keeps each.

use std::mem::offset_of;

use libc::user_regs_struct;

use crate::host::{Debugger, TRIPLE};
use crate::process::{ByteOrder, Description, Encoding, Register, Role, Slice};

// Offsets in the XSAVE area.
pub(super) const X87_STATUS: usize = 2;
pub(super) const X87_TAGS: usize = 4;
pub(super) const X87_STACK: usize = 32;
const XMM: usize = 160;
const YMM_UPPER: usize = 576;

const CORE: &str = "org.gnu.gdb.i386.core";
const SSE: &str = "org.gnu.gdb.i386.sse";
const AVX: &str = "org.gnu.gdb.i386.avx";

/// Where a register's bytes are. They are padded with zeros, or cut, to its size.
#[derive(Clone, Copy, Debug)]
pub(super) enum Storage {
    /// At this offset in `user_regs_struct`.
    General(usize),
    /// At this offset and of this length in the XSAVE area.
    Extended(usize, usize),
    /// In two halves, at these offsets in the XSAVE area.
    Halves(usize, usize),
    /// The x87 tag word, of which the XSAVE area has an abridged form.
    Tags,
    /// In another register, which the dispatcher reads instead.
    Slice,
}

pub(super) struct Layout {
    pub(super) description: Description,
    pub(super) storage: Vec<Storage>,
}

macro_rules! general {
    ($($name:ident $dwarf:literal),*) => {
        [$((stringify!($name), offset_of!(user_regs_struct, $name), $dwarf)),*]
    };
}

/// A name, an offset in `user_regs_struct` and a DWARF number.
type General = (&'static str, usize, u32);

const INTEGER: [General; 17] = general!(
    rax 0, rbx 3, rcx 2, rdx 1, rdi 5, rsi 4, rbp 6, rsp 7,
    r8 8, r9 9, r10 10, r11 11, r12 12, r13 13, r14 14, r15 15, rip 16
);
const SEGMENT: [General; 8] =
    general!(cs 51, fs 54, gs 55, ss 52, fs_base 58, gs_base 59, ds 53, es 50);
const FLAGS: usize = offset_of!(user_regs_struct, eflags);
pub(super) const PC: usize = offset_of!(user_regs_struct, rip);
pub(super) const SYSCALL_NUMBER: usize = offset_of!(user_regs_struct, orig_rax);

impl Layout {
    pub(super) fn new(debugger: Debugger) -> Self {
        let description = Description {
            triple: TRIPLE.into(),
            architecture: "i386:x86-64".into(),
            byte_order: ByteOrder::Little,
            pointer_size: size_of::<u64>(),
            registers: Vec::new(),
        };
        let mut layout = Self { description, storage: Vec::new() };
        layout.add_general(CORE, &INTEGER, 8);
        match debugger {
            Debugger::Lldb => layout.add_lldb_registers(),
            Debugger::Gdb => layout.add_gdb_registers(),
        }
        // It comes after the pc, so that restoring all registers also restores an interrupted system call.
        let syscall = Register::new("org.gnu.gdb.i386.linux", "orig_rax", 8);
        layout.add(syscall, Storage::General(SYSCALL_NUMBER));
        if debugger == Debugger::Lldb {
            layout.group_for_lldb();
        }
        layout
    }

    /// The names, sizes and order are `lldb-server`'s.
    fn add_lldb_registers(&mut self) {
        let flags = Register::new(CORE, "rflags", 8).role(Role::Flags).dwarf(49);
        self.add(flags, Storage::General(FLAGS));
        self.add_general(CORE, &SEGMENT, 8);
        self.add_integer_slices();
        self.add_x87_control(2);
        self.add(Register::new(CORE, "mxcsr", 4).dwarf(64), Storage::Extended(24, 4));
        self.add(Register::new(CORE, "mxcsrmask", 4), Storage::Extended(28, 4));
        let stack = self.storage.len();
        self.add_x87_stack();
        for index in 0..8 {
            self.add_slice(Register::new(CORE, &format!("mm{index}"), 8), stack + index, 0);
        }
        self.add_xmm();
        for index in (0..16).filter(|_| is_x86_feature_detected!("avx")) {
            let halves = Storage::Halves(XMM + 16 * index, YMM_UPPER + 16 * index);
            self.add(vector(AVX, format!("ymm{index}"), 32), halves);
        }
    }

    /// GDB demands these names in these features, and makes up the partial registers itself.
    fn add_gdb_registers(&mut self) {
        self.add(Register::new(CORE, "eflags", 4).role(Role::Flags), Storage::General(FLAGS));
        self.add_general(CORE, &SEGMENT[..4], 4);
        self.add_general(CORE, &SEGMENT[6..], 4);
        self.add_x87_stack();
        self.add_x87_control(4);
        self.add_xmm();
        self.add(Register::new(SSE, "mxcsr", 4), Storage::Extended(24, 4));
        self.add_general("org.gnu.gdb.i386.segments", &SEGMENT[4..6], 8);
        for index in (0..16).filter(|_| is_x86_feature_detected!("avx")) {
            let mut register = Register::new(AVX, &format!("ymm{index}h"), 16);
            register.gdb_type = Some("uint128".into());
            self.add(register, Storage::Extended(YMM_UPPER + 16 * index, 16));
        }
    }

    fn add(&mut self, register: Register, storage: Storage) {
        self.description.registers.push(register);
        self.storage.push(storage);
    }

    fn add_slice(&mut self, mut slice: Register, register: usize, offset: usize) {
        slice.slice_of = Some(Slice { register, offset });
        self.add(slice, Storage::Slice);
    }

    fn add_general(&mut self, feature: &str, registers: &[General], size: usize) {
        for &(name, offset, dwarf) in registers {
            let mut register = Register::new(feature, name, size);
            register.role = role_of(name);
            self.add(register.dwarf(dwarf), Storage::General(offset));
        }
    }

    fn add_integer_slices(&mut self) {
        let named = |size: usize, old: fn(&str) -> String, suffix: char| {
            INTEGER[..16].iter().enumerate().map(move |(number, (name, ..))| {
                (
                    if number < 8 { old(&name[1..]) } else { format!("{name}{suffix}") },
                    size,
                    number,
                    0,
                )
            })
        };
        let high = ["ah", "bh", "ch", "dh"].into_iter().enumerate();
        let slices = named(4, |name| format!("e{name}"), 'd')
            .chain(named(2, |name| name.into(), 'w'))
            .chain(high.map(|(number, name)| (name.into(), 1, number, 1)))
            .chain(named(1, |name| format!("{}l", name.trim_end_matches('x')), 'l'));
        for (name, size, whole, offset) in slices {
            self.add_slice(Register::new(CORE, &name, size), whole, offset);
        }
    }

    fn add_x87_control(&mut self, word_size: usize) {
        let word = |name| Register::new(CORE, name, word_size);
        self.add(word("fctrl"), Storage::Extended(0, 2));
        self.add(word("fstat"), Storage::Extended(X87_STATUS, 2));
        self.add(word("ftag"), Storage::Tags);
        self.add(word("fop"), Storage::Extended(6, 2));
        for (name, offset) in [("fiseg", 12), ("fioff", 8), ("foseg", 20), ("fooff", 16)] {
            self.add(Register::new(CORE, name, 4), Storage::Extended(offset, 4));
        }
    }

    fn add_x87_stack(&mut self) {
        for index in 0..8 {
            let mut register = vector(CORE, format!("st{index}"), 10).dwarf(33 + index as u32);
            register.gdb_type = Some("i387_ext".into());
            self.add(register, Storage::Extended(X87_STACK + 16 * index, 10));
        }
    }

    fn add_xmm(&mut self) {
        for index in 0..16 {
            let register = vector(SSE, format!("xmm{index}"), 16).dwarf(17 + index as u32);
            self.add(register, Storage::Extended(XMM + 16 * index, 16));
        }
    }

    fn group_for_lldb(&mut self) {
        let mut group = "General Purpose Registers";
        for register in &mut self.description.registers {
            group = match register.name.as_str() {
                "fctrl" => "Floating Point Registers",
                "ymm0" => "Advanced Vector Extensions",
                "orig_rax" => "Linux",
                _ => group,
            };
            register.group = Some(group.into());
        }
    }
}

fn vector(feature: &str, name: String, size: usize) -> Register {
    let mut register = Register::new(feature, &name, size);
    register.encoding = Encoding::Vector;
    register
}

fn role_of(name: &str) -> Option<Role> {
    let argument = ["rdi", "rsi", "rdx", "rcx", "r8", "r9"].iter().position(|it| *it == name);
    match name {
        "rip" => Some(Role::Pc),
        "rsp" => Some(Role::Sp),
        "rbp" => Some(Role::Fp),
        "fs_base" => Some(Role::Tp),
        _ => argument.map(|index| Role::Argument(index as u8 + 1)),
    }
}
