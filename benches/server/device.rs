//! Steps through the same loop on the simulated GPU and in QEMU.

use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};

use lanewise_testkit::{run, tool};

use crate::client::{Client, key};
use crate::support::{LANEWISE, QEMU_EXAMPLE, Spawned, eventually, source};
use crate::{Contender, STEPS, seconds};

pub(crate) fn qemu() -> Contender {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(tool("qemu-riscv32"));
    command.args(["-g", "./socket"]).arg(QEMU_EXAMPLE.join("firmware.elf"));
    let (stub, mut client) = connect(&mut command, folder.path());
    let stop = client.ask("?");
    steps(stub, client, &stop)
}

/// One block of `lanes` lanes.
pub(crate) fn lanewise(lanes: u32) -> Contender {
    let folder = tempfile::tempdir().unwrap();
    let lanewise = || {
        let mut command = Command::new(LANEWISE);
        command.current_dir(&folder);
        command
    };
    run(lanewise().arg("cc").arg(source("benches/server/loop.cu")).args(["-o", "k.elf"])).exits(0);
    let launch = format!("run k.elf --kernel start --block {lanes} --lldb ./socket");
    let (stub, mut client) = connect(lanewise().args(launch.split(' ')), folder.path());
    assert_eq!(client.ask(&format!("qRcmd,{}", hex::encode("break launch"))), "OK");
    assert_eq!(key(&client.ask("c"), "reason"), "dyld");
    let stop = client.ask("c");
    assert_eq!(key(&stop, "threads").split(',').count(), lanes as usize);
    steps(stub, client, &stop)
}

fn connect(command: &mut Command, folder: &Path) -> (Spawned, Client) {
    let stub = Spawned(command.current_dir(folder).stderr(Stdio::null()).spawn().unwrap());
    let socket = eventually(|| UnixStream::connect(folder.join("socket")).ok());
    (stub, Client::new(socket).greet())
}

fn steps(stub: Spawned, mut client: Client, stop: &str) -> Contender {
    let step = format!("vCont;s:{}", key(stop, "thread"));
    Box::new(move || {
        let _alive = &stub;
        seconds(|| (0..STEPS).for_each(|_| assert!(client.ask(&step).starts_with("T05"))))
    })
}
