//! The device in a core file, as a process that can be looked at, and neither run nor changed.

use std::io::{self, Read};

use lanewise_plugin::process::{
    AddressSpace, AddressSpaces, Description, Error, Kernels, Libraries, Memory, Monitor, Process,
    Progress, Result, Resume, Reverse, SpaceId, StopReason, Thread, ThreadId,
};
use lanewise_simulator::Device;
use tempfile::TempDir;

use crate::gpu::Gpu;
use crate::stop::{DeviceStop, explained};
use crate::workload::LoneKernel;

const READ_ONLY: &str = "a core file can neither run nor change";
/// The monitor's commands that would do either.
const REFUSED_COMMANDS: [&str; 5] = ["write", "back", "break", "condition", "check"];

/// The simulated GPU as a core file holds it. A resume runs nothing, and stops at once.
pub struct SavedGpu {
    gpu: Gpu,
    /// The stop that the file records. It shows whenever its block has the focus.
    stop: DeviceStop,
    /// Whether the debugger has had the stop that makes it load the modules.
    announced: bool,
    /// Whether the debugger has said that its next resume is only to look again.
    held: bool,
    _code_objects: TempDir,
}

impl SavedGpu {
    /// Reads a core file. The error for a damaged or newer one is a clause that starts with "it".
    pub fn read(file: impl Read) -> Result<Self> {
        let folder = lanewise_plugin::private_folder()?;
        let (device, saved) = Device::read_core(file, folder.path())?;
        let mut gpu = Gpu::alone(device, LoneKernel::new(io::sink(), |_| Ok(())))?;
        let reason = StopReason::Exception { signal: saved.signal, description: saved.description };
        let stop = DeviceStop::of_lane(saved.lane, reason);
        gpu.view.stop = stop.clone();
        Ok(Self { gpu, stop, announced: false, held: false, _code_objects: folder })
    }

    fn stop_at_once(&mut self) -> Result<()> {
        let view = &mut self.gpu.view;
        let stop_for = |reason| DeviceStop::of_lane(view.stop.focus, reason);
        view.stop = if !std::mem::take(&mut self.held) {
            stop_for(explained(READ_ONLY))
        } else if view.focus_block() == self.stop.focus.map(|lane| lane.block) {
            self.stop.clone()
        } else {
            stop_for(explained("focus moved"))
        };
        Ok(())
    }
}

fn refuse<T>() -> Result<T> {
    Err(Error::other(READ_ONLY))
}

impl Memory for SavedGpu {
    fn read_memory(&mut self, address: u64, buffer: &mut [u8]) -> Result<usize> {
        self.gpu.read_memory(address, buffer)
    }

    fn write_memory(&mut self, _address: u64, _data: &[u8]) -> Result<()> {
        refuse()
    }
}

impl Process for SavedGpu {
    fn description(&self) -> &Description {
        self.gpu.description()
    }

    fn threads(&mut self) -> Vec<Thread> {
        self.gpu.threads()
    }

    fn read_register(&mut self, thread: ThreadId, register: usize, value: &mut [u8]) -> Result<()> {
        self.gpu.read_register(thread, register, value)
    }

    fn write_register(&mut self, _thread: ThreadId, _register: usize, _value: &[u8]) -> Result<()> {
        refuse()
    }

    /// LLDB loads no module that was there when it connected, until it is told of a change. It then resumes again.
    fn resume(&mut self, _plan: &Resume) -> Result<()> {
        if std::mem::replace(&mut self.announced, true) {
            return self.stop_at_once();
        }
        self.gpu.view.stop.reason = StopReason::Libraries;
        Ok(())
    }

    fn advance(&mut self) -> Result<Progress> {
        Ok(Progress::Stopped)
    }

    fn interrupt(&mut self) -> Result<()> {
        Ok(())
    }

    fn kill(&mut self) -> Result<()> {
        Ok(())
    }

    fn detach(&mut self) -> Result<()> {
        refuse()
    }

    fn address_spaces(&mut self) -> Option<&mut dyn AddressSpaces> {
        Some(self)
    }

    fn libraries(&mut self) -> Option<&mut dyn Libraries> {
        self.gpu.libraries()
    }

    /// LLDB's script looks again by a resume backwards.
    fn reverse(&mut self) -> Option<&mut dyn Reverse> {
        Some(self)
    }

    fn kernels(&mut self) -> Option<&mut dyn Kernels> {
        self.gpu.kernels()
    }

    fn monitor(&mut self) -> Option<&mut dyn Monitor> {
        Some(self)
    }
}

impl AddressSpaces for SavedGpu {
    fn spaces(&self) -> Vec<AddressSpace> {
        self.gpu.spaces()
    }

    fn read_space(
        &mut self,
        space: SpaceId,
        thread: Option<ThreadId>,
        address: u64,
        buffer: &mut [u8],
    ) -> Result<usize> {
        self.gpu.read_space(space, thread, address, buffer)
    }

    fn write_space(&mut self, _: SpaceId, _: Option<ThreadId>, _: u64, _: &[u8]) -> Result<()> {
        refuse()
    }
}

impl Reverse for SavedGpu {
    fn step_back(&mut self, _thread: ThreadId) -> Result<()> {
        self.stop_at_once()
    }

    fn continue_back(&mut self) -> Result<()> {
        self.stop_at_once()
    }
}

impl Monitor for SavedGpu {
    fn run_command(&mut self, thread: ThreadId, line: &str) -> Result<String> {
        let name = line.split_whitespace().find(|&word| word != "gpu").unwrap_or_default();
        if REFUSED_COMMANDS.contains(&name) {
            return refuse();
        }
        self.held |= name == "hold";
        self.gpu.run_command(thread, line)
    }
}
