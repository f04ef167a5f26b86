//! Core files: reading one, and then looking at everything in it.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use lanewise_server::process::{Memory, Process};
use lanewise_server::reference::SavedGpu;
use lanewise_simulator::CoreStop;

const COMMANDS: [&str; 11] = [
    "kernels",
    "blocks",
    "warps",
    "lanes",
    "barriers",
    "print threadIdx.x",
    "read global 0 8",
    "read shared 0 8",
    "read private 0xffe0 8",
    "focus block 1",
    "warp",
];

/// An input that is no core file is taken for the contents of one, since hardly any change would pass the checksum.
pub(crate) fn open(input: &[u8]) {
    let file = if input.starts_with(CoreStop::MAGIC) { input } else { &wrap(input) };
    let Ok(mut gpu) = SavedGpu::read(file) else { return };
    let threads = gpu.threads();
    let lead = threads.first().expect("a process has a thread").id;
    for (number, register) in gpu.description().registers.clone().iter().enumerate() {
        let mut value = [0; 8];
        gpu.read_register(lead, number, &mut value[..register.size]).expect("it is listed");
        _ = gpu.read_memory(u64::from_le_bytes(value), &mut [0; 64]);
    }
    gpu.libraries().expect("it has modules").loaded_libraries();
    gpu.kernels().expect("it has kernels").grid_position(lead).expect("it is listed");
    for command in COMMANDS {
        _ = gpu.monitor().expect("it has commands").run_command(lead, command);
    }
    assert!(!gpu.threads().is_empty());
}

fn wrap(contents: &[u8]) -> Vec<u8> {
    let header = [CoreStop::MAGIC, &1u32.to_le_bytes()].concat();
    let mut file = GzEncoder::new(header, Compression::none());
    file.write_all(contents).and_then(|()| file.finish()).expect("a vector takes anything")
}
