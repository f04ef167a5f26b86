//! The simulated GPU as a process. It joins the [`View`] that a debugger inspects to the [`Control`] that moves it.

use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;

use lanewise_plugin::process::{
    AddressSpaces, Breakpoints, Description, Error, Exit, Kernels, Libraries, Memory, Monitor,
    Process, Progress, Result, Resume, Reverse, StopReason, Thread, ThreadId, Watchpoints,
    run_detached,
};
use lanewise_simulator::{Config, Device, FlatAddress};

use crate::control::Control;
use crate::host_link::{Doorway, HostLink};
use crate::memory;
use crate::registers::{self, Source};
use crate::service::Service;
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
        Self::new(Device::new(config), Service::new(HostLink::over(stream)?))
    }

    /// A device that runs the kernel which is queued on it, and then exits.
    pub fn alone(device: Device, kernel: LoneKernel) -> Result<Self> {
        Self::new(device, kernel)
    }

    /// A device for the first host program to connect to `listener`.
    pub fn expecting(listener: Doorway, config: Config) -> Result<Self> {
        Self::new(Device::new(config), Service::new(HostLink::expect(listener)?))
    }

    fn new(mut device: Device, workload: impl Workload + 'static) -> Result<Self> {
        device.set_config(Config { debug: true, ..device.config() });
        Ok(Self { view: View::new(device)?, control: Control::new(Box::new(workload)) })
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
        let value: &mut [u8; 4] = value.try_into().map_err(Error::other)?;
        *value = self.view.register(self.view.lane(thread)?, register)?.to_le_bytes();
        Ok(())
    }

    fn write_register(&mut self, thread: ThreadId, register: usize, value: &[u8]) -> Result<()> {
        let (lane, value) =
            (self.view.lane(thread)?, u32::from_le_bytes(value.try_into().map_err(Error::other)?));
        // Writing all registers at once includes those that cannot change.
        if self.view.register(lane, register)? == value {
            return Ok(());
        }
        let (Some(lane), Some(Source::Machine(register))) = (lane, registers::source(register))
        else {
            return Err(Error::other("this register is read-only"));
        };
        self.view.device.write_register(lane, register, value)?;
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
