//! A GDB stub as a [`Process`].

mod stops;
mod traps;

use std::collections::HashMap;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::time::Duration;

use lanewise_protocol::signal;

use super::config::Config;
use super::registers::describe;
use super::remote::{Remote, refused};
use crate::process::{
    Breakpoints, Description, Error, Memory, Motion, Process, Progress, Result, Resume, Thread,
    ThreadId, Watchpoints,
};

/// What every stub can take in one packet.
const MIN_PACKET_BYTES: usize = 256;
/// Room in a packet for everything but its data.
const HEADER_BYTES: usize = 48;

pub(super) struct StubDevice {
    remote: Remote,
    description: Description,
    /// The stub's number for each register.
    numbers: Vec<usize>,
    program: Option<PathBuf>,
    piece_bytes: usize,
    has_vcont: bool,
    has_watchpoints: bool,
    /// What is inserted, as the arguments of its `Z` packet.
    traps: Vec<String>,
    threads: Vec<Thread>,
    /// Each thread's `g` reply at this stop.
    registers: HashMap<ThreadId, Vec<u8>>,
    /// The resume in progress.
    plan: Option<Resume>,
    interrupted: bool,
    detached: bool,
}

impl StubDevice {
    pub(super) fn start(config: &Config) -> Result<Self> {
        let mut remote = Remote::start(config)?;
        let features = remote.ask("qSupported:swbreak+;hwbreak+;xmlRegisters=i386")?;
        let packet_bytes =
            features.split(';').find_map(|it| number(it.strip_prefix("PacketSize=")?));
        let stop = remote.ask("?")?;
        let (description, numbers) = describe(&mut remote, config)?;
        let mut device = Self {
            description,
            numbers,
            program: config.program.clone(),
            piece_bytes: ((packet_bytes.unwrap_or(0) as usize).max(MIN_PACKET_BYTES)
                - HEADER_BYTES)
                / 2,
            has_vcont: remote.ask("vCont?")?.contains(";s"),
            has_watchpoints: !remote.ask("z2,0,1")?.is_empty(),
            remote,
            traps: Vec::new(),
            threads: Vec::new(),
            registers: HashMap::new(),
            plan: None,
            interrupted: false,
            detached: false,
        };
        match device.take_stop(&stop)? {
            Progress::Stopped => Ok(device),
            _ => Err(refused("?", &stop)),
        }
    }

    fn select(&mut self, thread: ThreadId) -> Result<()> {
        match self.threads.iter().any(|it| it.id == thread) {
            false => Err(Error::NoSuchThread(thread)),
            true if self.threads.len() == 1 => Ok(()),
            true => self.remote.order(&format!("Hg{:x}", thread.0)),
        }
    }

    /// Where a register lies in the `g` reply, if that is long enough to hold it.
    fn place_in_block(&mut self, thread: ThreadId, register: usize) -> Result<Option<&mut [u8]>> {
        if !self.registers.contains_key(&thread) {
            self.select(thread)?;
            self.registers.insert(thread, self.remote.fetch("g")?);
        }
        let sizes = self.description.registers.iter().map(|it| it.size);
        let start: usize = sizes.take(register).sum();
        let end = start + self.description.registers[register].size;
        Ok(self.registers.get_mut(&thread).and_then(|block| block.get_mut(start..end)))
    }
}

fn number(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok()
}

fn action(motion: Motion) -> String {
    match (motion.step, motion.signal.map(signal::to_gdb)) {
        (false, None) => "c".into(),
        (true, None) => "s".into(),
        (false, Some(signal)) => format!("C{signal:02x}"),
        (true, Some(signal)) => format!("S{signal:02x}"),
    }
}

impl Memory for StubDevice {
    fn read_memory(&mut self, address: u64, buffer: &mut [u8]) -> Result<usize> {
        /// Some stubs refuse a read that is only partly mapped, so none crosses a page.
        const PAGE_BYTES: u64 = 1024;
        let mut filled = 0;
        while filled < buffer.len() {
            let at = address + filled as u64;
            let to_page_end = (PAGE_BYTES - at % PAGE_BYTES) as usize;
            let length = (buffer.len() - filled).min(self.piece_bytes).min(to_page_end);
            let Ok(mut piece) = self.remote.fetch(&format!("m{at:x},{length:x}")) else { break };
            piece.truncate(length);
            buffer[filled..][..piece.len()].copy_from_slice(&piece);
            filled += piece.len();
        }
        Ok(filled)
    }

    fn write_memory(&mut self, address: u64, data: &[u8]) -> Result<()> {
        for (index, piece) in data.chunks(self.piece_bytes).enumerate() {
            let at = address + (index * self.piece_bytes) as u64;
            self.remote.order(&format!("M{at:x},{:x}:{}", piece.len(), hex::encode(piece)))?;
        }
        Ok(())
    }
}

impl Process for StubDevice {
    fn description(&self) -> &Description {
        &self.description
    }

    fn executable(&self) -> Option<PathBuf> {
        self.program.clone()
    }

    fn threads(&mut self) -> Vec<Thread> {
        self.threads.clone()
    }

    fn read_register(&mut self, thread: ThreadId, register: usize, value: &mut [u8]) -> Result<()> {
        if let Some(place) = self.place_in_block(thread, register)? {
            value.copy_from_slice(place);
            return Ok(());
        }
        self.select(thread)?;
        let request = format!("p{:x}", self.numbers[register]);
        match self.remote.fetch(&request)? {
            bytes if bytes.len() == value.len() => value.copy_from_slice(&bytes),
            bytes => return Err(refused(&request, &hex::encode(bytes))),
        }
        Ok(())
    }

    fn write_register(&mut self, thread: ThreadId, register: usize, value: &[u8]) -> Result<()> {
        self.select(thread)?;
        let mut written =
            self.remote.order(&format!("P{:x}={}", self.numbers[register], hex::encode(value)));
        // `P` is optional, and `G` is not.
        if written.is_err()
            && let Some(place) = self.place_in_block(thread, register)?
        {
            place.copy_from_slice(value);
            written = self.remote.order(&format!("G{}", hex::encode(&self.registers[&thread])));
        }
        self.registers.remove(&thread);
        written
    }

    fn resume(&mut self, plan: &Resume) -> Result<()> {
        if self.has_vcont {
            let named =
                plan.threads.iter().map(|&(id, motion)| format!(";{}:{:x}", action(motion), id.0));
            let others = plan.others.map(|motion| format!(";{}", action(motion)));
            self.remote.send(&format!("vCont{}", named.chain(others).collect::<String>()))?;
        } else {
            let motion = plan.threads.first().map(|&(_, motion)| motion).or(plan.others);
            self.remote.send(&motion.map_or("c".into(), action))?;
        }
        self.plan = Some(plan.clone());
        Ok(())
    }

    fn advance(&mut self) -> Result<Progress> {
        if self.detached {
            return Ok(Progress::Waiting);
        }
        let reply = self.remote.receive_within(Duration::ZERO)?;
        reply.map_or(Ok(Progress::Waiting), |reply| self.take_stop(&reply))
    }

    fn wake_source(&self) -> Option<BorrowedFd<'_>> {
        (!self.detached).then(|| self.remote.as_fd())
    }

    fn interrupt(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.interrupted, true) {
            Ok(())
        } else {
            self.remote.interrupt()
        }
    }

    /// This gives the stub a chance to tidy up. Its process ends when the device is dropped.
    fn kill(&mut self) -> Result<()> {
        self.remote.send("k")
    }

    fn detach(&mut self) -> Result<()> {
        while self.plan.is_some() {
            self.interrupt()?;
            let reply = self.remote.receive()?;
            self.take_stop(&reply)?;
        }
        self.traps.clone().into_iter().try_for_each(|trap| self.set_trap(trap, false))?;
        self.detached = true;
        self.remote.order("D")
    }

    fn breakpoints(&mut self) -> Option<&mut dyn Breakpoints> {
        Some(self)
    }

    fn watchpoints(&mut self) -> Option<&mut dyn Watchpoints> {
        self.has_watchpoints.then_some(self)
    }
}
