//! The `lit` suite in `examples/ci`.

use lanewise_testkit::{Lldb, run, tool};

use crate::support::{LANEWISE, Project, assert_shows};

#[test]
fn the_lit_suite_passes() {
    let project = Project::copy_of("examples/ci");
    let mut lit = project.command(tool("lit-22"));
    lit.env("LANEWISE", LANEWISE).env("LANEWISE_LLDB", Lldb::V22.client());
    assert_shows(&run(lit.args(["--verbose", "."])).exits(0).stdout, "Passed: 3 (100.00%)");
}
