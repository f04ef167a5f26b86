//! Whatever `TMPDIR` is called, a path stays text.

use lanewise_testkit::{Lldb, run};
use rstest::rstest;

use crate::support::{Folder, assert_has};

const MARKS: &str = r#"it's "a" `b` $c \d;e=f,{port}#é"#;
const SESSION: &str = "$LW debug ./app -- --no-lldbinit -b -o 'b k.cu:2' -o run -o continue";

/// With a `TMPDIR` whose whole path has this length, or else has many marks in it.
fn shell_with_tmpdir(folder: &Folder, length: Option<usize>, script: &str) -> String {
    let padding = |length| "x".repeat(length - folder.path("tmp/").as_os_str().len());
    let tmpdir = folder.path("tmp").join(length.map_or(MARKS.to_owned(), padding));
    std::fs::create_dir(&tmpdir).unwrap();
    let printed = run(folder.command(script).env("TMPDIR", &tmpdir)).exits(0).stdout;
    let left = std::fs::read_dir(tmpdir).unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(left.filter(|it| it.to_string_lossy().starts_with("lanewise")).count(), 0);
    printed
}

#[rstest]
fn the_reference_conforms(#[values(Some(40), Some(61), Some(200), None)] length: Option<usize>) {
    let script = "$LW certify --only '*/golden-lldb-breakpoint' --only '*/golden-device-handshake'";
    assert_has(&shell_with_tmpdir(&Folder::empty(), length, script), " passed");
}

#[rstest]
#[case(Some(54), Lldb::V22)]
#[case(Some(200), Lldb::V23)]
#[case(None, Lldb::V22)]
fn a_kernel_stops_at_its_breakpoint(#[case] length: Option<usize>, #[case] lldb: Lldb) {
    let script = format!("$LW run ./app && LANEWISE_LLDB={} {SESSION}", lldb.client().display());
    let printed = shell_with_tmpdir(&Folder::with_programs(), length, &script);
    assert_has(&printed, "at k.cu:2");
    assert_eq!(printed.matches("value 7").count(), 2, "{printed}");
}

#[test]
fn every_compiler_works() {
    let folder = Folder::with_programs();
    let kernel =
        "__global__ void k() { extern __shared__ int s[]; printf(\"lane %d\\n\", *s = 3); }\n";
    folder.write("shared.cu", kernel);
    let main = "int main() { k<<<1, 1, 4>>>(); return cudaDeviceSynchronize(); }\n";
    folder.write("whole.cu", format!("#include <stdio.h>\n{kernel}{main}"));
    let script = "$LW cc shared.cu && $LW run shared.elf --kernel k && $LW cc --host app.c && ./app && $LW run whole.cu";
    assert_eq!(shell_with_tmpdir(&folder, None, script), "lane 3\nvalue 7\nlane 3\n");
}
