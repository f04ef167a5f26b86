//! A device with one module and one buffer.

use std::fs;
use std::path::{Path, PathBuf};

use lanewise_runtime::{Options, compile_kernel};
use lanewise_simulator::*;
use proptest::test_runner::{Config as ProptestConfig, RngSeed};
use tempfile::TempDir;

/// A compiled source, which is removed when this is dropped.
pub(crate) struct Built {
    pub(crate) source: String,
    pub(crate) folder: TempDir,
}

impl Built {
    pub(crate) fn new(source: &str, level: &str) -> Self {
        Self::of_width(source, level, false)
    }

    pub(crate) fn of_width(source: &str, level: &str, is_64_bit: bool) -> Self {
        let mut options = Options::with_flags([level]);
        options.is_64_bit = is_64_bit;
        let built =
            Self { source: source.into(), folder: TempDir::new().expect("a scratch folder") };
        let path = built.folder.path().join("k.cu");
        fs::write(&path, source).expect("room for the source");
        compile_kernel(&path, &built.elf(), &options).expect("the source compiles");
        built
    }

    pub(crate) fn elf(&self) -> PathBuf {
        self.folder.path().join("k.elf")
    }

    /// The number of the line that holds `text`.
    pub(crate) fn line(&self, text: &str) -> u32 {
        self.source.lines().position(|line| line.contains(text)).expect("the text is there") as u32
            + 1
    }
}

pub(crate) struct Rig {
    pub(crate) device: Device,
    pub(crate) module: ModuleId,
    pub(crate) buffer: FlatAddress,
    bytes: usize,
}

pub(crate) fn debugging() -> Config {
    Config { debug: true, ..Config::default() }
}

pub(crate) fn lane(block: u64, thread: u32) -> LaneId {
    LaneId { block, thread }
}

impl Rig {
    pub(crate) fn new(elf: &Path, config: Config, bytes: usize) -> Self {
        let mut device = Device::new(config);
        let module = device.load_module(elf).expect("the module loads");
        let buffer = device.alloc(bytes as u64).expect("room for the buffer");
        Self { device, module, buffer, bytes }
    }

    /// Queues a kernel whose one argument is the buffer.
    pub(crate) fn launch(&mut self, kernel: &str, blocks: u32, lanes: u32) {
        let (grid, block) = (Dim3::new(blocks, 1, 1), Dim3::new(lanes, 1, 1));
        let launch = Launch::new(self.module, kernel, grid, block, vec![Arg::Pointer(self.buffer)]);
        self.device.launch(launch).expect("a valid launch");
    }

    /// Runs in small slices, so that each test also shows that slicing changes nothing.
    pub(crate) fn run(&mut self) -> Status {
        let mut statuses = (0..1_000_000).map(|_| self.device.run(997));
        statuses.find(|status| *status != Status::Busy).expect("the device does not hang")
    }

    #[track_caller]
    pub(crate) fn go(&mut self, motion: Motion) -> Stop {
        self.device.resume(motion).expect("a valid motion");
        match self.run() {
            Status::Stopped(stop) => stop,
            status => panic!("expected a stop after {motion:?}, not {status:?}"),
        }
    }

    #[track_caller]
    pub(crate) fn finish(&mut self) -> Vec<u32> {
        self.device.clear_debug_points();
        let status = self.run();
        assert!(matches!(status, Status::Finished(_)), "{status:?}");
        self.words()
    }

    pub(crate) fn words(&self) -> Vec<u32> {
        let mut bytes = vec![0; self.bytes];
        self.device.copy_out(self.buffer, &mut bytes).expect("the buffer is there");
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }

    /// Sets a breakpoint on a line's first instruction.
    pub(crate) fn break_at(&mut self, line: u32, filter: Option<Filter>) -> FlatAddress {
        let base = self.device.module(self.module).expect("the module is loaded").base();
        let mut addresses = (base.0..).step_by(4).take(4096).map(FlatAddress);
        let address = addresses
            .find(|&pc| self.device.locate(pc).line == Some(line))
            .expect("the line has code");
        self.device.insert_breakpoint(address, filter).expect("it is code");
        address
    }

    pub(crate) fn info(&self, lane: LaneId) -> LaneInfo {
        self.device.lane(lane).expect("the lane is resident")
    }

    pub(crate) fn line_of(&self, lane: LaneId) -> u32 {
        self.device.locate(self.info(lane).pc).line.expect("the lane is on a line")
    }
}

pub(crate) fn only_at(block: u32, thread: u32) -> Option<Filter> {
    Some(Filter { block: [block..=block, 0..=0, 0..=0], thread: [thread..=thread, 0..=0, 0..=0] })
}

/// The same cases on every run.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 100,
        ..ProptestConfig::default()
    }
}
