//! [`Vectors`] with AVX2.
//!
//! Rust has no atomic vector access, so `gather`, `store_chunk` and translated code make plain ones to memory that other host threads
//! use. If one of those threads touches the same word meanwhile, that is a data race, which Rust leaves undefined.
//! A racy kernel causes one, and so can a sound kernel, since a load may take in neighbouring words that no lane asked for.
//!
//! This path assumes that each such access compiles to one instruction, on which x86-64 gives every word an old or
//! a new value. No address, length or branch of the host's depends on those words before they are checked.
//! The portable path, and any run on one host thread, assume nothing.

use std::arch::x86_64::*;
use std::mem::transmute;
use std::sync::LazyLock;

use super::{Bounds, CHUNK, Vectors};
use crate::LaneMask;
use crate::memory::Words;
use crate::row::{LANES, Row};

const CHUNKS: usize = LANES / CHUNK;

/// Proof that the processor has the features of [`with_features`].
#[derive(Clone, Copy)]
pub(in crate::execute) struct Avx2(());

impl Avx2 {
    #[inline]
    pub(in crate::execute) fn detect() -> Option<Self> {
        static HAS_ALL: LazyLock<bool> = LazyLock::new(|| {
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("fma")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("popcnt")
        });
        HAS_ALL.then_some(Self(()))
    }

    /// All ones in each of one chunk's words whose lane is among `lanes`.
    #[inline(always)]
    fn spread(self, lanes: LaneMask, chunk: usize) -> __m256i {
        // SAFETY: `self` proves the features.
        unsafe {
            let bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
            let own = _mm256_set1_epi32((lanes.0 >> (CHUNK * chunk)) as i32);
            _mm256_cmpeq_epi32(_mm256_and_si256(own, bits), bits)
        }
    }

    /// The lanes whose words are all ones.
    #[inline(always)]
    fn condense(self, chunks: [__m256i; CHUNKS]) -> LaneMask {
        let mut mask = 0;
        for (chunk, words) in chunks.into_iter().enumerate() {
            // SAFETY: `self` proves the features.
            mask |= unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(words)) } << (CHUNK * chunk);
        }
        LaneMask(mask as u32)
    }

    /// Each word's distance from the chunk's first.
    #[inline(always)]
    fn relative(self, words: __m256i) -> __m256i {
        // SAFETY: `self` proves the features.
        unsafe { _mm256_sub_epi32(words, _mm256_broadcastd_epi32(_mm256_castsi256_si128(words))) }
    }
}

#[inline(never)]
#[target_feature(enable = "avx2,fma,bmi1,popcnt")]
fn with_features<A, B, R>(a: A, b: B, f: impl FnOnce(A, B) -> R) -> R {
    f(a, b)
}

#[inline(always)]
fn split(row: &Row) -> [__m256i; CHUNKS] {
    // SAFETY: the sizes are equal, and any bits are valid in both.
    unsafe { transmute(*row) }
}

#[inline(always)]
fn join(chunks: [__m256i; CHUNKS]) -> Row {
    // SAFETY: as in `split`.
    unsafe { transmute(chunks) }
}

impl Vectors for Avx2 {
    #[inline(always)]
    fn outlined<A, B, R>(self, a: A, b: B, f: impl FnOnce(A, B) -> R) -> R {
        // SAFETY: `self` proves the features.
        unsafe { with_features(a, b, f) }
    }

    #[inline(always)]
    fn compare(self, a: &Row, b: &Row, test: impl Fn(u32, u32) -> bool) -> LaneMask {
        self.condense(split(&a.zip(b, |a, b| u32::from(test(a, b)).wrapping_neg())))
    }

    #[inline(always)]
    fn lacks(self, row: &Row, bits: u32) -> bool {
        let [a, b, c, d] = split(row);
        // SAFETY: `self` proves the features.
        unsafe {
            let all = _mm256_or_si256(_mm256_or_si256(a, b), _mm256_or_si256(c, d));
            _mm256_testz_si256(all, _mm256_set1_epi32(bits as i32)) != 0
        }
    }

    #[inline(always)]
    fn merge(self, into: &mut Row, lanes: LaneMask, from: &Row) {
        let mut chunks = split(from);
        if lanes != LaneMask::ALL {
            for (chunk, old) in split(into).into_iter().enumerate() {
                // SAFETY: `self` proves the features.
                chunks[chunk] =
                    unsafe { _mm256_blendv_epi8(old, chunks[chunk], self.spread(lanes, chunk)) };
            }
        }
        *into = join(chunks);
    }

    #[inline(always)]
    fn offsets(
        self,
        bases: &Row,
        displacement: u32,
        lanes: LaneMask,
        bounds: Bounds,
    ) -> Option<Row> {
        // SAFETY: `self` proves the features.
        unsafe {
            let mut chosen = join([_mm256_set1_epi32(bases[lanes.first()] as i32); CHUNKS]);
            self.merge(&mut chosen, lanes, bases);
            let mut offsets = split(&chosen);
            let (first, last) =
                (_mm256_set1_epi32(bounds.first as i32), _mm256_set1_epi32(bounds.last as i32));
            let (mut lowest, mut highest, mut bits) = (first, last, _mm256_setzero_si256());
            for chunk in &mut offsets {
                *chunk = _mm256_add_epi32(*chunk, _mm256_set1_epi32(displacement as i32));
                lowest = _mm256_min_epu32(lowest, *chunk);
                highest = _mm256_max_epu32(highest, *chunk);
                bits = _mm256_or_si256(bits, *chunk);
            }
            let outside =
                _mm256_or_si256(_mm256_xor_si256(lowest, first), _mm256_xor_si256(highest, last));
            let misaligned = _mm256_and_si256(bits, _mm256_set1_epi32(bounds.size as i32 - 1));
            let wrong = _mm256_or_si256(outside, misaligned);
            (_mm256_testz_si256(wrong, wrong) != 0).then_some(join(offsets))
        }
    }

    /// If each chunk's words lie within one vector, as equal and consecutive ones do, a load and a permutation
    /// replace the gather.
    #[inline(always)]
    fn gather(self, words: &Words, offsets: &Row) -> Row {
        let start = words.as_ptr().cast::<i32>();
        // SAFETY: `self` proves the features. No index is above `len / 4`, and a chunk's worth of padding follows that.
        unsafe {
            let mut chunks = split(offsets);
            let mut distances = _mm256_setzero_si256();
            for indices in &mut chunks {
                *indices = _mm256_srli_epi32::<2>(_mm256_min_epu32(
                    *indices,
                    _mm256_set1_epi32(words.len() as i32),
                ));
                distances = _mm256_or_si256(distances, self.relative(*indices));
            }
            if _mm256_testz_si256(distances, _mm256_set1_epi32(-(CHUNK as i32))) != 0 {
                for chunk in &mut chunks {
                    let near =
                        _mm256_loadu_si256(start.add(_mm256_cvtsi256_si32(*chunk) as usize).cast());
                    *chunk = _mm256_permutevar8x32_epi32(near, self.relative(*chunk));
                }
            } else {
                for chunk in &mut chunks {
                    *chunk = _mm256_i32gather_epi32::<4>(start, *chunk);
                }
            }
            join(chunks)
        }
    }

    #[inline(always)]
    fn store_chunk(self, words: &Words, offset: u32, values: &[u32; CHUNK]) {
        assert!(offset <= words.len());
        // SAFETY: `self` proves the features, a chunk's worth of padding follows `len`, and atomics may change behind `&`.
        unsafe {
            let place = words.as_ptr().add(offset as usize / 4).cast_mut();
            _mm256_storeu_si256(place.cast(), _mm256_loadu_si256(values.as_ptr().cast()));
        }
    }

    #[inline(always)]
    fn consecutive(self, offsets: &Row) -> LaneMask {
        let mut chunks = split(offsets);
        for chunk in &mut chunks {
            // SAFETY: `self` proves the features.
            *chunk = unsafe {
                _mm256_cmpeq_epi32(
                    self.relative(*chunk),
                    _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28),
                )
            };
        }
        self.condense(chunks)
    }
}

const _: () = assert!(Words::PADDING >= CHUNK);
