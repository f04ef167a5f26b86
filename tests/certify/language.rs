//! What expressions mean, and that a step which should fail does.

use crate::support::{Project, SERVER, column};

/// Runs each entry's steps as one case, and returns the results in order.
fn judge(steps: &[String], status: i32) -> serde_json::Value {
    let names: Vec<_> = (0..steps.len()).map(|it| it.to_string()).collect();
    let cases: Vec<_> = names.iter().zip(steps).map(|(name, it)| (&name[..], &it[..])).collect();
    Project::new(SERVER, &cases).certify_own(status)
}

#[test]
fn expressions_have_these_values() {
    let table = [
        ("1 + 2 * 3 - 8 / 2 % 3", "6"),
        ("0xf0 & 0x3c | 1", "0x31"),
        ("not 1 == 2 and 3 not in [1, 2]", "true"),
        ("null or 0 or 7", "7"),
        ("1 if 'b' in 'abc' else 2", "1"),
        ("[x * x for x in range(5) if x % 2]", "[1, 9]"),
        ("[1, 2, 3][-1] + len([1, 2, 3][1:])", "5"),
        ("sorted(set([3, 1, 3]))", "[1, 3]"),
        ("len('m{255},{16}') + len('{{')", "7"),
        ("int(hex('AB')) + decimal('10')", "0x414c"),
        ("fields('a:1;b:2;').c.d", "null"),
        ("len(escape('}')) + len(unescape(escape('#')))", "3"),
    ];
    // No value equals this list, so each failure reports the value.
    let run = judge(&table.map(|(it, _)| format!("- check: \"({it}) == [[]]\"")), 1);
    for (case, (expression, value)) in run["cases"].as_array().unwrap().iter().zip(table) {
        assert_eq!(case["findings"][0]["actual"], value, "{expression}");
    }
}

#[test]
fn each_kind_of_expectation_can_fail() {
    let forms =
        ["<empty>", "<error>", "<hex>", "<stop>", "<exit>", "<json>", "<closed>", "/QC/", "QC"];
    let mut steps = forms.map(|it| format!("- send: qC\n  expect: {it}")).to_vec();
    steps.extend(
        [
            "- send: jThreadsInfo\n  shape: [{tid: string}]",
            "- send: jThreadsInfo\n  shape: [{absent: any}]",
            "- post: qC\n- receive: OK",
            "- check: true and null",
            "- check: 1 / 0",
            "- check: \"[][0]\"",
            "- for: x in [1, 0]\n  steps: [check: x]",
        ]
        .map(str::to_owned),
    );
    assert_eq!(column(&judge(&steps, 1), "status"), vec!["failed"; steps.len()]);
}

#[test]
fn a_case_about_something_optional_says_that_it_does_not_apply() {
    let steps = [
        "- send: qAcme\n  optional: true\n  expect: OK",
        "- needs: supports('acme')\n- check: false",
    ];
    let run = judge(&steps.map(str::to_owned), 0);
    assert_eq!(
        column(&run, "note"),
        ["the server does not implement `qAcme`", "needs: supports('acme')"]
    );
    assert_eq!([&run["cases"][0]["applies"], &run["cases"][1]["applies"]], [false, false]);
}
