//! From a stub's stop reply to threads and a reason.

use std::collections::HashMap;

use lanewise_protocol::signal;
use libc::{SIGINT, SIGTRAP};

use super::{StubDevice, number, refused};
use crate::process::{
    Access, ByteOrder, Exit, Process, Progress, Result, Role, StopReason, Thread, ThreadId,
};

const MAX_THREADS: usize = 1 << 16;
/// The thread of a stub that has no notion of threads.
const ONLY_THREAD: ThreadId = ThreadId(1);

impl StubDevice {
    pub(super) fn take_stop(&mut self, reply: &str) -> Result<Progress> {
        let code = reply.get(1..3).and_then(number).map(|code| code as u8);
        let linux = |gdb| signal::from_gdb(gdb).unwrap_or(SIGTRAP as u8);
        let signal = match (reply.chars().next(), code) {
            (Some('W'), Some(status)) => return Ok(Progress::Exited(Exit::Status(status))),
            (Some('X'), Some(signal)) => return Ok(Progress::Exited(Exit::Signal(linux(signal)))),
            (Some('O'), _) => return Ok(Progress::Busy),
            (Some('T' | 'S'), Some(signal)) => linux(signal),
            _ => return Err(refused("a resume", reply)),
        };
        let keys: HashMap<_, _> =
            reply[3..].split(';').filter_map(|it| it.split_once(':')).collect();
        let mut others = self.list_threads()?;
        let named = keys.get("thread").and_then(|id| thread_id(id));
        let lead = named.or(others.first().copied()).unwrap_or(ONLY_THREAD);
        others.retain(|&id| id != lead);
        self.threads =
            [lead].into_iter().chain(others).map(|id| Thread::new(id, "", None)).collect();
        self.registers.clear();
        self.threads[0].reason = Some(self.explain(lead, signal, &keys)?);
        (self.plan, self.interrupted) = (None, false);
        Ok(Progress::Stopped)
    }

    /// A stub says only "trap", where LLDB wants to know which.
    fn explain(
        &mut self,
        thread: ThreadId,
        signal: u8,
        keys: &HashMap<&str, &str>,
    ) -> Result<StopReason> {
        let watches = [("watch", Access::Write), ("rwatch", Access::Read), ("awatch", Access::Any)];
        let watched = watches.into_iter().find_map(|(key, access)| {
            Some(StopReason::Watchpoint { address: number(keys.get(key)?)?, access })
        });
        let motion = self.plan.as_ref().and_then(|plan| plan.motion_of(thread));
        let trap_here = self.pc(thread).map(|pc| self.breakpoint_at(pc))?;
        Ok(match (i32::from(signal), watched) {
            (_, Some(watched)) => watched,
            (SIGTRAP, _) if motion.is_some_and(|it| it.step) => StopReason::Step,
            (SIGTRAP, _) if self.traps.contains(&trap_here) => StopReason::Breakpoint,
            (SIGTRAP | SIGINT | 0, _) if self.interrupted => StopReason::Interrupted,
            _ => StopReason::Signal(signal),
        })
    }

    fn list_threads(&mut self) -> Result<Vec<ThreadId>> {
        let (mut ids, mut reply) = (Vec::new(), self.remote.ask("qfThreadInfo")?);
        for _ in 0..MAX_THREADS {
            let Some(list) = reply.strip_prefix('m') else { break };
            ids.extend(list.split(',').filter_map(thread_id));
            reply = self.remote.ask("qsThreadInfo")?;
        }
        Ok(ids)
    }

    fn pc(&mut self, thread: ThreadId) -> Result<u64> {
        let mut value = vec![0; self.description.pointer_size];
        self.read_register(
            thread,
            self.description.register_with(Role::Pc).unwrap_or(0),
            &mut value,
        )?;
        if self.description.byte_order == ByteOrder::Little {
            value.reverse();
        }
        Ok(value.iter().fold(0, |pc, &byte| pc << 8 | u64::from(byte)))
    }
}

fn thread_id(text: &str) -> Option<ThreadId> {
    number(text.rsplit('.').next()?).filter(|&id| id != 0).map(ThreadId)
}
