//! Starting a stub, and connecting to it.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::config::{Config, Context};
use crate::child::Child;
use crate::process::{Error, Result};
use crate::transport::{Connection, Endpoint};

const DIAL_INTERVAL: Duration = Duration::from_millis(5);

/// Returns the stub's process too, if the server has started it.
pub(super) fn connect(config: &Config, context: &Context) -> Result<(Connection, Option<Child>)> {
    let loopback = |port| Endpoint::Tcp(Ipv4Addr::LOCALHOST.to_string(), port);
    let Some(words) = &config.command else {
        let endpoint =
            config.socket.clone().map_or(loopback(config.port.unwrap_or(0)), Endpoint::Unix);
        return Ok((dial(&endpoint, None, context.timeout)?, None));
    };
    let folder = lanewise_plugin::private_folder()?;
    let socket = folder.path().join("stub");
    let (endpoint, port) = if config.mentions("{port}") {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        (Some(loopback(port)), Some(port))
    } else {
        (config.mentions("{socket}").then(|| Endpoint::Unix(socket.clone())), None)
    };
    let values = [
        ("{port}", port.map(|it| it.to_string())),
        ("{pid}", context.host_pid.map(|it| it.to_string())),
        ("{socket}", Some(socket.display().to_string())),
        ("{host_socket}", context.host_socket.map(|it| it.display().to_string())),
        ("{program}", config.program.as_ref().map(|it| it.display().to_string())),
    ];
    if let Some((name, _)) =
        values.iter().find(|(name, value)| value.is_none() && config.mentions(name))
    {
        return Err(Error::other(format!("`command` uses {name}, which has no value here")));
    }
    let fill = |word: &String| {
        let known = values.iter().filter_map(|(name, value)| Some((*name, value.as_ref()?)));
        known.fold(word.clone(), |word, (name, value)| word.replace(name, value))
    };
    let mut command = Command::new(fill(&words[0]));
    command.args(words[1..].iter().map(fill)).current_dir(context.folder);
    let Some(endpoint) = endpoint else {
        let (child, socket) = Child::spawn_connected(command)?;
        return Ok((Connection::socket(socket)?, Some(child)));
    };
    // The server's own standard output may be the debugger's connection.
    command.stdin(Stdio::null()).stdout(io::stderr());
    let child = Child::spawn(command)?;
    Ok((dial(&endpoint, Some(&child), context.timeout)?, Some(child)))
}

/// Nothing says when a stub starts to listen, so this tries until it does.
fn dial(endpoint: &Endpoint, stub: Option<&Child>, timeout: Duration) -> Result<Connection> {
    let start = Instant::now();
    loop {
        let error = match endpoint.dial() {
            Ok(connection) => return Ok(connection),
            Err(error) => error,
        };
        if let Some(how) = stub.and_then(|it| it.exit_status().and_then(|_| it.await_exit())) {
            return Err(Error::other(format!("the stub ended before it listened ({how})")));
        }
        if start.elapsed() > timeout {
            return Err(Error::other(format!("the stub does not listen at {endpoint}: {error}")));
        }
        std::thread::sleep(DIAL_INTERVAL);
    }
}
