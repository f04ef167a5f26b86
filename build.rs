//! Compiles the host fixtures, which the binary embeds so that certifying needs no compiler.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    let folder = |name| PathBuf::from(env::var_os(name).expect("cargo sets this variable"));
    let (out, runtime) = (folder("OUT_DIR"), folder("DEP_LANEWISE_RUNTIME_HOST"));
    println!("cargo::rerun-if-changed=scenarios");
    println!("cargo::rerun-if-changed=golden");
    println!("cargo::rerun-if-env-changed=CC");

    for name in ["basic", "threads", "device"] {
        let mut cc = Command::new(env::var_os("CC").unwrap_or("cc".into()));
        // At a fixed address, a fixture's symbols need nothing from the server.
        cc.args(["-O0", "-g", "-fno-pie", "-no-pie", "-pthread", "-I"]).arg(&runtime);
        cc.arg(format!("scenarios/fixtures/{name}.c")).arg("-o").arg(out.join(name));
        if name == "device" {
            cc.arg(runtime.join("lanewise.c"));
        }
        let status = cc.status().expect("Lanewise needs a C compiler: install gcc, or set CC");
        assert!(status.success(), "the fixture {name}.c does not compile");
    }
}
