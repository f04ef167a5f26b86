//! The simulated GPU as a process. It joins the [`View`] that a debugger inspects to the [`Control`] that moves it.

use std::fs;
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

use goblin::elf::Elf;
use lanewise_plugin::process::{
    AddressSpaces, Breakpoints, Description, Error, Exit, Kernels, Libraries, Memory, Monitor,
    Process, Progress, Result, Resume, Reverse, StopReason, Thread, ThreadId, Watchpoints,
    run_detached,
};
use lanewise_simulator::{Checks, Config, Device, FlatAddress, Module};

use crate::control::Control;
use crate::host_calls::HostCalls;
use crate::host_link::{self, Doorway, HostLink};
use crate::memory;
use crate::registers::{self, Source, Width};
use crate::service::Service;
use crate::supervisor::Supervisor;
use crate::view::View;
use crate::workload::{LoneKernel, Workload};

/// The simulated GPU, with whatever gives it work. It starts stopped.
pub struct Gpu {
    pub(crate) view: View,
    pub(crate) control: Control,
}

impl Gpu {
    /// A device for the host program at the other end of `stream`.
    pub fn hosted(stream: UnixStream, config: Config) -> Result<Self> {
        Self::new(
            Device::new(config),
            Service::new(HostLink::over(stream)?, HostCalls::new(None)),
            Width::Bits32,
        )
    }

    /// Like [`hosted`](Self::hosted), for a debugger, which must be told the device's width at the start.
    /// It waits for the program's greeting, which names that.
    pub fn for_caller(stream: UnixStream, config: Config) -> Result<Self> {
        let width = Width::new(host_link::asks_for_64_bits(&stream)?);
        let service = Service::new(HostLink::over(stream)?, HostCalls::new(Some(width)));
        Self::new(Device::new(config), service, width)
    }

    /// A device that runs the kernel which is queued on it, and then exits.
    pub fn alone(device: Device, kernel: LoneKernel) -> Result<Self> {
        let width = Width::new(device.modules().any(Module::is_64_bit));
        Self::new(device, kernel, width)
    }

    /// A 32-bit device for the first host program to connect to `listener`.
    pub fn expecting(listener: Doorway, config: Config) -> Result<Self> {
        Self::of_width(Width::Bits32, listener, config)
    }

    /// Like [`expecting`](Self::expecting), with the width that the executable `program` was built for.
    pub fn for_program(program: &Path, listener: Doorway, config: Config) -> Result<Self> {
        let file = fs::read(program).unwrap_or_default();
        let has_mark = |elf: Elf| {
            elf.section_headers
                .iter()
                .any(|it| elf.shdr_strtab.get_at(it.sh_name) == Some(".lanewise.64"))
        };
        Self::of_width(Width::new(Elf::parse(&file).is_ok_and(has_mark)), listener, config)
    }

    pub(crate) fn of_width(width: Width, listener: Doorway, config: Config) -> Result<Self> {
        let service = Service::new(HostLink::expect(listener)?, HostCalls::new(Some(width)));
        Self::new(Device::new(config), service, width)
    }

    fn new(mut device: Device, workload: impl Workload + 'static, width: Width) -> Result<Self> {
        device.set_config(Config { debug: true, ..device.config() });
        Ok(Self { view: View::new(device, width)?, control: Control::new(Box::new(workload)) })
    }

    /// Turns on these checkers, and no others.
    pub fn set_checks(&mut self, checks: Checks) {
        self.view.device.set_checks(checks);
    }

    /// Has `supervisor` watch whatever runs with no debugger.
    pub fn supervise(&mut self, supervisor: impl Supervisor + 'static) {
        self.control.supervisor = Box::new(supervisor);
    }

    /// Runs with no debugger until the work is over. The status is 1 if a kernel faulted or a checker found something.
    pub fn run_to_end(mut self) -> Result<Exit> {
        run_detached(&mut self)
    }
}

impl Memory for Gpu {
    fn read_memory(&mut self, address: u64, buffer: &mut [u8]) -> Result<usize> {
        memory::read_for_debugger(&self.view, address, buffer)
    }

    fn write_memory(&mut self, address: u64, data: &[u8]) -> Result<()> {
        let (block, address) = (self.view.focus_block(), FlatAddress(memory::narrow(address)?));
        self.view.device.write_memory(block, address, data)?;
        self.control.forget_fault();
        Ok(())
    }
}

impl Process for Gpu {
    fn description(&self) -> &Description {
        self.view.description()
    }

    fn threads(&mut self) -> Vec<Thread> {
        self.view.threads()
    }

    fn read_register(&mut self, thread: ThreadId, register: usize, value: &mut [u8]) -> Result<()> {
        let bytes = self.view.register(self.view.lane(thread)?, register)?.to_le_bytes();
        value.copy_from_slice(&bytes[..self.view.checked_size(register, value)?]);
        Ok(())
    }

    fn write_register(&mut self, thread: ThreadId, register: usize, value: &[u8]) -> Result<()> {
        let lane = self.view.lane(thread)?;
        let old = self.view.register(lane, register)?;
        let mut bytes = old.to_le_bytes();
        bytes[..self.view.checked_size(register, value)?].copy_from_slice(value);
        let value = u64::from_le_bytes(bytes);
        // Writing all registers at once includes those that cannot change.
        if old == value {
            return Ok(());
        }
        let (Some(lane), Some(Source::Machine(register))) = (lane, registers::source(register))
        else {
            return Err(Error::other("this register is read-only"));
        };
        self.view.device.write_wide_register(lane, register, value)?;
        self.control.forget_fault();
        Ok(())
    }

    fn resume(&mut self, plan: &Resume) -> Result<()> {
        self.control.resume(&mut self.view, plan)
    }

    fn advance(&mut self) -> Result<Progress> {
        self.control.advance(&mut self.view)
    }

    fn wake_source(&self) -> Option<BorrowedFd<'_>> {
        self.control.wake_source()
    }

    fn interrupt(&mut self) -> Result<()> {
        self.control.stop_at_once(&self.view, StopReason::Interrupted);
        Ok(())
    }

    fn kill(&mut self) -> Result<()> {
        self.control.kill();
        Ok(())
    }

    fn detach(&mut self) -> Result<()> {
        self.control.detach(&mut self.view)
    }

    fn breakpoints(&mut self) -> Option<&mut dyn Breakpoints> {
        Some(self)
    }

    fn watchpoints(&mut self) -> Option<&mut dyn Watchpoints> {
        Some(self)
    }

    fn address_spaces(&mut self) -> Option<&mut dyn AddressSpaces> {
        Some(self)
    }

    fn libraries(&mut self) -> Option<&mut dyn Libraries> {
        Some(self)
    }

    fn reverse(&mut self) -> Option<&mut dyn Reverse> {
        Some(self)
    }

    fn kernels(&mut self) -> Option<&mut dyn Kernels> {
        Some(self)
    }

    fn monitor(&mut self) -> Option<&mut dyn Monitor> {
        Some(self)
    }
}
