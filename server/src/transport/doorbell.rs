//! Waiting for several things at once, and waking a thread that waits.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use signal_hook::SigId;

/// Readable from when it is rung until it is answered.
#[derive(Debug)]
pub(crate) struct Doorbell {
    button: UnixStream,
    bell: UnixStream,
    signals: Vec<SigId>,
}

impl Doorbell {
    pub(crate) fn new() -> io::Result<Self> {
        Self::rung_by(&[])
    }

    /// A doorbell that these signals ring too, whichever thread receives them.
    pub(crate) fn rung_by(signals: &[i32]) -> io::Result<Self> {
        let (button, bell) = UnixStream::pair()?;
        button.set_nonblocking(true)?;
        bell.set_nonblocking(true)?;
        let register =
            |&signal| signal_hook::low_level::pipe::register(signal, button.try_clone()?);
        let signals = signals.iter().map(register).collect::<io::Result<_>>()?;
        Ok(Self { button, bell, signals })
    }

    pub(crate) fn ring(&self) {
        // It can only fail when it is full of unanswered rings.
        let _ = (&self.button).write(&[0]);
    }

    /// Silences it, and says whether it had been rung.
    pub(crate) fn answer(&self) -> bool {
        (&self.bell).read(&mut [0; 256]).is_ok()
    }
}

impl AsFd for Doorbell {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }
}

impl Drop for Doorbell {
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
    let mut polled: Vec<_> =
        sources.iter().flatten().map(|&fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    let timeout = if block { PollTimeout::NONE } else { PollTimeout::ZERO };
    while let Err(errno) = poll(&mut polled, timeout) {
        if errno != Errno::EINTR {
            return Err(errno.into());
        }
    }
    let mut ready = polled.iter().map(|fd| fd.any().unwrap_or(true));
    Ok(sources.map(|source| source.is_some() && ready.next() == Some(true)))
}

pub(crate) fn is_readable(source: impl AsFd) -> bool {
    is_readable_within(source, Duration::ZERO)
}

pub(crate) fn is_readable_within(source: impl AsFd, patience: Duration) -> bool {
    let timeout = PollTimeout::try_from(patience).unwrap_or(PollTimeout::MAX);
    loop {
        match poll(&mut [PollFd::new(source.as_fd(), PollFlags::POLLIN)], timeout) {
            Err(Errno::EINTR) => {}
            ready => return ready == Ok(1),
        }
    }
}
