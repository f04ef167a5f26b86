//! The race checker against a slow and exact model: a full vector clock for each lane, and every pair of accesses compared.
//!
//! Most random programs are full of races, and then any checker finds one. So each program loses one racing access after
//! another until none is left, and the checker must agree with the model all the way, above all at the last race.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use lanewise_simulator::*;
use proptest::prelude::*;

use crate::rig::{Built, Rig, seeded};

static KERNELS: LazyLock<Built> = LazyLock::new(|| Built::new(include_str!("random.cu"), "-O2"));

const STEPS: usize = 6;
const BLOCK: u32 = 34;
/// The threads of each block that do anything: four of one warp, and two of another.
const THREADS: [u32; 6] = [0, 1, 2, 3, 32, 33];
const BLOCKS: usize = 3;
const LANES: usize = BLOCKS * THREADS.len();

#[derive(Clone, Copy, Debug, Default)]
struct Step {
    /// A letter of random.cu, or 0 for nothing.
    kind: u8,
    /// From 8 on, it is shared memory.
    place: u32,
    operand: u32,
}

type Program = Vec<[Step; STEPS]>;
/// A lane's position in the program, and one of its steps.
type Event = (usize, usize);

fn block_of(lane: usize) -> usize {
    lane / THREADS.len()
}

fn thread_of(lane: usize) -> u32 {
    THREADS[lane % THREADS.len()]
}

fn program(kinds: &'static [u8], has_warp_operations: bool) -> impl Strategy<Value = Program> {
    let step = (prop::sample::select(kinds), prop::sample::select(&[0, 0, 1, 8][..]), 0..8u32)
        .prop_map(|(kind, place, operand)| {
            // Locks and flags mostly have words of their own, or they would be dropped as races.
            let place =
                if kind == b'x' || (kind == b'a' && operand < 4) { place + 2 } else { place };
            Step { kind, place, operand: if kind == b'w' { operand % 2 } else { operand } }
        });
    let steps = prop::collection::vec(prop::array::uniform(step), LANES);
    // For each block and step: a barrier, a warp operation among some of the first four lanes, or neither.
    let meetings = prop::collection::vec((0..8, 1..16u32), BLOCKS * STEPS);
    (steps, meetings, 1..=BLOCKS, prop::sample::select(&[4, 6][..])).prop_map(
        move |(mut program, meetings, blocks, threads): (Program, _, _, _)| {
            for (lane, index) in
                (0..LANES).flat_map(|lane| (0..STEPS).map(move |index| (lane, index)))
            {
                let step = &mut program[lane][index];
                match meetings[block_of(lane) * STEPS + index] {
                    (0, _) => step.kind = b'B',
                    (1..4, mask)
                        if has_warp_operations && LaneMask(mask).contains(thread_of(lane)) =>
                    {
                        *step = Step { kind: b'W', place: 0, operand: mask }
                    }
                    _ if block_of(lane) >= blocks || lane % THREADS.len() >= threads => {
                        step.kind = 0
                    }
                    _ => {}
                }
            }
            program
        },
    )
}

/// Runs the program. Returns the steps in the order in which they happened, and whether the checker found a race.
fn run(rig: &mut Rig, kernel: &str, program: &Program) -> (Vec<Event>, bool) {
    let mut words = vec![0; 16];
    for (block, thread) in
        (0..BLOCKS).flat_map(|block| (0..BLOCK).map(move |thread| (block, thread)))
    {
        let own = THREADS.iter().position(|&it| it == thread);
        for Step { kind, place, operand } in program[block * THREADS.len() + own.unwrap_or(0)] {
            let kind = if own.is_some() || kind == b'B' { kind } else { 0 };
            words.extend([u32::from(kind) | place << 8, operand]);
        }
    }
    rig.device
        .copy_in(rig.buffer, &Vec::from_iter(words.into_iter().flat_map(u32::to_le_bytes)))
        .unwrap();
    rig.launch(kernel, BLOCKS as u32, BLOCK);
    let mut has_race = false;
    loop {
        match rig.run() {
            Status::Stopped(Stop { reason: StopReason::Finding(_), .. }) => has_race = true,
            Status::Finished(_) => break,
            status => panic!("{status:?}"),
        }
    }
    let event = |line: &str| {
        let numbers =
            Vec::from_iter(line.split(' ').skip(1).map(|number| number.parse::<usize>().unwrap()));
        let own = THREADS.iter().position(|&it| it as usize == numbers[1]).unwrap();
        (numbers[0] * THREADS.len() + own, numbers[2])
    };
    (String::from_utf8(rig.device.take_output()).unwrap().lines().map(event).collect(), has_race)
}

/// For each lane, how many of its steps are known to have happened.
type Clock = [usize; LANES];

struct Model<'a> {
    program: &'a Program,
    /// Each lane's clock after each of its steps that has happened.
    after: Vec<Vec<Clock>>,
    released: HashMap<(u32, usize), Clock>,
}

fn join(a: Clock, b: Clock) -> Clock {
    std::array::from_fn(|lane| a[lane].max(b[lane]))
}

impl Model<'_> {
    /// A word, with its block if it is shared.
    fn word(&self, (lane, index): Event) -> (u32, usize) {
        let place = self.program[lane][index].place;
        (place, if place < 8 { 0 } else { block_of(lane) })
    }

    /// A lane's clock as it comes to a step. Its accesses before that have happened.
    fn before(&mut self, (lane, index): Event) -> Clock {
        while self.after[lane].len() < index {
            let next = self.after[lane].len();
            let Step { kind, operand, .. } = self.program[lane][next];
            let meets = |&other: &usize| {
                let is_named =
                    kind == b'B' || (kind == b'W' && LaneMask(operand).contains(thread_of(other)));
                other == lane || (block_of(other) == block_of(lane) && is_named)
            };
            let clock =
                (0..LANES).filter(meets).map(|other| self.before((other, next))).reduce(join);
            self.after[lane].extend(clock);
        }
        index.checked_sub(1).map_or([0; LANES], |previous| self.after[lane][previous])
    }

    fn conflict(&self, a: Event, b: Event) -> bool {
        let [x, y] = [a, b].map(|(lane, index)| self.program[lane][index]);
        let is_atomic = |step: Step| matches!(step.kind, b'a' | b'x');
        let stored = |step: Step| if step.kind == b'b' { step.operand % 2 } else { step.operand };
        self.word(a) == self.word(b)
            && match (x.kind, y.kind) {
                (b'r', b'r') => false,
                (b'b', b'b') if x.operand / 2 != y.operand / 2 => false,
                (b'w' | b'b', b'w' | b'b') => stored(x) != stored(y),
                _ => !(is_atomic(x) && is_atomic(y)),
            }
    }

    /// Every pair of accesses that race.
    fn races(program: &Program, events: &[Event]) -> Vec<[Event; 2]> {
        let mut model = Model { program, after: vec![Vec::new(); LANES], released: HashMap::new() };
        let accesses = Vec::from_iter(
            events
                .iter()
                .copied()
                .filter(|&(lane, index)| b"rwbax".contains(&program[lane][index].kind)),
        );
        let mut races = Vec::new();
        for (position, &(lane, index)) in accesses.iter().enumerate() {
            let mut clock = model.before((lane, index));
            let unordered =
                accesses[..position].iter().filter(|&&(other, step)| clock[other] <= step);
            races.extend(
                unordered
                    .filter(|&&it| model.conflict(it, (lane, index)))
                    .map(|&it| [it, (lane, index)]),
            );
            clock[lane] = index + 1;
            let kind = program[lane][index].kind;
            if let b'a' | b'x' = kind {
                let released = model.released.entry(model.word((lane, index))).or_default();
                clock = join(clock, *released);
                if kind == b'x' || program[lane][..index].iter().any(|step| step.kind == b'f') {
                    *released = clock;
                }
            }
            model.after[lane].push(clock);
        }
        races
    }
}

fn agree(kernel: &str, mut program: Program, mut seed: usize) -> Result<(), TestCaseError> {
    let config = Config { check_races: true, ..Config::default() };
    let mut rig = Rig::new(&KERNELS.elf(), config, 64 + 8 * STEPS * BLOCKS * BLOCK as usize);
    loop {
        let (events, has_race) = run(&mut rig, kernel, &program);
        let mut races = Model::races(&program, &events);
        prop_assert_eq!(has_race, !races.is_empty(), "{:?} in {:?}", races, program);
        if races.is_empty() {
            return Ok(());
        }
        // Many races go at once, and the last few singly.
        let (mut dropped, target) = (BTreeSet::new(), races.len() / 2);
        while dropped.is_empty() || races.len() > target.max(4) {
            seed = seed.wrapping_mul(0x9e37_79b9).wrapping_add(1);
            let event = races[(seed >> 16) % races.len()][seed >> 12 & 1];
            races.retain(|race| !race.contains(&event));
            dropped.insert(event);
        }
        dropped.into_iter().for_each(|(lane, index)| program[lane][index].kind = 0);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn with_barriers_alone(program in program(b"rrrrwwba", false), seed: usize) {
        agree("plain", program, seed)?;
    }

    #[test]
    fn with_warp_operations(program in program(b"rrrrwwba", true), seed: usize) {
        agree("warps", program, seed)?;
    }

    #[test]
    fn with_locks_and_flags(program in program(b"rrrwwbaaxxxf", true), seed: usize) {
        agree("locks", program, seed)?;
    }
}
