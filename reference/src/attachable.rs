//! The device of a program that runs with no debugger, and how a debugger comes to it later.
//!
//! It listens on the abstract Unix socket `lanewise-device/PID/WIDTH/NONCE`, where `PID` is its program's. A debugger
//! finds that in `/proc/net/unix`, so the program need not help, and nothing is left behind however either ends.
//! Such a socket has no permissions, so each end asks the kernel who the other is.

use std::hash::{BuildHasher, RandomState};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::sync::mpsc;
use std::{fs, io, mem};

use lanewise_plugin::process::{Error, Exit, Process, Progress, Result};
use lanewise_simulator::{Config, Device};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::sockopt::PeerCredentials;
use nix::sys::socket::{MsgFlags, getsockopt, recv};
use nix::unistd::geteuid;
use tempfile::TempDir;

use crate::gpu::Gpu;
use crate::workload::LoneKernel;

/// Like [`Gpu::hosted`] and [`Gpu::run_to_end`], but the program's user may attach a debugger meanwhile.
///
/// `equip` prepares the device. `debug` serves it, stopped, on a debugger's connection, and kills it at the end,
/// as servers do. The device belongs to its program, so that only sets it running again.
pub fn run_attachable(
    host: UnixStream,
    config: Config,
    equip: impl FnOnce(&mut Gpu),
    mut debug: impl FnMut(Gpu, UnixStream) -> Result<()>,
) -> Result<Exit> {
    let program = getsockopt(&host, PeerCredentials)?.pid();
    let mut gpu = Gpu::for_caller(host, config)?;
    equip(&mut gpu);
    let listener = listen(program, 8 * gpu.description().pointer_size)?;
    let mut failed = false;
    gpu.detach()?;
    loop {
        let timeout = match gpu.advance()? {
            Progress::Exited(_) if failed => return Ok(Exit::Status(1)),
            Progress::Exited(exit) => return Ok(exit),
            Progress::Waiting => PollTimeout::NONE,
            Progress::Busy | Progress::Stopped => PollTimeout::ZERO,
        };
        let Some(debugger) = wait(&listener, &gpu, timeout)? else { continue };
        // Without them the debugger is turned away, and the program runs on.
        let Ok(_code_objects) = copy_code_objects(&mut gpu.view.device) else { continue };
        failed |= gpu.control.attach(&mut gpu.view);
        gpu = lend(gpu, debugger, &mut debug)?;
        gpu.detach()?;
        gpu.view.device.stop_debugging();
    }
}

fn listen(program: i32, width: usize) -> io::Result<UnixListener> {
    // Another user could take a name that can be foreseen.
    let nonce = RandomState::new().hash_one(program);
    let name = format!("lanewise-device/{program}/{width}/{nonce:016x}");
    let listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(name)?)?;
    listener.set_nonblocking(true).map(|()| listener)
}

/// Waits for the host or a debugger, and returns the debugger's connection if one has come that may attach.
fn wait(listener: &UnixListener, gpu: &Gpu, timeout: PollTimeout) -> Result<Option<UnixStream>> {
    let sources = [listener.as_fd(), gpu.wake_source().unwrap_or(listener.as_fd())];
    let mut sources = sources.map(|source| PollFd::new(source, PollFlags::POLLIN));
    match poll(&mut sources, timeout) {
        Ok(_) if sources[0].any() == Some(true) => {
            Ok(listener.accept().ok().map(|(stream, _)| stream).filter(may_attach))
        }
        Ok(_) | Err(Errno::EINTR) => Ok(None),
        Err(errno) => Err(errno.into()),
    }
}

/// Root is let in, since it could trace this process anyway. A connection that closes without a word is no debugger.
fn may_attach(stream: &UnixStream) -> bool {
    getsockopt(stream, PeerCredentials).is_ok_and(|it| [geteuid().as_raw(), 0].contains(&it.uid()))
        && recv(stream.as_raw_fd(), &mut [0], MsgFlags::MSG_PEEK) == Ok(1)
}

/// A debugger reads code objects from files, and those that were loaded may since have changed or gone.
fn copy_code_objects(device: &mut Device) -> Result<TempDir> {
    let copies = lanewise_plugin::private_folder()?;
    for id in Vec::from_iter(device.modules().map(|module| module.id())) {
        let (module, folder) = (device.module(id)?, copies.path().join(id.0.to_string()));
        let path = folder.join(module.path().file_name().unwrap_or_default());
        fs::create_dir(folder)?;
        fs::write(&path, module.elf())?;
        device.set_module_path(id, path);
    }
    Ok(copies)
}

/// Gets the device back from `debug` as that kills it, by putting an empty one in its place.
fn lend(
    mut gpu: Gpu,
    debugger: UnixStream,
    debug: impl FnOnce(Gpu, UnixStream) -> Result<()>,
) -> Result<Gpu> {
    let empty =
        Gpu::alone(Device::new(Config::default()), LoneKernel::new(io::sink(), |_| Ok(())))?;
    let (give_back, returned) = mpsc::channel();
    let connection = debugger.try_clone()?;
    gpu.before_kill = Some(Box::new(move |gpu| {
        _ = give_back.send(mem::replace(gpu, empty));
        // The debugger still gets its reply, but the program does not wait for it to hang up.
        _ = connection.shutdown(Shutdown::Read);
    }));
    let served = debug(gpu, debugger);
    let lost = || served.err().unwrap_or(Error::other("the debugger's server kept the device"));
    returned.try_recv().map_err(|_| lost())
}
