//! A place where one debugger may connect.

use std::fs::{self, Permissions};
use std::io;
use std::net::{IpAddr, TcpListener, ToSocketAddrs};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::Path;

use tempfile::{TempDir, TempPath};

use super::Connection;

/// A bound socket. Its file and its folder go when it does.
pub(crate) enum Listener {
    Tcp(TcpListener),
    Unix { socket: UnixListener, path: TempPath, _folder: Option<TempDir> },
}

impl Listener {
    pub(crate) fn tcp(address: impl ToSocketAddrs) -> io::Result<Self> {
        TcpListener::bind(address).map(Self::Tcp)
    }

    pub(crate) fn unix(path: &Path, folder: Option<TempDir>) -> io::Result<Self> {
        let socket = UnixListener::bind(path)?;
        let path = TempPath::try_from_path(path)?;
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        Ok(Self::Unix { socket, path, _folder: folder })
    }

    /// A free port at the address that a remote debugger already reaches, or else a socket that only this user can.
    pub(crate) fn for_device(public_address: Option<IpAddr>) -> io::Result<Self> {
        if let Some(address) = public_address {
            return Self::tcp((address, 0));
        }
        let folder = lanewise_plugin::private_folder()?;
        Self::unix(&folder.path().join("device"), Some(folder))
    }

    /// What LLDB dials.
    pub(crate) fn url(&self) -> io::Result<String> {
        Ok(match self {
            Self::Tcp(socket) => format!("connect://{}", socket.local_addr()?),
            Self::Unix { path, .. } => format!("unix-connect://{}", path.display()),
        })
    }

    /// The port or the path, as `lldb-server` announces it.
    pub(crate) fn socket_id(&self) -> io::Result<String> {
        Ok(match self {
            Self::Tcp(socket) => socket.local_addr()?.port().to_string(),
            Self::Unix { path, .. } => path.display().to_string(),
        })
    }

    pub(crate) fn accept(self) -> io::Result<Connection> {
        match &self {
            Self::Tcp(socket) => Connection::socket(socket.accept()?.0),
            Self::Unix { socket, .. } => Connection::socket(socket.accept()?.0),
        }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match self {
            Self::Tcp(socket) => socket.as_fd(),
            Self::Unix { socket, .. } => socket.as_fd(),
        }
    }
}
