//! What a debugger must know about an architecture.

/// An architecture and its registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    /// The LLVM triple, such as `riscv32-unknown-unknown-elf`.
    pub triple: String,
    /// GDB's name for it, such as `riscv:rv32`.
    pub architecture: String,
    /// The order of bytes in registers and memory.
    pub byte_order: ByteOrder,
    /// The size of a pointer, in bytes.
    pub pointer_size: usize,
    /// The registers. A register's number is its position here.
    pub registers: Vec<Register>,
}

impl Description {
    /// The number of the register that has `role`.
    pub fn register_with(&self, role: Role) -> Option<usize> {
        self.registers.iter().position(|register| register.role == Some(role))
    }
}

/// The order of bytes in a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// Least significant first.
    Little,
    /// Most significant first.
    Big,
}

/// One register.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Register {
    /// Its name.
    pub name: String,
    /// A second name.
    pub alias: Option<String>,
    /// Its size in bytes.
    pub size: usize,
    /// The target-description feature that holds it, such as `org.gnu.gdb.riscv.cpu`.
    pub feature: String,
    /// How its bits read.
    pub encoding: Encoding,
    /// Its number in DWARF and in `.eh_frame`.
    pub dwarf: Option<u32>,
    /// Its part in unwinding and calls. Each stop reply carries the pc, sp, fp and ra.
    pub role: Option<Role>,
    /// The heading that LLDB lists it under.
    pub group: Option<String>,
    /// GDB's predefined type for it, such as `i387_ext`, where the encoding says too little.
    pub gdb_type: Option<String>,
    /// The register that it is a slice of. The server reads and writes the whole one instead.
    pub slice_of: Option<Slice>,
}

/// Where a register lies inside a larger one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The number of the whole register.
    pub register: usize,
    /// How many of its bytes come first.
    pub offset: usize,
}

impl Register {
    /// An unsigned integer register of `size` bytes.
    pub fn new(feature: &str, name: &str, size: usize) -> Self {
        let (feature, name) = (feature.to_owned(), name.to_owned());
        Self {
            name,
            alias: None,
            size,
            feature,
            encoding: Encoding::Unsigned,
            dwarf: None,
            role: None,
            group: None,
            gdb_type: None,
            slice_of: None,
        }
    }

    /// Gives it a part in unwinding and calls.
    pub fn role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    /// Gives it a number in DWARF.
    pub fn dwarf(self, number: u32) -> Self {
        Self { dwarf: Some(number), ..self }
    }
}

/// How a register's bits read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// An unsigned integer.
    Unsigned,
    /// An IEEE 754 number.
    Float,
    /// A vector of bytes.
    Vector,
}

/// A register's part in unwinding and calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The program counter.
    Pc,
    /// The stack pointer.
    Sp,
    /// The frame pointer.
    Fp,
    /// The return address.
    Ra,
    /// The condition flags.
    Flags,
    /// The thread pointer.
    Tp,
    /// An argument, counted from 1.
    Argument(u8),
}
