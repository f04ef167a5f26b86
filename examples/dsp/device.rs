//! The DSP as a debuggable process.

use std::collections::HashSet;

use lanewise_server::process::{
    Breakpoints, ByteOrder, Description, Error, Memory, Process, Progress, Register, Result,
    Resume, Role, StopReason, Thread, ThreadId,
};

use crate::machine::{Fault, Machine, PC};

const CORE: ThreadId = ThreadId(1);
const FEATURE: &str = "com.example.dsp.core";
/// Few enough that an interrupt is seen within a millisecond or so.
const INSTRUCTIONS_PER_ADVANCE: usize = 10_000;
const SIGILL: u8 = 4;
const SIGSEGV: u8 = 11;

pub(crate) struct Dsp {
    machine: Machine,
    description: Description,
    breakpoints: HashSet<u64>,
    stepping: bool,
    /// `None` while it runs.
    stop: Option<StopReason>,
}

impl Dsp {
    pub(crate) fn new(machine: Machine) -> Self {
        let general = |number| Register::new(FEATURE, &format!("r{number}"), 8).dwarf(number);
        let mut registers: Vec<_> = (0..PC as u32).map(general).collect();
        registers.push(Register::new(FEATURE, "pc", 8).role(Role::Pc));
        let description = Description {
            triple: "mips64-unknown-unknown-elf".into(),
            architecture: "mips64".into(),
            byte_order: ByteOrder::Big,
            pointer_size: 8,
            registers,
        };
        let stop = Some(StopReason::Interrupted);
        Self { machine, description, breakpoints: HashSet::new(), stepping: false, stop }
    }

    /// Executes one instruction, and says why the core stops, if it does.
    fn tick(&mut self) -> Option<StopReason> {
        if self.breakpoints.contains(&self.machine.registers[PC]) {
            return Some(StopReason::Breakpoint);
        }
        let (signal, description) = match self.machine.step() {
            Ok(()) => return self.stepping.then_some(StopReason::Step),
            Err(Fault::Address(address)) => (SIGSEGV, format!("no memory at {address:#x}")),
            Err(Fault::Instruction(word)) => (SIGILL, format!("illegal instruction {word:#010x}")),
        };
        Some(StopReason::Exception { signal, description })
    }

    fn register(&mut self, thread: ThreadId, number: usize) -> Result<&mut u64> {
        (thread == CORE)
            .then(|| &mut self.machine.registers[number])
            .ok_or(Error::NoSuchThread(thread))
    }
}

impl Memory for Dsp {
    fn read_memory(&mut self, address: u64, buffer: &mut [u8]) -> Result<usize> {
        let bytes = &self.machine.memory[Machine::clip(address, buffer.len())];
        buffer[..bytes.len()].copy_from_slice(bytes);
        Ok(bytes.len())
    }

    fn write_memory(&mut self, address: u64, data: &[u8]) -> Result<()> {
        let bytes = &mut self.machine.memory[Machine::clip(address, data.len())];
        if bytes.len() < data.len() {
            return Err(Error::BadAddress(address + bytes.len() as u64));
        }
        bytes.copy_from_slice(data);
        Ok(())
    }
}

impl Process for Dsp {
    fn description(&self) -> &Description {
        &self.description
    }

    fn threads(&mut self) -> Vec<Thread> {
        vec![Thread::new(CORE, "core", self.stop.clone())]
    }

    fn read_register(&mut self, thread: ThreadId, number: usize, value: &mut [u8]) -> Result<()> {
        value.copy_from_slice(&self.register(thread, number)?.to_be_bytes());
        Ok(())
    }

    fn write_register(&mut self, thread: ThreadId, number: usize, value: &[u8]) -> Result<()> {
        *self.register(thread, number)? =
            u64::from_be_bytes(value.try_into().map_err(Error::other)?);
        Ok(())
    }

    fn resume(&mut self, plan: &Resume) -> Result<()> {
        self.stepping = plan.motion_of(CORE).is_some_and(|motion| motion.step);
        self.stop = None;
        Ok(())
    }

    fn advance(&mut self) -> Result<Progress> {
        if self.stop.is_none() {
            self.stop = (0..INSTRUCTIONS_PER_ADVANCE).find_map(|_| self.tick());
        }
        Ok(if self.stop.is_some() { Progress::Stopped } else { Progress::Busy })
    }

    fn interrupt(&mut self) -> Result<()> {
        self.stop.get_or_insert(StopReason::Interrupted);
        Ok(())
    }

    /// The server drops a killed device, and this one holds nothing else.
    fn kill(&mut self) -> Result<()> {
        Ok(())
    }

    fn detach(&mut self) -> Result<()> {
        self.breakpoints.clear();
        self.resume(&Resume::default())
    }

    fn breakpoints(&mut self) -> Option<&mut dyn Breakpoints> {
        Some(self)
    }
}

impl Breakpoints for Dsp {
    fn insert_breakpoint(&mut self, address: u64) -> Result<()> {
        if Machine::clip(address, 1).is_empty() {
            return Err(Error::BadAddress(address));
        }
        self.breakpoints.insert(address);
        Ok(())
    }

    fn remove_breakpoint(&mut self, address: u64) -> Result<()> {
        self.breakpoints.remove(&address);
        Ok(())
    }
}
