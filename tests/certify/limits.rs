//! A file past a limit is refused, under a cap on memory and processor time.

use lanewise_testkit::{Finished, run};
use rstest::rstest;

use crate::support::{LANEWISE, PASSES, Project, SERVER};

fn capped(project: &Project, arguments: &str) -> Finished {
    let mut prlimit = project.command("prlimit");
    run(prlimit.args(["--as=500000000", "--cpu=20", LANEWISE]).args(arguments.split(' ')))
}

/// Ten levels, each with ten aliases of the one before.
fn aliases() -> String {
    let level = |it: usize| format!("l{it}: &l{it} [{}]\n", format!("*l{},", it - 1).repeat(10));
    format!("l0: &l0 [{}]\n{}", "word".repeat(100), (1..10).map(level).collect::<String>())
}

#[rstest]
#[case::size("# padding\n".repeat(500_000), "4 MiB")]
#[case::brackets(format!("env: {}", "[".repeat(1_000_000)), "128 levels")]
#[case::brackets_behind_quotes(format!("env: {}", "[']',".repeat(500_000)), "128 levels")]
#[case::dashes(format!("env:\n  {}a", "- ".repeat(1_000_000)), "128 levels")]
#[case::aliases(aliases(), "aliases")]
fn yaml_past_a_limit_is_refused(
    #[case] text: String,
    #[case] limit: &str,
    #[values("acme.yaml", "own/own.yaml")] file: &str,
) {
    let project = Project::new(SERVER, &[]);
    let message = capped(project.write(file, text), "certify acme.yaml").exits(2).stderr;
    assert!(message.contains(limit) && message.len() < 1000, "{message:.1000}");
}

#[test]
fn a_file_without_an_end_is_refused() {
    assert!(capped(&Project::empty(), "certify /dev/zero").exits(2).stderr.contains("4 MiB"));
}

#[test]
fn a_suite_of_ten_times_the_size_loads_under_the_same_cap() {
    let names: Vec<_> = (0..3000).map(|it| it.to_string()).collect();
    let cases: Vec<_> = names.iter().map(|it| (it.as_str(), PASSES)).collect();
    let listed = capped(&Project::new(SERVER, &cases), "certify acme.yaml --list --only ACME-01");
    assert_eq!(listed.exits(0).stdout.lines().count(), 3000);
}

#[rstest]
#[case("- while: true\n  steps: []", "loops without end")]
#[case("- let: a = 'a'\n- while: true\n  steps: [let: a = a + a]", "too large")]
#[case("- let: a = [1]\n- while: true\n  steps: [let: 'a = [a, a]']", "too large")]
#[case("- let: a = []\n- while: true\n  steps: [let: 'a = [a]']", "too large")]
#[case("- let: a = 'a'\n- while: true\n  steps: [let: \"a = '{a}{a}'\"]", "too large")]
#[case("- do: \"['a' * 4000000 for i in range(1000)]\"", "too large")]
#[case("- do: join(range(1000000), 'a' * 1000000)", "too large")]
fn a_scenario_that_grows_without_end_costs_one_case(#[case] steps: &str, #[case] cause: &str) {
    let project = Project::new(SERVER, &[("a", steps), ("b", PASSES)]);
    let text = capped(&project, "certify acme.yaml --only ACME-01 --jobs 1").exits(1).stdout;
    assert!(text.contains(cause) && text.contains("1 passed, 1 failed"), "{text:.2000}");
}
