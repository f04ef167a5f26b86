//! The kit's kernels as real GPUs' code objects. Other tools say where their symbols and lines are.

use std::fs;

use lanewise_conformance::outcome::Status;
use lanewise_testkit::{python_tool, tool};
use regex::Regex;
use serde_json::{Value as Json, json};

use crate::support::{Folder, source};

/// The kit's source under another name, and the number of its line that is marked `@store`.
fn renamed_source(folder: &Folder) -> usize {
    fs::rename(folder.path("kit/kernels.cu"), folder.path("kit/shaders.cu")).unwrap();
    let text = fs::read_to_string(folder.path("kit/shaders.cu")).unwrap();
    1 + text.lines().position(|it| it.ends_with("// @store")).unwrap()
}

fn compile(folder: &Folder, language: &str, flags: &str) {
    let common = format!("-x {language} --cuda-device-only -nogpuinc -nogpulib -O0 -g");
    folder.run(
        tool("clang-22"),
        &format!("{common} -include @tests/kit/{language}.h kit/shaders.cu {flags}"),
    );
}

fn hex_in(text: &str, pattern: &str) -> u64 {
    let found = Regex::new(&format!("(?m){pattern}")).unwrap().captures(text);
    u64::from_str_radix(&found.unwrap_or_else(|| panic!("{pattern} is not in {text}"))[1], 16)
        .unwrap()
}

/// Each loaded section's index, name and address in the file.
fn sections(folder: &Folder) -> Vec<(u64, String, u64)> {
    let listed = folder.run(tool("readelf"), "-SW kit/kernels.elf");
    let row = Regex::new(r"\[ *(\d+)\] (\S+) +\S+ +([0-9a-f]{16}) \w+ \w+ \w+ +W?A").unwrap();
    let rows = row.captures_iter(&listed).map(|it| it.extract().1);
    rows.map(|[index, name, address]| {
        (index.parse().unwrap(), name.into(), u64::from_str_radix(address, 16).unwrap())
    })
    .collect()
}

/// Has a stub list the code object with these sections, and checks where the harness finds things in it.
fn assert_resolves(folder: &Folder, placed: Vec<Json>, expected: &[(&str, u64)]) {
    let image = folder.run(tool("base64"), "-w0 kit/kernels.elf");
    let library = json!({"pathname": "cuda_elf_7.cubin", "load": true, "loaded_sections": placed, "elf_image_base64": image});
    fs::write(folder.path("library.json"), library.to_string()).unwrap();
    let steps: Vec<_> = expected
        .iter()
        .map(|(it, address)| json!({"check": format!("{it} == {address}")}))
        .collect();
    let scenario =
        json!({"id": "addresses", "title": "Addresses", "clauses": ["LOADER-05"], "steps": steps});
    fs::create_dir(folder.path("own")).unwrap();
    fs::write(
        folder.path("own/a.yaml"),
        json!({"version": 1, "profile": "wire", "scenarios": [scenario]}).to_string(),
    )
    .unwrap();
    let server =
        json!([python_tool("python3"), "-B", source("tests/vendors/listing.py"), "library.json"]);
    let manifest = json!({"name": "a", "bare": true, "server": server, "profiles": ["wire"], "fixtures": "kit", "scenarios": ["own"]});
    let result = folder.certify(&manifest, "--only=*/own/* --timeout=60");
    assert!(
        result.cases[0].status == Status::Passed && result.cases[0].applies,
        "{:#?}",
        result.cases
    );
}

#[test]
fn a_cubin_has_each_function_where_its_section_is_put() {
    let folder = Folder::new();
    let line = renamed_source(&folder);
    compile(&folder, "cuda", "--offload-arch=sm_80 --cuda-feature=+ptx80 -S -o kernels.ptx");
    folder.run(python_tool("ptxas"), "-arch=sm_80 -g -O0 kernels.ptx -o kit/kernels.elf");

    let sections = sections(&folder);
    assert!(sections.iter().all(|it| it.2 == 0) && sections.iter().any(|it| it.1 == ".text.walk"));
    // The driver puts them where it likes: here, in the reverse of their order.
    let place = |index: u64| 0x7f00_0000_0000 - index * 0x10_0000;
    let symbols = folder.run(tool("readelf"), "-sW kit/kernels.elf");
    let address_of = |name: &str| {
        let row = symbols.lines().find(|it| it.ends_with(&format!(" {name}"))).unwrap();
        let section = row.split_whitespace().rev().nth(1).unwrap().parse().unwrap();
        place(section) + hex_in(row, r": (\w{16}) ")
    };
    // It does not relocate this line table, so it gives offsets into the function's section.
    let lines = folder.run(tool("readelf"), "--debug-dump=decodedline -W kit/kernels.elf");
    let store = address_of("walk") + hex_in(&lines, &format!(r"^shaders.cu +{line} +0x(\w+)"));

    let placed = sections.iter().map(|it| json!({"names": [it.1], "load_address": place(it.0)}));
    let expected = [
        ("symbol('walk')", address_of("walk")),
        ("symbol('first')", address_of("first")),
        ("symbol('results')", address_of("results")),
        ("line('store')", store),
    ];
    assert_resolves(&folder, placed.collect(), &expected);
}

#[test]
fn an_amdgpu_object_slides_as_a_whole() {
    const SLIDE: u64 = 0x7e12_3400_0000;
    let folder = Folder::new();
    let line = renamed_source(&folder);
    compile(&folder, "hip", "--offload-arch=gfx942 --no-gpu-bundle-output -o kit/kernels.elf");

    let symbols = folder.run(tool("llvm-nm-22"), "kit/kernels.elf");
    let address_of = |name: &str| SLIDE + hex_in(&symbols, &format!(r"^(\w+) \w {name}$"));
    let lines = folder.run(tool("llvm-dwarfdump-22"), "--debug-line kit/kernels.elf");
    let store = SLIDE + hex_in(&lines, &format!(r"^0x(\w+) +{line} "));

    let sections = sections(&folder);
    let placed = sections.iter().map(|it| json!({"names": [it.1], "load_address": SLIDE + it.2}));
    let expected = [
        ("symbol('walk')", address_of("walk")),
        ("symbol('results')", address_of("results")),
        ("line('store')", store),
    ];
    assert_resolves(&folder, placed.collect(), &expected);
}
