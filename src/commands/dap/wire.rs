//! The Debug Adapter Protocol's framing, and the queue of everything that arrives.

use std::io::{self, BufRead, Read, Write};
use std::os::unix::net::UnixStream;

use serde_json::Value;

const MAX_HEADER: u64 = 1024;
const MAX_MESSAGE: u64 = 256 << 20;

/// An error is a sentence for the user.
pub(super) type Result<T> = std::result::Result<T, String>;

/// Which lldb-dap something belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Host,
    Device,
}

pub(super) enum Incoming {
    Editor(Value),
    /// From the lldb-dap with this process id. It is `None` once that has ended.
    Adapter(u32, Option<Value>),
    /// The program's runtime asks for a device.
    Runtime(UnixStream),
    /// The editor has gone, or has sent what cannot be read.
    End(Result<()>),
}

/// The next message, or `None` at the end of the input.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Option<Value>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.by_ref().take(MAX_HEADER).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match line.trim_end().split_once(':') {
            Some(("Content-Length", value)) => length = value.trim().parse::<u64>().ok(),
            Some(_) => {}
            None if line.trim_end().is_empty() => break,
            None => return Err(io::Error::other(format!("{line:?} is not a header"))),
        }
    }
    let length = length.filter(|&length| length <= MAX_MESSAGE).ok_or_else(|| {
        io::Error::other(format!("a message needs a Content-Length of at most {MAX_MESSAGE}"))
    })?;
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    match serde_json::from_slice(&body)? {
        message @ Value::Object(_) => Ok(Some(message)),
        _ => Err(io::Error::other("a message must be a JSON object")),
    }
}

pub(super) fn write(output: &mut impl Write, message: &Value) -> io::Result<()> {
    let body = message.to_string();
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    output.flush()
}

/// A string's text, or nothing for any other value.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An array's items, or none for any other value.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The body of a response, or the reason why its request failed.
pub(super) fn outcome(mut response: Value) -> Result<Value> {
    if response["success"] == true {
        return Ok(response["body"].take());
    }
    let reason = response["body"]["error"]["format"].as_str().or(response["message"].as_str());
    Err(reason.unwrap_or("lldb-dap has refused the request").trim_end().into())
}
