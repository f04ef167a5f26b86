//! What stands in for a back end on a platform that has none. Devices can still be served alone.

use std::env::consts::{ARCH, OS};
use std::process::Command;

use super::{Debugger, Host, ProcessId};
use crate::process::{Description, Error, Result};

pub(crate) fn launch(_: Command, _disable_aslr: bool) -> Result<Box<dyn Host>> {
    Err(missing())
}

pub(crate) fn attach(_: ProcessId) -> Result<Box<dyn Host>> {
    Err(missing())
}

pub(crate) fn description(_: Debugger) -> Result<Description> {
    Err(missing())
}

fn missing() -> Error {
    Error::other(format!(
        "Lanewise debugs host programs only on x86-64 Linux, and this is {ARCH} {OS}"
    ))
}

#[test]
fn each_refusal_names_this_platform_and_the_one_that_works() {
    let refusals = [
        launch(Command::new("app"), true).err(),
        attach(ProcessId(0)).err(),
        description(Debugger::Lldb).err(),
    ];
    for refusal in refusals {
        let text = refusal.unwrap().to_string();
        assert!(
            text.ends_with(&format!("only on x86-64 Linux, and this is {ARCH} {OS}")),
            "{text}"
        );
    }
}
