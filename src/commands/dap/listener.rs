//! The socket at which the program's runtime asks for a device.

use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::thread;

use lanewise_server::reference::Doorway;

use super::wire::{Incoming, Result};

pub(super) struct Listener {
    pub(super) path: PathBuf,
    is_closed: Arc<AtomicBool>,
    thread: Option<thread::JoinHandle<()>>,
}

impl Listener {
    pub(super) fn open(queue: Sender<Incoming>) -> Result<Self> {
        let socket = Doorway::open()
            .map_err(|error| format!("cannot make a socket for the device: {error}"))?;
        let (path, is_closed) = (socket.path(), Arc::new(AtomicBool::new(false)));
        let must_end = is_closed.clone();
        let thread = thread::spawn(move || {
            while let Some(runtime) =
                socket.accept().ok().filter(|_| !must_end.load(Ordering::SeqCst))
            {
                _ = queue.send(Incoming::Runtime(runtime));
            }
        });
        Ok(Self { path, is_closed, thread: Some(thread) })
    }
}

impl Drop for Listener {
    /// Wakes the thread, and waits until it has removed the socket's folder.
    fn drop(&mut self) {
        self.is_closed.store(true, Ordering::SeqCst);
        if UnixStream::connect(&self.path).is_ok() {
            _ = self.thread.take().map(thread::JoinHandle::join);
        }
    }
}
