//! Seeded random programs, run as lanes here and one lane after another on `qemu-riscv32` or `qemu-riscv64`.
//!
//! Each lane has a record: pools of integers, floats and doubles, and then a log of every result, in 8 bytes each.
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
/// Operands of each of the three kinds.
const POOL: usize = 80;
const ROUNDS: usize = 24;
const RECORD: usize = 6000;

#[rustfmt::skip]
const EDGES: [u32; 36] = [
    0, 1, 2, 31, 32, 0xff, 0x8000, 0x0100_0001, 0x0100_0003, 0xfeff_ffff, 0x7fff_ffff, 0x7fff_ffc0, 0xffff_ffff, 0xffff_fffe,
    // Infinities, quiet and signalling NaNs, and the ends of the normal and subnormal ranges.
    0x8000_0000, 0x7f80_0000, 0xff80_0000, 0x7fc0_0000, 0x7f80_0001, 0x7f7f_ffff, 0x0080_0000, 0x007f_ffff, 0x8000_0001,
    // Ties, and the floats at and next to the limits of the integers.
    0x3f00_0000, 0xbf00_0000, 0x3fc0_0000, 0x4020_0000, 0xc020_0000, 0x3eff_ffff, 0xbf80_0000,
    0x4f00_0000, 0x4eff_ffff, 0xcf00_0000, 0xcf00_0001, 0x4f80_0000, 0x4f7f_ffff,
];

#[rustfmt::skip]
const WIDE_EDGES: [u64; 24] = [
    0, 63, 64, 1 << 31, 0xffff_ffff, 1 << 32, 0xffff_ffff_7fff_ffff, (1 << 53) + 1, (1 << 40) + (1 << 16), u64::MAX >> 1, 1 << 63, u64::MAX,
    // As for floats: infinities, NaNs, the ends of the ranges, and the limits of the integers and of floats.
    0x7ff0 << 48, 0xfff0 << 48, 0x7ff8 << 48, (0x7ff0 << 48) + 1, (0x7ff0 << 48) - 1, 1 << 52, 0x41e0 << 48, 0xc1e0_0000_0010_0000,
    0x43e0 << 48, 0x43f0 << 48, 0x47ef_ffff_f000_0000, 0x3690 << 48,
];

/// Mnemonics, and the assembly for one of them, `OP`. The result is in `D`, or in `FD` or `GD` if that appears.
/// `FA` and its like hold floats, and `GA` doubles: QEMU would take one for a NaN if it were used as the other.
const FORMS: &[(&str, &str)] = &[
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
    ("fadd.s fsub.s fmul.s fdiv.s", "OP FD, FA, FB, MODE"),
    ("fmin.s fmax.s fsgnj.s fsgnjn.s fsgnjx.s", "OP FD, FA, FB"),
    ("fmadd.s fmsub.s fnmadd.s fnmsub.s", "OP FD, FA, FB, FC, MODE"),
    ("fsqrt.s", "OP FD, FA, MODE"),
    (
        "fsd",
        "andi x29, A, 24; add x29, x29, x28; OP GA, 8(x29); OP GB, DOUBLE(x28); fld GD, 16(x28)",
    ),
    ("fadd.d fsub.d fmul.d fdiv.d", "OP GD, GA, GB, MODE"),
    ("fmin.d fmax.d fsgnj.d fsgnjn.d fsgnjx.d", "OP GD, GA, GB"),
    ("fmadd.d fmsub.d fnmadd.d fnmsub.d", "OP GD, GA, GB, GC, MODE"),
    ("fsqrt.d", "OP GD, GA, MODE"),
    ("feq.d flt.d fle.d", "OP D, GA, GB"),
    ("fclass.d", "OP D, GA"),
    ("fcvt.w.d fcvt.wu.d", "OP D, GA, MODE"),
    ("fcvt.d.w fcvt.d.wu", "OP GD, A"),
    ("fcvt.s.d", "OP FD, GA, MODE"),
    ("fcvt.d.s", "OP GD, FA"),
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

const RV64_FORMS: &[(&str, &str)] = &[
    ("addw subw sllw srlw sraw mulw divw divuw remw remuw", "OP D, A, B"),
    ("addiw", "OP D, A, IMM"),
    ("slliw srliw sraiw", "OP D, A, SHORT"),
    (
        "lwu ld",
        "andi x29, A, 24; add x29, x29, x28; OP D, 8(x29); OP x29, DOUBLE(x28); xor D, D, x29",
    ),
    ("sd", "andi x29, A, 24; add x29, x29, x28; OP B, 8(x29); OP A, DOUBLE(x28); ld D, 16(x28)"),
    (
        "amoswap.d amoadd.d amoxor.d amoand.d amoor.d amomin.d amomax.d amominu.d amomaxu.d",
        "addi x29, x28, DOUBLE; sd A, 0(x29); OP D, B, (x29); ld x29, 0(x29); slli x29, x29, 1; add D, D, x29",
    ),
    ("sc.d", "lr.d D, (x28); OP x29, A, (x28); add D, D, x29; OP x29, B, (x28); add D, D, x29"),
    ("fmv.x.d", "OP D, GA"),
    ("fmv.d.x", "OP GD, A"),
    ("fcvt.l.s fcvt.lu.s", "OP D, FA, MODE"),
    ("fcvt.l.d fcvt.lu.d", "OP D, GA, MODE"),
    ("fcvt.s.l fcvt.s.lu", "OP FD, A, MODE"),
    ("fcvt.d.l fcvt.d.lu", "OP GD, A, MODE"),
    // Some lanes of a register become narrow, and the others stay as they were.
    ("addw add", "mv D, B; blt A, B, 1f; OP D, A, B; 1: addi D, D, IMM"),
];

fn below(rng: &mut TestRng, bound: usize) -> usize {
    rng.next_u32() as usize % bound
}

/// The instruction that loads a register of this pool, and where the pool starts.
fn loader(pool: usize, bits: usize) -> (&'static str, usize) {
    ([if bits == 64 { "ld" } else { "lw" }, "flw", "fld"][pool], 8 * POOL * pool)
}

fn instruction(rng: &mut TestRng, bits: usize, mnemonic: &str, form: &str, round: usize) -> String {
    let size = match &mnemonic[1..2] {
        "b" => 1,
        "h" => 2,
        _ => 4,
    };
    let mut fields = vec![("OP", mnemonic.to_string())];
    let mut text = String::new();
    for (name, pool) in
        [("FA", 1), ("FB", 1), ("FC", 1), ("GA", 2), ("GB", 2), ("GC", 2), ("A", 0), ("B", 0)]
    {
        let register = match pool {
            0 => format!("x{}", below(rng, 28)),
            _ => format!("f{}", 16 * (pool - 1) + below(rng, 16)),
        };
        // Most operands are fresh, or else results would soon all be zeros and NaNs.
        if form.contains(name) && below(rng, 8) > 0 {
            let (load, start) = loader(pool, bits);
            text += &format!("{load} {register}, {}(x31); ", start + 8 * below(rng, POOL));
        }
        fields.push((name, register));
    }
    fields.extend([
        ("FD", format!("f{}", below(rng, 16))),
        ("GD", format!("f{}", 16 + below(rng, 16))),
        ("D", format!("x{}", 1 + below(rng, 27))),
        ("IMM", [-2048, -1, 0, 2047, below(rng, 4096) as i32 - 2048][round % 5].to_string()),
        ("SHIFT", [0, 32 % bits, below(rng, 8), below(rng, bits)][(round % 8).min(3)].to_string()),
        ("SHORT", below(rng, 32).to_string()),
        ("UPPER", below(rng, 1 << 20).to_string()),
        ("ALIGNED", (32 - size).to_string()),
        ("OFFSET", (below(rng, 64 / size) * size).to_string()),
        ("WORD", (4 * below(rng, 16)).to_string()),
        ("DOUBLE", (8 * below(rng, 8)).to_string()),
        ("MODE", ["rne", "rtz", "rdn", "rup", "rmm", "dyn"][round % 6].into()),
    ]);
    let log = match (form.contains("FD"), form.contains("GD"), bits) {
        (true, ..) => "fsw FD",
        (_, true, _) => "fsd GD",
        (.., 64) => "sd D",
        _ => "sw D",
    };
    text += &format!("{form}; {log}, 0(x30); addi x30, x30, 8\n");
    // Longer names go first, because shorter ones are parts of them.
    fields.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    fields.iter().fold(text, |text, (name, value)| text.replace(name, value))
}

/// The instructions, each of which logs one result.
fn program(rng: &mut TestRng, bits: usize) -> Vec<String> {
    let forms = || {
        let all = FORMS.iter().chain(RV64_FORMS.iter().filter(move |_| bits == 64));
        all.flat_map(|&(mnemonics, form)| {
            mnemonics.split(' ').map(move |mnemonic| (mnemonic, form))
        })
    };
    let rounds =
        (0..ROUNDS).flat_map(|round| forms().map(move |(mnemonic, form)| (mnemonic, form, round)));
    rounds.map(|(mnemonic, form, round)| instruction(rng, bits, mnemonic, form, round)).collect()
}

fn body(program: &[String], bits: usize) -> String {
    let scratch = (0..16)
        .map(|word| format!("lw x29, {}(x31); sw x29, {}(x28)\n", 8 * (POOL - 1 - word), 4 * word));
    let registers = (1..28)
        .map(|number| ('x', number, 0))
        .chain((0..32).map(|number| ('f', number, 1 + number / 16)));
    let loads = registers.map(|(file, number, pool)| {
        let (load, start) = loader(pool, bits);
        format!("{load} {file}{number}, {}(x31)\n", start + 8 * number)
    });
    format!("addi x30, x31, {}\n", 8 * 3 * POOL)
        + &String::from_iter(scratch.chain(loads))
        + &program.concat()
}

/// The operand at one place of a record. The first integers are narrow in every lane, which RV64 has quick paths for.
fn operand(rng: &mut TestRng, place: usize) -> u64 {
    let (edge, eighths) = (EDGES[below(rng, EDGES.len())], below(rng, 4001) as f32 / 8.0 - 250.0);
    match (place / POOL, below(rng, 4)) {
        (3.., _) => 0,
        _ if place < POOL / 4 => below(rng, 5000) as u64,
        _ if place < POOL / 2 => edge as i32 as u64,
        (_, 0) => rng.next_u64(),
        (1, 1) => eighths.to_bits().into(),
        (2, 1) => f64::from(eighths).to_bits(),
        (1, _) | (0, 1) => edge as i32 as u64,
        (2, 2) => f64::from(f32::from_bits(edge)).to_bits(),
        _ => WIDE_EDGES[below(rng, WIDE_EDGES.len())],
    }
}

fn on_qemu(body: &str, bits: usize, records: &[u8], built: &Built) -> Vec<u8> {
    let folder = built.folder.path();
    let (record, all) = (8 * RECORD, records.len());
    let source = format!(
        ".globl _start\n_start: la x31, records\nnext: la x28, scratch\n{body}
        li x29, {record}; add x31, x31, x29; la x29, scratch; beq x31, x29, done; j next
        done: li a0, 1; la a1, records; li a2, {all}; li a7, 64; ecall; li a0, 0; li a7, 93; ecall
        .data\n.balign 8\nrecords: .incbin \"records\"\nscratch: .zero 64\n"
    );
    fs::write(folder.join("records"), records)
        .and_then(|()| fs::write(folder.join("q.s"), source))
        .expect("room");
    let flags = format!(
        "--target=riscv{bits}-unknown-elf -march=rv{bits}imafd -mno-relax -nostdlib -fuse-ld=lld q.s -o q"
    );
    run(Command::new(tool("clang")).args(flags.split(' ')).current_dir(folder)).exits(0);
    let qemu = tool(&format!("qemu-riscv{bits}"));
    let output = Command::new(qemu).arg(folder.join("q")).output().expect("QEMU starts");
    assert!(
        output.status.success() && output.stdout.len() == all,
        "QEMU ended with {}",
        output.status
    );
    output.stdout
}

#[rstest]
#[case::global(1, "(char *)(record + RECORD - 8)")]
#[case::shared(2, "shared[threadIdx.x]")]
#[case::private(3, "local")]
fn every_base_instruction_agrees_with_qemu(
    #[case] seed: u8,
    #[case] scratch: &str,
    #[values(32, 64)] bits: usize,
) {
    let rng = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let program = program(rng, bits);
    assert!(3 * POOL + program.len() + 8 <= RECORD);
    let body = body(&program, bits);
    let records =
        Vec::from_iter((0..LANES * RECORD).flat_map(|at| operand(rng, at % RECORD).to_le_bytes()));

    let source = format!(
        r#"#define RECORD {RECORD}
        __global__ void random(double *records) {{
            __shared__ __align__(8) char shared[{LANES}][64];
            __align__(8) char local[64];
            double *record = records + RECORD * threadIdx.x;
            register double *pool asm("x31") = record;
            register char *memory asm("x28") = {scratch};
            asm volatile(R"({body})" :: "r"(pool), "r"(memory) : "memory");
            __exit();
        }}"#
    );
    let built = Built::of_width(&source, "-O2", bits == 64);
    let expected = on_qemu(&body, bits, &records, &built);
    for portable in [false, true] {
        let mut rig =
            Rig::new(&built.elf(), Config { portable, ..Config::default() }, records.len());
        rig.device.copy_in(rig.buffer, &records).expect("the records fit");
        rig.launch("random", 1, LANES as u32);
        let words = rig.finish();
        for (lane, (index, text)) in
            (0..LANES).flat_map(|lane| program.iter().enumerate().map(move |step| (lane, step)))
        {
            let at = lane * RECORD + 3 * POOL + index;
            let got = u64::from(words[2 * at + 1]) << 32 | u64::from(words[2 * at]);
            let expected = u64::from_le_bytes(expected.as_chunks().0[at]);
            assert!(got == expected, "lane {lane} got {got:#x}, not {expected:#x}, from {text}");
        }
    }
}
