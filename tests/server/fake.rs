//! A plugin and a device that do as a test tells them, served on a thread of the test's own process.

use std::os::unix::net::UnixStream;
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};

use lanewise_server::plugin::{Actions, Hit, Hook, Location, Plugin, Response};
use lanewise_server::process::{
    AddressSpace, AddressSpaces, ByteOrder, Description, Error, Lane, Libraries, Library, Memory,
    Monitor, Process, Progress, Register, Result, Resume, Role, SpaceId, StopReason, Thread,
    ThreadId,
};
use lanewise_server::{Connection, Dialect, Server};

use crate::client::Client;
use crate::support::FIXED_HOST;

pub(crate) const CONNECT: u32 = 1;
pub(crate) const PANIC: u32 = 2;
pub(crate) const FAIL: u32 = 3;

/// Serves two plugins, `a` and `b`. Their devices send `events` the name of each thing that ends their debugging.
pub(crate) fn session(
    dialect: Dialect,
    mode: &'static str,
    events: Sender<&'static str>,
) -> (JoinHandle<()>, Client) {
    let (ours, theirs) = UnixStream::pair().unwrap();
    let server = thread::spawn(move || {
        let plugins = ["a", "b"].map(|name| Box::new(FakePlugin(name, events.clone())) as _);
        let mut server = Server::new(dialect, plugins.into()).unwrap();
        server.launch(vec![FIXED_HOST.clone().into(), mode.into()]).unwrap();
        server.serve(Connection::socket(theirs).unwrap()).unwrap();
    });
    (server, Client::new(ours).greet())
}

struct FakePlugin(&'static str, Sender<&'static str>);

impl Plugin for FakePlugin {
    fn name(&self) -> &str {
        self.0
    }

    fn initialize(&mut self) -> Result<Actions> {
        let hook = |id, location| Hook { id, location, symbols: Vec::new() };
        Ok(Actions::default()
            .hook(Hook::function(CONNECT, "start").symbol("high"))
            .hook(hook(
                PANIC,
                Location::Function { name: "f".into(), library: Some("libf.so".into()) },
            ))
            .hook(hook(FAIL, Location::Address(1 << 63))))
    }

    fn hook_hit(&mut self, hit: &Hit, _: &mut dyn Memory) -> Result<Response> {
        match hit.hook {
            CONNECT => {
                let actions =
                    Actions::default().connect(Fake::new(hit.symbol("high"), self.1.clone()));
                Ok(Response { disable_hook: true, resume_host: false, actions })
            }
            PANIC => panic!("on purpose"),
            _ => Err(Error::other("refused on purpose")),
        }
    }
}

/// A step stops at once, and a continue runs until it is interrupted. Monitor commands arrange the rest.
pub(crate) struct Fake {
    description: Description,
    pc: u64,
    threads: u64,
    stop: Option<StopReason>,
    libraries: Vec<Library>,
    /// What the next resume does instead.
    next: String,
    events: Sender<&'static str>,
}

impl Fake {
    pub(crate) fn new(pc: Option<u64>, events: Sender<&'static str>) -> Self {
        let description = Description {
            triple: "mips64-unknown-unknown-elf".into(),
            architecture: "mips64".into(),
            byte_order: ByteOrder::Big,
            pointer_size: 8,
            registers: vec![Register::new("fake", "pc", 8).role(Role::Pc)],
        };
        let (stop, libraries, next) = (Some(StopReason::Interrupted), Vec::new(), String::new());
        Self { description, pc: pc.unwrap_or(0), threads: 2, stop, libraries, next, events }
    }

    fn tell(&self, event: &'static str) -> Result<()> {
        let _ = self.events.send(event);
        Ok(())
    }
}

impl Memory for Fake {
    fn read_memory(&mut self, _: u64, _: &mut [u8]) -> Result<usize> {
        panic!("on purpose")
    }

    fn write_memory(&mut self, address: u64, _: &[u8]) -> Result<()> {
        Err(Error::BadAddress(address))
    }
}

impl Process for Fake {
    fn description(&self) -> &Description {
        &self.description
    }

    fn threads(&mut self) -> Vec<Thread> {
        let thread = |id| {
            let mut thread =
                Thread::new(ThreadId(id), "lane;", self.stop.clone().filter(|_| id == 1));
            thread.lane = Some(Lane { group: 7, index: id as u32 - 1, active: id == 1 });
            thread
        };
        (1..=self.threads).map(thread).collect()
    }

    fn read_register(&mut self, _: ThreadId, _: usize, value: &mut [u8]) -> Result<()> {
        value.copy_from_slice(&self.pc.to_be_bytes());
        Ok(())
    }

    fn write_register(&mut self, thread: ThreadId, _: usize, _: &[u8]) -> Result<()> {
        Err(Error::NoSuchThread(thread))
    }

    fn resume(&mut self, plan: &Resume) -> Result<()> {
        self.stop = plan.motion_of(ThreadId(1)).filter(|it| it.step).map(|_| StopReason::Step);
        Ok(())
    }

    fn advance(&mut self) -> Result<Progress> {
        match std::mem::take(&mut self.next).split_once(' ') {
            Some(("load", names)) => {
                let library =
                    |name: &str| Library { path: name.into(), base: 0x1100, slide: 0x100 };
                self.libraries = names.split(' ').map(library).collect();
                self.stop = Some(StopReason::Libraries);
            }
            Some(("fail", why)) => return Err(Error::other(why)),
            _ => {}
        }
        Ok(if self.stop.is_some() { Progress::Stopped } else { Progress::Waiting })
    }

    fn interrupt(&mut self) -> Result<()> {
        self.stop = Some(StopReason::Interrupted);
        Ok(())
    }

    fn kill(&mut self) -> Result<()> {
        self.tell("killed")
    }

    fn detach(&mut self) -> Result<()> {
        self.stop = None;
        self.tell("detached")
    }

    fn address_spaces(&mut self) -> Option<&mut dyn AddressSpaces> {
        Some(self)
    }

    fn libraries(&mut self) -> Option<&mut dyn Libraries> {
        Some(self)
    }

    fn monitor(&mut self) -> Option<&mut dyn Monitor> {
        Some(self)
    }
}

impl AddressSpaces for Fake {
    fn spaces(&self) -> Vec<AddressSpace> {
        vec![AddressSpace { id: SpaceId(26), name: "own".into(), per_thread: true }]
    }

    fn read_space(
        &mut self,
        space: SpaceId,
        thread: Option<ThreadId>,
        _: u64,
        buffer: &mut [u8],
    ) -> Result<usize> {
        buffer[..3].copy_from_slice(&[space.0 as u8, thread.unwrap().0 as u8, self.pc as u8]);
        Ok(3)
    }

    fn write_space(&mut self, _: SpaceId, _: Option<ThreadId>, _: u64, data: &[u8]) -> Result<()> {
        self.pc = data[0].into();
        Ok(())
    }
}

impl Libraries for Fake {
    fn loaded_libraries(&mut self) -> Vec<Library> {
        self.libraries.clone()
    }
}

impl Monitor for Fake {
    fn run_command(&mut self, _: ThreadId, command: &str) -> Result<String> {
        match command.split_once(' ') {
            Some(("threads", count)) => self.threads = count.parse().map_err(Error::other)?,
            _ => self.next = command.into(),
        }
        Ok("done\n".into())
    }
}
