//! The device's end of the socket to the host runtime, `runtime/host/connection.h`.
//!
//! A request is four words (operation, subject, amount, payload length) and a payload; a reply is
//! three (status, value, payload length) and a payload. Words are in the host's byte order.
//! The host sends one request at a time and no payload exceeds [`MAX_PAYLOAD`], so a reply always
//! fits in the socket's buffer. Nothing here blocks, then, even when a debugger stops the host
//! in the middle of a call.
//!
//! Host programs carry their own copy of the runtime: change these messages only under a new version.
//! Version 2 names the device's width in its greeting, and adds the operations from 9 on, which CUDA programs need.
//! At either version, a greeting that is answered with [`KNOWS_SITES`] allows operations 15 to 17.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;

use lanewise_simulator::{
    Annotation, Arg, Dim3, FlatAddress, Launch, ModuleId, Report, ReportKind,
};
use nix::sys::socket::{MsgFlags, recv};
use tempfile::TempDir;

pub(crate) const VERSION: u32 = 2;
pub(crate) const KNOWS_SITES: u32 = 1;
pub(crate) const MAX_PAYLOAD: usize = 65536;
const HEADER: usize = 16;

/// A call of the host API.
#[derive(Debug)]
pub(crate) enum Call {
    Hello {
        version: u32,
        is_64_bit: bool,
    },
    Load(PathBuf),
    Unload {
        module: u32,
    },
    Alloc {
        bytes: u32,
        /// The runtime's own buffers are no leaks.
        is_internal: bool,
    },
    Free {
        address: u32,
        /// The program has not asked for it.
        is_reset: bool,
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
    Launch(Launch),
    Sync,
    /// A piece of a code object that the program holds in memory.
    Stage {
        offset: u32,
        piece: Vec<u8>,
    },
    /// Loads the staged code object under this file name. The reply's payload is its slide.
    LoadStaged(PathBuf),
    Fill {
        address: u32,
        bytes: u32,
        byte: u8,
    },
    Move {
        to: u32,
        from: u32,
        bytes: u32,
    },
    /// Allocates a buffer in an empty file that the host will map too.
    Share {
        bytes: u32,
        file: PathBuf,
    },
    Annotate {
        address: u32,
        annotation: Annotation,
    },
    /// The calls that follow return to this address of this executable or library. It has no reply.
    Site {
        address: u32,
        file: PathBuf,
    },
}

impl Call {
    fn parse([operation, subject, amount]: [u32; 3], payload: &[u8]) -> Option<Self> {
        Some(match operation {
            0 => Self::Hello { version: subject, is_64_bit: amount == 64 },
            1 => Self::Load(OsStr::from_bytes(payload).into()),
            2 => Self::Unload { module: subject },
            3 => Self::Alloc { bytes: amount, is_internal: subject == 1 },
            4 => Self::Free { address: subject, is_reset: amount == 1 },
            5 => Self::CopyIn { address: subject, left: amount, piece: payload.to_vec() },
            6 => Self::CopyOut { address: subject, left: amount },
            7 => Self::Launch(Self::parse_launch(subject, amount as usize, payload)?),
            8 => Self::Sync,
            9 => Self::Stage { offset: subject, piece: payload.to_vec() },
            10 => Self::LoadStaged(OsStr::from_bytes(payload).into()),
            11 => Self::parse_packed_launch(subject, amount, payload)?,
            12 => Self::Fill { address: subject, bytes: amount, byte: *payload.first()? },
            13 => Self::Move { to: subject, from: *words(payload).first()?, bytes: amount },
            14 => Self::Share { bytes: amount, file: OsStr::from_bytes(payload).into() },
            15 => Self::Site { address: subject, file: OsStr::from_bytes(payload).into() },
            // A launch whose payload starts with the bytes of dynamic shared memory.
            16 => {
                let (shared, rest) = payload.split_first_chunk()?;
                let mut launch = Self::parse_launch(subject, amount as usize, rest)?;
                launch.dynamic_shared = Some(u32::from_ne_bytes(*shared));
                Self::Launch(launch)
            }
            17 => {
                Self::Annotate { address: subject, annotation: parse_annotation(amount, payload)? }
            }
            _ => return None,
        })
    }

    /// The payload is the grid, the block, a kind and a value for each argument, and the kernel's name.
    fn parse_launch(module: u32, count: usize, payload: &[u8]) -> Option<Launch> {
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
        let kernel = String::from_utf8_lossy(name);
        Some(Launch::new(ModuleId(module), kernel, dim3(0), dim3(3), arguments))
    }

    /// The payload is the grid, the block and the bytes of dynamic shared memory; then for each argument its kind,
    /// size, alignment and bytes; and then the kernel's symbol.
    fn parse_packed_launch(module: u32, count: u32, mut payload: &[u8]) -> Option<Self> {
        let shape = words(payload.split_off(..28)?);
        let dim3 = |at: usize| Dim3 { x: shape[at], y: shape[at + 1], z: shape[at + 2] };
        let mut launch = Launch::new(ModuleId(module), "", dim3(0), dim3(3), Vec::new());
        (launch.dynamic_shared, launch.checks_arguments) = (Some(shape[6]), false);
        for _ in 0..count {
            let [kind, size, alignment] = words(payload.split_off(..12)?).try_into().ok()?;
            let bytes = payload.split_off(..size as usize)?;
            match kind {
                0 => launch.args.push(Arg::I64(i64::from_ne_bytes(bytes.try_into().ok()?))),
                1 => launch.args.push(Arg::F32(f32::from_ne_bytes(bytes.try_into().ok()?))),
                2 => launch.args.push(Arg::F64(f64::from_ne_bytes(bytes.try_into().ok()?))),
                3 => launch.push_struct(bytes, alignment.try_into().ok()?),
                _ => return None,
            }
        }
        launch.kernel = String::from_utf8_lossy(payload).into();
        Some(Self::Launch(launch))
    }

    pub(crate) fn changes_modules(&self) -> bool {
        matches!(self, Self::Load(_) | Self::LoadStaged(_) | Self::Unload { .. })
    }

    /// Whether the call takes effect only once every launch has finished.
    pub(crate) fn waits_for_kernels(&self) -> bool {
        use Call::*;
        !matches!(
            self,
            Hello { .. }
                | Load(_)
                | Stage { .. }
                | LoadStaged(_)
                | Alloc { .. }
                | Share { .. }
                | Launch(_)
        )
    }
}

/// The payload is a word that says which it is, and any name.
fn parse_annotation(amount: u32, payload: &[u8]) -> Option<Annotation> {
    let (kind, name) = payload.split_first_chunk()?;
    Some(match u32::from_ne_bytes(*kind) {
        0 => Annotation::Pool(amount),
        1 => Annotation::EndPool,
        2 => Annotation::ResetPool,
        3 => Annotation::Region(amount),
        4 => Annotation::EndRegion,
        5 => Annotation::Permit(amount),
        6 => Annotation::Name(String::from_utf8_lossy(name).into()),
        _ => return None,
    })
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect()
}

/// What a call returns.
#[derive(Debug)]
pub(crate) enum Reply {
    Value(u32),
    Data(Vec<u8>),
    Loaded {
        module: u32,
        slide: u32,
    },
    Refused(String),
    /// Its value is the number of CUDA's error for such a fault.
    KernelFault(Box<Report>),
    /// Not an answer: the host prints this and repeats its call.
    Printed(Vec<u8>),
}

impl Reply {
    fn encode(&self) -> Vec<u8> {
        let (status, value, payload): (u32, u32, &[u8]) = match self {
            Self::Value(value) => (0, *value, &[]),
            Self::Data(data) => (0, 0, data),
            Self::Loaded { module, slide } => (0, *module, &slide.to_ne_bytes()),
            Self::Refused(reason) => (3, 0, reason.as_bytes()),
            Self::KernelFault(report) => {
                (4, cuda_error(report.kind), &format!("{report:#}").into_bytes())
            }
            Self::Printed(text) => (255, 0, text),
        };
        let payload = &payload[..payload.len().min(MAX_PAYLOAD)];
        [[status, value, payload.len() as u32].map(u32::to_ne_bytes).as_flattened(), payload]
            .concat()
    }
}

fn cuda_error(fault: ReportKind) -> u32 {
    use ReportKind::*;
    match fault {
        OutOfBounds | UseAfterFree | StackOverflow | ForeignPrivate | ReadOnly => 700,
        Assertion => 710,
        IllegalInstruction => 715,
        Misaligned => 716,
        BadJump => 718,
        _ => 719,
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

/// Waits for a program's greeting, and leaves it to be read.
pub(crate) fn asks_for_64_bits(stream: &UnixStream) -> io::Result<bool> {
    let mut header = [0; HEADER];
    recv(stream.as_raw_fd(), &mut header, MsgFlags::MSG_PEEK)?;
    let header = words(&header);
    let greeting = Call::parse([header[0], header[1], header[2]], &[]);
    Ok(matches!(greeting, Some(Call::Hello { is_64_bit: true, .. })))
}

/// Reads until `inbox` holds `length` bytes. What has arrived stays there when the rest would block.
fn fill(stream: &mut UnixStream, inbox: &mut Vec<u8>, length: usize) -> io::Result<()> {
    stream.take(length.saturating_sub(inbox.len()) as u64).read_to_end(inbox)?;
    if inbox.len() < length { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
}
