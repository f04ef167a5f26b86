//! Breakpoints, watchpoints, steps and inspection.

use std::sync::LazyLock;

use lanewise_simulator::*;
use rstest::rstest;

use crate::rig::{Built, Rig, debugging, lane, only_at};

static KERNELS: LazyLock<Built> = LazyLock::new(|| Built::new(include_str!("debugged.cu"), "-O0"));

/// Stopped at the line that holds `text`.
fn stopped_at(
    kernel: &str,
    text: &str,
    blocks: u32,
    filter: Option<Filter>,
) -> (Rig, Stop, FlatAddress) {
    let mut rig = Rig::new(&KERNELS.elf(), debugging(), 4 * 64 * blocks as usize);
    let address = rig.break_at(KERNELS.line(text), filter);
    rig.launch(kernel, blocks, 64);
    let stop = rig.go(Motion::Continue);
    assert_eq!(stop.reason, StopReason::Breakpoint);
    (rig, stop, address)
}

#[test]
fn a_breakpoint_stops_the_active_lanes_before_the_instruction_and_again_if_left_in() {
    let (mut rig, stop, address) = stopped_at("mirror", "// odd", 2, None);
    assert_eq!(stop.lanes, Lanes { block: 0, warp: 0, mask: LaneMask(0xaaaa_aaaa) });
    assert_eq!(
        (rig.info(lane(0, 1)).pc, rig.info(lane(0, 0)).state),
        (address, LaneState::Diverged)
    );
    assert_eq!(rig.go(Motion::Continue), stop);
    assert_eq!(rig.go(Motion::Step(stop.lanes)), stop);

    let mut shown = [[0; 4]; 2];
    rig.device.read_memory(None, address, &mut shown[0]).unwrap();
    rig.device.remove_breakpoint(address);
    rig.device.read_memory(None, address, &mut shown[1]).unwrap();
    assert_eq!(shown[0], shown[1]);

    assert_eq!(rig.go(Motion::Step(stop.lanes)).reason, StopReason::Step);
    assert_eq!(rig.info(lane(0, 31)).pc, FlatAddress(address.0 + 4));
    rig.device.insert_breakpoint(address, None).unwrap();
    let second = rig.go(Motion::Continue).lanes;
    assert_eq!((second.block, second.warp), (0, 1));
    rig.device.pass_breakpoint(second);
    assert_eq!(rig.go(Motion::Continue).lanes.block, 1);
}

#[rstest]
#[case("-O0")]
#[case("-O2")]
fn lanes_reconverge_after_branches_loops_calls_and_cold_blocks(#[case] level: &str) {
    let mut rig = Rig::new(&Built::new(&KERNELS.source, level).elf(), Config::default(), 4 * 32);
    rig.launch("reconverge", 1, 32);
    assert_eq!(rig.finish(), [u32::MAX; 32]);
}

#[test]
fn a_filter_finds_one_lane_of_a_million() {
    let (rig, stop, _) = stopped_at("mirror", "// out", 1 << 14, only_at(16383, 37));
    assert_eq!(stop.lanes, lane(16383, 37).into());
    assert!(rig.device.blocks().len() <= limits::RESIDENT_BLOCKS);
}

#[test]
fn one_address_names_different_bytes_in_each_space_block_and_lane() {
    let (mut rig, ..) = stopped_at("mirror", "// odd", 2, None);
    let owners = [
        (Space::Global, lane(0, 0)),
        (Space::Shared, lane(0, 0)),
        (Space::Shared, lane(1, 0)),
        (Space::Private, lane(0, 0)),
        (Space::Private, lane(0, 1)),
        (Space::Private, lane(1, 1)),
    ];
    for (value, (space, lane)) in (1..).zip(owners) {
        rig.device.write_space(space, Some(lane), 5, &[value; 2]).unwrap();
    }
    for (value, (space, lane)) in (1..).zip(owners) {
        let (mut by_space, mut by_flat) = ([9; 4], [9; 4]);
        rig.device.read_space(space, Some(lane), 4, &mut by_space).unwrap();
        let flat = rig.device.to_flat(space, Some(lane), 4).unwrap();
        rig.device.read_memory(Some(lane.block), flat, &mut by_flat).unwrap();
        assert_eq!([by_space, by_flat], [[0, value, value, 0]; 2]);
    }
    assert_eq!(rig.device.read_space(Space::Global, None, 500, &mut [0; 512]).unwrap(), 12);
    assert!(rig.device.write_space(Space::Global, None, 500, &[0; 13]).is_err());
    assert!(matches!(
        rig.device.read_space(Space::Private, None, 0, &mut [0]),
        Err(Error::NeedsLane(_))
    ));
}

#[test]
fn stepping_a_diverged_lane_through_a_barrier_runs_what_it_must_and_ends_at_its_exit() {
    let (mut rig, _, address) = stopped_at("mirror", "// odd", 2, None);
    rig.device.remove_breakpoint(address);
    let (even, untouched) = (lane(0, 2), rig.info(lane(1, 0)));
    let mut lines = vec![];
    while rig.go(Motion::Step(even.into())).reason == StopReason::Step {
        assert_ne!(rig.info(even).state, LaneState::AtBarrier);
        lines.push(rig.line_of(even));
    }
    assert!(
        ["// even", "// barrier", "// out"].iter().all(|text| lines.contains(&KERNELS.line(text)))
    );
    assert!(!lines.contains(&KERNELS.line("// odd")));
    assert_eq!(rig.info(even).state, LaneState::Exited);
    assert_eq!(rig.words()[2], 2 * 61, "the other warp has reached the barrier");
    assert_eq!(rig.words()[32], 0, "but has not gone beyond it");
    assert_eq!(rig.info(lane(1, 0)), untouched);
}

#[test]
fn continuing_one_lane_ignores_the_breakpoints_of_others() {
    let (mut rig, _, address) = stopped_at("mirror", "// odd", 2, None);
    let target = lane(1, 34);
    rig.break_at(KERNELS.line("// out"), None);
    assert_eq!(rig.go(Motion::Only(target.into())).lanes, target.into());
    assert_eq!((rig.line_of(target), rig.info(lane(0, 1)).pc), (KERNELS.line("// out"), address));
    rig.device.clear_debug_points();
    assert_eq!(rig.go(Motion::Only(target.into())).reason, StopReason::Exited);
}

#[rstest]
#[case::lane_of_its_warp("wait_for<1>")]
#[case::another_warp("wait_for<63>")]
#[case::another_block("wait_for<400>")]
fn a_spinning_lane_does_not_starve_what_it_waits_for(
    #[case] kernel: &str,
    #[values(false, true)] stepping: bool,
) {
    let (mut rig, ..) = stopped_at(kernel, "// spin", 8, None);
    rig.device.clear_debug_points();
    let motion = if stepping { Motion::Step } else { Motion::Only }(lane(0, 0).into());
    assert!((0..200).any(|_| rig.go(motion).reason == StopReason::Exited));
}

#[test]
fn watchpoints_stop_after_the_access_in_each_space() {
    let (mut rig, ..) = stopped_at("mirror", "// start", 2, None);
    rig.device.clear_debug_points();
    let writer = lane(0, 40);
    let shared = rig.device.to_flat(Space::Shared, None, 4 * 40).unwrap();
    let frame = rig.device.read_register(writer, Register::X(2)).unwrap();
    let expectations = [
        (FlatAddress(frame - 64), 64, Watch::Write, writer, "// start"),
        (shared, 4, Watch::Write, writer, "// even"),
        (FlatAddress(shared.0 + 3), 1, Watch::Read, lane(0, 23), "// out"),
        (FlatAddress(rig.buffer.0 + 4 * 70), 4, Watch::Any, lane(1, 6), "// out"),
    ];
    for (address, size, access, who, text) in expectations {
        let watchpoint = Watchpoint { address, size, access };
        rig.device.insert_watchpoint(watchpoint);
        let stop = rig.go(Motion::Continue);
        assert!(
            matches!(stop.reason, StopReason::Watchpoint { watchpoint: hit, .. } if hit == watchpoint)
        );
        assert_eq!(stop.lanes, who.into());
        let line = rig.device.locate(FlatAddress(rig.info(who).pc.0 - 4)).line;
        assert!(size == 64 || line == Some(KERNELS.line(text)), "{line:?} is not {text}");
        assert!(rig.device.remove_watchpoint(watchpoint));
    }
    assert_eq!(rig.words()[70], 2 * 57);
}

#[test]
fn a_new_pc_sends_one_lane_its_own_way() {
    let (mut rig, ..) = stopped_at("mirror", "// odd", 1, None);
    let even_path = rig.break_at(KERNELS.line("// even"), None);
    rig.device.write_register(lane(0, 3), Register::Pc, even_path.0).unwrap();
    let words = rig.finish();
    assert_eq!((words[63 - 3], words[63 - 5]), (3 + 1000, 2 * 5));
}

#[test]
fn a_launch_stops_first_a_finding_is_passed_and_a_fault_repeats() {
    let mut rig = Rig::new(&KERNELS.elf(), Config { check_races: true, ..debugging() }, 4);
    rig.device.stop_on_launch(true);
    rig.launch("careless", 1, 2);
    assert_eq!(rig.go(Motion::Continue).reason, StopReason::Launch);
    assert_eq!(Some(rig.info(lane(0, 0)).pc), rig.device.symbol("careless"));
    let finding = rig.go(Motion::Continue);
    assert!(
        matches!(finding.reason, StopReason::Finding(report) if report.kind == ReportKind::Race)
    );
    assert_eq!(rig.words(), [0]);
    let fault = rig.go(Motion::Continue);
    assert!(
        matches!(&fault.reason, StopReason::Fault(report) if report.kind == ReportKind::OutOfBounds)
    );
    assert_eq!(
        (fault.lanes, rig.words()),
        (lane(0, 1).into(), vec![2]),
        "lane 0's valid store has no effect either"
    );
    assert_eq!(rig.go(Motion::Continue), fault);
    rig.device.abandon_kernel();
    assert_eq!(rig.run(), Status::Idle);
}
