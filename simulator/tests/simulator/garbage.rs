//! Random instruction words, legal or not.

use std::sync::LazyLock;

use lanewise_simulator::*;
use proptest::prelude::*;

use crate::rig::{Built, Rig, lane, seeded};

const WORDS: usize = 48;
const THREADS: u32 = 40;

/// `x2`, `x5` and `x6` point into private, global and shared memory, and `x7` differs from lane to lane.
const SOURCE: &str = r#"
__global__ void garbage(int *out) {
    __shared__ int cells[1024];
    register int *global asm("x5") = out + threadIdx.x, *shared asm("x6") = cells + threadIdx.x % 16 * 3;
    register int own asm("x7") = threadIdx.x;
    asm volatile("addi sp, sp, -1024; .type blank, @object; blank: .fill 48, 4, 0x13" :: "r"(global), "r"(shared), "r"(own) : "memory");
    __exit();
}"#;

static BLANK: LazyLock<Built> = LazyLock::new(|| Built::new(SOURCE, "-O2"));

/// Mostly with a real opcode, registers that hold something, and a small immediate.
fn instruction() -> impl Strategy<Value = u32> {
    let opcode = prop::sample::select(
        &[0x03, 0x07, 0x0b, 0x0b, 0x13, 0x23, 0x27, 0x2f, 0x33, 0x43, 0x53, 0x63, 0x67, 0x73][..],
    );
    let source = || prop::sample::select(&[0, 2, 5, 6, 7, 8, 12][..]);
    let fields = (
        opcode,
        prop::sample::select(&[0, 7, 8, 12][..]),
        prop_oneof![Just(2), 0..8u32],
        source(),
        source(),
        prop_oneof![0..8u32, 0..128u32],
    );
    let plausible = fields.prop_map(|(opcode, rd, funct3, rs1, rs2, funct7)| {
        opcode | rd << 7 | funct3 << 12 | rs1 << 15 | rs2 << 20 | funct7 << 25
    });
    prop_oneof![1 => any::<u32>(), 9 => plausible]
}

/// Runs the words, stepping over those that fault. Returns each fault, and the registers and memory at the end.
fn run(program: &[u32], config: Config) -> (Vec<Stop>, Vec<u32>) {
    let mut rig = Rig::new(&BLANK.elf(), config, 4096);
    let text = Vec::from_iter(program.iter().flat_map(|word| word.to_le_bytes()));
    rig.device.write_memory(None, rig.device.symbol("blank").unwrap(), &text).unwrap();
    rig.launch("garbage", 1, THREADS);
    let (mut faults, mut state) = (Vec::new(), Vec::new());
    for _ in 0..4 * WORDS {
        match rig.device.run(1) {
            Status::Busy => {}
            Status::Stopped(stop) => {
                for id in stop.lanes.iter() {
                    let next = rig.info(id).pc.0.wrapping_add(4);
                    _ = rig.device.write_register(id, Register::Pc, next);
                }
                faults.push(stop);
            }
            Status::Finished(_) | Status::Idle => break,
        }
        let registers =
            [7, 8, 12].into_iter().flat_map(|number| [Register::X(number), Register::F(number)]);
        state = Vec::from_iter(
            registers.flat_map(|register| (0..THREADS).map(move |thread| (thread, register))).map(
                |(thread, register)| rig.device.read_register(lane(0, thread), register).unwrap(),
            ),
        );
    }
    (faults, [state, rig.words()].concat())
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_words_run_or_fault_alike_on_the_vector_and_portable_paths(program in prop::collection::vec(instruction(), WORDS)) {
        prop_assert_eq!(run(&program, Config::default()), run(&program, Config { portable: true, ..Config::default() }));
    }
}
