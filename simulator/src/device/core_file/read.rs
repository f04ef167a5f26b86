//! Reading a core file. Every number is checked against the device's limits before it is used.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::ops::{Range, RangeInclusive};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use flate2::bufread::GzDecoder;

use super::format::{CoreStop, MAGIC, PIECE, REGISTERS, STATES, VERSION};
use crate::device::execution::{Execution, Grid, module_of};
use crate::device::{FIRST_MODULE, MODULES_END};
use crate::isa::Code;
use crate::kernel::Kernel;
use crate::limits::{MODULE_BYTES, RESIDENT_BLOCKS, SHARED_BYTES, STACK_BYTES, THREADS};
use crate::memory::{GLOBAL_BASE, MODULE_BASE, PAGE, Purpose, Region, Words};
use crate::schedule::Core;
use crate::state::{Backlog, Block, Group, Waiting, Warp};
use crate::{Config, Device, Dim3, LaneId, LaneMask, LaneState, Launch, Module, ModuleId};

const DESCRIPTION_BYTES: u32 = 1 << 20;
const FILE_NAME_BYTES: u32 = 255;

impl Device {
    /// Reads a core file, and writes its code objects into the empty `folder`, where a debugger can read them.
    ///
    /// The device is only for looking at: it lacks what its kernels would need to run on.
    pub fn read_core(file: impl Read, folder: &Path) -> io::Result<(Self, CoreStop)> {
        let mut file = BufReader::new(file);
        check_header(&mut file)?;
        let mut input = Reader(BufReader::new(GzDecoder::new(file)));
        let signal = input.within("a signal", 1..=64)? as u8;
        let text = input.string("the stop's description", DESCRIPTION_BYTES)?;
        let lane = LaneId { block: input.number()?, thread: input.word("a thread")? };

        let mut device = Self::new(Config::default());
        for _ in 0..input.number()? {
            device.read_module(&mut input, folder)?;
        }
        device.read_buffers(&mut input)?;
        for _ in 0..input.number()? {
            let kernel = input.kernel(&device.modules, device.queue.is_empty())?;
            device.queue.push_back(kernel);
        }
        device.read_cores(&mut input)?;
        input.finish()?;

        let lane = device.running.is_some().then_some(lane);
        if lane.is_some_and(|lane| device.lane(lane).is_err()) {
            return Err(damaged("it lacks the lane that stopped"));
        }
        Ok((device, CoreStop::new(lane, signal, printable(&text))))
    }

    fn read_module(&mut self, input: &mut Reader<impl BufRead>, folder: &Path) -> io::Result<()> {
        let name = printable(&input.string("a module's name", FILE_NAME_BYTES)?);
        let name = Path::new(&name).file_name().filter(|it| it.len() <= FILE_NAME_BYTES as usize);
        let lowest = self.modules.last().map_or(FIRST_MODULE, |last| last.reserved().end);
        let slide = input.page("a module's address", lowest..=MODULES_END)?;
        let id = ModuleId(self.modules.len() as u32 + 1);
        let own_folder = folder.join(id.0.to_string());
        let path = own_folder.join(name.unwrap_or(OsStr::from_bytes(b"kernels.elf")));
        fs::create_dir(own_folder)?;
        fs::write(&path, input.string("a module's size", MODULE_BYTES)?)?;
        let place = |span| (span <= MODULES_END - slide).then_some(slide);
        let module = Module::load(id, &path, &mut self.memory, place)
            .map_err(|_| damaged("one of its modules is no code object"))?;
        self.read_segments(input, module.reserved().clone())?;
        self.modules.push(module);
        Ok(())
    }

    /// The loader that wrote the file may have divided the module into other regions than this one has.
    fn read_segments(
        &self,
        input: &mut Reader<impl BufRead>,
        Range { start: mut next, end: last }: Range<u32>,
    ) -> io::Result<()> {
        for _ in 0..input.number()? {
            next = input.within("a segment's address", next..=last)?;
            let end = next + input.within("a segment's size", 0..=last - next)?;
            while next < end {
                let region = self.memory.holding(next);
                let region = region.ok_or_else(|| damaged("a segment lies outside its module"))?;
                let part = next - region.start..end.min(region.end()) - region.start;
                next = region.start + part.end;
                input.fill(&region.bytes, part)?;
            }
        }
        Ok(())
    }

    fn read_buffers(&mut self, input: &mut Reader<impl BufRead>) -> io::Result<()> {
        let mut lowest = GLOBAL_BASE;
        for _ in 0..input.number()? {
            let start = input.page("a buffer's address", lowest..=MODULE_BASE - 1)?;
            let size = input.within("a buffer's size", 0..=MODULE_BASE - start)?;
            let bytes = Words::try_new(size).ok_or(ErrorKind::OutOfMemory)?;
            input.fill(&bytes, 0..size)?;
            self.memory.map(Region { start, purpose: Purpose::Buffer, bytes });
            lowest = start + size.max(1);
        }
        Ok(())
    }

    fn read_cores(&mut self, input: &mut Reader<impl BufRead>) -> io::Result<()> {
        let count = input.within("the number of host threads", 0..=THREADS as u32)?;
        if count == 0 {
            return Ok(());
        }
        let kernel = self.queue.pop_front().ok_or_else(|| damaged("its blocks have no kernel"))?;
        let code = &module_of(&kernel, &self.modules).code;
        let cores = (0..count).map(|_| input.core(&kernel, code)).collect::<io::Result<_>>()?;
        let grid = Grid { kernel, backlog: Backlog::new(0, 1), portable: false };
        self.running = Some(Execution::new(grid, cores, None));
        Ok(())
    }
}

fn check_header(file: &mut impl Read) -> io::Result<()> {
    let mut header = Vec::new();
    file.take(MAGIC.len() as u64 + 4).read_to_end(&mut header)?;
    let version =
        header.strip_prefix(MAGIC).ok_or_else(|| refusal("it is not a Lanewise core file"))?;
    match version.try_into().map(u32::from_le_bytes) {
        Ok(VERSION) => Ok(()),
        Ok(version @ VERSION..) => Err(refusal(format!(
            "it has version {version}, and this lanewise reads only up to {VERSION}: upgrade lanewise"
        ))),
        Ok(_) => Err(damaged("it has no version")),
        Err(_) => Err(explain(ErrorKind::UnexpectedEof.into())),
    }
}

fn refusal(reason: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, reason.into())
}

fn damaged(symptom: &str) -> io::Error {
    refusal(format!("it is damaged: {symptom}"))
}

/// Words the decompressor's errors for the user, and leaves the system's as they are.
fn explain(error: io::Error) -> io::Error {
    match error.kind() {
        _ if error.raw_os_error().is_some() => error,
        ErrorKind::UnexpectedEof => damaged("it is cut short"),
        _ => damaged(&error.to_string()),
    }
}

/// A file's text goes to a terminal, which must not take any of it for a command.
fn printable(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace(|it: char| it.is_control() && it != '\n', "?")
}

struct Reader<R>(BufReader<GzDecoder<R>>);

impl<R: BufRead> Reader<R> {
    fn number(&mut self) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.0.read_exact(&mut bytes).map_err(explain)?;
        Ok(u64::from_le_bytes(bytes))
    }

    fn within(&mut self, what: &str, range: RangeInclusive<u32>) -> io::Result<u32> {
        let number = self.number()?;
        let fitting = number.try_into().ok().filter(|it| range.contains(it));
        fitting.ok_or_else(|| damaged(&format!("{what} cannot be {number:#x}")))
    }

    fn word(&mut self, what: &str) -> io::Result<u32> {
        self.within(what, 0..=u32::MAX)
    }

    fn page(&mut self, what: &str, range: RangeInclusive<u32>) -> io::Result<u32> {
        let address = Some(self.within(what, range)?).filter(|it| it.is_multiple_of(PAGE));
        address.ok_or_else(|| damaged(&format!("{what} is misaligned")))
    }

    fn dim3(&mut self) -> io::Result<Dim3> {
        Ok(Dim3::new(self.word("an extent")?, self.word("an extent")?, self.word("an extent")?))
    }

    fn string(&mut self, what: &str, most: u32) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.within(what, 0..=most)? as usize];
        self.0.read_exact(&mut bytes).map_err(explain)?;
        Ok(bytes)
    }

    /// Pages that would not change are not written, so that zeros take no memory.
    fn fill(&mut self, words: &Words, part: Range<u32>) -> io::Result<()> {
        let mut buffers = [(); 2].map(|()| vec![0; PIECE.min(part.len())]);
        for offset in part.clone().step_by(PIECE) {
            let length = PIECE.min((part.end - offset) as usize);
            let [new, old] = buffers.each_mut().map(|buffer| &mut buffer[..length]);
            self.0.read_exact(new).map_err(explain)?;
            words.read(offset, old);
            if new != old {
                words.write(offset, new);
            }
        }
        Ok(())
    }

    /// Only the first kernel can have lanes, so the others are spared the tables for theirs.
    fn kernel(&mut self, modules: &[Module], is_first: bool) -> io::Result<Kernel> {
        let module = modules.get(self.word("a kernel's module")? as usize);
        let module = module.ok_or_else(|| damaged("it lacks a kernel's module"))?;
        let (serial, entry) = (self.number()?, self.word("a kernel's address")?);
        let symbol = module.kernel_at(entry).ok_or_else(|| damaged("it lacks a kernel's code"))?;
        let (grid, block) = (self.dim3()?, self.dim3()?);
        let lanes = if is_first { block } else { Dim3::new(1, 1, 1) };
        let mut launch = Launch::new(module.id(), symbol, grid, lanes, Vec::new());
        (launch.dynamic_shared, launch.checks_arguments) = (Some(0), false);
        let mut kernel = Kernel::new(&launch, module, serial)
            .map_err(|_| damaged("it holds an impossible launch"))?;
        kernel.info.block = block;
        let shared = kernel.shared.len() as u32..=SHARED_BYTES;
        kernel.shared.end =
            kernel.shared.start + self.within("the shared memory's size", shared)?;
        Ok(kernel)
    }

    fn core(&mut self, kernel: &Kernel, code: &Code) -> io::Result<Core> {
        let mut core = Core::default();
        for _ in 0..self.number()? {
            let free = core.slots.len() as u32..=RESIDENT_BLOCKS as u32 - 1;
            let slot = self.within("a block's slot", free)? as usize;
            core.slots.extend((core.slots.len()..=slot).map(|slot| Block::vacant(slot, kernel)));
            let index = self.number()?;
            if index >= kernel.info.grid.count() || core.block(index).is_some() {
                return Err(damaged(&format!("a block's index cannot be {index:#x}")));
            }
            let block = &mut core.slots[slot];
            block.resident = true;
            block.context.index = index;
            block.context.coordinates = kernel.info.grid.coordinates(index);
            let size = block.context.shared.len();
            self.within("the shared memory's size", size..=size)?;
            self.fill(&block.context.shared, 0..size)?;
            block.warps.iter_mut().try_for_each(|warp| self.warp(warp, code))?;
        }
        Ok(core)
    }

    fn warp(&mut self, warp: &mut Warp, code: &Code) -> io::Result<()> {
        let mut active = Group::default();
        warp.flow.live = warp.lanes;
        for lane in warp.lanes.lanes() {
            let state =
                STATES[self.within("a lane's state", 0..=STATES.len() as u32 - 1)? as usize];
            let (pc, lanes) = (self.word("a lane's pc")?, LaneMask::only(lane));
            let group = Group { pc, depth: 0, lanes };
            let waiting = || {
                let op = code.op(pc).ok_or_else(|| damaged("a lane waits outside its code"))?;
                io::Result::Ok(Waiting { group, op: *op })
            };
            match state {
                LaneState::Active if active.lanes.is_empty() => active = group,
                LaneState::Active if active.pc == pc => active.lanes |= lanes,
                LaneState::Active => return Err(damaged("a warp is active in two places")),
                LaneState::Diverged => warp.flow.park(group, 0),
                LaneState::AtBarrier => warp.flow.at_barrier.push(waiting()?),
                LaneState::AtWarpSync => warp.flow.at_sync.push(waiting()?),
                LaneState::Exited => {
                    warp.flow.active = group;
                    warp.flow.exit_active(pc);
                }
            }
            for register in 0..REGISTERS {
                warp.set_value(register, lane as usize, self.number()?);
            }
            let stack = self.string("a stack's size", STACK_BYTES)?;
            let used = &stack[stack.iter().take_while(|&&byte| byte == 0).count()..];
            warp.stack.write(lane as usize, STACK_BYTES - used.len() as u32, used);
        }
        warp.flow.active = active;
        Ok(())
    }

    /// Reaching the stream's end is what checks its checksum.
    fn finish(mut self) -> io::Result<()> {
        let is_whole = self.0.fill_buf().map_err(explain)?.is_empty()
            && self.0.into_inner().into_inner().fill_buf()?.is_empty();
        if is_whole { Ok(()) } else { Err(damaged("something follows its end")) }
    }
}
