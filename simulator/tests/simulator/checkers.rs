//! What the race and uninitialised-read checkers report, and what they leave alone.

use std::sync::LazyLock;

use lanewise_simulator::*;
use rstest::rstest;

use crate::rig::{Built, Rig};

static BUILDS: LazyLock<[Built; 2]> =
    LazyLock::new(|| ["-O0", "-O2"].map(|level| Built::new(include_str!("checked.cu"), level)));

/// The findings in two blocks of two warps. Only the buffer's first 128 words start written.
fn findings(built: &Built, kernel: &str) -> Vec<Report> {
    let config = Config { check_races: true, check_uninit: true, ..Config::default() };
    let mut rig = Rig::new(&built.elf(), config, 4 * 256);
    rig.device.copy_in(rig.buffer, &[0; 4 * 128]).unwrap();
    rig.launch(kernel, 2, 64);
    let next = || match rig.run() {
        Status::Stopped(Stop { reason: StopReason::Finding(report), .. }) => Some(report),
        Status::Finished(_) => None,
        status => panic!("{status:?}"),
    };
    std::iter::from_fn(next).collect()
}

#[rstest]
fn a_race_names_both_lines(
    #[values(
        "missing_barrier",
        "barrier_in_one_block",
        "lockstep",
        "atomic_and_plain",
        "overlapping_bytes",
        "half_locked",
        "overwritten"
    )]
    kernel: &str,
) {
    for built in &*BUILDS {
        let expected = [1, 2].map(|side| Some(built.line(&format!("// {kernel} {side}"))));
        let lines = |report: &Report| {
            let mut lines =
                [report.location.line, report.other_location.as_ref().and_then(|other| other.line)];
            lines.sort();
            (report.kind, lines)
        };
        assert_eq!(
            Vec::from_iter(findings(built, kernel).iter().map(lines)),
            [(ReportKind::Race, expected)]
        );
    }
}

#[rstest]
fn an_uninitialised_read_is_found_in_each_space(
    #[values("global", "shared", "private")] space: &str,
) {
    for built in &*BUILDS {
        let [report] = &findings(built, &format!("unwritten_{space}"))[..] else {
            panic!("expected one finding")
        };
        assert_eq!(
            (report.kind, report.location.line),
            (ReportKind::Uninitialised, Some(built.line(&format!("// {space}"))))
        );
        assert!(
            report.to_string().contains(&format!("reads 4 bytes at {space} address")),
            "{report}"
        );
    }
}

#[rstest]
fn ordered_accesses_are_no_finding(
    #[values(
        "warp_synchronised",
        "neighbouring_bytes",
        "same_value",
        "last_block_sums",
        "padded_copy"
    )]
    kernel: &str,
) {
    for built in &*BUILDS {
        assert_eq!(findings(built, kernel), []);
    }
}
