//! Running backwards.

use std::sync::LazyLock;

use lanewise_simulator::*;
use proptest::prelude::*;

use crate::rig::{Built, Rig, debugging, lane, seeded};

const SOURCE: &str = r#"
__device__ int calls;
__device__ __noinline__ int descend(int n) { return n ? descend(n - 1) * 3 ^ n : atomicAdd(&calls, 1); }

__global__ void churn(int *out) {
    __shared__ int cells[40];
    volatile char own[8];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    float mean = t;
    for (int round = 0; round < 3; round++) {
        cells[t] = t % 3 ? descend(t % 4) : out[(i + 41) % 240];
        own[(t + round) % 8] = cells[t];
        __syncthreads();
        mean = (mean + cells[39 - t]) / 2;
        out[i] += __shfl_xor_sync(~0u, own[(t + round) % 8], 1) + (int)mean;
        __syncthreads();
    }
}

__global__ void clobber(int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = i; // fill
    if (i == 4321)
        out[7] = -1; // culprit
    if (i % 65536 == 0)
        printf("%d\n", i);
}
"#;
const BLOCKS: u32 = 6;
const THREADS: u32 = 40;

static BUILDS: LazyLock<[Built; 2]> =
    LazyLock::new(|| ["-O0", "-O2"].map(|level| Built::new(SOURCE, level)));

/// Everything that a debugger can see.
#[derive(PartialEq)]
struct State {
    time: u64,
    lanes: Vec<(LaneId, LaneInfo, Vec<u32>)>,
    memories: Vec<Vec<u8>>,
}

fn state(rig: &Rig) -> State {
    let device = &rig.device;
    let read = |block, address, bytes| {
        let mut buffer = vec![0; bytes];
        assert_eq!(device.read_memory(block, address, &mut buffer).unwrap(), bytes);
        buffer
    };
    let globals =
        [(rig.buffer, 4 * (BLOCKS * THREADS) as usize), (device.symbol("calls").unwrap(), 4)];
    let mut memories = Vec::from(globals.map(|(address, bytes)| read(None, address, bytes)));
    let mut lanes = Vec::new();
    for block in device.blocks().iter().map(|block| block.index) {
        memories.push(read(Some(block), device.to_flat(Space::Shared, None, 0).unwrap(), 4 * 40));
        for id in (0..THREADS).map(|thread| lane(block, thread)) {
            let registers = (0..32).flat_map(|number| [Register::X(number), Register::F(number)]);
            let values = registers.map(|register| device.read_register(id, register).unwrap());
            lanes.push((id, rig.info(id), values.collect()));
            let frames =
                device.to_flat(Space::Private, Some(id), limits::STACK_BYTES - 512).unwrap();
            memories.push(read(None, frames, 512));
        }
    }
    State { time: device.progress().unwrap().warp_instructions, lanes, memories }
}

/// Stopped after `instructions`, with one of the lanes that issue next.
fn churning(build: usize, instructions: u64, pick: prop::sample::Index) -> Option<(Rig, LaneId)> {
    let mut rig = Rig::new(&BUILDS[build].elf(), debugging(), 4 * (BLOCKS * THREADS) as usize);
    rig.launch("churn", BLOCKS, THREADS);
    let is_running = rig.device.run(instructions) == Status::Busy;
    let next = Vec::from_iter(rig.device.next_lanes().filter(|_| is_running)?.iter());
    Some((rig, *pick.get(&next)))
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn going_back_n_steps_and_forward_n_restores_every_register_and_byte(
        build in 0..2usize, instructions in 1..3000u64, pick: prop::sample::Index, steps in 1..40usize,
    ) {
        let Some((mut rig, id)) = churning(build, instructions, pick) else { return Err(TestCaseError::reject("finished")) };
        let mut states = vec![state(&rig)];
        while states.len() <= steps && rig.go(Motion::StepBack(id)).reason == StopReason::Step {
            states.push(state(&rig));
        }
        prop_assume!(states.len() > 1);
        prop_assert!(states.is_sorted_by(|later, earlier| later.time > earlier.time));
        for expected in states.iter().rev().skip(1) {
            prop_assert_eq!(rig.go(Motion::Step(id.into())).reason, StopReason::Step);
            prop_assert!(state(&rig) == *expected, "the state at time {} differs", expected.time);
        }
    }

    /// The first property could hold of a replay that was wrong in the same way twice. This one compares with a run that never went back.
    #[test]
    fn a_step_back_shows_what_a_forward_run_showed_then(
        build in 0..2usize, instructions in 1..3000u64, pick: prop::sample::Index, steps in 1..20usize,
    ) {
        let Some((mut rig, id)) = churning(build, instructions, pick) else { return Err(TestCaseError::reject("finished")) };
        (0..steps).for_each(|_| drop(rig.go(Motion::StepBack(id))));
        let past = state(&rig);
        let (mut forward, _) = churning(build, past.time, pick).unwrap();
        prop_assert!(past == state(&forward), "the state at time {} differs", past.time);
        rig.device.resume(Motion::Continue).unwrap();
        forward.device.resume(Motion::Continue).unwrap();
        prop_assert_eq!(rig.finish(), forward.finish());
    }
}

/// Stopped in the last of 512 blocks.
fn clobbered() -> Rig {
    let mut rig = Rig::new(&BUILDS[0].elf(), debugging(), 4 * 512 * 256);
    rig.break_at(BUILDS[0].line("// fill"), crate::rig::only_at(511, 0));
    rig.launch("clobber", 512, 256);
    assert_eq!(rig.go(Motion::Continue).reason, StopReason::Breakpoint);
    rig.device.clear_debug_points();
    rig
}

#[test]
fn a_watchpoint_leads_back_from_a_bad_value_to_its_writer_and_replay_prints_nothing() {
    let mut rig = clobbered();
    assert_eq!((rig.words()[7], rig.device.take_output()), (u32::MAX, b"0\n65536\n".to_vec()));
    let address = FlatAddress(rig.buffer.0 + 4 * 7);
    rig.device.insert_watchpoint(Watchpoint { address, size: 4, access: Watch::Write });
    for (writer, text, before) in [(lane(16, 225), "// culprit", 7), (lane(0, 7), "// fill", 0)] {
        assert_eq!(rig.go(Motion::ContinueBack).lanes, writer.into());
        assert_eq!((rig.line_of(writer), rig.words()[7]), (BUILDS[0].line(text), before));
    }
    assert_eq!(rig.go(Motion::ContinueBack).reason, StopReason::HistoryStart);
    assert!(rig.words().iter().all(|&word| word == 0));
    assert_eq!(rig.finish()[6..9], [6, u32::MAX, 8]);
    assert_eq!(rig.device.take_output(), b"");
}

#[test]
fn a_change_to_the_past_replaces_the_future() {
    let mut rig = clobbered();
    rig.break_at(BUILDS[0].line("// culprit"), None);
    let culprit = rig.go(Motion::ContinueBack).lanes.first();
    let next_line = rig.break_at(BUILDS[0].line("i % 65536"), None);
    rig.device.write_register(culprit, Register::Pc, next_line.0).unwrap();
    assert_eq!(rig.finish(), Vec::from_iter(0..512 * 256));
}
