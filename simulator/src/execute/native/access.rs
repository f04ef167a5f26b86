//! Translating loads and stores whose lanes all go validly to one window, or to one place in their stacks.
//!
//! An access calls a routine for its operation and size, with its base register's row in `rsi`, that register's wide
//! lanes in `ecx`, its displacement in `edx` and its window in `rdi`. The routine sets the carry flag if it has done
//! nothing. It moves vectors on the assumptions that `vectors/avx2.rs` states.

use std::mem::offset_of;

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::assembler::{
    Assembler, HIGH, LOW, MASK, Routine, TO_HIGH, at, each, emit, low, wide_lanes,
};
use super::frame::{Frame, Window, window_of};
use crate::execute::vectors::CHUNK;
use crate::isa::{F0, Kind, Op};
use crate::limits::STACK_BYTES;
use crate::observer::Operation::{self, Load, Store};
use crate::row::{LANES, Row};
use crate::state::Warp;

const ROW: i32 = size_of::<Row>() as i32;
const OFFSETS: i32 = offset_of!(Frame, offsets) as i32;
const VALUES: i32 = offset_of!(Frame, values) as i32;
const WINDOWS: i32 = offset_of!(Warp, windows) as i32;

/// The routine that is being written.
#[derive(Clone, Copy)]
struct Access {
    operation: Operation,
    size: u32,
    failed: DynamicLabel,
}

impl<'a> Assembler<'a> {
    pub(super) fn access(&mut self, op: &'a Op) -> bool {
        use Kind::*;
        let (operation, size) = match op.kind {
            Lb | Lbu => (Load, 1),
            Lh | Lhu => (Load, 2),
            Lw | Lwu => (Load, 4),
            Ld => (Load, 8),
            Sb => (Store, 1),
            Sh => (Store, 2),
            Sw => (Store, 4),
            Sd => (Store, 8),
            CheckAlignment => {
                let (fallback, bits) =
                    (self.fallback(op), self.constant(&[(1 << (op.imm >> 1)) - 1; 8]));
                self.read(LOW, low(op.rs1));
                self.union(LOW);
                emit!(self; vptest ymm8, [=>bits]; jnz =>fallback);
                return true;
            }
            // Only a pointer into the stack can have come from a local array.
            CheckBounds => {
                let fallback = self.fallback(op);
                self.read(LOW, low(op.rs2));
                self.union(LOW);
                emit!(self; vtestps ymm8, ymm8; jnz =>fallback);
                return true;
            }
            _ => return false,
        };
        match op.kind {
            Sd => self.read_wide(op.rs2),
            _ if operation == Store => self.read(LOW, low(op.rs2)),
            _ => {}
        }
        let (routine, fallback) =
            (self.routine(Routine::Access(operation, size)), self.fallback(op));
        let window = offset_of!(Frame, windows) + size_of::<Window>() * window_of(op.pc, operation);
        if self.code.is_64_bit {
            emit!(self; mov ecx, [r12 + wide_lanes(op.rs1)]);
        }
        emit!(self
            ; lea rsi, [r12 + low(op.rs1)]
            ; lea rdi, [r13 + window as i32]
            ; mov edx, op.imm as i32
            ; call =>routine
            ; jc =>fallback
        );
        let unused = (32 - 8 * size.min(4)) as i8;
        match op.kind {
            Lb | Lh => each!(self, k; vpslld Ry(k), Ry(k), unused; vpsrad Ry(k), Ry(k), unused),
            Lbu | Lhu => each!(self, k; vpslld Ry(k), Ry(k), unused; vpsrld Ry(k), Ry(k), unused),
            Lwu => each!(self, k; vpxor Ry(HIGH + k), Ry(HIGH + k), Ry(HIGH + k)),
            _ => {}
        }
        match op.kind {
            Ld if op.rd >= F0 => self.complete_double(op),
            Ld | Lwu => self.complete_wide(op),
            _ if operation == Load => self.complete(op),
            _ => {}
        }
        true
    }

    /// A load leaves each value in the low bits of its lane.
    pub(super) fn write_access(&mut self, operation: Operation, size: u32) {
        let [failed, stack, wide, near] = [(); _].map(|()| self.out.new_dynamic_label());
        let access = Access { operation, size, failed };
        if self.code.is_64_bit {
            emit!(self; test ecx, r15d; jnz =>wide; =>near);
        }
        // From here on `r8` is the first active lane.
        emit!(self; tzcnt r8d, r15d; mov eax, [rsi + r8 * 4]; add eax, edx; js =>stack);

        // From here on `edx` turns a base into an offset in the window, which has `r10` bytes at `r11`.
        emit!(self
            ; test BYTE [rdi + offset_of!(Window, first) as i32], size as i8 - 1
            ; jnz =>failed
            ; sub edx, [rdi + offset_of!(Window, first) as i32]
            ; mov r10d, [rdi + offset_of!(Window, bytes) as i32]
            ; mov r11, [rdi + offset_of!(Window, host) as i32]
        );
        // Each of these returns if the addresses have its pattern.
        if size >= 4 && (self.is_whole || operation == Load) {
            self.consecutive(access);
        }
        if size == 4 && self.is_whole {
            self.by_chunks(access, 4);
        }
        match operation {
            Load if size == 4 && self.is_whole => self.by_chunks(access, 0),
            Load => self.uniform(access),
            _ => {}
        }
        self.by_lanes(access);

        emit!(self; =>stack);
        self.on_stack(access);
        if self.code.is_64_bit {
            emit!(self; =>wide);
            each!(self, k; vmovdqa Ry(8 + k), [rsi + TO_HIGH + at(k)]);
            self.union(8);
            emit!(self; vptest ymm8, ymm8; jz =>near);
        }
        emit!(self; =>failed; stc; ret);
    }

    /// Clears the zero flag unless each active base is what `expect` puts in `ymm10` for its chunk.
    fn compare_bases(&mut self, expect: impl Fn(&mut Self, u8)) {
        for k in 0..4 {
            expect(self, k);
            let difference = if k == 0 { 9 } else { 10 };
            emit!(self; vpxor Ry(difference), ymm10, [rsi + at(k)]);
            if !self.is_whole {
                emit!(self; vpand Ry(difference), Ry(difference), Ry(MASK + k));
            }
            if k > 0 {
                emit!(self; vpor ymm9, ymm9, ymm10);
            }
        }
        emit!(self; vptest ymm9, ymm9);
    }

    /// Turns the base in `eax` into the host's address, if it is aligned and has `bytes` within the window.
    fn locate(&mut self, size: u32, bytes: u32, otherwise: DynamicLabel) {
        emit!(self
            ; add eax, edx
            ; test al, size as i8 - 1
            ; jnz =>otherwise
            ; lea rcx, [rax + bytes as i32]
            ; cmp rcx, r10
            ; ja =>otherwise
            ; add rax, r11
        );
    }

    /// The lanes' elements lie side by side. Part of a warp loads those of its other lanes too.
    fn consecutive(&mut self, Access { operation, size, .. }: Access) {
        let rising = self.constant(&Row::from_fn(|lane| lane as u32 * size).0);
        let otherwise = self.out.new_dynamic_label();
        if self.is_whole {
            let span = (size * (LANES as u32 - 1)) as i32;
            emit!(self; mov eax, [rsi]; lea ecx, [rax + span]; cmp ecx, [rsi + ROW - 4]; jne =>otherwise);
        } else {
            emit!(self; imul eax, r8d, -(size as i32); add eax, [rsi + r8 * 4]);
        }
        emit!(self; vmovd xmm8, eax; vpbroadcastd ymm8, xmm8; lea rcx, [=>rising]);
        self.compare_bases(|this, k| emit!(this; vpaddd ymm10, ymm8, [rcx + at(k)]));
        emit!(self; jnz =>otherwise);
        self.locate(size, size * LANES as u32, otherwise);
        for k in 0..4 {
            match (operation, size) {
                (Load, 4) => emit!(self; vmovdqu Ry(k), [rax + at(k)]),
                (_, 4) => emit!(self; vmovdqu [rax + at(k)], Ry(k)),
                (Load, _) => {
                    emit!(self; vmovdqu Ry(LOW + k), [rax + 2 * at(k)]; vmovdqu Ry(HIGH + k), [rax + 2 * at(k) + 32]);
                    self.split_values(k);
                }
                _ => emit!(self
                    ; vpunpckldq ymm8, Ry(LOW + k), Ry(HIGH + k)
                    ; vpunpckhdq ymm9, Ry(LOW + k), Ry(HIGH + k)
                    ; vperm2i128 ymm10, ymm8, ymm9, 0x20
                    ; vperm2i128 ymm11, ymm8, ymm9, 0x31
                    ; vmovdqu [rax + 2 * at(k)], ymm10
                    ; vmovdqu [rax + 2 * at(k) + 32], ymm11
                ),
            }
        }
        emit!(self; clc; ret; =>otherwise);
    }

    /// Within each chunk the words are `stride` apart, as they are in the rows of a 2-D block.
    fn by_chunks(&mut self, Access { operation, failed, .. }: Access, stride: u32) {
        let rising = self.constant(&[0, 1, 2, 3, 4, 5, 6, 7].map(|lane| lane * stride));
        emit!(self; mov ecx, [rsi + 4]; sub ecx, [rsi]; cmp ecx, stride as i32; jne >otherwise);
        self.compare_bases(|this, k| {
            emit!(this; vpbroadcastd ymm10, DWORD [rsi + at(k)]);
            if stride > 0 {
                emit!(this; vpaddd ymm10, ymm10, [=>rising]);
            }
        });
        let bytes = (4 + stride * (CHUNK as u32 - 1)) as i32;
        emit!(self; jnz >otherwise; sub r10d, bytes; jb =>failed; shr r10d, 2);
        // The rotation sends a misaligned offset far out of range.
        let indices = [0, 1, 8, 9];
        for (k, index) in (0..).zip(indices) {
            emit!(self; mov Rd(index), [rsi + at(k)]; add Rd(index), edx; ror Rd(index), 2; cmp Rd(index), r10d; ja =>failed);
        }
        for (k, index) in (0..).zip(indices) {
            match (operation, stride) {
                (Load, 0) => emit!(self; vpbroadcastd Ry(k), DWORD [r11 + Rq(index) * 4]),
                (Load, _) => emit!(self; vmovdqu Ry(k), [r11 + Rq(index) * 4]),
                _ => emit!(self; vmovdqu [r11 + Rq(index) * 4], Ry(k)),
            }
        }
        emit!(self; clc; ret; otherwise:);
    }

    /// All the lanes load one value.
    fn uniform(&mut self, Access { size, failed, .. }: Access) {
        emit!(self; vpbroadcastd ymm8, DWORD [rsi + r8 * 4]);
        self.compare_bases(|this, _| emit!(this; vmovdqa ymm10, ymm8));
        emit!(self; jnz >otherwise; mov eax, [rsi + r8 * 4]);
        self.locate(size, size, failed);
        if size == 8 {
            emit!(self; vpbroadcastq ymm8, QWORD [rax]);
            each!(self, k; vpshufd Ry(LOW + k), ymm8, 0; vpshufd Ry(HIGH + k), ymm8, 0x55);
        } else {
            // A small value's word may reach into the padding that follows every memory.
            emit!(self; vpbroadcastd ymm0, DWORD [rax]);
            self.copy_first_chunk(LOW);
        }
        emit!(self; clc; ret; otherwise:);
    }

    /// Any addresses in the window. Lanes that are not active are given its first byte.
    fn by_lanes(&mut self, Access { operation, size, failed }: Access) {
        let misaligned = self.constant(&[size - 1; CHUNK]);
        emit!(self
            ; sub r10d, size as i32
            ; jb =>failed
            ; vmovd xmm8, edx
            ; vpbroadcastd ymm8, xmm8
            ; vpxor ymm9, ymm9, ymm9
            ; vpxor ymm11, ymm11, ymm11
        );
        for k in 0..4 {
            emit!(self; vpaddd ymm10, ymm8, [rsi + at(k)]);
            if !self.is_whole {
                emit!(self; vpand ymm10, ymm10, Ry(MASK + k));
            }
            emit!(self; vmovdqa [r13 + OFFSETS + at(k)], ymm10; vpmaxud ymm9, ymm9, ymm10; vpor ymm11, ymm11, ymm10);
        }
        emit!(self
            ; vmovd xmm8, r10d
            ; vpbroadcastd ymm8, xmm8
            ; vpmaxud ymm9, ymm9, ymm8
            ; vpxor ymm9, ymm9, ymm8
            ; vpand ymm11, ymm11, [=>misaligned]
            ; vpor ymm9, ymm9, ymm11
            ; vptest ymm9, ymm9
            ; jnz =>failed
        );
        if operation == Store {
            return self
                .store_by_lanes(size, |this| emit!(this; mov edx, [r13 + rax * 4 + OFFSETS]));
        }
        for k in 0..4 {
            if size == 8 {
                for (half, into) in [(0, LOW + k), (16, HIGH + k)] {
                    emit!(self
                        ; vmovdqa xmm10, [r13 + OFFSETS + at(k) + half]
                        ; vpcmpeqd ymm9, ymm9, ymm9
                        ; vpxor Ry(into), Ry(into), Ry(into)
                    );
                    self.gather_double_words(into, [11, 10], 9);
                }
                self.split_values(k);
            } else {
                emit!(self
                    ; vmovdqa ymm10, [r13 + OFFSETS + at(k)]
                    ; vpcmpeqd ymm9, ymm9, ymm9
                    ; vpxor Ry(k), Ry(k), Ry(k)
                    ; vpgatherdd Ry(k), [r11 + ymm10 * 1], ymm9
                );
            }
        }
        emit!(self; clc; ret);
    }

    /// `offset` puts in `edx` how far after `r11` the lane `rax` goes. Of several that write one place, the highest wins.
    fn store_by_lanes(&mut self, size: u32, offset: impl Fn(&mut Self)) {
        each!(self, k; vmovdqa [r13 + VALUES + at(k)], Ry(LOW + k));
        if size == 8 {
            each!(self, k; vmovdqa [r13 + VALUES + ROW + at(k)], Ry(HIGH + k));
        }
        emit!(self; mov ecx, r15d; lane:; tzcnt eax, ecx; mov r8d, [r13 + rax * 4 + VALUES]);
        offset(self);
        match size {
            1 => emit!(self; mov [r11 + rdx], r8b),
            2 => emit!(self; mov [r11 + rdx], r8w),
            4 => emit!(self; mov [r11 + rdx], r8d),
            _ => {
                emit!(self; mov r9d, [r13 + rax * 4 + VALUES + ROW]; shl r9, 32; or r8, r9; mov [r11 + rdx], r8)
            }
        }
        emit!(self; blsr ecx, ecx; jnz <lane; clc; ret);
    }

    /// The first lane's address, in `eax`, is private. The stack's rows go downwards from its top.
    fn on_stack(&mut self, Access { operation, size, failed }: Access) {
        emit!(self
            ; sub eax, [r12 + r8 * 4 + WINDOWS]
            ; test al, size as i8 - 1
            ; jnz =>failed
            ; mov r11d, STACK_BYTES as i32 - 1
            ; sub r11d, eax
            ; shr r11d, 2
            ; cmp r11, [r13 + offset_of!(Frame, stack_rows) as i32]
            ; jae =>failed
            ; mov ecx, eax
            ; sub ecx, edx
            ; vmovd xmm8, ecx
            ; vpbroadcastd ymm8, xmm8
        );
        self.compare_bases(|this, k| emit!(this; vpaddd ymm10, ymm8, [r12 + WINDOWS + at(k)]));
        emit!(self; jnz =>failed; imul r11, r11, ROW; add r11, [r13 + offset_of!(Frame, stack) as i32]);
        if size < 4 {
            emit!(self; and eax, 3);
        }
        match (operation, size) {
            (Load, 1 | 2) => {
                emit!(self; shl eax, 3; vmovd xmm8, eax);
                each!(self, k; vmovdqa Ry(k), [r11 + at(k)]; vpsrld Ry(k), Ry(k), xmm8);
            }
            (Load, _) => each!(self, k; vmovdqa Ry(k), [r11 + at(k)]),
            (_, 1 | 2) => {
                emit!(self; add r11, rax);
                return self.store_by_lanes(size, |this| emit!(this; lea edx, [rax * 4]));
            }
            _ => self.write_at(11, 0, LOW),
        }
        match (operation, size) {
            (Load, 8) => each!(self, k; vmovdqa Ry(HIGH + k), [r11 + (at(k) - ROW)]),
            (_, 8) => self.write_at(11, -ROW, HIGH),
            _ => {}
        }
        emit!(self; clc; ret);
    }
}
