//! Waiting for several things at once, and waking a thread that waits.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use signal_hook::SigId;

/// Readable from when it is notified until it is cleared.
#[derive(Debug)]
pub(crate) struct Notifier {
    sender: UnixStream,
    receiver: UnixStream,
    signals: Vec<SigId>,
}

impl Notifier {
    pub(crate) fn new() -> io::Result<Self> {
        Self::on_signals(&[])
    }

    /// A notifier that these signals notify too, whichever thread receives them.
    pub(crate) fn on_signals(signals: &[i32]) -> io::Result<Self> {
        let (sender, receiver) = UnixStream::pair()?;
        sender.set_nonblocking(true)?;
        receiver.set_nonblocking(true)?;
        let register =
            |&signal| signal_hook::low_level::pipe::register(signal, sender.try_clone()?);
        let signals = signals.iter().map(register).collect::<io::Result<_>>()?;
        Ok(Self { sender, receiver, signals })
    }

    pub(crate) fn notify(&self) {
        // It can only fail when it is full, and so readable already.
        let _ = (&self.sender).write(&[0]);
    }

    /// Says whether it had been notified.
    pub(crate) fn clear(&self) -> bool {
        (&self.receiver).read(&mut [0; 256]).is_ok()
    }
}

impl AsFd for Notifier {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.receiver.as_fd()
    }
}

impl Drop for Notifier {
    fn drop(&mut self) {
        for &signal in &self.signals {
            signal_hook::low_level::unregister(signal);
        }
    }
}

/// Says which sources are readable or closed. If `block`, it first waits until one is.
pub(crate) fn wait_for<const N: usize>(
    sources: [Option<BorrowedFd>; N],
    block: bool,
) -> io::Result<[bool; N]> {
    wait_with(sources, &[], block).map(|(ready, _)| ready)
}

/// [`wait_for`], with further sources. The second result is whether any of those is readable.
pub(crate) fn wait_with<const N: usize>(
    sources: [Option<BorrowedFd>; N],
    further: &[BorrowedFd],
    block: bool,
) -> io::Result<([bool; N], bool)> {
    let all = sources.iter().flatten().chain(further);
    let mut polled: Vec<_> = all.map(|&fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    let timeout = if block { PollTimeout::NONE } else { PollTimeout::ZERO };
    while let Err(errno) = poll(&mut polled, timeout) {
        if errno != Errno::EINTR {
            return Err(errno.into());
        }
    }
    let mut ready = polled.iter().map(|fd| fd.any().unwrap_or(true));
    let named = sources.map(|source| source.is_some() && ready.next() == Some(true));
    Ok((named, ready.any(|is_ready| is_ready)))
}

pub(crate) fn is_readable(source: impl AsFd) -> bool {
    is_readable_within(source, Duration::ZERO)
}

pub(crate) fn is_readable_within(source: impl AsFd, timeout: Duration) -> bool {
    let timeout = PollTimeout::try_from(timeout).unwrap_or(PollTimeout::MAX);
    loop {
        match poll(&mut [PollFd::new(source.as_fd(), PollFlags::POLLIN)], timeout) {
            Err(Errno::EINTR) => {}
            ready => return ready == Ok(1),
        }
    }
}
