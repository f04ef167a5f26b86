//! The program that `certify` takes for a server: the reference server, behind one fault.

use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::{env, io, thread};

use crate::LANEWISE;
use crate::fault::{Fault, Side};
use crate::tap::{Tap, announce};
use crate::text::find;

/// Gives each client a real server of its own, until the harness kills us.
pub(crate) fn serve(
    fault: &'static Fault,
    socket: &str,
    program: Option<&String>,
) -> io::Result<()> {
    if fault.is_stillborn {
        announce();
        return Err(io::Error::other("no licence was found"));
    }
    let listener = UnixListener::bind(socket)?;
    println!();
    for (earlier_clients, client) in listener.incoming().enumerate() {
        let (client, (ours, theirs)) = (client?, UnixStream::pair()?);
        let mut server = Command::new(LANEWISE)
            .args(["gdbserver", "-", "--"])
            .args(program)
            .envs(fault.environment.iter().copied())
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .spawn()?;
        thread::spawn(move || {
            let mut tap = Tap::new(fault, Side::Host, client, ours);
            tap.is_first_client = earlier_clients == 0;
            tap.relay();
            server.wait()
        });
    }
    Ok(())
}

/// If a reply gives the device's address, puts the proxy in front of that too.
pub(crate) fn intercept_device(fault: &'static Fault, reply: String) -> String {
    const SCHEME: &str = "unix-connect://";
    if !reply.contains(SCHEME) {
        return reply;
    }
    let real = find(&reply, &format!("{SCHEME}([^\"]+)")).expect("a path follows the scheme");
    let folder = tempfile::tempdir_in(env::temp_dir()).expect("a scratch folder");
    let ours = folder.path().join("device");
    let listener = UnixListener::bind(&ours).expect("a fresh path can be bound");
    let reply = reply.replace(&real, &ours.to_string_lossy());
    thread::spawn(move || -> io::Result<()> {
        let client = listener.accept()?.0;
        drop((listener, folder));
        Tap::new(fault, Side::Device, client, UnixStream::connect(real)?).relay();
        Ok(())
    });
    reply
}
