//! Each kernel of the sources says in a comment how to run it, and what must be reported.
//!
//! The comment is `// NAME FLAGS => REPORT`, or `=> nothing`. The kernel gets a buffer of 1,024 bytes, and every checker is on
//! unless the flags name some. `-O0 only` after the report limits it to unoptimised builds.

use rstest::rstest;

use crate::support::{Folder, says};

#[rstest]
fn each_kernel_has_its_one_report(
    #[values("faults.cu", "findings.cu")] source: &str,
    #[values(("clang-14", "-O0"), ("clang-14", "-O2"), ("clang-22", "-O0 -m64"), ("clang-22", "-O2 -m64"))]
    build: (&'static str, &str),
) {
    let folder = Folder::with(build.0, &[source]);
    assert_eq!(folder.lanewise(&format!("cc {source} -o k.elf {}", build.1)).exits(0).stderr, "");
    let text = folder.read(source);
    let cases = Vec::from_iter(
        text.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(" => ")),
    );
    assert!(cases.len() > 20);
    let mut failures = String::new();
    for (launch, expected) in cases {
        let unoptimised = expected.strip_suffix(" -O0 only");
        if unoptimised.is_some() && !build.1.contains("-O0") {
            continue;
        }
        let expected = folder.resolve(source, unoptimised.unwrap_or(expected));
        let checks =
            if launch.contains("--check") || source == "faults.cu" { "" } else { "--check all" };
        let ran = folder
            .lanewise(&format!("run k.elf --arg out:out.bin:1024 --kernel {launch} {checks}"));
        let is_right = match expected.as_str() {
            "nothing" => ran.code == Some(0) && ran.stderr.is_empty(),
            refusal if refusal.starts_with("impossible") => {
                ran.code == Some(2) && says(&ran.stderr, refusal)
            }
            _ => {
                let count = expected.matches("error: ").count() + 1;
                ran.code == Some(1)
                    && says(&ran.stderr, &expected)
                    && ran.stderr.matches("error: ").count() == count
            }
        };
        if !is_right {
            failures += &format!(
                "{launch} should give: {expected}\nbut exits with {:?}: {}\n",
                ran.code, ran.stderr
            );
        }
    }
    assert!(failures.is_empty(), "{failures}");
}
