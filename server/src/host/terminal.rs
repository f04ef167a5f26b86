//! The terminal of a program whose I/O the client did not redirect. It travels in packets.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};

use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};
use nix::pty::{Winsize, openpty};

use crate::process::Result;

/// More than a terminal holds, so that one take empties that of a stopped program.
const TAKEN_BYTES: u64 = 128 << 10;

#[derive(Debug)]
pub(crate) struct Terminal {
    server_end: File,
    /// Kept open, or the server's end would count as readable for ever once the program is gone.
    program_end: File,
}

impl Terminal {
    pub(super) fn open(columns: u16, rows: u16) -> Result<Self> {
        let size = Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        let pair = openpty(&size, None)?;
        for end in [&pair.master, &pair.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        }
        fcntl(&pair.master, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok(Self { server_end: pair.master.into(), program_end: pair.slave.into() })
    }

    pub(super) fn program_end(&self) -> Result<File> {
        Ok(self.program_end.try_clone()?)
    }

    pub(crate) fn take_output(&mut self) -> Vec<u8> {
        let mut output = Vec::new();
        // It ends with "would block", and keeps what came before.
        let _ = (&self.server_end).take(TAKEN_BYTES).read_to_end(&mut output);
        output
    }

    pub(crate) fn type_in(&mut self, input: &[u8]) -> io::Result<()> {
        self.server_end.write_all(input)
    }
}

impl AsFd for Terminal {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.server_end.as_fd()
    }
}
