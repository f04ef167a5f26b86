//! Each kind of fault, word for word.

use std::fs;

use regex::Regex;

use crate::folder::{BUILDS, Folder};

const SOURCE: &str = include_str!("faulty.cu");

#[test]
fn every_build_names_the_same_line_lane_and_address_and_writes_no_file() {
    let kernels = Regex::new(r"__global__ void (\w+)").unwrap();
    // These depend on the compiler's layout of code and frames.
    let layout = Regex::new(r"-?0x[0-9a-f]+ \(flat 0x[78][0-9a-f]{7}\)|0x7[0-9a-f]{7}").unwrap();
    for build in BUILDS {
        let folder = Folder::with(SOURCE, build);
        fs::write(folder.path("data"), [7; 255]).unwrap();
        let report = |kernel: &str| {
            let message = folder.launch(&format!("{kernel} 2 64 inout:data")).exits(1).stderr;
            assert_eq!(fs::read(folder.path("data")).unwrap(), [7; 255]);
            layout.replace_all(&message, "…").into_owned()
        };
        let reports =
            String::from_iter(kernels.captures_iter(SOURCE).map(|found| report(&found[1])));
        insta::allow_duplicates! { insta::assert_snapshot!("faults", reports) }
    }
}

#[test]
fn a_race_shows_both_accesses_and_leaves_no_output() {
    let source = "__global__ void race(int *out) {\n if (threadIdx.x == 0) out[1] = 5;\n if (threadIdx.x == 32) out[0] = out[1];\n}";
    let folder = Folder::with(source, BUILDS[0]);
    assert_eq!(
        folder.launch("race 1 64 out:data:8 --check=races").exits(1).stderr,
        "error: data race in kernel `race` at k.cu:3: block (0,0,0) thread (32,0,0) (warp 1, lane 0) reads 4 bytes at global \
         address 0x4 (flat 0x10000004), and nothing orders that with the write at k.cu:2 by block (0,0,0) thread (0,0,0) (warp 0, lane 0)\n"
    );
    assert!(!folder.path("data").exists());
    folder.launch("race 1 64 out:data:8").exits(0);
}
