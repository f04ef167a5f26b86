//! A GDB stub as a [`Process`](crate::process::Process). `stub` holds it and runs it, and the rest is the traits.

mod abilities;
mod process;
mod reasons;
mod stub;

pub(crate) use stub::StubDevice;
