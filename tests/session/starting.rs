//! What `lanewise debug` says when it cannot start.

use std::fs;
use std::os::unix::fs::symlink;

use lanewise_testkit::run;
use rstest::rstest;

use crate::support::{LANEWISE, Project, repository};

#[rstest]
#[case::missing("absent", "cannot run")]
#[case::too_old("lldb-14", "older than LLDB 22")]
#[case::without_python("lldb-22", "cannot run Python")]
fn an_unfit_lldb_gets_the_line_to_install_one(#[case] name: &str, #[case] cause: &str) {
    let project = Project::programs(&[]);
    for name in ["lldb-14", "lldb-22"] {
        symlink(repository("tests/session/programs/only-a-version"), project.path(name)).unwrap();
    }
    let mut debug = project.command(LANEWISE);
    debug.env("LANEWISE_LLDB", format!("./{name}")).args(["debug", "/bin/true"]);
    let stderr = run(&mut debug).exits(2).stderr;
    assert!(stderr.contains(cause) && stderr.contains("apt-get install lldb-22"), "{stderr}");
}

#[test]
fn a_missing_clang_gets_the_line_to_install_it() {
    let project = Project::programs(&[]);
    fs::create_dir(project.path("empty")).unwrap();
    let mut debug = project.command(LANEWISE);
    debug.env("PATH", project.path("empty")).env_remove("LANEWISE_CLANG");
    let stderr = run(debug.args(["debug", "big.cu", "--kernel", "big"])).exits(2).stderr;
    assert!(stderr.contains("apt install"), "{stderr}");
}

#[rstest]
#[case::no_file("debug absent", "absent")]
#[case::no_kernel("debug big.cu", "has no `main`: add one, or choose a kernel with --kernel")]
#[case::no_argument("debug big.cu --kernel big", "it takes 1 (sums), but was given 0")]
fn a_bad_program_is_refused_before_lldb_starts(#[case] arguments: &str, #[case] cause: &str) {
    let finished = Project::programs(&[]).lanewise(arguments).exits(2);
    assert!(finished.stderr.contains(cause), "{}", finished.stderr);
    assert_eq!(finished.stdout, "");
}
