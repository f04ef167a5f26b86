//! `include_dir!` cannot tell Cargo which files it embeds, and the binary's fixtures need `host/`.

fn main() {
    for folder in ["device", "host", "lldb"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    println!(
        "cargo::metadata=host={}/host",
        std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it")
    );
}
