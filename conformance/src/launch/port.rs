//! TCP ports that no other job or run will be given.

use std::io;
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::atomic::{AtomicU32, Ordering};

use nix::sys::socket::{AddressFamily, SockFlag, SockType, SockaddrIn, bind, socket};

/// The ports lie below the kernel's ephemeral range, so no other connection lands on one by chance.
const FIRST: u32 = 12_000;
const COUNT: u32 = 20_000;

/// A free port. An abstract socket marks it as ours, and the kernel drops that however we end.
pub(super) struct Port {
    pub(super) number: u16,
    _claim: UnixDatagram,
}

impl Port {
    pub(super) fn reserve() -> io::Result<Self> {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let start = std::process::id() % COUNT * 997;
        (0..COUNT)
            .map(|_| FIRST + (start + NEXT.fetch_add(1, Ordering::Relaxed)) % COUNT)
            .find_map(|number| Self::claim(number as u16).ok())
            .ok_or_else(|| {
                io::Error::new(io::ErrorKind::AddrNotAvailable, "no TCP port can be had")
            })
    }

    fn claim(number: u16) -> io::Result<Self> {
        let name = SocketAddr::from_abstract_name(format!("lanewise-port-{number}"))?;
        let claim = UnixDatagram::bind_addr(&name)?;
        let probe = socket(AddressFamily::Inet, SockType::Stream, SockFlag::SOCK_CLOEXEC, None)?;
        bind(probe.as_raw_fd(), &SockaddrIn::new(127, 0, 0, 1, number))?;
        Ok(Self { number, _claim: claim })
    }
}
