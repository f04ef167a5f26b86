//! The files of `lanewise init --plugin`: each language's example, to build on.

use std::path::Path;

/// The language of a starter plugin.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Language {
    Cpp,
    Python,
    Rust,
}

/// Pairs each file's name with its text, from a folder of `examples`.
macro_rules! examples {
    ($folder:literal: $($name:literal),*) => {
        vec![$(($name, include_str!(concat!("../../../examples/", $folder, "/", $name)).to_owned())),*]
    };
}

impl Language {
    /// Each file's name and text.
    pub(crate) fn files(self) -> Vec<(&'static str, String)> {
        let program = examples!("programs": "app.c", "squares.cu");
        match self {
            Self::Cpp => [
                examples!("programs/cpp": "plugin.yaml", "lanewise.yaml", "Makefile", "plugin.cpp", "device.h", "driver.h", "socket.h", "stub.h"),
                program,
            ],
            Self::Python => [
                examples!("programs/python": "plugin.yaml", "lanewise.yaml", "plugin.py", "device.py", "driver.py", "stub.py"),
                program,
            ],
            Self::Rust => [examples!("dsp": "main.rs", "device.rs", "machine.rs", "app.c"), rust_package()],
        }
        .concat()
    }

    /// What to type next, in the new folder.
    pub(crate) fn next_steps(self) -> &'static str {
        match self {
            Self::Cpp => "make && lanewise certify lanewise.yaml",
            Self::Python => "lanewise certify lanewise.yaml",
            Self::Rust => "cargo build && cc -g app.c -o app && lanewise certify lanewise.yaml",
        }
    }
}

/// What makes the Rust example a package of its own.
fn rust_package() -> Vec<(&'static str, String)> {
    // The sources that this binary was built from, if they are still there, are sure to match it.
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("server");
    let path = sources.to_str().filter(|_| sources.is_dir());
    let path =
        path.map(|it| format!(", path = {}", serde_json::Value::from(it))).unwrap_or_default();
    let package = format!(
        r#"[package]
name = "dsp"
edition = "2024"

[[bin]]
name = "dsp"
path = "main.rs"

[dependencies]
lanewise-server = {{ version = "{}", default-features = false{path} }}

[workspace]
"#,
        env!("CARGO_PKG_VERSION")
    );
    let (_, manifest) =
        include_str!("../../../examples/dsp/manifest.yaml").split_once('\n').unwrap_or_default();
    vec![
        ("Cargo.toml", package),
        ("lanewise.yaml", manifest.replace("../../target/debug/examples", "./target/debug")),
    ]
}
