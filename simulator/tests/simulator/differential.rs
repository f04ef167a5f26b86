//! Seeded random programs, run as lanes here and one lane after another on `qemu-riscv32`.
//!
//! Each lane has a record: a pool of operands, and then a log of every result.
//! `x31` points at the pool, `x30` at the log's end and `x28` at scratch memory; `x29` is a temporary.

use std::fs;
use std::process::Command;

use lanewise_simulator::Config;
use lanewise_testkit::{run, tool};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rstest::rstest;

use crate::rig::{Built, Rig};

/// Two warps and a part of one.
const LANES: usize = 77;
const POOL: usize = 256;
const ROUNDS: usize = 24;
const RECORD: usize = 8192;

#[rustfmt::skip]
const EDGES: [u32; 36] = [
    0, 1, 2, 31, 32, 0xff, 0x8000, 0x0100_0001, 0x0100_0003, 0xfeff_ffff, 0x7fff_ffff, 0x7fff_ffc0, 0xffff_ffff, 0xffff_fffe,
    // Infinities, quiet and signalling NaNs, and the ends of the normal and subnormal ranges.
    0x8000_0000, 0x7f80_0000, 0xff80_0000, 0x7fc0_0000, 0x7f80_0001, 0x7f7f_ffff, 0x0080_0000, 0x007f_ffff, 0x8000_0001,
    // Ties, and the floats at and next to the limits of the integers.
    0x3f00_0000, 0xbf00_0000, 0x3fc0_0000, 0x4020_0000, 0xc020_0000, 0x3eff_ffff, 0xbf80_0000,
    0x4f00_0000, 0x4eff_ffff, 0xcf00_0000, 0xcf00_0001, 0x4f80_0000, 0x4f7f_ffff,
];

/// Mnemonics, and the assembly for one of them, `OP`. The result is in `D`, or in `FD` if that appears.
const FORMS: [(&str, &str); 22] = [
    (
        "add sub sll slt sltu xor srl sra or and mul mulh mulhsu mulhu div divu rem remu",
        "OP D, A, B",
    ),
    ("addi slti sltiu xori ori andi", "OP D, A, IMM"),
    ("slli srli srai", "OP D, A, SHIFT"),
    ("lui", "OP D, UPPER"),
    ("auipc", "OP D, UPPER; auipc x29, 0; sub D, D, x29"),
    ("jal", "OP D, 1f; xori D, D, 8; 1: auipc x29, 0; sub D, D, x29"),
    (
        "jalr",
        "auipc x29, 0; andi D, A, 12; add D, D, x29; OP D, 17(D); addi D, D, 1; addi D, D, 2; addi D, D, 4; sub D, D, x29",
    ),
    ("beq bne blt bge bltu bgeu", "OP A, B, 1f; addi D, A, IMM; 1:"),
    (
        "lb lbu lh lhu lw",
        "andi x29, A, ALIGNED; add x29, x29, x28; OP D, 8(x29); OP x29, OFFSET(x28); xor D, D, x29",
    ),
    (
        "sb sh sw",
        "andi x29, A, ALIGNED; add x29, x29, x28; OP B, 8(x29); OP A, OFFSET(x28); lw D, WORD(x28)",
    ),
    ("fsw", "OP FA, WORD(x28); flw FD, WORD(x28)"),
    (
        "amoswap.w amoadd.w amoxor.w amoand.w amoor.w amomin.w amomax.w amominu.w amomaxu.w",
        "addi x29, x28, WORD; sw A, 0(x29); OP D, B, (x29); lw x29, 0(x29); slli x29, x29, 1; add D, D, x29",
    ),
    (
        "sc.w",
        "lr.w D, (x28); OP x29, A, (x28); add D, D, x29; OP x29, B, (x28); add D, D, x29; fence",
    ),
    ("fadd.s fsub.s fmul.s fdiv.s fmin.s fmax.s fsgnj.s fsgnjn.s fsgnjx.s", "OP FD, FA, FB"),
    ("fmadd.s fmsub.s fnmadd.s fnmsub.s", "OP FD, FA, FB, FC"),
    ("fsqrt.s", "OP FD, FA"),
    ("feq.s flt.s fle.s", "OP D, FA, FB"),
    ("fclass.s fmv.x.w", "OP D, FA"),
    ("fmv.w.x", "OP FD, A"),
    ("fcvt.w.s fcvt.wu.s", "OP D, FA, MODE"),
    ("fcvt.s.w fcvt.s.wu", "OP FD, A, MODE"),
    (
        "bltu",
        "andi x29, A, 7; 1: add D, D, B; addi x29, x29, -1; OP x0, x29, 2f; j 3f; 2: bge x29, x0, 1b; 3:",
    ),
];

fn below(rng: &mut TestRng, bound: usize) -> usize {
    rng.next_u32() as usize % bound
}

fn instruction(rng: &mut TestRng, mnemonic: &str, form: &str, round: usize) -> String {
    let size = match &mnemonic[1..2] {
        "b" => 1,
        "h" => 2,
        _ => 4,
    };
    let mut fields = vec![("OP", mnemonic.to_string())];
    let mut text = String::new();
    for (name, file, count) in
        [("FA", 'f', 32), ("FB", 'f', 32), ("FC", 'f', 32), ("A", 'x', 28), ("B", 'x', 28)]
    {
        let register = format!("{file}{}", below(rng, count));
        // Most operands are fresh, or else results would soon all be zeros and NaNs.
        if form.contains(name) && below(rng, 8) > 0 {
            let load = if file == 'f' { "flw" } else { "lw" };
            text += &format!("{load} {register}, {}(x31); ", 4 * below(rng, POOL));
        }
        fields.push((name, register));
    }
    fields.extend([
        ("FD", format!("f{}", below(rng, 32))),
        ("D", format!("x{}", 1 + below(rng, 27))),
        ("IMM", [-2048, -1, 0, 2047, below(rng, 4096) as i32 - 2048][round % 5].to_string()),
        ("SHIFT", below(rng, 32).to_string()),
        ("UPPER", below(rng, 1 << 20).to_string()),
        ("ALIGNED", (32 - size).to_string()),
        ("OFFSET", (below(rng, 64 / size) * size).to_string()),
        ("WORD", (4 * below(rng, 16)).to_string()),
        ("MODE", ["rne", "rtz", "rdn", "rup", "rmm", "dyn"][round % 6].into()),
    ]);
    let log = if form.contains("FD") { "fsw FD" } else { "sw D" };
    text += &format!("{form}; {log}, 0(x30); addi x30, x30, 4\n");
    // Longer names go first, because shorter ones are parts of them.
    fields.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    fields.iter().fold(text, |text, (name, value)| text.replace(name, value))
}

/// The instructions, each of which logs one word.
fn program(rng: &mut TestRng) -> Vec<String> {
    let forms = || {
        FORMS.iter().flat_map(|&(mnemonics, form)| {
            mnemonics.split(' ').map(move |mnemonic| (mnemonic, form))
        })
    };
    let rounds =
        (0..ROUNDS).flat_map(|round| forms().map(move |(mnemonic, form)| (mnemonic, form, round)));
    rounds.map(|(mnemonic, form, round)| instruction(rng, mnemonic, form, round)).collect()
}

fn body(program: &[String]) -> String {
    let scratch = (0..16).map(|word| format!("lw x29, {0}(x31); sw x29, {0}(x28)\n", 4 * word));
    let integers = (1..28).map(|number| format!("lw x{number}, {}(x31)\n", 4 * number));
    let floats = (0..32).map(|number| format!("flw f{number}, {}(x31)\n", 128 + 4 * number));
    format!("addi x30, x31, {}\n", 4 * POOL)
        + &String::from_iter(scratch.chain(integers).chain(floats))
        + &program.concat()
}

fn on_qemu(body: &str, records: &[u8], built: &Built) -> Vec<u8> {
    let folder = built.folder.path();
    let (record, all) = (4 * RECORD, records.len());
    let source = format!(
        ".globl _start\n_start: la x31, records\nnext: la x28, scratch\n{body}
        li x29, {record}; add x31, x31, x29; la x29, scratch; beq x31, x29, done; j next
        done: li a0, 1; la a1, records; li a2, {all}; li a7, 64; ecall; li a0, 0; li a7, 93; ecall
        .data\n.balign 4\nrecords: .incbin \"records\"\nscratch: .zero 64\n"
    );
    fs::write(folder.join("records"), records)
        .and_then(|()| fs::write(folder.join("q.s"), source))
        .expect("room");
    let flags = "--target=riscv32-unknown-elf -march=rv32imaf -mabi=ilp32f -mno-relax -nostdlib -fuse-ld=lld q.s -o q";
    run(Command::new(tool("clang")).args(flags.split(' ')).current_dir(folder)).exits(0);
    let output =
        Command::new(tool("qemu-riscv32")).arg(folder.join("q")).output().expect("QEMU starts");
    assert!(
        output.status.success() && output.stdout.len() == all,
        "QEMU ended with {}",
        output.status
    );
    output.stdout
}

#[rstest]
#[case::global(1, "(char *)(record + 8000)")]
#[case::shared(2, "shared[threadIdx.x]")]
#[case::private(3, "local")]
fn every_base_instruction_agrees_with_qemu(#[case] seed: u8, #[case] scratch: &str) {
    let rng = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let program = program(rng);
    let body = body(&program);
    let mut operand = || match below(rng, 4) {
        0 => rng.next_u32(),
        1 => (below(rng, 4001) as f32 / 8.0 - 250.0).to_bits(),
        _ => EDGES[below(rng, EDGES.len())],
    };
    let words = (0..LANES * RECORD).map(|word| if word % RECORD < POOL { operand() } else { 0 });
    let records = Vec::from_iter(words.flat_map(u32::to_le_bytes));

    let source = format!(
        r#"__global__ void random(int *records) {{
            __shared__ __align__(4) char shared[{LANES}][64];
            __align__(4) char local[64];
            int *record = records + {RECORD} * threadIdx.x;
            register int *pool asm("x31") = record;
            register char *memory asm("x28") = {scratch};
            asm volatile(R"({body})" :: "r"(pool), "r"(memory) : "memory");
            __exit();
        }}"#
    );
    let built = Built::new(&source, "-O2");
    let expected = on_qemu(&body, &records, &built);
    let expected =
        Vec::from_iter(expected.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    for portable in [false, true] {
        let mut rig =
            Rig::new(&built.elf(), Config { portable, ..Config::default() }, records.len());
        rig.device.copy_in(rig.buffer, &records).expect("the records fit");
        rig.launch("random", 1, LANES as u32);
        let got = rig.finish();
        for (lane, (index, text)) in
            (0..LANES).flat_map(|lane| program.iter().enumerate().map(move |step| (lane, step)))
        {
            let at = lane * RECORD + POOL + index;
            assert!(
                got[at] == expected[at],
                "lane {lane} got {:#x}, not {:#x}, from {text}",
                got[at],
                expected[at]
            );
        }
    }
}
