//! Where the server meets its client, as `lldb-server` spells it.

use std::io;
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::str::FromStr;

use super::{Connection, Listener};

/// Where a debugger connects. It parses from `[HOST:]PORT`, a path with a `/` in it, or `-`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Endpoint {
    /// A host and a port.
    Tcp(String, u16),
    /// A Unix socket.
    Unix(PathBuf),
    /// Standard input and output.
    Stdio,
}

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        match scheme {
            "" if rest == "-" => return Ok(Self::Stdio),
            "" if rest.contains('/') => return Ok(Self::Unix(rest.into())),
            "unix" | "unix-accept" | "unix-connect" => return Ok(Self::Unix(rest.into())),
            "" | "tcp" | "listen" | "connect" => {}
            _ => return Err(format!("`{scheme}://` is unknown: use `tcp://` or `unix://`")),
        }
        let (host, port) = rest.rsplit_once(':').unwrap_or(("", rest));
        let port = port.parse().map_err(|_| {
            format!("`{port}` is no port: expected HOST:PORT, a path with a `/` in it, or `-`")
        })?;
        let host = match host.trim_matches(['[', ']']) {
            "" | "localhost" => "127.0.0.1",
            "*" => "0.0.0.0",
            host => host,
        };
        Ok(Self::Tcp(host.into(), port))
    }
}

impl Endpoint {
    /// Waits for one debugger. Once it can connect, `announce` is given the URL.
    pub fn accept(&self, announce: impl FnOnce(&str)) -> io::Result<Connection> {
        let Some(listener) = self.listen()? else { return self.dial() };
        announce(&listener.url()?);
        listener.accept()
    }

    /// `None` for standard I/O, which is connected already.
    pub(crate) fn listen(&self) -> io::Result<Option<Listener>> {
        match self {
            Self::Tcp(host, port) => Listener::tcp((host.as_str(), *port)).map(Some),
            Self::Unix(path) => Listener::unix(path, None).map(Some),
            Self::Stdio => Ok(None),
        }
    }

    pub(crate) fn dial(&self) -> io::Result<Connection> {
        match self {
            Self::Tcp(host, port) => {
                Connection::socket(TcpStream::connect((host.as_str(), *port))?)
            }
            Self::Unix(path) => Connection::socket(UnixStream::connect(path)?),
            Self::Stdio => Connection::stdio(),
        }
    }
}

impl std::fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Tcp(host, port) => write!(formatter, "{host}:{port}"),
            Self::Unix(path) => path.display().fmt(formatter),
            Self::Stdio => formatter.write_str("standard I/O"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    #[case("1234", Endpoint::Tcp("127.0.0.1".into(), 1234))]
    #[case(":0", Endpoint::Tcp("127.0.0.1".into(), 0))]
    #[case("*:9", Endpoint::Tcp("0.0.0.0".into(), 9))]
    #[case("tcp://[::1]:9", Endpoint::Tcp("::1".into(), 9))]
    #[case("./a:b", Endpoint::Unix("./a:b".into()))]
    #[case("unix:///run/a", Endpoint::Unix("/run/a".into()))]
    #[case("-", Endpoint::Stdio)]
    fn only_a_named_host_leaves_loopback(#[case] text: &str, #[case] endpoint: Endpoint) {
        assert_eq!(text.parse(), Ok(endpoint));
    }
}
