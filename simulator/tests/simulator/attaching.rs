//! A kernel that started on two host threads: debugging it from there on, and saving it in a core file.

use lanewise_simulator::limits::STACK_BYTES;
use lanewise_simulator::*;
use rstest::rstest;
use tempfile::TempDir;

use crate::rig::{Built, Rig, lane};

/// After the flag, the blocks take turns, so neither can finish alone.
const SOURCE: &str = "
__global__ void alternate(volatile int *words) {
    __shared__ float tile[40];
    long long wide = (1ll << 40) * blockIdx.x - threadIdx.x;
    tile[threadIdx.x] = 0.5f * threadIdx.x + blockIdx.x;
    if (threadIdx.x % 8 == 1) return;
    if (threadIdx.x == 34) {
        while (!words[0]) {}
        for (int turn = blockIdx.x; turn < 3; turn += 2) {
            while (words[1] != turn) {}
            words[1] = turn + 1;
        }
    }
    __syncthreads();
    words[2] = wide < 0 || tile[2] > 0;
}";

/// All that a debugger can read of a block.
fn contents(device: &mut Device, block: u64) -> Vec<(LaneInfo, Vec<u64>, Vec<u8>)> {
    device.turn_to_block(block);
    let describe = |thread| {
        let lane = lane(block, thread);
        let registers = (0..32).flat_map(|number| [Register::X(number), Register::F(number)]);
        let values = registers.map(|it| device.read_wide_register(lane, it).unwrap()).collect();
        let mut memory = Vec::new();
        for (space, start) in
            [(Space::Global, 0), (Space::Shared, 0), (Space::Private, STACK_BYTES - 512)]
        {
            let mut bytes = [0; 512];
            let length = device.read_space(space, Some(lane), start, &mut bytes).unwrap();
            memory.extend(&bytes[..length]);
        }
        (device.lane(lane).unwrap(), values, memory)
    };
    (0..40).map(describe).collect()
}

#[rstest]
fn every_block_can_be_seen_saved_and_finished(#[values(false, true)] is_64_bit: bool) {
    let built = Built::of_width(SOURCE, "-O0", is_64_bit);
    let mut rig = Rig::new(&built.elf(), Config { threads: 2, ..Config::default() }, 12);
    rig.launch("alternate", 2, 40);
    rig.launch("alternate", 3, 1);
    let has_arrived = |device: &mut Device, block| {
        device.turn_to_block(block);
        device.lane(lane(block, 0)).is_ok_and(|it| it.state == LaneState::AtBarrier)
    };
    while !(has_arrived(&mut rig.device, 1) && has_arrived(&mut rig.device, 0)) {
        assert_eq!(rig.device.run(10_000), Status::Busy);
    }
    rig.device.start_debugging();
    assert_eq!(rig.device.other_blocks(), [1]);

    let (stop, mut file) = (CoreStop::new(Some(lane(0, 34)), 5, "hung".into()), Vec::new());
    rig.device.write_core(&stop, &mut file).unwrap();
    let folder = TempDir::new().unwrap();
    let (mut saved, read_stop) = Device::read_core(&file[..], folder.path()).unwrap();
    assert_eq!(read_stop, stop);
    assert_eq!(saved.current_kernel(), rig.device.current_kernel());
    assert!(saved.queued_kernels().eq(rig.device.queued_kernels()));
    for block in [1, 0] {
        assert_eq!(contents(&mut saved, block), contents(&mut rig.device, block));
    }

    rig.device.write_memory(None, rig.buffer, &[1]).unwrap();
    assert_eq!(rig.go(Motion::Step(lane(0, 34).into())).reason, StopReason::Step);
    assert_eq!(rig.finish(), [1, 3, 1]);
}
