//! A launch: what was asked for, and the checked form that blocks start from.

use std::ops::Range;

use crate::isa::{A0, F0, RA, TP};
use crate::limits::{self, STACK_BYTES};
use crate::module::Class;
use crate::row::Row;
use crate::{CallSite, Dim3, Error, FlatAddress, Module, ModuleId, Result, WARP_SIZE};

const STACK_ALIGNMENT: u32 = 16;
/// How much of a stack the structs among the arguments may take.
const STRUCT_BYTES: usize = 48 << 10;

/// An argument to a kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Arg {
    /// An `int`, or a narrower integer.
    I32(i32),
    /// An `unsigned` or a `size_t`.
    U32(u32),
    /// A `long long`.
    I64(i64),
    /// An `unsigned long long`.
    U64(u64),
    /// A `float`.
    F32(f32),
    /// A pointer.
    Pointer(FlatAddress),
    /// A `double`.
    F64(f64),
    /// A struct, which [`Launch::push_struct`] has put at this offset.
    #[non_exhaustive]
    Struct {
        /// Where it starts among the launch's structs.
        offset: u32,
    },
}

impl Arg {
    fn class_and_bits(self) -> (Class, u64) {
        match self {
            Self::I32(value) => (Class::Integer, value as u64),
            // RV64 passes every 32-bit integer sign-extended.
            Self::U32(value) => (Class::Integer, value as i32 as u64),
            Self::I64(value) => (Class::WideInteger, value as u64),
            Self::U64(value) => (Class::WideInteger, value),
            Self::F32(value) => (Class::Float, value.to_bits().into()),
            Self::Pointer(address) => (Class::Pointer, address.0.into()),
            Self::F64(value) => (Class::Double, value.to_bits()),
            Self::Struct { offset } => (Class::Aggregate, offset.into()),
        }
    }
}

/// A request to run a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// The module that holds it.
    pub module: ModuleId,
    /// Its name as in the source, such as `saxpy` or `reduce<256>`, or its symbol.
    pub kernel: String,
    /// Blocks in the grid.
    pub grid: Dim3,
    /// Lanes in a block.
    pub block: Dim3,
    /// Its arguments.
    pub args: Vec<Arg>,
    /// Bytes of `extern __shared__` memory, if not [`limits::DEFAULT_DYNAMIC_SHARED_BYTES`].
    pub dynamic_shared: Option<u32>,
    /// Whether `args` are checked against the debug info. They need not be if a compiler chose them.
    pub checks_arguments: bool,
    structs: Vec<u8>,
    struct_alignment: u32,
}

impl Launch {
    /// A launch with the default amount of dynamic shared memory.
    pub fn new(
        module: ModuleId,
        kernel: impl Into<String>,
        grid: Dim3,
        block: Dim3,
        args: Vec<Arg>,
    ) -> Self {
        Self {
            module,
            kernel: kernel.into(),
            grid,
            block,
            args,
            dynamic_shared: None,
            checks_arguments: true,
            structs: Vec::new(),
            struct_alignment: STACK_ALIGNMENT,
        }
    }

    /// Adds a struct as the next argument. Each lane gets a pointer to a copy of its own, as `lanewise cuda`'s kernels expect.
    pub fn push_struct(&mut self, bytes: &[u8], alignment: u16) {
        let alignment = u32::from(alignment).next_power_of_two();
        let offset = self.structs.len().next_multiple_of(alignment as usize);
        self.structs.resize(offset, 0);
        self.structs.extend(bytes);
        self.struct_alignment = self.struct_alignment.max(alignment);
        self.args.push(Arg::Struct { offset: offset as u32 });
    }

    fn check_geometry(&self) -> Result<()> {
        let Self { grid, block, .. } = *self;
        let problem = if grid.count() == 0 || block.count() == 0 {
            format!("grid {grid} of blocks {block} has no lanes; each extent must be at least 1")
        } else if block.count() > limits::BLOCK_LANES.into() {
            let (lanes, most) = (block.count(), limits::BLOCK_LANES);
            format!("block {block} has {lanes} lanes, and the most is {most}")
        } else if grid.axes().iter().zip(limits::GRID.axes()).any(|(&axis, most)| axis > most) {
            format!("grid {grid} exceeds the largest, {}", limits::GRID)
        } else {
            return Ok(());
        };
        Err(Error::BadLaunch(problem))
    }

    fn check_arguments(&self, parameters: Option<Vec<(String, Class)>>) -> Result<(), String> {
        let given = self.args.len();
        if given > limits::ARGUMENTS {
            return Err(format!("{given} were given, and the most is {}", limits::ARGUMENTS));
        }
        if self.structs.len() + self.struct_alignment as usize > STRUCT_BYTES {
            return Err(format!("its structs take more than {} KiB", STRUCT_BYTES >> 10));
        }
        let Some(parameters) = parameters else { return Ok(()) };
        if parameters.len() != given {
            let names: Vec<_> = parameters.iter().map(|(name, _)| name.as_str()).collect();
            return Err(format!(
                "it takes {} ({}), but was given {given}",
                names.len(),
                names.join(", ")
            ));
        }
        for (position, ((name, wanted), arg)) in (1..).zip(parameters.iter().zip(&self.args)) {
            let (given, _) = arg.class_and_bits();
            if given != *wanted {
                return Err(format!(
                    "argument {position} is {given}, but parameter `{name}` is {wanted}"
                ));
            }
        }
        Ok(())
    }
}

/// A kernel that is running or queued.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// Counts the device's launches, from 1.
    pub serial: u64,
    /// Its name as in the source.
    pub name: String,
    /// Its module.
    pub module: ModuleId,
    /// Blocks in the grid.
    pub grid: Dim3,
    /// Lanes in a block.
    pub block: Dim3,
}

/// What a register or a word of the stack starts with.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Initial {
    Same(u64),
    /// A pointer to this offset in the lane's own stack.
    Private(u32),
}

impl Initial {
    /// Its high word, unless that is the low word's sign.
    pub(crate) fn high_word(self) -> Option<u32> {
        match self {
            Self::Same(value) => (value as i32 as u64 != value).then_some((value >> 32) as u32),
            Self::Private(_) => Some(0),
        }
    }

    fn words(self) -> [Self; 2] {
        match self {
            Self::Same(value) => [self, Self::Same(value >> 32)],
            Self::Private(_) => [self, Self::Same(0)],
        }
    }
}

#[derive(Debug)]
pub(crate) struct Kernel {
    pub(crate) is_64_bit: bool,
    pub(crate) info: KernelInfo,
    pub(crate) entry: u32,
    pub(crate) args: Vec<Arg>,
    /// Where a host program launched it.
    pub(crate) call_site: Option<CallSite>,
    /// The flat addresses of the shared space.
    pub(crate) shared: Range<u32>,
    /// The part of it that this kernel may use.
    pub(crate) shared_reach: Range<u32>,
    /// The same without the gaps round its arrays, in order. An access must lie within one part.
    pub(crate) shared_parts: Vec<Range<u32>>,
    /// The registers that each lane starts with, besides its stack pointer.
    pub(crate) registers: Vec<(u8, Initial)>,
    /// The top of the stack: the arguments that did not fit in registers, and then the structs.
    pub(crate) stacked: Vec<Initial>,
    /// `threadIdx`, by warp and axis.
    pub(crate) thread_indices: Vec<[Row; 3]>,
}

impl Kernel {
    pub(crate) fn new(launch: &Launch, module: &Module, serial: u64) -> Result<Self> {
        let function = module.kernel(&launch.kernel)?;
        let name = function.name.clone();
        launch.check_geometry()?;
        let lanes = launch.block.count();
        if let Some(most) = module.launch_bound(function).filter(|&most| lanes > most.into()) {
            return Err(Error::BadLaunch(format!(
                "block {} has {lanes} lanes, and the `__launch_bounds__` of `{name}` allow {most}",
                launch.block
            )));
        }
        (launch.check_arguments(
            launch.checks_arguments.then(|| module.parameters(function.range.start)).flatten(),
        ))
        .map_err(|cause| Error::BadArguments { kernel: name.clone(), cause })?;
        let Launch { grid, block, .. } = *launch;
        let Passed { registers, stacked } = pass(launch, module.is_64_bit());
        let index = |warp: u32, axis: usize| {
            Row::from_fn(|lane| {
                block.coordinates(u64::from(warp * WARP_SIZE) + lane as u64).axes()[axis]
            })
        };
        let warps = 0..(block.count() as u32).div_ceil(WARP_SIZE);
        let shared = module.shared_window(launch.dynamic_shared)?;
        let shared_parts = module.shared_parts(function, &shared);
        let ends = shared_parts.first().zip(shared_parts.last());
        Ok(Self {
            is_64_bit: module.is_64_bit(),
            info: KernelInfo { serial, name, module: launch.module, grid, block },
            entry: function.range.start,
            shared_reach: ends
                .map_or(shared.start..shared.start, |(first, last)| first.start..last.end),
            shared_parts,
            args: launch.args.clone(),
            call_site: None,
            shared,
            registers,
            stacked,
            thread_indices: warps.map(|warp| [0, 1, 2].map(|axis| index(warp, axis))).collect(),
        })
    }

    /// The first stack pointer, as a private address.
    pub(crate) fn stack_top(&self) -> u32 {
        STACK_BYTES - 4 * self.stacked.len() as u32
    }
}

/// Where a lane finds its arguments.
struct Passed {
    /// Each register's number and value.
    registers: Vec<(u8, Initial)>,
    /// The words at the stack pointer.
    stacked: Vec<Initial>,
}

/// Places arguments as the LP64D or the ILP32F calling convention does.
fn pass(launch: &Launch, is_64_bit: bool) -> Passed {
    const FRAME_POINTER: u8 = 8;
    const ZERO: Initial = Initial::Same(0);
    let mut structs = launch.structs.clone();
    structs.resize(structs.len().next_multiple_of(launch.struct_alignment as usize), 0);
    // A return address of zero ends the lane, and ends a debugger's backtrace.
    let mut registers = vec![(RA, ZERO), (FRAME_POINTER, ZERO), (TP, ZERO)];
    let mut stacked = Vec::new();
    let (mut integers, mut floats) = (A0..A0 + 8, F0 + A0..F0 + A0 + 8);
    for (class, bits) in launch.args.iter().map(|arg| arg.class_and_bits()) {
        let value = match class {
            Class::Aggregate => {
                Initial::Private((STACK_BYTES - structs.len() as u32).wrapping_add(bits as u32))
            }
            _ => Initial::Same(bits),
        };
        let is_float = class == Class::Float || (class == Class::Double && is_64_bit);
        let is_pair = !is_64_bit && matches!(class, Class::WideInteger | Class::Double);
        if is_pair && integers.is_empty() {
            stacked.resize(stacked.len().next_multiple_of(2), ZERO);
        }
        for &part in &value.words()[..1 + usize::from(is_pair)] {
            match is_float.then(|| floats.next()).flatten().or_else(|| integers.next()) {
                Some(register) => registers.push((register, part)),
                None => stacked.extend(&part.words()[..1 + usize::from(is_64_bit)]),
            }
        }
    }
    // The spare word keeps the stack pointer inside the lane's own window.
    stacked.resize((stacked.len() + 1).next_multiple_of(STACK_ALIGNMENT as usize / 4), ZERO);
    let words =
        structs.as_chunks().0.iter().map(|&word| Initial::Same(u32::from_le_bytes(word).into()));
    stacked.extend(words);
    Passed { registers, stacked }
}
