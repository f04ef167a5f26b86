//! Breakpoint conditions, which the device evaluates where it can.

use lanewise_testkit::Lldb;
use rstest::rstest;

use crate::support::Project;

pub(crate) const MIXED: &str =
    "conditions.elf --kernel mixed --grid 64 --block 32 --arg out:values.bin:16";

/// LLDB alone would stop for each of the 64 warps, and step each off the breakpoint.
#[rstest]
#[case(Lldb::V22, "warning: LLDB 22 goes on testing a breakpoint's first condition: ...")]
#[case(Lldb::V24, "Device stopped: mixed, block 3, thread 4")]
fn a_false_condition_costs_no_stop(#[case] lldb: Lldb, #[case] after_a_change: &str) {
    Project::programs(&["conditions.cu"]).check_session(
        lldb,
        MIXED,
        &format!("(lldb) breakpoint set -f conditions.cu -l 22 -c 'alias == -40 || blockIdx.x == 63 && byte == 249'
        (lldb) run
        Device stopped: mixed, block 1, thread 8
        (lldb) continue
        Device stopped: mixed, block 63, thread 31
        (lldb) reverse-continue
        Device stopped: mixed, block 1, thread 8
        (lldb) script print('few stops:', lldb.debugger.GetSelectedTarget().GetProcess().GetStopID() < 16)
        few stops: True
        (lldb) breakpoint list
        1: file = 'conditions.cu', line = 22, ... hit count = 3
        (lldb) breakpoint modify -c 'i == 100'
        (lldb) continue
        {after_a_change}"),
    );
}

#[test]
fn what_the_device_cannot_decide_is_left_to_lldb() {
    Project::programs(&["conditions.cu"]).check_session(
        Lldb::V23,
        MIXED,
        "(lldb) breakpoint set -f conditions.cu -l 7 -c 'limit == 3'
        (lldb) run
        Device stopped: mixed, block 0, thread 3
        (lldb) breakpoint delete 1
        (lldb) breakpoint set -f conditions.cu -l 22 -c '(char)i == 5'
        (lldb) continue
        Device stopped: mixed, block 0, thread 5
        (lldb) breakpoint modify -c 'i == 2000'
        (lldb) breakpoint set -f conditions.cu -l 22 -c 'i == 33'
        (lldb) continue
        Device stopped: mixed, block 1, thread 1
        (lldb) breakpoint modify -c 'i == 66 && *none'
        (lldb) continue
        Device stopped: mixed, block 2, thread 2
        (lldb) breakpoint modify -c ''
        (lldb) continue
        Device stopped: mixed, block 3, threads 0-31",
    );
}

/// LLDB's evaluator is clang.
#[test]
fn the_device_computes_as_lldb_does() {
    let conditions = [
        "negative + 3 < low",
        "low - 3 > 2",
        "negative / 2 == -1 || negative % 3 == -2",
        "negative >> 1 == -2",
        "-low >> 31",
        "byte + 4 > 255",
        "~byte < -252",
        "low * 0x40000000 == 0",
        "negative < 0x80000000",
        "negative < 2147483648 && i == 010",
        "negative + 4u < 3",
        "wide > low * 0x80000000",
        "tenth == 0.5 || tenth == 0.1",
        "tenth == 0.1f",
        "table[i & 3] * alias > 0",
        "i && 12 / i == 4",
        "!i == true",
        "threadIdx.x - 2 < blockDim.x",
        "counter.limit + limit == 1003",
    ];
    let ask = |it| {
        format!(
            "(lldb) gpu print ({it}) * 1\n(lldb) process plugin packet monitor print ({it}) * 1\n"
        )
    };
    let session =
        format!("(lldb) b conditions.cu:22\n(lldb) run\n{}", conditions.map(ask).concat());
    let output = Project::programs(&["conditions.cu"]).check_session(Lldb::V23, MIXED, &session);
    let rows = |answer: &str| {
        Vec::from_iter(
            answer
                .lines()
                .skip(2)
                .take_while(|it| it.starts_with(char::is_numeric))
                .map(String::from),
        )
    };
    let answers: Vec<_> =
        output.split("(lldb) ").filter(|it| it.contains("print (")).map(rows).collect();
    assert_eq!(answers.len(), 2 * conditions.len());
    for (pair, condition) in answers.chunks(2).zip(conditions) {
        assert_eq!(pair[0].len(), 2, "`{condition}` should hold in some lanes only: {pair:?}");
        assert_eq!(pair[0], pair[1], "{condition}");
    }
}
