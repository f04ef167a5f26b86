//! Reading and writing a stopped thread's registers. Each set is fetched at most once a stop.

use libc::user_regs_struct;
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::layout::{PC, Storage, X87_STACK, X87_STATUS, X87_TAGS};
use super::sys;
use crate::process::{Error, Result};

/// The byte of the XSAVE area that says which parts are in use. The kernel ignores the others.
const PARTS_IN_USE: usize = 512;
const HALF: usize = 16;
const EMPTY_TAG: u16 = 0b11;

pub(super) struct Registers {
    thread: Pid,
    general: Option<user_regs_struct>,
    extended: Option<Vec<u8>>,
}

impl Registers {
    pub(super) fn of(thread: Pid) -> Self {
        Self { thread, general: None, extended: None }
    }

    pub(super) fn general(&mut self) -> Result<user_regs_struct> {
        Ok(*self.general.insert(self.general.map_or_else(|| ptrace::getregs(self.thread), Ok)?))
    }

    pub(super) fn set_general(&mut self, registers: user_regs_struct) -> Result<()> {
        // The kernel keeps some bits for itself, so what was written is not what is read.
        self.general = None;
        Ok(ptrace::setregs(self.thread, registers)?)
    }

    fn extended(&mut self) -> Result<&mut Vec<u8>> {
        let state = self.extended.take().map_or_else(|| sys::xstate(self.thread), Ok)?;
        Ok(self.extended.insert(state))
    }

    pub(super) fn read(&mut self, storage: Storage, value: &mut [u8]) -> Result<()> {
        value.fill(0);
        match storage {
            Storage::General(at) => copy(&sys::general_bytes(&mut self.general()?)[at..], value),
            Storage::Extended(at, size) => copy(&self.extended()?[at..at + size], value),
            Storage::Halves(low, high) => {
                let state = self.extended()?;
                copy(&[&state[low..low + HALF], &state[high..high + HALF]].concat(), value);
            }
            Storage::Tags => copy(&full_tags(self.extended()?).to_le_bytes(), value),
            Storage::Slice => return Err(Error::other("a slice has no storage of its own")),
        }
        Ok(())
    }

    pub(super) fn write(&mut self, storage: Storage, value: &[u8]) -> Result<()> {
        match storage {
            Storage::General(at) => {
                let mut registers = self.general()?;
                copy(value, &mut sys::general_bytes(&mut registers)[at..]);
                if at == PC {
                    // Or the kernel would restart an interrupted system call, two bytes before the new pc.
                    registers.orig_rax = u64::MAX;
                }
                self.set_general(registers)
            }
            Storage::Extended(at, size) => {
                self.change_extended(|it| copy(value, &mut it[at..at + size]))
            }
            Storage::Halves(low, high) => self.change_extended(|state| {
                copy(&value[..HALF], &mut state[low..]);
                copy(&value[HALF..], &mut state[high..]);
            }),
            Storage::Tags => self.change_extended(|state| {
                let tags = u16::from_le_bytes([value[0], value[1]]);
                let is_used = |index: &u8| tags >> (2 * index) & EMPTY_TAG != EMPTY_TAG;
                state[X87_TAGS] = (0..8).filter(is_used).map(|index| 1 << index).sum();
            }),
            Storage::Slice => Err(Error::other("a slice has no storage of its own")),
        }
    }

    fn change_extended(&mut self, change: impl FnOnce(&mut [u8])) -> Result<()> {
        let mut state = self.extended()?.clone();
        self.extended = None;
        change(&mut state);
        state[PARTS_IN_USE] |= if is_x86_feature_detected!("avx") { 0b111 } else { 0b11 };
        Ok(sys::set_xstate(self.thread, &mut state)?)
    }
}

/// Copies as much as both have room for.
fn copy(from: &[u8], to: &mut [u8]) {
    let length = from.len().min(to.len());
    to[..length].copy_from_slice(&from[..length]);
}

/// The two-bit tags that debuggers show, worked out from the one bit that is saved and from each value.
fn full_tags(state: &[u8]) -> u16 {
    let top = usize::from(state[X87_STATUS + 1] >> 3 & 7);
    let tag = |index: usize| {
        let value = &state[X87_STACK + 16 * ((index + 8 - top) % 8)..];
        let exponent = u16::from_le_bytes([value[8], value[9]]) & 0x7fff;
        match exponent {
            _ if state[X87_TAGS] & 1 << index == 0 => EMPTY_TAG,
            0 if value[..8] == [0; 8] => 0b01,
            1..0x7fff if value[7] & 0x80 != 0 => 0b00,
            _ => 0b10,
        }
    };
    (0..8).map(|index| tag(index) << (2 * index)).sum()
}
