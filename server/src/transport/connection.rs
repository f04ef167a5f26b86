//! A byte stream to a debugger.

use std::fs::File;
use std::io;
use std::net::{IpAddr, TcpStream};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};

/// A byte stream to a debugger.
#[derive(Debug)]
pub struct Connection {
    pub(crate) input: File,
    pub(crate) output: File,
    /// The address at which a debugger on another machine reached this one.
    public_address: Option<IpAddr>,
}

impl Connection {
    /// A connected socket: a `TcpStream`, a `UnixStream`, or a descriptor that was inherited.
    pub fn socket(socket: impl Into<OwnedFd>) -> io::Result<Self> {
        let socket = UnixStream::from(socket.into());
        socket.set_nonblocking(false)?;
        fcntl(&socket, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        let socket = TcpStream::from(OwnedFd::from(socket));
        let mut public_address = None;
        // Only a TCP socket has such addresses.
        if let (Ok(local), Ok(peer)) = (socket.local_addr(), socket.peer_addr()) {
            socket.set_nodelay(true)?;
            let is_remote = !peer.ip().to_canonical().is_loopback();
            public_address = is_remote.then(|| local.ip().to_canonical());
        }
        let input = File::from(OwnedFd::from(socket));
        Ok(Self { output: input.try_clone()?, input, public_address })
    }

    /// Standard input and output.
    pub fn stdio() -> io::Result<Self> {
        let input = io::stdin().as_fd().try_clone_to_owned()?.into();
        let output = io::stdout().as_fd().try_clone_to_owned()?.into();
        Ok(Self { input, output, public_address: None })
    }

    pub(crate) fn public_address(&self) -> Option<IpAddr> {
        self.public_address
    }
}

/// What becomes readable when the debugger sends something.
impl AsFd for Connection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.input.as_fd()
    }
}
