//! The stub's process, and the conversation with it.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use lanewise_protocol::frame::{expand_runs, unescape};
use nix::sys::signal::{SIGINT, SIGKILL, kill, killpg};
use nix::unistd::Pid;

use super::config::{Config, Interrupt};
use crate::process::{Error, Result};
use crate::transport::{Connection, Endpoint, Incoming, PacketStream, is_readable_within};

/// How long a stub may take to start listening, and to answer.
const TIMEOUT: Duration = Duration::from_secs(30);
const DIAL_INTERVAL: Duration = Duration::from_millis(5);

pub(super) struct Remote {
    link: PacketStream,
    stub: Stub,
    interrupt: Interrupt,
}

/// The stub and whatever it starts, which end when this is dropped.
struct Stub(Child);

impl Remote {
    pub(super) fn start(config: &Config) -> Result<Self> {
        let folder = lanewise_plugin::private_folder()?;
        let socket = folder.path().join("stub");
        let (endpoint, port) = if config.mentions("{port}") {
            let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
            (Some(Endpoint::Tcp(Ipv4Addr::LOCALHOST.to_string(), port)), port)
        } else {
            (config.mentions("{socket}").then(|| Endpoint::Unix(socket.clone())), 0)
        };
        let program = config.program.clone().unwrap_or_default();
        let fill = |word: &String| {
            word.replace("{socket}", &socket.to_string_lossy())
                .replace("{port}", &port.to_string())
                .replace("{program}", &program.to_string_lossy())
        };
        let mut command = Command::new(fill(&config.command[0]));
        command.args(config.command[1..].iter().map(fill)).current_dir(&config.folder);
        let (stub, connection) = match endpoint {
            Some(endpoint) => {
                // The server's own standard output may be the debugger's connection.
                command.stdin(Stdio::null()).stdout(io::stderr());
                let mut stub = Stub::spawn(command)?;
                let connection = stub.dial(&endpoint)?;
                (stub, connection)
            }
            None => {
                let (ours, theirs) = UnixStream::pair()?;
                command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
                (Stub::spawn(command)?, Connection::socket(ours)?)
            }
        };
        Ok(Self { link: PacketStream::new(connection), stub, interrupt: config.interrupt })
    }

    pub(super) fn send(&mut self, request: &str) -> Result<()> {
        self.link.send(request.as_bytes()).map_err(lost)
    }

    /// The next packet, if it comes in time.
    pub(super) fn receive_within(&mut self, timeout: Duration) -> Result<Option<String>> {
        loop {
            match self.link.take().map_err(lost)? {
                Some(Incoming::Packet(payload)) => {
                    let payload = expand_runs(&payload).and_then(|it| unescape(&it));
                    return Ok(Some(
                        String::from_utf8_lossy(&payload.map_err(Error::other)?).into(),
                    ));
                }
                Some(_) => {}
                None if is_readable_within(&self.link, timeout) => {
                    self.link.fill().map_err(lost)?
                }
                None => return Ok(None),
            }
        }
    }

    pub(super) fn receive(&mut self) -> Result<String> {
        let silent = || Error::other(format!("the stub did not answer within {TIMEOUT:?}"));
        self.receive_within(TIMEOUT)?.ok_or_else(silent)
    }

    /// The reply, whatever it is.
    pub(super) fn ask(&mut self, request: &str) -> Result<String> {
        self.send(request)?;
        self.receive()
    }

    /// Sends a request whose only good reply is `OK`.
    pub(super) fn order(&mut self, request: &str) -> Result<()> {
        match self.ask(request)? {
            reply if reply == "OK" => Ok(()),
            reply => Err(refused(request, &reply)),
        }
    }

    /// Sends a request whose reply is bytes in hex. A register's unknown digits count as zeros.
    pub(super) fn fetch(&mut self, request: &str) -> Result<Vec<u8>> {
        let reply = self.ask(request)?;
        let bytes = hex::decode(reply.replace('x', "0")).ok().filter(|it| !it.is_empty());
        bytes.ok_or_else(|| refused(request, &reply))
    }

    pub(super) fn interrupt(&mut self) -> Result<()> {
        match self.interrupt {
            Interrupt::Byte => self.link.send_interrupt().map_err(lost),
            Interrupt::Signal => Ok(kill(self.stub.id(), SIGINT)?),
        }
    }
}

impl AsFd for Remote {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.link.as_fd()
    }
}

impl Stub {
    fn spawn(mut command: Command) -> Result<Self> {
        #[cfg(target_os = "linux")]
        // SAFETY: it makes one system call, which is safe after a fork.
        unsafe {
            command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(SIGKILL)?));
        }
        let child = command.process_group(0).spawn();
        let program = command.get_program().display();
        child.map(Self).map_err(|error| Error::other(format!("cannot start {program}: {error}")))
    }

    fn id(&self) -> Pid {
        Pid::from_raw(self.0.id().cast_signed())
    }

    /// Nothing says when a stub starts to listen, so this tries until it does.
    fn dial(&mut self, endpoint: &Endpoint) -> Result<Connection> {
        let start = Instant::now();
        loop {
            match (endpoint.dial(), self.0.try_wait()?) {
                (Ok(connection), _) => return Ok(connection),
                (_, Some(status)) => {
                    return Err(Error::other(format!(
                        "the stub ended before it listened ({status})"
                    )));
                }
                (Err(error), _) if start.elapsed() > TIMEOUT => {
                    return Err(Error::other(format!(
                        "the stub does not listen at {endpoint}: {error}"
                    )));
                }
                _ => std::thread::sleep(DIAL_INTERVAL),
            }
        }
    }
}

impl Drop for Stub {
    fn drop(&mut self) {
        // Both fail only if it is gone already.
        let _ = killpg(self.id(), SIGKILL);
        let _ = self.0.wait();
    }
}

fn lost(error: io::Error) -> Error {
    Error::other(format!("the connection to the stub is lost: {error}"))
}

pub(super) fn refused(request: &str, reply: &str) -> Error {
    Error::other(format!("the stub answered {request:.20} with {reply:.20?}"))
}
