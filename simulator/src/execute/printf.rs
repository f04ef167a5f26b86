//! `printf` and `assert`, which read strings from the lanes' memory.

use std::ffi::{CString, c_char, c_int};

use super::vectors::Vectors;
use super::{Cause, Executor, Pause, Printed};
use crate::isa::Op;
use crate::limits::PRINTF_FIELD_BYTES;
use crate::row::Row;

/// As many as CUDA allows.
const MAX_VALUES: u32 = 32;

/// How a `printf`'s values lie in memory.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// Each has a tag that gives its type, as `lanewise cc`'s header writes them.
    Tagged,
    /// Each is aligned to its size, and only the format gives its type, as clang's CUDA mode writes them.
    Packed,
}

/// The type that a format asks for.
#[derive(Clone, Copy)]
enum Wanted {
    Word,
    Wide,
    Real,
}

/// Gives a `printf`'s next value, if it has one.
type Values<'a> = dyn FnMut(Wanted) -> Option<Value> + 'a;

#[derive(Clone, Copy)]
enum Value {
    Word(u32),
    Wide(u64),
    Real(f64),
}

impl Value {
    fn signed(self) -> i64 {
        match self {
            Self::Word(word) => (word as i32).into(),
            Self::Wide(wide) => wide as i64,
            Self::Real(real) => real as i64,
        }
    }

    fn unsigned(self) -> u64 {
        if let Self::Word(word) = self { word.into() } else { self.signed() as u64 }
    }

    fn real(self) -> f64 {
        if let Self::Real(real) = self { real } else { self.signed() as f64 }
    }
}

impl<V: Vectors> Executor<'_, V> {
    #[inline(never)]
    pub(super) fn printf(&mut self, op: &Op, layout: Layout) -> Result<(), Pause> {
        let (mut text, mut counts) = (Vec::new(), Row::ZERO);
        for lane in self.active().indices() {
            let format = self.string(lane, self.pointer(op.rs1, lane), usize::MAX)?;
            let (mut next, mut fault) = (self.pointer(op.rs2, lane), None);
            let mut values = |wanted| {
                let value = match layout {
                    _ if counts[lane] == MAX_VALUES || next == 0 => Ok(None),
                    Layout::Tagged => self.tagged_value(lane, &mut next),
                    Layout::Packed => self.packed_value(lane, &mut next, wanted).map(Some),
                };
                value.map_err(|pause| fault = Some(pause)).ok()?.inspect(|_| counts[lane] += 1)
            };
            let mut rest = &format[..];
            while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
                text.extend(&rest[..percent]);
                rest = &rest[percent + 1..];
                if let Some(after) = rest.strip_prefix(b"%") {
                    text.push(b'%');
                    rest = after;
                } else if let Some((conversion, after)) = Conversion::parse(rest, &mut values) {
                    text.extend(
                        conversion.render(|address, most| self.string(lane, address, most))?,
                    );
                    rest = after;
                } else {
                    text.push(b'%');
                }
            }
            text.extend(rest);
            fault.map_or(Ok(()), Err)?;
        }
        self.output.push(Printed { block: self.block.index, text });
        self.complete(op, &counts);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn assert(&mut self, op: &Op) -> Result<(), Pause> {
        let failed = self.register(op.rs1).select(|holds| holds == 0) & self.active();
        if failed.is_empty() {
            self.advance();
            return Ok(());
        }
        let condition =
            self.string(failed.first(), self.pointer(op.rs2, failed.first()), usize::MAX)?;
        Err(self.fault(
            failed,
            Cause::Assertion { condition: String::from_utf8_lossy(&condition).into() },
        ))
    }

    /// The bytes before a NUL, or the first `most` of them.
    #[inline(never)]
    fn string(&self, lane: usize, start: u64, most: usize) -> Result<Vec<u8>, Pause> {
        (0..most.min(PRINTF_FIELD_BYTES) as u64)
            .map(|offset| self.peek(lane, start.wrapping_add(offset), 1).map(|word| word as u8))
            .take_while(|byte| !matches!(byte, Ok(0)))
            .collect()
    }

    fn pointer(&self, register: u8, lane: usize) -> u64 {
        let value = self.warp.value(register, lane);
        if self.machine.code.is_64_bit { value } else { (value as u32).into() }
    }

    fn peek_wide(&self, lane: usize, address: u64) -> Result<u64, Pause> {
        Ok(u64::from(self.peek(lane, address, 4)?)
            | u64::from(self.peek(lane, address + 4, 4)?) << 32)
    }

    /// Reads the value at `next`, and moves that past it.
    fn tagged_value(&self, lane: usize, next: &mut u64) -> Result<Option<Value>, Pause> {
        let (tag, wide) = (self.peek(lane, *next, 4)?, self.peek_wide(lane, *next + 4)?);
        let value = match tag {
            1 => Value::Word(wide as u32),
            2 => Value::Wide(wide),
            3 => Value::Real(f32::from_bits(wide as u32).into()),
            4 => Value::Real(f64::from_bits(wide)),
            _ => return Ok(None),
        };
        *next += 12;
        Ok(Some(value))
    }

    fn packed_value(&self, lane: usize, next: &mut u64, wanted: Wanted) -> Result<Value, Pause> {
        let size = if let Wanted::Word = wanted { 4 } else { 8 };
        let address = next.checked_next_multiple_of(size).unwrap_or(*next);
        let value = match wanted {
            Wanted::Word => Value::Word(self.peek(lane, address, 4)?),
            Wanted::Wide => Value::Wide(self.peek_wide(lane, address)?),
            Wanted::Real => Value::Real(f64::from_bits(self.peek_wide(lane, address)?)),
        };
        *next = address + size;
        Ok(value)
    }
}

/// One `%` conversion and its value.
struct Conversion<'a> {
    flags: &'a [u8],
    width: c_int,
    /// Negative if there is none.
    precision: c_int,
    /// How many bits of an integer `h` or `hh` drop.
    dropped_bits: u32,
    letter: char,
    value: Value,
}

impl<'a> Conversion<'a> {
    /// Parses what follows a `%`. A conversion that is unknown or has no value is printed as it stands.
    fn parse(mut text: &'a [u8], values: &mut Values) -> Option<(Self, &'a [u8])> {
        let flags = take(&mut text, b"-+ #0");
        let width = number(&mut text, values)?;
        let precision =
            if take(&mut text, b".").is_empty() { -1 } else { number(&mut text, values)? };
        let length = take(&mut text, b"hlzjtL");
        let dropped_bits = match length {
            b"hh" => 56,
            b"h" => 48,
            _ => 0,
        };
        let (&letter, rest) =
            text.split_first().filter(|(letter, _)| b"diuoxXcspfFeEgGaA".contains(letter))?;
        let wanted = match (letter, length) {
            (b's' | b'p', _)
            | (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', [b'l' | b'z' | b'j' | b't', ..]) => {
                Wanted::Wide
            }
            (b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'c', _) => Wanted::Word,
            _ => Wanted::Real,
        };
        Some((
            Self {
                flags,
                width,
                precision,
                dropped_bits,
                letter: letter.into(),
                value: values(wanted)?,
            },
            rest,
        ))
    }

    fn render(
        &self,
        string: impl Fn(u64, usize) -> Result<Vec<u8>, Pause>,
    ) -> Result<Vec<u8>, Pause> {
        let Self { width, precision, dropped_bits, letter, value, .. } = *self;
        let padded = |mut text: Vec<u8>| {
            let padding = vec![b' '; (width.unsigned_abs() as usize).saturating_sub(text.len())];
            let at = if width < 0 || self.flags.contains(&b'-') { text.len() } else { 0 };
            text.splice(at..at, padding);
            text
        };
        let address = value.unsigned();
        let mut buffer = match letter {
            'c' => return Ok(padded(vec![address as u8])),
            'p' => return Ok(padded(format!("{address:#x}").into())),
            's' if address == 0 => return Ok(padded(b"(null)".into())),
            's' => return string(address, precision as usize).map(padded),
            // The largest double has 309 digits before the point.
            _ => vec![0u8; width.unsigned_abs() as usize + precision.max(0) as usize + 320],
        };
        let length = if "diuoxX".contains(letter) { "ll" } else { "" };
        let format = CString::new(format!("%{}*.*{length}{letter}", self.flags.escape_ascii()));
        let format = format.expect("flags and letters hold no NUL");
        let (start, room, format) =
            (buffer.as_mut_ptr().cast::<c_char>(), buffer.len(), format.as_ptr());
        // SAFETY: the format takes two `int`s and one value of the type that each arm passes, and `room` bounds the write.
        let written = unsafe {
            match letter {
                'd' | 'i' => {
                    let value = value.signed() << dropped_bits >> dropped_bits;
                    libc::snprintf(start, room, format, width, precision, value)
                }
                'u' | 'o' | 'x' | 'X' => {
                    let value = value.unsigned() << dropped_bits >> dropped_bits;
                    libc::snprintf(start, room, format, width, precision, value)
                }
                _ => libc::snprintf(start, room, format, width, precision, value.real()),
            }
        };
        buffer.truncate(written.max(0) as usize);
        Ok(buffer)
    }
}

fn take<'a>(text: &mut &'a [u8], alphabet: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| alphabet.contains(byte)).count());
    taken
}

/// A width or precision: digits, or `*` for the next value.
fn number(text: &mut &[u8], values: &mut Values) -> Option<c_int> {
    let most = PRINTF_FIELD_BYTES as i64;
    let number = if take(text, b"*").is_empty() {
        take(text, b"0123456789")
            .iter()
            .fold(0, |sum, digit| (10 * sum + i64::from(digit - b'0')).min(most))
    } else {
        values(Wanted::Word)?.signed()
    };
    Some(number.clamp(-most, most) as c_int)
}
