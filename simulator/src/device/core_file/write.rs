//! Writing a core file.

use std::io::{self, BufWriter, Write};
use std::iter;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::format::{CoreStop, MAGIC, PIECE, REGISTERS, STATES, VERSION};
use crate::kernel::Kernel;
use crate::limits::STACK_BYTES;
use crate::memory::{GLOBAL_BASE, MODULE_BASE, Region, Words};
use crate::state::{Block, Warp};
use crate::{Device, Module};

impl Device {
    /// Writes a core file, which [`read_core`](Self::read_core) reads.
    pub fn write_core(&self, stop: &CoreStop, mut file: impl Write) -> io::Result<()> {
        file.write_all(MAGIC)?;
        file.write_all(&VERSION.to_le_bytes())?;
        let mut out = Writer(BufWriter::new(GzEncoder::new(file, Compression::fast())));
        out.number(stop.signal)?;
        out.string(stop.description.as_bytes())?;
        out.number(stop.lane.map_or(0, |lane| lane.block))?;
        out.number(stop.lane.map_or(0, |lane| lane.thread))?;

        out.count(self.modules.len())?;
        for module in &self.modules {
            out.string(module.path().file_name().unwrap_or_default().as_bytes())?;
            out.number(module.slide())?;
            out.string(module.elf())?;
            out.ranges(&self.regions_in(module.reserved()))?;
        }
        out.ranges(&self.regions_in(&(GLOBAL_BASE..MODULE_BASE)))?;

        let kernels = || self.running.iter().map(|it| &it.grid.kernel).chain(&self.queue);
        out.count(kernels().count())?;
        kernels().try_for_each(|kernel| out.kernel(kernel, &self.modules))?;
        let cores = self.running.as_ref().map_or(&[][..], |execution| &execution.cores);
        out.count(cores.len())?;
        for core in cores {
            let resident = || core.slots.iter().filter(|block| block.resident);
            out.count(resident().count())?;
            resident().try_for_each(|block| out.block(block))?;
        }
        out.0.into_inner()?.finish()?.flush()
    }

    fn regions_in(&self, addresses: &Range<u32>) -> Vec<&Region> {
        let first = self.memory.above(addresses.start - 1);
        let following = iter::successors(first, |region| self.memory.above(region.start));
        following.take_while(|region| region.start < addresses.end).collect()
    }
}

struct Writer<W>(W);

impl<W: Write> Writer<W> {
    fn number(&mut self, number: impl Into<u64>) -> io::Result<()> {
        self.0.write_all(&number.into().to_le_bytes())
    }

    fn count(&mut self, count: usize) -> io::Result<()> {
        self.number(count as u64)
    }

    fn string(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.count(bytes.len())?;
        self.0.write_all(bytes)
    }

    fn memory(&mut self, words: &Words) -> io::Result<()> {
        self.number(words.len())?;
        let mut buffer = vec![0; PIECE.min(words.len() as usize)];
        (0..words.len()).step_by(PIECE).try_for_each(|offset| {
            let piece = &mut buffer[..PIECE.min((words.len() - offset) as usize)];
            words.read(offset, piece);
            self.0.write_all(piece)
        })
    }

    fn ranges(&mut self, regions: &[&Region]) -> io::Result<()> {
        self.count(regions.len())?;
        regions
            .iter()
            .try_for_each(|it| self.number(it.start).and_then(|()| self.memory(&it.bytes)))
    }

    fn kernel(&mut self, kernel: &Kernel, modules: &[Module]) -> io::Result<()> {
        let info = &kernel.info;
        self.count(modules.iter().take_while(|module| module.id() != info.module).count())?;
        self.number(info.serial)?;
        self.number(kernel.entry)?;
        info.grid.axes().into_iter().chain(info.block.axes()).try_for_each(|it| self.number(it))?;
        self.count(kernel.shared.len())
    }

    fn block(&mut self, block: &Block) -> io::Result<()> {
        self.count(block.context.slot)?;
        self.number(block.context.index)?;
        self.memory(&block.context.shared)?;
        let mut lanes =
            block.warps.iter().flat_map(|warp| warp.lanes.lanes().map(move |lane| (warp, lane)));
        lanes.try_for_each(|(warp, lane)| self.lane(warp, lane))
    }

    fn lane(&mut self, warp: &Warp, lane: u32) -> io::Result<()> {
        let (state, pc) = warp.flow.lane(lane);
        self.count(STATES.iter().take_while(|&&other| other != state).count())?;
        self.number(pc)?;
        (0..REGISTERS).try_for_each(|register| self.number(warp.value(register, lane as usize)))?;
        let used = STACK_BYTES - 4 * warp.stack.rows().len() as u32..STACK_BYTES;
        self.string(&Vec::from_iter(used.map(|offset| warp.stack.byte(lane as usize, offset))))
    }
}
