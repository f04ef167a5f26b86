//! The device's end of the socket to the host runtime, `runtime/host/lanewise.c`.
//!
//! A request is four words (operation, subject, amount, payload length) and a payload; a reply is
//! three (status, value, payload length) and a payload. Words are in the host's byte order.
//! The host sends one request at a time and no payload exceeds [`MAX_PAYLOAD`], so a reply always
//! fits in the socket's buffer. Nothing here blocks, then, even when a debugger stops the host
//! in the middle of a call.
//!
//! Host programs carry their own copy of the runtime: change these messages only under a new version.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;

use lanewise_simulator::{Arg, Dim3, FlatAddress};
use tempfile::TempDir;

pub(crate) const VERSION: u32 = 1;
pub(crate) const MAX_PAYLOAD: usize = 65536;
const HEADER: usize = 16;

/// A call of the host API.
#[derive(Debug)]
pub(crate) enum Call {
    Hello {
        version: u32,
    },
    Load(PathBuf),
    Unload {
        module: u32,
    },
    Alloc {
        bytes: u32,
    },
    Free {
        address: u32,
    },
    /// The first piece of a copy that has `left` bytes to go.
    CopyIn {
        address: u32,
        left: u32,
        piece: Vec<u8>,
    },
    CopyOut {
        address: u32,
        left: u32,
    },
    Launch {
        module: u32,
        kernel: String,
        grid: Dim3,
        block: Dim3,
        arguments: Vec<Arg>,
    },
    Sync,
}

impl Call {
    fn parse([operation, subject, amount]: [u32; 3], payload: &[u8]) -> Option<Self> {
        Some(match operation {
            0 => Self::Hello { version: subject },
            1 => Self::Load(OsStr::from_bytes(payload).into()),
            2 => Self::Unload { module: subject },
            3 => Self::Alloc { bytes: amount },
            4 => Self::Free { address: subject },
            5 => Self::CopyIn { address: subject, left: amount, piece: payload.to_vec() },
            6 => Self::CopyOut { address: subject, left: amount },
            7 => Self::parse_launch(subject, amount as usize, payload)?,
            8 => Self::Sync,
            _ => return None,
        })
    }

    /// The payload is the grid, the block, a kind and a value for each argument, and the kernel's name.
    fn parse_launch(module: u32, count: usize, payload: &[u8]) -> Option<Self> {
        let (numbers, name) = payload.split_at_checked(count.checked_mul(8)?.checked_add(24)?)?;
        let numbers = words(numbers);
        let dim3 = |at: usize| Dim3 { x: numbers[at], y: numbers[at + 1], z: numbers[at + 2] };
        let argument = |pair: &[u32]| match pair[0] {
            0 => Some(Arg::Pointer(FlatAddress(pair[1]))),
            1 => Some(Arg::I32(pair[1].cast_signed())),
            2 => Some(Arg::U32(pair[1])),
            3 => Some(Arg::F32(f32::from_bits(pair[1]))),
            _ => None,
        };
        let arguments = numbers[6..].chunks(2).map(argument).collect::<Option<_>>()?;
        let kernel = String::from_utf8_lossy(name).into_owned();
        Some(Self::Launch { module, kernel, grid: dim3(0), block: dim3(3), arguments })
    }

    /// Whether the call takes effect only once every launch has finished.
    pub(crate) fn waits_for_kernels(&self) -> bool {
        !matches!(
            self,
            Self::Hello { .. } | Self::Load(_) | Self::Alloc { .. } | Self::Launch { .. }
        )
    }
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect()
}

/// What a call returns.
#[derive(Debug)]
pub(crate) enum Reply {
    Value(u32),
    Data(Vec<u8>),
    Refused(String),
    KernelFault(String),
    /// Not an answer: the host prints this and repeats its call.
    Printed(Vec<u8>),
}

impl Reply {
    fn encode(&self) -> Vec<u8> {
        let (status, value, payload): (u32, u32, &[u8]) = match self {
            Self::Value(value) => (0, *value, &[]),
            Self::Data(data) => (0, 0, data),
            Self::Refused(reason) => (3, 0, reason.as_bytes()),
            Self::KernelFault(reason) => (4, 0, reason.as_bytes()),
            Self::Printed(text) => (255, 0, text),
        };
        let payload = &payload[..payload.len().min(MAX_PAYLOAD)];
        [[status, value, payload.len() as u32].map(u32::to_ne_bytes).as_flattened(), payload]
            .concat()
    }
}

/// A socket on which host programs ask for a device.
#[derive(Debug)]
pub struct Doorway {
    socket: UnixListener,
    path: PathBuf,
    _folder: Option<TempDir>,
}

impl Doorway {
    /// Opens one in a private folder.
    pub fn open() -> io::Result<Self> {
        let folder = lanewise_plugin::private_folder()?;
        let listener = Self::at(folder.path().join("runtime"))?;
        Ok(Self { _folder: Some(folder), ..listener })
    }

    /// Opens one at `path`. The caller keeps other users out of its folder, and removes it.
    pub fn at(path: PathBuf) -> io::Result<Self> {
        Ok(Self { socket: UnixListener::bind(&path)?, path, _folder: None })
    }

    /// What a host program needs in `LANEWISE_DEVICE`.
    pub fn path(&self) -> PathBuf {
        self.path.clone()
    }

    /// Waits for a host program's `lw_init`.
    pub fn accept(&self) -> io::Result<UnixStream> {
        Ok(self.socket.accept()?.0)
    }
}

#[derive(Debug)]
pub(crate) enum HostLink {
    Expected(Doorway),
    Open { stream: UnixStream, inbox: Vec<u8> },
    Closed,
}

impl HostLink {
    pub(crate) fn expect(listener: Doorway) -> io::Result<Self> {
        listener.socket.set_nonblocking(true)?;
        Ok(Self::Expected(listener))
    }

    pub(crate) fn over(stream: UnixStream) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        Ok(Self::Open { stream, inbox: Vec::new() })
    }

    /// The next call, if all of it has arrived. An error means that the host is gone.
    pub(crate) fn receive(&mut self) -> io::Result<Option<Call>> {
        match self.try_receive() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            result => result.map(Some),
        }
    }

    fn try_receive(&mut self) -> io::Result<Call> {
        let (stream, inbox) = match self {
            Self::Open { stream, inbox } => (stream, inbox),
            Self::Closed => return Err(ErrorKind::NotConnected.into()),
            Self::Expected(listener) => {
                *self = Self::over(listener.accept()?)?;
                return self.try_receive();
            }
        };
        fill(stream, inbox, HEADER)?;
        let header = words(&inbox[..HEADER]);
        let length = header[3] as usize;
        if length > MAX_PAYLOAD {
            return Err(ErrorKind::InvalidData.into());
        }
        fill(stream, inbox, HEADER + length)?;
        let call = Call::parse([header[0], header[1], header[2]], &inbox[HEADER..]);
        inbox.clear();
        call.ok_or(ErrorKind::InvalidData.into())
    }

    pub(crate) fn send(&mut self, reply: &Reply) -> io::Result<()> {
        match self {
            Self::Open { stream, .. } => stream.write_all(&reply.encode()),
            _ => Err(ErrorKind::NotConnected.into()),
        }
    }

    /// What becomes readable when the host has called.
    pub(crate) fn source(&self) -> Option<BorrowedFd<'_>> {
        match self {
            Self::Expected(listener) => Some(listener.socket.as_fd()),
            Self::Open { stream, .. } => Some(stream.as_fd()),
            Self::Closed => None,
        }
    }
}

/// Reads until `inbox` holds `length` bytes. What has arrived stays there when the rest would block.
fn fill(stream: &mut UnixStream, inbox: &mut Vec<u8>, length: usize) -> io::Result<()> {
    stream.take(length.saturating_sub(inbox.len()) as u64).read_to_end(inbox)?;
    if inbox.len() < length { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
}
