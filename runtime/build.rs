//! `include_dir!` cannot tell Cargo which files it embeds.

fn main() {
    for folder in ["device", "host", "lldb"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
