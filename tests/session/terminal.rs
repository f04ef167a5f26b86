//! A program on a pseudo-terminal, and someone typing at it.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use lanewise_testkit::{HANG, tool};
use nix::pty::openpty;

pub(crate) struct Terminal {
    child: Child,
    keyboard: File,
    printed: Receiver<Vec<u8>>,
    screen: String,
    /// How much of the screen has been matched.
    seen: usize,
}

impl Terminal {
    pub(crate) fn start(command: &Command) -> Self {
        let pty = openpty(None, None).unwrap();
        // Ctrl-C becomes a signal only on a controlling terminal.
        let child = Command::new(tool("setsid"))
            .arg("--ctty")
            .arg(command.get_program())
            .args(command.get_args())
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .env("TERM", "dumb")
            .current_dir(command.get_current_dir().unwrap())
            .stdin(pty.slave.try_clone().unwrap())
            .stdout(pty.slave.try_clone().unwrap())
            .stderr(pty.slave.try_clone().unwrap())
            .spawn()
            .unwrap();
        let (keyboard, mut display) =
            (pty.master.try_clone().unwrap(), File::from(pty.master.try_clone().unwrap()));
        let (sender, printed) = mpsc::channel();
        thread::spawn(move || {
            let mut piece = [0; 4096];
            while let Ok(length @ 1..) = display.read(&mut piece) {
                _ = sender.send(piece[..length].to_vec());
            }
        });
        Self { child, keyboard: keyboard.into(), printed, screen: String::new(), seen: 0 }
    }

    pub(crate) fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Types a line once there is a prompt.
    #[track_caller]
    pub(crate) fn command(&mut self, line: &str) -> &mut Self {
        self.shows("(lldb) ").press(line).press("\n").shows(line)
    }

    /// Waits for text that comes after all that was matched before.
    #[track_caller]
    pub(crate) fn shows(&mut self, text: &str) -> &mut Self {
        loop {
            if let Some(at) = self.screen[self.seen..].find(text) {
                self.seen += at + text.len();
                return self;
            }
            let Ok(piece) = self.printed.recv_timeout(HANG) else {
                panic!("`{text}` never came:\n{}", self.screen);
            };
            self.screen += &String::from_utf8_lossy(&piece);
        }
    }

    #[track_caller]
    pub(crate) fn exits(mut self, code: i32) {
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.screen);
    }
}

impl Drop for Terminal {
    /// The session's leader takes the rest with it, by hanging up.
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
