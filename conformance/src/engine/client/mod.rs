//! What any debugger does with one target: registers, memory, breakpoints and steps.
//!
//! It knows nothing of plugins. Each method acts on the current connection.

pub(super) mod queries;
pub(super) mod registers;
pub(super) mod symbols;

use std::collections::BTreeMap;

use lanewise_protocol::Dialect;

use super::connections::{Connections, fields};
use super::ending::{Blame, Ending, Outcome, clause};
use super::facts::FactSource;
use crate::stop::StopReply;
use crate::traffic::{Channel, excerpt};
use registers::Register;

/// What a debugger asks a target only once.
#[derive(Default)]
struct Target {
    registers: Option<Vec<Register>>,
    big_endian: Option<bool>,
    /// The reply to `vCont?`.
    resumes: Option<Vec<u8>>,
}

pub(super) struct Client<'a> {
    pub(super) connections: Connections<'a>,
    pub(super) facts: FactSource<'a>,
    targets: BTreeMap<Channel, Target>,
}

impl<'a> Client<'a> {
    pub(super) fn new(connections: Connections<'a>, facts: FactSource<'a>) -> Self {
        Self { connections, facts, targets: BTreeMap::new() }
    }

    fn target(&mut self) -> &mut Target {
        self.targets.entry(self.connections.channel()).or_default()
    }

    /// The dialect that the latest connection to announce one speaks.
    pub(super) fn dialect(&self) -> Option<Dialect> {
        self.connections.all().iter().rev().find_map(|it| Dialect::announced_in(&it.features))
    }

    /// Does something on another connection, and comes back.
    pub(super) fn on<T>(&mut self, channel: Channel, act: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.connections.switch_to(channel);
        let result = act(self);
        self.connections.switch_to(before);
        result
    }

    /// Turns bytes in the target's order into big-endian ones, or back.
    fn reorder(&mut self, mut bytes: Vec<u8>) -> Outcome<Vec<u8>> {
        for query in ["qProcessInfo", "qHostInfo"] {
            if self.target().big_endian.is_none() {
                let info: BTreeMap<_, _> = fields(&self.connections.ask(query)?).collect();
                self.target().big_endian = info.get("endian").map(|it| it == "big");
            }
        }
        let is_big_endian = self.target().big_endian.unwrap_or_else(|| self.facts.is_big_endian());
        self.target().big_endian = Some(is_big_endian);
        if !is_big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    /// The number that bytes in the target's order stand for.
    pub(super) fn number(&mut self, bytes: Vec<u8>) -> Outcome<u64> {
        Ok(self.reorder(bytes)?.into_iter().fold(0, |number, byte| number << 8 | u64::from(byte)))
    }

    /// A number as `size` bytes in the target's order.
    pub(super) fn bytes_of(&mut self, number: u64, size: usize) -> Outcome<Vec<u8>> {
        let mut bytes = number.to_le_bytes().to_vec();
        bytes.resize(size.min(registers::MAX_SIZE), 0);
        bytes.reverse();
        self.reorder(bytes)
    }

    pub(super) fn read_number(&mut self, address: u64, size: usize, suffix: &str) -> Outcome<u64> {
        let bytes = queries::read(&mut self.connections, address, size, suffix)?;
        self.number(bytes)
    }

    pub(super) fn registers(&mut self) -> Outcome<&[Register]> {
        if self.target().registers.is_none() {
            let described = registers::describe(
                &mut self.connections,
                self.facts.manifest()["target_xml"].as_str(),
            );
            self.target().registers = Some(described.blame(clause::REGISTERS_DESCRIBED)?);
        }
        Ok(self.target().registers.get_or_insert_default())
    }

    /// Finds a register by its generic role, or by its name.
    pub(super) fn register(&mut self, wanted: &str) -> Outcome<Option<Register>> {
        Ok(registers::find(self.registers()?, wanted).cloned())
    }

    fn needed_register(&mut self, wanted: &str) -> Outcome<Register> {
        let missing =
            || format!("the target describes no `{}` register", excerpt(wanted.as_bytes())).into();
        self.register(wanted)?.ok_or_else(missing).blame(clause::REGISTERS_DESCRIBED)
    }

    /// A register's bytes, or `None` if the server refuses it.
    fn try_read_register(&mut self, name: &str, thread: Option<u64>) -> Outcome<Option<Vec<u8>>> {
        self.needed_register(name)?.read(&mut self.connections, thread)
    }

    pub(super) fn read_register(&mut self, name: &str, thread: Option<u64>) -> Outcome<Vec<u8>> {
        self.try_read_register(name, thread)?.ok_or_else(|| {
            format!("the server refuses to read `{}`", excerpt(name.as_bytes())).into()
        })
    }

    pub(super) fn register_value(&mut self, name: &str, thread: Option<u64>) -> Outcome<u64> {
        let bytes = self.read_register(name, thread)?;
        self.number(bytes)
    }

    /// A register's value, or `None` if the server refuses it.
    pub(super) fn try_register_value(
        &mut self,
        name: &str,
        thread: Option<u64>,
    ) -> Outcome<Option<u64>> {
        self.try_read_register(name, thread)?.map(|it| self.number(it)).transpose()
    }

    pub(super) fn write_register(
        &mut self,
        name: &str,
        value: u64,
        thread: Option<u64>,
    ) -> Outcome<()> {
        let register = self.needed_register(name)?;
        let bytes = self.bytes_of(value, register.size)?;
        register.write(&mut self.connections, &bytes, thread)
    }

    /// The `kind` of a breakpoint packet: the size of a trap.
    pub(super) fn breakpoint_kind(&mut self) -> Outcome<u64> {
        let is_x86 =
            self.register("pc")?.is_some_and(|it| matches!(it.name.as_str(), "rip" | "eip"));
        Ok(if is_x86 { 1 } else { self.facts.manifest()["breakpoint_kind"].as_u64().unwrap_or(4) })
    }

    pub(super) fn set_breakpoint(&mut self, address: u64, inserted: bool) -> Outcome<()> {
        let (letter, kind) = (if inserted { 'Z' } else { 'z' }, self.breakpoint_kind()?);
        self.connections.ask_ok(format!("{letter}0,{address:x},{kind}"))
    }

    fn has_vcont(&mut self, action: u8) -> Outcome<bool> {
        if self.target().resumes.is_none() {
            self.target().resumes = Some(self.connections.ask("vCont?")?);
        }
        let offered = self.target().resumes.as_ref().and_then(|it| it.strip_prefix(b"vCont;"));
        Ok(offered.is_some_and(|it| it.contains(&action)))
    }

    /// Continues every thread, and does not wait.
    pub(super) fn continue_all(&mut self) -> Outcome<()> {
        let request = if self.has_vcont(b'c')? { "vCont;c" } else { "c" };
        self.connections.post(request.as_bytes())
    }

    pub(super) fn step(&mut self, thread: Option<u64>) -> Outcome<StopReply> {
        let request = match thread.or(self.connections.current().stopped_thread()) {
            Some(thread) if self.has_vcont(b's')? => format!("vCont;s:{thread:x}"),
            Some(thread) => {
                self.connections.ask(format!("Hc{thread:x}")).map(|_| "s".to_owned())?
            }
            None => "s".to_owned(),
        };
        self.connections.post(request.as_bytes())?;
        Ok(self.connections.next_stop(&[self.connections.channel()])?.1)
    }

    /// The part of LLDB's opening that changes how later packets are read.
    pub(super) fn handshake(&mut self, keep_acks: bool) -> Outcome<()> {
        self.connections.send_raw(b"+");
        if !keep_acks {
            self.connections.ask("QStartNoAckMode")?;
        }
        self.connections.ask("qSupported:xmlRegisters=i386,arm,mips,arc;swbreak+;hwbreak+")?;
        if !keep_acks {
            self.connections.ask("QThreadSuffixSupported")?;
        }
        Ok(())
    }

    /// Asks why the target stopped, and fails unless it has.
    pub(super) fn expect_stopped(&mut self) -> Outcome<()> {
        let reply = self.connections.ask("?")?;
        match StopReply::parse(&reply) {
            Some(stop) if !stop.is_exit() => Ok(()),
            _ => Err(Ending::wrong_reply("?", "a stop reply, S or T", &reply)),
        }
    }
}
