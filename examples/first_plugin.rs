//! The smallest plugin that gives LLDB a second target. `docs/plugins.md` walks through it.

use lanewise_server::plugin::{Actions, Hit, Hook, Plugin, Response};
use lanewise_server::process::{
    ByteOrder, Description, Error, Memory, Process, Progress, Register, Result, Resume, Role,
    StopReason, Thread, ThreadId,
};

struct First;

impl Plugin for First {
    fn name(&self) -> &str {
        "first"
    }

    fn initialize(&mut self) -> Result<Actions> {
        Ok(Actions::default().hook(Hook::function(1, "start_coprocessor")))
    }

    fn hook_hit(&mut self, _: &Hit, _host: &mut dyn Memory) -> Result<Response> {
        let actions = Actions::default().connect(Device::new());
        Ok(Response { disable_hook: true, resume_host: false, actions })
    }
}

/// A core that executes nothing: once resumed, it waits to be interrupted.
struct Device {
    description: Description,
    running: bool,
}

impl Device {
    fn new() -> Self {
        let description = Description {
            triple: "riscv32-unknown-unknown-elf".into(),
            architecture: "riscv:rv32".into(),
            byte_order: ByteOrder::Little,
            pointer_size: 4,
            registers: vec![Register::new("com.example.first", "pc", 4).role(Role::Pc)],
        };
        Self { description, running: false }
    }
}

impl Memory for Device {
    fn read_memory(&mut self, address: u64, _: &mut [u8]) -> Result<usize> {
        Err(Error::BadAddress(address))
    }

    fn write_memory(&mut self, address: u64, _: &[u8]) -> Result<()> {
        Err(Error::BadAddress(address))
    }
}

impl Process for Device {
    fn description(&self) -> &Description {
        &self.description
    }

    fn threads(&mut self) -> Vec<Thread> {
        vec![Thread::new(ThreadId(1), "core", Some(StopReason::Interrupted))]
    }

    fn read_register(&mut self, thread: ThreadId, _: usize, value: &mut [u8]) -> Result<()> {
        if thread != ThreadId(1) {
            return Err(Error::NoSuchThread(thread));
        }
        value.copy_from_slice(&0x1000_u32.to_le_bytes());
        Ok(())
    }

    fn write_register(&mut self, _: ThreadId, _: usize, _: &[u8]) -> Result<()> {
        Err(Error::other("the pc cannot be changed"))
    }

    fn resume(&mut self, _: &Resume) -> Result<()> {
        self.running = true;
        Ok(())
    }

    fn advance(&mut self) -> Result<Progress> {
        Ok(if self.running { Progress::Waiting } else { Progress::Stopped })
    }

    fn interrupt(&mut self) -> Result<()> {
        self.running = false;
        Ok(())
    }

    fn kill(&mut self) -> Result<()> {
        Ok(())
    }

    fn detach(&mut self) -> Result<()> {
        self.resume(&Resume::default())
    }
}

fn main() -> std::process::ExitCode {
    lanewise_server::cli::main(vec![Box::new(First)])
}
