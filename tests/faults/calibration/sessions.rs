//! Real debuggers, playing the files of `sessions/` against the proxy.

use std::collections::BTreeMap;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt, fs, io, thread};

use lanewise_conformance::traffic::Event;
use lanewise_conformance::transcript::{Recording, Relay};
use lanewise_testkit::{Gdb, Lldb, run, tool};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::LANEWISE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Client {
    Gdb(Gdb),
    Lldb(Lldb),
}

impl Client {
    /// The quickest first.
    pub(crate) const ALL: [Self; 3] =
        [Self::Gdb(Gdb::V18), Self::Lldb(Lldb::V24), Self::Lldb(Lldb::V23)];

    pub(crate) fn sessions(self) -> &'static [&'static str] {
        match self {
            Self::Gdb(_) => &["tour.gdb", "launch.gdb", "attach.gdb"],
            Self::Lldb(_) => {
                &["kernel.lldb", "tour.lldb", "launch.lldb", "attach.lldb", "fault.lldb"]
            }
        }
    }

    fn command(self) -> Command {
        let (program, words) = match self {
            Self::Gdb(it) => {
                (it.client(), ["-nx", "-batch", "-ex", "source drive.py", "-ex", "python main()"])
            }
            Self::Lldb(it) => (
                it.client(),
                ["-x", "-b", "-o", "command script import drive.py", "-o", "script drive.main()"],
            ),
        };
        let mut command = Command::new(program);
        command.args(words).current_dir(source("tests/faults/calibration"));
        // LLDB would otherwise fall back on a server of its own.
        command.env("LLDB_DEBUGSERVER_PATH", tool("false"));
        command.env("PYTHONDONTWRITEBYTECODE", "1").env_remove("DEBUGINFOD_URLS");
        command
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Gdb(release) => write!(f, "GDB {}", &format!("{release:?}")[1..]),
            Self::Lldb(release) => write!(f, "LLDB {}", &format!("{release:?}")[1..]),
        }
    }
}

pub(crate) fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The programs that the sessions debug.
pub(crate) struct Programs(TempDir);

impl Programs {
    pub(crate) fn build() -> Self {
        let folder = TempDir::new().unwrap();
        let mut cc = Command::new(tool("cc"));
        cc.args(["-g", "-pthread", "-o", "tour"]).arg(source("tests/faults/calibration/tour.c"));
        run(cc.current_dir(&folder)).exits(0);
        let mut shim = Command::new(LANEWISE);
        shim.args(["cc", "-g", "--host", "-o", "device"])
            .arg(source("scenarios/fixtures/device.c"));
        run(shim.current_dir(&folder)).exits(0);
        fs::copy(source("scenarios/fixtures/kernels.elf"), folder.path().join("kernels.elf"))
            .unwrap();
        Self(folder)
    }

    /// Plays sessions against a fault. An error is what the debugger printed.
    pub(crate) fn play(
        &self,
        client: Client,
        sessions: &[&str],
        fault: &str,
        seconds: u32,
    ) -> Result<(), String> {
        let proxies = Proxies::start(self, fault);
        proxies.play(self, client, sessions, &proxies.sockets, seconds)
    }

    /// The traffic of one session with a sound server.
    pub(crate) fn record(&self, client: Client, session: &str) -> Vec<Event> {
        let proxies = Proxies::start(self, "legal::unchanged");
        let text = fs::read_to_string(session_path(session)).unwrap();
        let (&name, real) = proxies.sockets.iter().find(|it| text.contains(it.0)).unwrap();
        let (ours, real) = (real.with_extension("recorded"), real.clone());
        let listener = UnixListener::bind(&ours).unwrap();
        let recorder = thread::spawn(move || -> io::Result<_> {
            let (client, mut recording) = (listener.accept()?.0, Recording::default());
            let server = UnixStream::connect(real)?;
            Relay::new()?.run(client.into(), server.into(), |it| recording.pass(it))?;
            Ok(recording.events().to_vec())
        });
        let played = proxies.play(self, client, &[session], &[(name, ours)].into(), 30);
        played.unwrap_or_else(|printed| panic!("{client} fails with a sound server:\n{printed}"));
        recorder.join().unwrap().unwrap()
    }
}

fn session_path(name: &str) -> PathBuf {
    source("tests/faults/calibration/sessions").join(name)
}

/// A proxy for each program, and one with none. They are one process group, with all that they start.
struct Proxies {
    sockets: BTreeMap<&'static str, PathBuf>,
    processes: Vec<std::process::Child>,
    folder: TempDir,
}

impl Proxies {
    fn start(programs: &Programs, fault: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let mut proxies = Self { sockets: BTreeMap::new(), processes: Vec::new(), folder };
        for (name, program) in
            [("TOUR_SOCKET", Some("tour")), ("KIT_SOCKET", Some("device")), ("EMPTY_SOCKET", None)]
        {
            let socket = proxies.folder.path().join(name);
            let mut proxy = Command::new(env::current_exe().unwrap());
            proxy.args(["proxy", fault]).arg(&socket);
            proxy.args(program.map(|it| programs.0.path().join(it)));
            // A fault can crash the program, which then dumps its core in the current folder.
            proxy.current_dir(&proxies.folder);
            proxy.env("TMPDIR", proxies.folder.path()).stdout(Stdio::piped()).stderr(Stdio::null());
            let mut process = proxy.process_group(proxies.group()).spawn().unwrap();
            // It prints a line once it listens.
            io::Read::read_exact(&mut process.stdout.take().unwrap(), &mut [0]).unwrap();
            proxies.processes.push(process);
            proxies.sockets.insert(name, socket);
        }
        proxies
    }

    fn group(&self) -> i32 {
        self.processes.first().map_or(0, |it| it.id() as i32)
    }

    fn play(
        &self,
        programs: &Programs,
        client: Client,
        sessions: &[&str],
        sockets: &BTreeMap<&str, PathBuf>,
        seconds: u32,
    ) -> Result<(), String> {
        let log = self.folder.path().join("printed");
        let output = fs::File::create(&log).unwrap();
        let mut command = client.command();
        command.envs(sockets).env("SECONDS_FOR_A_REPLY", seconds.to_string());
        command.env("TOUR", programs.0.path().join("tour")).env("KIT", programs.0.path());
        command
            .env("SESSIONS", env::join_paths(sessions.iter().map(|it| session_path(it))).unwrap());
        command.stdin(Stdio::null()).stdout(output.try_clone().unwrap()).stderr(output);
        command.process_group(self.group()).status().unwrap();
        let printed = String::from_utf8_lossy(&fs::read(log).unwrap()).into_owned();
        if printed.contains("\nCOMPLETE\n") { Ok(()) } else { Err(printed) }
    }
}

impl Drop for Proxies {
    fn drop(&mut self) {
        killpg(Pid::from_raw(self.group()), Signal::SIGKILL).unwrap();
        self.processes.iter_mut().for_each(|it| _ = it.wait());
    }
}
