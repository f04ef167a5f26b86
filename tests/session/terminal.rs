//! A program on a pseudo-terminal, and someone typing at it.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::{iter, thread};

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

    pub(crate) fn process_id(&self) -> u32 {
        self.child.id()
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
        self.shows_in_any_order(&[text])
    }

    /// The same for texts that different threads print. One that is listed twice must come twice.
    #[track_caller]
    pub(crate) fn shows_in_any_order(&mut self, texts: &[&str]) -> &mut Self {
        loop {
            let end_of = |(index, text): (usize, &&str)| {
                let earlier = texts[..index].iter().filter(|it| *it == text).count();
                let (at, _) = self.screen[self.seen..].match_indices(text).nth(earlier)?;
                Some(self.seen + at + text.len())
            };
            if let Some(ends) = texts.iter().enumerate().map(end_of).collect::<Option<Vec<_>>>() {
                self.seen = ends.into_iter().max().unwrap();
                return self;
            }
            assert!(self.read_more().is_ok(), "{texts:?} never came:\n{}", self.screen);
        }
    }

    fn read_more(&mut self) -> Result<(), RecvTimeoutError> {
        self.screen += &String::from_utf8_lossy(&self.printed.recv_timeout(HANG)?);
        Ok(())
    }

    /// Waits until every process has let go of the terminal.
    #[track_caller]
    pub(crate) fn exits(mut self, code: i32) {
        let end = iter::repeat_with(|| self.read_more()).find_map(Result::err);
        assert_eq!(end, Some(RecvTimeoutError::Disconnected), "{}", self.screen);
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
