//! A [`Row`] in four AVX2 registers, and the operations on it.

use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::{BitAnd, BitOr, BitXor};

use crate::LaneMask;
use crate::execute::vectors::Avx2;
use crate::row::Row;

/// Making one takes an [`Avx2`], so having one proves the features too.
#[derive(Clone, Copy)]
pub(super) struct Packed([__m256i; 4]);

/// Applies an expression to each chunk of some rows, which it knows by the rows' names.
macro_rules! each {
    ($($row:ident),+ => $body:expr) => {
        // SAFETY: a `Packed` proves the features.
        unsafe {
            Packed([
                { $(let $row = $row.0[0];)+ $body },
                { $(let $row = $row.0[1];)+ $body },
                { $(let $row = $row.0[2];)+ $body },
                { $(let $row = $row.0[3];)+ $body },
            ])
        }
    };
}

macro_rules! on_words {
    ($($name:ident $intrinsic:ident,)+) => {$(
        #[inline(always)]
        pub(super) fn $name(self, b: Self) -> Self {
            let a = self;
            each!(a, b => $intrinsic(a, b))
        }
    )+};
}

/// The results are the host's: [`Packed::canonical`] makes them RISC-V's.
macro_rules! on_singles {
    ($($name:ident($($other:ident),*) $intrinsic:expr,)+) => {$(
        #[inline(always)]
        pub(super) fn $name(self, $($other: Self),*) -> Self {
            let a = self;
            each!(a $(, $other)* => _mm256_castps_si256($intrinsic(_mm256_castsi256_ps(a) $(, _mm256_castsi256_ps($other))*)))
        }
    )+};
}

macro_rules! operators {
    ($($operator:ident $name:ident $intrinsic:ident,)+) => {$(
        impl $operator for Packed {
            type Output = Self;

            #[inline(always)]
            fn $name(self, b: Self) -> Self {
                let a = self;
                each!(a, b => $intrinsic(a, b))
            }
        }
    )+};
}

operators! {
    BitAnd bitand _mm256_and_si256,
    BitOr bitor _mm256_or_si256,
    BitXor bitxor _mm256_xor_si256,
}

impl Packed {
    #[inline(always)]
    pub(super) fn new(_: Avx2, row: &Row) -> Self {
        // SAFETY: the sizes are equal, and any bits are valid in both.
        Self(unsafe { transmute::<Row, [__m256i; 4]>(*row) })
    }

    #[inline(always)]
    pub(super) fn row(self) -> Row {
        // SAFETY: as in `new`.
        unsafe { transmute(self.0) }
    }

    #[inline(always)]
    pub(super) fn splat(_: Avx2, word: u32) -> Self {
        let words = Each([word; 4]);
        each!(words => _mm256_set1_epi32(words as i32))
    }

    /// All ones in each of `lanes`.
    #[inline(always)]
    pub(super) fn mask(avx2: Avx2, lanes: LaneMask) -> Self {
        let bits = Self::new(avx2, &Row::from_fn(|lane| 1 << lane));
        (Self::splat(avx2, lanes.0) & bits).equal(bits)
    }

    /// Reads a chunk's worth of words at each place.
    ///
    /// # Safety
    ///
    /// Each place has that many.
    #[inline(always)]
    pub(super) unsafe fn read(_: Avx2, places: [*mut u32; 4]) -> Self {
        let places = Each(places);
        each!(places => _mm256_loadu_si256(places.cast()))
    }

    /// Gives each chunk's lanes the word at its place.
    ///
    /// # Safety
    ///
    /// Each place has a word.
    #[inline(always)]
    pub(super) unsafe fn read_one_each(_: Avx2, places: [*mut u32; 4]) -> Self {
        let places = Each(places);
        each!(places => _mm256_set1_epi32(places.read() as i32))
    }

    /// Writes each chunk to its place, in order.
    ///
    /// # Safety
    ///
    /// Each place has a chunk's worth of words, which are atomics.
    #[inline(always)]
    pub(super) unsafe fn write(self, places: [*mut u32; 4]) {
        let (words, places) = (self, Each(places));
        each!(words, places => {
            _mm256_storeu_si256(places.cast(), words);
            words
        });
    }

    on_words! {
        plus _mm256_add_epi32,
        minus _mm256_sub_epi32,
        times _mm256_mullo_epi32,
        equal _mm256_cmpeq_epi32,
        greater _mm256_cmpgt_epi32,
        unsigned_maximum _mm256_max_epu32,
        // A shift by 32 or more shifts everything out.
        shift_left _mm256_sllv_epi32,
        shift_right _mm256_srlv_epi32,
        shift_right_signed _mm256_srav_epi32,
        // `!self & b`.
        clear_in _mm256_andnot_si256,
    }

    on_singles! {
        single_sum(b) _mm256_add_ps,
        single_difference(b) _mm256_sub_ps,
        single_product(b) _mm256_mul_ps,
        single_quotient(b) _mm256_div_ps,
        single_root() _mm256_sqrt_ps,
        multiply_add(b, c) _mm256_fmadd_ps,
        multiply_subtract(b, c) _mm256_fmsub_ps,
        negated_multiply_add(b, c) _mm256_fnmadd_ps,
        negated_multiply_subtract(b, c) _mm256_fnmsub_ps,
        single_equal(b) _mm256_cmp_ps::<_CMP_EQ_OQ>,
        single_less(b) _mm256_cmp_ps::<_CMP_LT_OQ>,
        single_at_most(b) _mm256_cmp_ps::<_CMP_LE_OQ>,
        is_nan(b) _mm256_cmp_ps::<_CMP_UNORD_Q>,
        // Takes `b` in the lanes where `c` has its sign set.
        replace(b, c) _mm256_blendv_ps,
    }

    #[inline(always)]
    pub(super) fn unsigned_at_least(self, b: Self) -> Self {
        self.unsigned_maximum(b).equal(self)
    }

    #[inline(always)]
    pub(super) fn minus_first_of_chunk(self) -> Self {
        let a = self;
        each!(a => _mm256_sub_epi32(a, _mm256_broadcastd_epi32(_mm256_castsi256_si128(a))))
    }

    /// All ones in the negative lanes.
    #[inline(always)]
    pub(super) fn signs(self) -> Self {
        let a = self;
        each!(a => _mm256_srai_epi32::<31>(a))
    }

    /// One in the negative lanes, and else zero.
    #[inline(always)]
    pub(super) fn sign_bits(self) -> Self {
        let a = self;
        each!(a => _mm256_srli_epi32::<31>(a))
    }

    /// The high words of the signed products.
    #[inline(always)]
    pub(super) fn high_product(self, b: Self) -> Self {
        let a = self;
        each!(a, b => {
            let even = _mm256_srli_epi64::<32>(_mm256_mul_epi32(a, b));
            let odd = _mm256_mul_epi32(_mm256_srli_epi64::<32>(a), _mm256_srli_epi64::<32>(b));
            _mm256_blend_epi32::<0xaa>(even, odd)
        })
    }

    #[inline(always)]
    pub(super) fn integers_to_singles(self) -> Self {
        let a = self;
        each!(a => _mm256_castps_si256(_mm256_cvtepi32_ps(a)))
    }

    /// Makes every NaN the one that RISC-V gives.
    #[inline(always)]
    pub(super) fn canonical(self, avx2: Avx2) -> Self {
        let [a, b, c, d] = self.0;
        // The compiler drops the two chunks that the test does not read.
        let either = Self([a, c, a, c]).is_nan(Self([b, d, b, d]));
        if either.lacks_signs() {
            return self;
        }
        std::hint::cold_path();
        self.replace(Self::splat(avx2, super::super::float::CANONICAL_NAN), self.is_nan(self))
    }

    #[inline(always)]
    fn union(self) -> __m256i {
        let [a, b, c, d] = self.0;
        // SAFETY: `self` proves the features.
        unsafe { _mm256_or_si256(_mm256_or_si256(a, b), _mm256_or_si256(c, d)) }
    }

    /// Whether no lane has any of `bits`.
    #[inline(always)]
    pub(super) fn lacks(self, bits: u32) -> bool {
        // SAFETY: `self` proves the features.
        unsafe { _mm256_testz_si256(self.union(), _mm256_set1_epi32(bits as i32)) != 0 }
    }

    #[inline(always)]
    pub(super) fn is_zero(self) -> bool {
        // SAFETY: `self` proves the features.
        unsafe { _mm256_testz_si256(self.union(), self.union()) != 0 }
    }

    #[inline(always)]
    pub(super) fn lacks_signs(self) -> bool {
        // SAFETY: `self` proves the features.
        unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(self.union())) == 0 }
    }

    /// A bit for each negative lane. The bits are not in the lanes' order, but always in the same one.
    #[inline(always)]
    pub(super) fn shuffled_signs(self) -> u32 {
        let [a, b, c, d] = self.0;
        // SAFETY: `self` proves the features.
        unsafe {
            let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
            _mm256_movemask_epi8(bytes) as u32
        }
    }

    /// Words that rise by `stride`, and start again from zero every `period` lanes.
    #[inline(always)]
    pub(super) fn rising(avx2: Avx2, period: usize, stride: u32) -> Self {
        Self::new(avx2, &Row::from_fn(|lane| (lane % period) as u32 * stride))
    }
}

/// Something for each chunk, in the form that [`each`] takes.
struct Each<T>([T; 4]);

/// A value of 64 bits for each lane, as two planes of words.
#[derive(Clone, Copy)]
pub(super) struct PackedWide {
    pub(super) low: Packed,
    pub(super) high: Packed,
}

/// A double for each lane. Each chunk's lanes 0, 1, 4 and 5 are in the first half, and its others in the second.
#[derive(Clone, Copy)]
pub(super) struct Doubles([Packed; 2]);

macro_rules! on_doubles {
    ($($name:ident($($other:ident),*) $intrinsic:expr,)+) => {$(
        #[inline(always)]
        pub(super) fn $name(self, $($other: Self),*) -> Self {
            #[inline(always)]
            fn half(a: Packed, $($other: Packed),*) -> Packed {
                each!(a $(, $other)* => _mm256_castpd_si256($intrinsic(_mm256_castsi256_pd(a) $(, _mm256_castsi256_pd($other))*)))
            }
            Self([half(self.0[0] $(, $other.0[0])*), half(self.0[1] $(, $other.0[1])*)])
        }
    )+};
}

impl Doubles {
    #[inline(always)]
    pub(super) fn new(PackedWide { low, high }: PackedWide) -> Self {
        Self([
            each!(low, high => _mm256_unpacklo_epi32(low, high)),
            each!(low, high => _mm256_unpackhi_epi32(low, high)),
        ])
    }

    /// From values in the order of memory: each chunk's first four, and its last four.
    #[inline(always)]
    pub(super) fn from_memory([first, last]: [Packed; 2]) -> Self {
        Self([
            each!(first, last => _mm256_permute2x128_si256::<0x20>(first, last)),
            each!(first, last => _mm256_permute2x128_si256::<0x31>(first, last)),
        ])
    }

    /// The exchange of [`from_memory`](Self::from_memory) undoes itself.
    #[inline(always)]
    pub(super) fn into_memory(self) -> [Packed; 2] {
        Self::from_memory(self.0).0
    }

    #[inline(always)]
    pub(super) fn planes(self) -> PackedWide {
        #[inline(always)]
        fn pick<const WORDS: i32>([a, b]: [Packed; 2]) -> Packed {
            each!(a, b => _mm256_castps_si256(_mm256_shuffle_ps::<WORDS>(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b))))
        }
        PackedWide { low: pick::<0x88>(self.0), high: pick::<0xdd>(self.0) }
    }

    on_doubles! {
        sum(b) _mm256_add_pd,
        difference(b) _mm256_sub_pd,
        product(b) _mm256_mul_pd,
        quotient(b) _mm256_div_pd,
        multiply_add(b, c) _mm256_fmadd_pd,
        multiply_subtract(b, c) _mm256_fmsub_pd,
        negated_multiply_add(b, c) _mm256_fnmadd_pd,
        is_nan(b) _mm256_cmp_pd::<_CMP_UNORD_Q>,
    }

    #[inline(always)]
    pub(super) fn has_nan(self) -> bool {
        let [a, b] = self.0;
        !self.is_nan(Self([b, a])).0[0].lacks_signs()
    }
}
