//! Random instruction words, legal or not, as translated code and on the portable interpreter.

use std::sync::LazyLock;

use lanewise_simulator::*;
use proptest::prelude::*;
use proptest::sample::select;

use crate::rig::{Built, Rig, lane, seeded};

const WORDS: usize = 48;
/// A whole warp, and part of one.
const THREADS: u32 = 43;

/// `x7` differs from lane to lane. The other registers point into memory, in each pattern that has code of its own.
const SOURCE: &str = r#"
__global__ void garbage(int *out) {
    __shared__ int cells[1024];
    int t = threadIdx.x;
    out[t] = out[t + 64] = out[1000 - t] = cells[t] = cells[t + 64] = 0x9e3779b1u * (t + 1);
    register int own asm("x7") = t;
    register int *words asm("x5") = out + t, *scattered asm("x6") = cells + t % 16 * 3, *same asm("x13") = out + 2,
        *columns asm("x14") = cells + t / 8 * 4 + t % 8, *rows asm("x15") = cells + t / 16 * 20, *pairs asm("x16") = out + 2 * t,
        *last asm("x17") = out + 1024 - 36 + t, *backwards asm("x18") = out + 1024 - 12 - 2 * t, *nearly asm("x19") = out + (t == 9 ? 70 : t);
    asm volatile("addi sp, sp, -1024; .type blank, @object; blank: .fill 48, 4, 0x13"
        :: "r"(own), "r"(words), "r"(scattered), "r"(same), "r"(columns), "r"(rows), "r"(pairs), "r"(last), "r"(backwards), "r"(nearly) : "memory");
    __exit();
}"#;
const POINTERS: &[u32] = &[2, 5, 6, 13, 14, 15, 16, 17, 18, 19];
const RESULTS: &[u32] = &[0, 7, 8, 12];

static BLANKS: LazyLock<[Built; 2]> =
    LazyLock::new(|| [false, true].map(|is_64_bit| Built::of_width(SOURCE, "-O2", is_64_bit)));

fn word((opcode, rd, funct3, rs1, rs2, funct7): (u32, u32, u32, u32, u32, u32)) -> u32 {
    opcode | rd << 7 | funct3 << 12 | rs1 << 15 | rs2 << 20 | funct7 << 25
}

/// Mostly with a real opcode, registers that hold something, and a small immediate.
fn instruction() -> impl Strategy<Value = u32> {
    let opcode = select(
        &[0x03, 0x0b, 0x0b, 0x13, 0x1b, 0x23, 0x2f, 0x33, 0x3b, 0x43, 0x53, 0x63, 0x67, 0x6f, 0x73]
            [..],
    );
    let source = || select(&[0, 2, 5, 6, 7, 8, 12][..]);
    let funct7 = prop_oneof![0..8u32, 0..128u32];
    let any_kind =
        (opcode, select(RESULTS), prop_oneof![Just(2), 0..8u32], source(), source(), funct7);
    let (size, offset) =
        (|| prop_oneof![2..4u32, 0..7u32], || prop_oneof![select(&[0, 8, 16, 24][..]), 0..32u32]);
    let load = (
        select(&[0x03, 0x07][..]),
        select(RESULTS),
        size(),
        select(POINTERS),
        offset(),
        select(&[0, 0, 0, 127][..]),
    );
    let store = (select(&[0x23, 0x27][..]), offset(), size(), select(POINTERS), source(), Just(0));
    // It goes a few instructions forwards or backwards, and so parts the lanes or loops.
    let branch = (Just(0x63), select(&[8, 16, 28][..]), 0..8u32, source(), source(), Just(0));
    let back = (Just(0x63), select(&[1, 17][..]), 0..8u32, source(), source(), Just(127));
    let words = prop_oneof![8 => any_kind.boxed(), 6 => load.boxed(), 5 => store.boxed(), 2 => branch.boxed(), 1 => back.boxed()];
    prop_oneof![1 => any::<u32>(), 20 => words.prop_map(word)]
}

/// What is seen after one slice.
#[derive(Debug, PartialEq)]
struct Seen {
    status: Status,
    instructions: (u64, u64),
    lanes: Vec<(LaneInfo, Vec<u64>)>,
}

/// Runs the words in slices, stepping over those that fault. Returns what each slice left, and the buffer at the end.
fn run(program: &[u32], is_64_bit: bool, slice: u64, config: Config) -> (Vec<Seen>, Vec<u32>) {
    let mut rig = Rig::new(&BLANKS[usize::from(is_64_bit)].elf(), config, 4096);
    let text = Vec::from_iter(program.iter().flat_map(|word| word.to_le_bytes()));
    rig.device.write_memory(None, rig.device.symbol("blank").unwrap(), &text).unwrap();
    rig.launch("garbage", 1, THREADS);
    let mut seen = Vec::new();
    for _ in 0..2 * WORDS {
        let status = rig.device.run(slice);
        let Some(progress) = rig.device.progress() else { break };
        let lanes = (0..THREADS).map(|thread| lane(0, thread)).map(|id| {
            let registers = [7, 8, 12]
                .into_iter()
                .flat_map(|number| [Register::X(number), Register::F(number)]);
            (
                rig.info(id),
                Vec::from_iter(
                    registers.map(|register| rig.device.read_wide_register(id, register).unwrap()),
                ),
            )
        });
        let (lanes, instructions) =
            (lanes.collect(), (progress.warp_instructions, progress.lane_instructions));
        if let Status::Stopped(stop) = &status {
            for id in stop.lanes.iter() {
                let next = rig.info(id).pc.0.wrapping_add(4);
                _ = rig.device.write_register(id, Register::Pc, next);
            }
        }
        seen.push(Seen { status, instructions, lanes });
    }
    (seen, rig.words())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_words_run_or_fault_alike_when_translated_and_on_the_portable_path(
        program in prop::collection::vec(instruction(), WORDS),
        is_64_bit: bool,
        slice in 1..12u64,
    ) {
        let [translated, portable] = [false, true].map(|portable| run(&program, is_64_bit, slice, Config { portable, ..Config::default() }));
        for (translated, portable) in translated.0.iter().zip(&portable.0) {
            prop_assert_eq!(translated, portable);
        }
        prop_assert_eq!(translated, portable);
    }
}
