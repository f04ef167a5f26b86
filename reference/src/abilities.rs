//! The GPU's optional abilities: breakpoints, watchpoints, address spaces, modules, kernels, running backwards and commands.

use lanewise_plugin::process::{
    Access, AddressSpace, AddressSpaces, Breakpoints, Error, GridPosition, Kernel, Kernels,
    Libraries, Library, Monitor, Result, Reverse, SpaceId, ThreadId, Watchpoint, Watchpoints,
};
use lanewise_simulator::{Dim3, FlatAddress, KernelInfo, LaneId, Motion, Space, Watch};

use crate::gpu::Gpu;
use crate::memory::{SPACES, narrow};
use crate::{monitor, registers};

/// The simulator has no limit, but debuggers ask for one.
const WATCHPOINTS: usize = 64;

impl Breakpoints for Gpu {
    fn insert_breakpoint(&mut self, address: u64) -> Result<()> {
        self.control.breakpoints.insert(&mut self.view.device, narrow(address)?)
    }

    fn remove_breakpoint(&mut self, address: u64) -> Result<()> {
        self.control.breakpoints.remove(&mut self.view.device, narrow(address)?);
        Ok(())
    }
}

fn on_device(watchpoint: Watchpoint) -> Result<lanewise_simulator::Watchpoint> {
    let access = match watchpoint.access {
        Access::Write => Watch::Write,
        Access::Read => Watch::Read,
        Access::Any => Watch::Any,
    };
    let size = watchpoint
        .size
        .try_into()
        .map_err(|_| Error::other("the watchpoint is larger than the device's memory"))?;
    Ok(lanewise_simulator::Watchpoint {
        address: FlatAddress(narrow(watchpoint.address)?),
        size,
        access,
    })
}

impl Watchpoints for Gpu {
    fn watchpoint_capacity(&self) -> usize {
        WATCHPOINTS
    }

    /// A shared address means the focus block's bytes, as it does in a read.
    fn insert_watchpoint(&mut self, watchpoint: Watchpoint) -> Result<()> {
        self.view.device.insert_watchpoint(on_device(watchpoint)?);
        self.view.device.watch_shared_in(self.view.focus_block());
        Ok(())
    }

    fn remove_watchpoint(&mut self, watchpoint: Watchpoint) -> Result<()> {
        self.view.device.remove_watchpoint(on_device(watchpoint)?);
        Ok(())
    }
}

impl Gpu {
    fn space_and_lane(
        &self,
        space: SpaceId,
        thread: Option<ThreadId>,
    ) -> Result<(Space, Option<LaneId>)> {
        let found = (1..).zip(SPACES).find(|&(id, _)| SpaceId(id) == space);
        let (_, (_, space)) =
            found.ok_or_else(|| Error::other(format!("there is no address space {}", space.0)))?;
        Ok((space, thread.map(|thread| self.view.lane(thread)).transpose()?.flatten()))
    }
}

impl AddressSpaces for Gpu {
    fn spaces(&self) -> Vec<AddressSpace> {
        let describe = |(id, (name, space)): (u64, (&str, Space))| AddressSpace {
            id: SpaceId(id),
            name: name.into(),
            per_thread: space != Space::Global,
        };
        (1..).zip(SPACES).map(describe).collect()
    }

    fn read_space(
        &mut self,
        space: SpaceId,
        thread: Option<ThreadId>,
        address: u64,
        buffer: &mut [u8],
    ) -> Result<usize> {
        let (space, lane) = self.space_and_lane(space, thread)?;
        Ok(self.view.device.read_space(space, lane, narrow(address)?, buffer)?)
    }

    fn write_space(
        &mut self,
        space: SpaceId,
        thread: Option<ThreadId>,
        address: u64,
        data: &[u8],
    ) -> Result<()> {
        let (space, lane) = self.space_and_lane(space, thread)?;
        self.view.device.write_space(space, lane, narrow(address)?, data)?;
        self.control.forget_fault();
        Ok(())
    }
}

impl Libraries for Gpu {
    fn loaded_libraries(&mut self) -> Vec<Library> {
        let modules = self.view.device.modules();
        modules
            .map(|it| Library {
                path: it.path().into(),
                base: it.base().0.into(),
                slide: it.slide().into(),
            })
            .collect()
    }
}

impl Kernels for Gpu {
    fn launched_kernels(&mut self) -> Vec<Kernel> {
        let axes = |Dim3 { x, y, z }| [x, y, z];
        let kernel =
            |it: &KernelInfo| Kernel::new(it.serial, &it.name, axes(it.grid), axes(it.block));
        let device = &self.view.device;
        device.current_kernel().into_iter().chain(device.queued_kernels()).map(kernel).collect()
    }

    fn grid_position(&mut self, thread: ThreadId) -> Result<Option<GridPosition>> {
        let Some(lane) = self.view.lane(thread)? else { return Ok(None) };
        let kernel = self.view.kernel()?;
        let [thread, block, ..] = registers::coordinates(kernel, lane);
        Ok(Some(GridPosition { kernel: kernel.serial, block, thread }))
    }
}

impl Reverse for Gpu {
    fn step_back(&mut self, thread: ThreadId) -> Result<()> {
        let lane = self.view.lane(thread)?;
        self.control
            .resume_backwards(&mut self.view, lane.map_or(Motion::ContinueBack, Motion::StepBack))
    }

    fn continue_back(&mut self) -> Result<()> {
        self.control.resume_backwards(&mut self.view, Motion::ContinueBack)
    }
}

impl Monitor for Gpu {
    fn run_command(&mut self, thread: ThreadId, line: &str) -> Result<String> {
        monitor::run(&mut self.view, &mut self.control, thread, line)
    }
}
